#include "filters/models/stack/habits.h"

#include "filters/math/shortlist.h"
#include "filters/models/saved.h"
#include "filters/models/stack/repeats.h"

#include <math.h>
#include <sys/param.h>

const char *const habit_group_names[] = {"history", "repeats", "trends", "activity", NULL};

enum { ALL_GROUPS = 2 * HABITS_ACTIVITY - 1, MOST_MONTHS = 1200, FARTHEST_CUTOFF = 1 << 27 };

struct habits {
    int32_t groups;
    int32_t today;
    int32_t oldest;
    int32_t months;
    int32_t has_amounts;

    int32_t *month_starts; /* [months]: the first day of each, the latest first */
    const float *trends;   /* [items, TREND_COLUMNS] */
    int32_t sold;
    const int32_t *by_outlook; /* [sold] */
    attributes sides[2];
    text_list names;
};

static const char *const side_names[] = {[OF_USERS] = "users", [OF_ITEMS] = "items"};

status habits_groups(const text_list *names, unsigned *groups) {
    *groups = 0;
    for (int at = 0; at < names->count; at++) {
        int position = text_position(habit_group_names, names->values[at]);
        if (position < 0)
            return refuse_unknown("group of features", names->values[at], habit_group_names);
        *groups |= 1U << position;
    }
    return OK;
}

status habits_fit(const habit_window *window, parts *saved) {
    SCRATCH(scratch);
    TRY(memory_require(512.0 * window->items, "describing the items"));
    int32_t today = first_day_from(window->cutoff);
    int32_t oldest = diaries_oldest(window->taken, today);
    parts_put_number(saved, "groups", window->groups);
    parts_put_number(saved, "today", today);
    parts_put_number(saved, "oldest", oldest);
    parts_put_number(saved, "months", window->groups & HABITS_HISTORY ? window->months : 0);
    parts_put_number(saved, "has_amounts", window->taken->amounts != NULL);
    float *trends = NEW(scratch, float, (int64_t)window->items *TREND_COLUMNS);
    trends_measure(window->taken, window->items, today, oldest, trends);
    gaps_put(saved, "trends", SHAPE(window->items, TREND_COLUMNS), trends);
    for (attribute_side side = OF_USERS; side <= OF_ITEMS; side++)
        attributes_fit(side == OF_USERS ? window->user_attributes : window->item_attributes, side,
                       window->taken, window->items, window->cutoff,
                       parts_child(saved, side_names[side]));
    return OK;
}

static int repeat_width(const habits *self) {
    return self->has_amounts ? REPEAT_FEATURES : REPEAT_WITHOUT_AMOUNTS;
}

static void add_names(arena *memory, text_list *names, const char *const *more, int count) {
    for (int at = 0; at < count; at++)
        PUSH(memory, names->values, names->count) = more[at];
}

static void name_features(arena *memory, habits *self) {
    text_list *names = &self->names;
    for (int month = 1; month <= self->months; month++)
        PUSH(memory, names->values, names->count) = text_format(memory, "month -%d", month);
    add_names(memory, names, repeat_names, self->groups & HABITS_REPEATS ? repeat_width(self) : 0);
    add_names(memory, names, trend_names, self->groups & HABITS_TRENDS ? TREND_FEATURES : 0);
    add_names(memory, names, activity_names,
              self->groups & HABITS_ACTIVITY ? ACTIVITY_FEATURES : 0);
    for (int side = 0; side < COUNT_OF(self->sides); side++)
        add_names(memory, names, self->sides[side].names.values, self->sides[side].names.count);
    PUSH(memory, names->values, names->count) = NULL;
    names->count--;
}

static void order_by_outlook(arena *memory, habits *self, int32_t items) {
    SCRATCH(scratch);
    float *outlooks = NEW(scratch, float, items);
    for (int32_t item = 0; item < items; item++) {
        outlooks[item] = fmaxf(self->trends[(int64_t)item * TREND_COLUMNS + TREND_OUTLOOK], 0);
        self->sold += outlooks[item] > 0;
    }
    self->by_outlook = best_first(memory, outlooks, items);
}

