/* A stack's built-in features, against figures worked by hand and against NumPy's. */

#include "filters/math/calendar.h"
#include "filters/models/stack/habits.h"
#include "filters/models/stack/variety.h"
#include "tests/filters/models/damage.h"

#include <criterion/criterion.h>
#include <math.h>

enum { TODAY = 19783 }; /* 1 March 2024 */
enum { BUILT_IN = HABITS_REPEATS | HABITS_TRENDS | HABITS_ACTIVITY };
#define CUTOFF (TODAY * MICROSECONDS_PER_DAY)

typedef struct {
    int32_t user;
    int32_t item;
    int32_t age;
    double amount;
} purchase;

static diaries diaries_of(arena *memory, const purchase *list, int count, int32_t users) {
    int64_t *times = NEW(memory, int64_t, count);
    double *values = NEW(memory, double, count);
    events rows = {count, NEW(memory, int32_t, count), NEW(memory, int32_t, count), values, times};
    for (int at = 0; at < count; at++) {
        rows.users[at] = list[at].user;
        rows.items[at] = list[at].item;
        values[at] = list[at].amount;
        times[at] = CUTOFF - list[at].age * MICROSECONDS_PER_DAY + at;
    }
    return diaries_from(memory, &rows, users);
}

typedef struct {
    arena *memory;
    habit_window window;
    parts *saved;
    const habits *model;
} shop;

static shop shop_of(arena *memory, habit_window window) {
    window.cutoff = CUTOFF;
    shop self = {memory, window, parts_new(memory)};
    cr_assert_eq(habits_fit(&window, self.saved), OK);
    cr_assert_eq(parts_check_finite(self.saved), OK);
    cr_assert_eq(habits_load(memory, self.saved, window.taken->users, window.items, &self.model),
                 OK);
    return self;
}

static const float *row_of(const shop *self, shopper who, int32_t item) {
    int width = habits_names(self->model).count;
    float *row = NEW(self->memory, float, width);
    habits_describe(self->model, self->memory, who, &item, 1, row, width);
    return row;
}

static void expect(const shop *self, int32_t user, int32_t item, const char *name, double wanted) {
    int position = text_position(habits_names(self->model).values, name);
    cr_assert_geq(position, 0, "no feature '%s'", name);
    float got = row_of(self, (shopper){self->window.taken, user, user}, item)[position];
    cr_expect(isnan(wanted) ? isnan(got) : fabs(got - wanted) < 1e-5,
              "%s of user %d and item %d is %g, not %g", name, user, item, got, wanted);
}

/* User 0 has baskets {0, 1}, {0} and {0, 2}; user 1 has {1}; user 2 and item 3 have nothing. */
static const purchase few[] = {{0, 0, 70, 1}, {0, 1, 70, 2}, {0, 0, 30, 3}, {0, 0, 10, 3},
                               {0, 0, 10, 4}, {0, 2, 10, 7}, {1, 1, 29, 6}};

Test(habits, a_small_shop_worked_by_hand) {
    SCRATCH(memory);
    diaries taken = diaries_of(memory, few, COUNT_OF(few), 3);
    shop small = shop_of(memory, (habit_window){BUILT_IN | HABITS_HISTORY, &taken, 4, .months = 3});
    /* February has 29 days. */
    expect(&small, 0, 0, "month -1", 1);
    expect(&small, 0, 0, "month -2", 1);
    expect(&small, 0, 1, "month -3", 1);
    expect(&small, 1, 1, "month -1", 1);
    expect(&small, 1, 0, "month -1", 0);
    expect(&small, 0, 0, "repeat purchases", 3);
    expect(&small, 0, 0, "repeat recency", 10);
    expect(&small, 0, 0, "repeat due", (10 + 15) / 30.0);
    expect(&small, 0, 0, "repeat standing", 1);
    expect(&small, 0, 1, "repeat due", NAN);
    expect(&small, 0, 0, "repeat season", NAN);
    expect(&small, 1, 0, "repeat promise", 0);
    expect(&small, 1, 0, "repeat recency", NAN);
    expect(&small, 0, 0, "amount portion", 11 / 20.0);
    expect(&small, 0, 0, "amount stocked", log(8) - log(2 * 4 * 8) / 3);
    expect(&small, 0, 1, "amount bulk", log(3) - log(3 * 7) / 2);
    /* User 0 repeats two of three purchases in the next basket; item 0 had two of the chances. */
    expect(&small, 1, 0, "item loyalty", (2 + 5) / (2 * 2 / 3.0 + 5));
    expect(&small, 0, 2, "item age", 10);
    expect(&small, 0, 0, "item age", NAN);
    expect(&small, 0, NO_CODE, "item demand", NAN);
    expect(&small, 0, 3, "user basket size", 5 / 3.0);
    expect(&small, 0, 3, "user repeats", 1 - 3 / 5.0);
    expect(&small, 2, 0, "user recency", NAN);

    uint8_t wanted[4] = {0};
    habits_propose(small.model, memory, (shopper){&taken, 2, 2}, 9, 9, wanted);
    cr_expect_arr_eq(wanted, ((uint8_t[]){1, 1, 1, 0}), 4, "what was never sold is not proposed");
}

Test(habits, a_supplied_history_is_read_as_a_stored_one) {
    SCRATCH(memory);
    diaries taken = diaries_of(memory, few, COUNT_OF(few), 3);
    shop small = shop_of(memory, (habit_window){BUILT_IN, &taken, 4});
    diaries supplied = diaries_of(memory, few, COUNT_OF(few) - 1, 1);
    size_t bytes = (size_t)habits_names(small.model).count * sizeof(float);
    for (int32_t item = 0; item < 4; item++)
        cr_expect_arr_eq(row_of(&small, (shopper){&taken, 0, 0}, item),
                         row_of(&small, (shopper){&supplied, 0, NO_CODE}, item), bytes);
}

/* A number, a category and a time for each of `rows`: 10 a, 20 b, 30 a, ... */
static table *described(arena *memory, int64_t rows) {
    table *self = table_new(memory);
    table_resize(self, rows);
    column *size = table_add(self, "size", COLUMN_NUMBER, NULL);
    column *kind = table_add(self, "kind", COLUMN_TEXT, NULL);
    column *since = table_add(self, "since", COLUMN_TIME, NULL);
    for (int64_t row = 0; row < rows; row++) {
        size->numbers[row] = row < 3 ? 10.0 * (double)(row + 1) : NAN;
        kind->codes[row] = dictionary_add(kind->words, span_of(row % 2 ? "b" : "a"));
        since->integers[row] = CUTOFF + (row - 1) * MICROSECONDS_PER_DAY;
    }
    return self;
}

static shop described_shop(arena *memory, const diaries *taken) {
    return shop_of(memory, (habit_window){BUILT_IN | HABITS_HISTORY, taken, 4, .months = 2,
                                          described(memory, 3), described(memory, 4)});
}

Test(habits, attributes_worked_by_hand) {
    SCRATCH(memory);
    diaries taken = diaries_of(memory, few, COUNT_OF(few), 3);
    shop small = described_shop(memory, &taken);
    expect(&small, 0, 1, "item's size", 20);
    expect(&small, 0, 1, "item's size, match", 20 - (3 * 10 + 20 + 30) / 5.0);
    expect(&small, 0, 3, "item's size", NAN);
    expect(&small, 0, 2, "item's kind, match", 4 / 5.0);
    expect(&small, 2, 2, "item's kind, match", NAN);
    expect(&small, 2, 1, "user's size, match", 30 - (10 + 20) / 2.0);
    expect(&small, 2, 0, "user's kind, match", 3 / 5.0);
    expect(&small, 1, 0, "user's kind, match", 0);
    expect(&small, 0, 0, "user's since", 1);
    expect(&small, 1, 0, "user's since", NAN); /* at the cut-off, so not yet known */
}