status habits_load(arena *memory, const parts *saved, int32_t users, int32_t items,
                   const habits **loaded) {
    habits *self = NEW(memory, habits, 1);
    TRY(saved_integer(saved, "groups", 0, ALL_GROUPS, &self->groups));
    TRY(saved_integer(saved, "today", -FARTHEST_CUTOFF, FARTHEST_CUTOFF, &self->today));
    TRY(saved_integer(saved, "oldest", 1, LONGEST_AGE, &self->oldest));
    TRY(saved_integer(saved, "months", 0, MOST_MONTHS, &self->months));
    TRY(saved_integer(saved, "has_amounts", 0, 1, &self->has_amounts));
    TRY(gaps_get(memory, saved, "trends", SHAPE(items, TREND_COLUMNS), &self->trends));
    for (attribute_side side = OF_USERS; side <= OF_ITEMS; side++)
        TRY(attributes_load(memory, parts_child(saved, side_names[side]), side, users, items,
                            &self->sides[side]));
    self->month_starts = NEW(memory, int32_t, self->months);
    for (int32_t month = 0; month < self->months; month++)
        self->month_starts[month] = (int32_t)calendar_add_months(self->today, -month - 1);
    order_by_outlook(memory, self, items);
    name_features(memory, self);
    *loaded = self;
    return OK;
}

text_list habits_names(const habits *self) {
    return self->names;
}

const table *habits_profile(const habits *self) {
    return self->sides[OF_USERS].count > 0 ? self->sides[OF_USERS].layout : NULL;
}

static repeats read_shopper(const habits *self, arena *memory, shopper who) {
    baskets own = baskets_new(memory, who.taken, self->today, self->oldest);
    baskets_read(&own, who.row);
    return repeats_read(memory, own, self->trends);
}

void habits_propose(const habits *self, arena *scratch, shopper who, int32_t own, int32_t popular,
                    uint8_t *wanted) {
    for (int32_t at = 0; at < MIN(popular, self->sold); at++)
        wanted[self->by_outlook[at]] = 1;
    if (own == 0)
        return;
    arena *memory = arena_new(scratch);
    repeats bought = read_shopper(self, memory, who);
    shortlist *best = shortlists_new(memory, 1, MIN(own, bought.count));
    for (int32_t pair = 0; pair < bought.count; pair++)
        shortlist_offer(best, bought.items[pair], bought.promises[pair]);
    for (int32_t at = 0; at < best->count; at++)
        wanted[best->entries[at].item] = 1;
    arena_destroy(memory);
}

/* row: [months] */
static void describe_history(const habits *self, const repeats *bought, int32_t item, float *row) {
    memset(row, 0, (size_t)self->months * sizeof *row);
    int32_t pair = sorted_position(bought->items, bought->count, item);
    if (pair < 0)
        return;
    int32_t month = 0;
    for (int64_t at = bought->starts[pair + 1] - 1; at >= bought->starts[pair]; at--) {
        while (month < self->months && bought->own.taken->days[at] < self->month_starts[month])
            month++;
        if (month < self->months)
            row[month]++;
    }
}

static void describe_trends(const habits *self, int32_t item, float *row) {
    for (int at = 0; at < TREND_FEATURES; at++)
        row[at] = item == NO_CODE ? NAN : self->trends[(int64_t)item * TREND_COLUMNS + at];
}

void habits_describe(const habits *self, arena *scratch, shopper who, const int32_t *items,
                     int32_t count, float *features, int64_t stride) {
    if (self->names.count == 0 || count == 0)
        return;
    arena *memory = arena_new(scratch);
    repeats bought = read_shopper(self, memory, who);
    for (int32_t at = 0; at < count && self->months > 0; at++)
        describe_history(self, &bought, items[at], features + at * stride);
    features += self->months;
    if (self->groups & HABITS_REPEATS) {
        repeats_describe(&bought, items, count, repeat_width(self), features, stride);
        features += repeat_width(self);
    }
    if (self->groups & HABITS_TRENDS) {
        for (int32_t at = 0; at < count; at++)
            describe_trends(self, items[at], features + at * stride);
        features += TREND_FEATURES;
    }
    if (self->groups & HABITS_ACTIVITY) {
        repeats_activity(&bought, features);
        for (int32_t at = 1; at < count; at++)
            memcpy(features + at * stride, features, ACTIVITY_FEATURES * sizeof(float));
        features += ACTIVITY_FEATURES;
    }
    for (int side = 0; side < COUNT_OF(self->sides); side++) {
        attributes_describe(&self->sides[side], memory, who, items, count, features, stride);
        features += self->sides[side].names.count;
    }
    arena_destroy(memory);
}