Test(habits, damage_is_refused_or_harmless) {
    SCRATCH(memory);
    diaries taken = diaries_of(memory, few, COUNT_OF(few), 3);
    shop small = described_shop(memory, &taken);
    diaries_put(small.saved, "diaries", &taken);
    int count;
    parts_list(small.saved, &count);
    for (int victim = 0; victim < count; victim++) {
        for (damage how = INTACT; how < DAMAGES; how++) {
            const parts *tree = damaged(memory, small.saved, victim, how);
            bool loaded = habits_load(memory, tree, 3, 4, &small.model) == OK &&
                          diaries_get(tree, "diaries", 3, 4, &taken) == OK;
            cr_assert(loaded || how != INTACT);
            for (int32_t pair = 0; loaded && pair < 3 * 4; pair++)
                row_of(&small, (shopper){&taken, pair / 4, pair / 4}, pair % 4);
        }
    }
}

Test(habits, variety_lowers_only_the_companions_of_better_items) {
    SCRATCH(memory);
    diaries taken = diaries_of(memory, few, COUNT_OF(few), 3);
    sparse companions = variety_companions(memory, &taken, 4, CUTOFF);
    leaders ahead = variety_leaders((int32_t[]){0, 1, 2, 3}, (float[]){0.8F, 0.9F, 0.5F, 0.1F}, 4);
    /* Items 0, 1 and 2 are in 3, 2 and 1 baskets, to which 5 are added; 0 shares one with each. */
    const double wanted[] = {0.8 * (1 - 0.5 / sqrt(8 * 7)), 0.9, 0.5 * (1 - 0.5 / sqrt(8 * 6))};
    const float chances[] = {0.8F, 0.9F, 0.5F};
    for (int32_t item = 0; item < 3; item++)
        cr_expect_lt(
            fabs(variety_discount(&companions, &ahead, 0.5F, item, chances[item]) - wanted[item]),
            1e-6);
}

enum { USERS = 150, ITEMS = 60, ROWS = 16000 };

static int32_t draw(int64_t *state, int32_t limit) {
    *state = *state * 48271 % 2147483647;
    return (int32_t)(*state % limit);
}

/* As in habits_reference.py. */
static diaries generated(arena *memory) {
    purchase *list = NEW(memory, purchase, ROWS);
    int64_t state = 1;
    for (purchase *one = list; one < list + ROWS; one++) {
        one->user = draw(&state, 1 + draw(&state, USERS - 1));
        one->item = draw(&state, 1 + draw(&state, ITEMS - 1));
        one->age = 1 + (one->user + 11 * draw(&state, 35)) % 380;
        one->age = one->item % 7 == 3 ? 1 + one->age % 100 : one->age;
        one->amount = 1 + draw(&state, 12);
    }
    return diaries_of(memory, list, ROWS, USERS);
}

Test(habits, a_generated_shop_agrees_with_numpy) {
    SCRATCH(memory);
    json_t *wanted =
        json_keep(memory, json_load_file("tests/filters/models/stack/habits.json", 0, NULL));
    diaries taken = generated(memory);
    shop large = shop_of(memory, (habit_window){BUILT_IN, &taken, ITEMS});
    text_list names = habits_names(large.model);
    cr_assert_eq(json_object_size(wanted), (size_t)names.count + 1);
    double(*sums)[2] = arena_alloc(memory, (size_t)names.count, sizeof *sums);
    int64_t proposed = 0;
    for (int32_t pair = 0; pair < USERS * ITEMS; pair++) {
        shopper who = {&taken, pair / ITEMS, pair / ITEMS};
        const float *row = row_of(&large, who, pair % ITEMS);
        for (int at = 0; at < names.count; at++)
            sums[at][!isnan(row[at])] += (1 + pair % 17) * (isnan(row[at]) ? 1.0 : row[at]);
        uint8_t marks[ITEMS] = {0};
        habits_propose(large.model, memory, who, 4, 3, marks);
        proposed += marks[pair % ITEMS] ? pair : 0;
    }
    cr_expect_eq(proposed, json_integer_value(json_object_get(wanted, "proposed")));
    for (int at = 0; at < 2 * names.count; at++) {
        const char *name = names.values[at / 2];
        double sum = json_number_value(json_array_get(json_object_get(wanted, name), at % 2));
        cr_expect_lt(fabs(sums[at / 2][at % 2] - sum), 0.01 + 1e-6 * fabs(sum),
                     "%s: %.9g, not %.9g", name, sums[at / 2][at % 2], sum);
    }
}
