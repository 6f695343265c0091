/* ingest.sample: generate a realistic log of any size. */

#include "filters/ingest/market.h"
#include "filters/math/calendar.h"
#include "pipes/filter.h"

#include <math.h>

typedef struct {
    int64_t users;
    int64_t items;
    int64_t rows;
    double repeats;
    double basket;
    bool regulars;
} settings;

enum {
    USUAL_USERS = 1000,
    USUAL_ACTIVITY = 40,
    MOST_IDS = 100000000,
    BATCH_ROWS = 1 << 16,
    MOST_TRIES = 12,
    FIRST_SECOND = 1672531200, /* 1 January 2023 */
    LOG_SECONDS = 731 * 86400,
};

static const option options[] = {
    OPTION_INT(settings, users, UNSET, .min = 1, .max = MOST_IDS,
               .help = "how many users; by default 1,000, or one for every 40 rows"),
    OPTION_INT(settings, items, UNSET, .min = 1, .max = MOST_IDS,
               .help = "how many items; by default three times the square root of the rows"),
    OPTION_INT(settings, rows, UNSET, .min = 1, .max = 1e12,
               .help = "how many interactions; by default 40 for each user"),
    OPTION_REAL(settings, repeats, 0, .max = 1,
                .help = "the share of rows in which a user takes an item again"),
    OPTION_REAL(settings, basket, 1, .min = 1,
                .help = "the mean number of a user's rows that share one time, as on an invoice"),
    OPTION_FLAG(settings, regulars, false,
                .help = "keep every user active from the first month to the last; otherwise they "
                        "join and leave"),
    {0},
};

typedef struct {
    settings size;
    market shop;
    generator draws;
    int32_t *taker;   /* [items]: the last user who took the item, from 1; 0 for nobody */
    int32_t *history; /* [taken]: the current user's distinct items */
    int32_t taken;
    int64_t made;  /* rows so far */
    int32_t swept; /* the items before this one have all been taken */
    table *batch;
    int64_t filled;
} sampler;

static int64_t clamp(double value, int64_t lowest, int64_t highest) {
    return (int64_t)fmax((double)lowest, fmin(value, (double)highest));
}

/* Sizes that are not given follow from those that are. */
static settings with_all_sizes(settings size) {
    if (size.users < 0 && size.rows < 0)
        size.users = USUAL_USERS;
    if (size.users < 0) {
        int64_t activity =
            size.items < 0 ? USUAL_ACTIVITY : clamp((double)size.items / 4, 1, USUAL_ACTIVITY);
        size.users = clamp(ceil((double)size.rows / (double)activity), 1, MOST_IDS);
    }
    if (size.items < 0) {
        int64_t rows = size.rows < 0 ? size.users * USUAL_ACTIVITY : size.rows;
        double wanted = fmax(3 * sqrt((double)rows), 4 * (double)rows / (double)size.users);
        size.items = clamp(fmin(wanted, MOST_IDS), 1, rows);
    }
    if (size.rows < 0) {
        int64_t activity = clamp((double)size.items / 4, 1, USUAL_ACTIVITY);
        size.rows = size.users * activity < size.items ? size.items : size.users * activity;
    }
    return size;
}

static status check(const outline *self) {
    settings size = with_all_sizes(*(const settings *)self->settings);
    if (size.rows < size.users || size.rows < size.items)
        return refuse("%s rows cannot hold %s users and %s items, each at least once",
                      text_count(size.rows).text, text_count(size.users).text,
                      text_count(size.items).text);
    if (size.repeats == 0 && size.rows > size.users * size.items)
        return refuse("%s users and %s items make fewer than %s distinct pairs; lower `rows`, or "
                      "set `repeats`",
                      text_count(size.users).text, text_count(size.items).text,
                      text_count(size.rows).text);
    return OK;
}

/* [users]: how many rows each user has. They are long-tailed and add up exactly. */
static int64_t *plan_activity(arena *memory, const settings *size, generator *draws) {
    int64_t mean = (size->rows + size->users - 1) / size->users;
    int64_t most =
        size->repeats > 0 ? size->rows : clamp((double)size->items / 2, mean, size->items);
    double *weights = NEW(memory, double, size->users);
    double weight_left = 0;
    for (int64_t user = 0; user < size->users; user++) {
        weights[user] = 0.2 + exp(random_normal(draws));
        weight_left += weights[user];
    }
    int64_t *activity = NEW(memory, int64_t, size->users);
    int64_t rows_left = size->rows;
    for (int64_t user = 0; user < size->users; user++) {
        /* Leave the later users at least one row each, and no more than they can take. */
        int64_t later = size->users - 1 - user;
        int64_t fewest = clamp((double)rows_left - (double)later * (double)most, 1, most);
        double share = round((double)rows_left * weights[user] / weight_left);
        activity[user] = clamp(fmin(share, (double)most), fewest, rows_left - later);
        rows_left -= activity[user];
        weight_left -= weights[user];
    }
    return activity;
}

/* A sweep keeps pace with the rows and offers what nobody has taken, so that every item appears. */
static int32_t overlooked_item(sampler *self) {
    if (self->swept >= (__int128)self->made * self->size.items / self->size.rows)
        return NO_CODE;
    int32_t item = self->swept++;
    return self->taker[item] ? NO_CODE : item;
}

static int32_t unseen_item(sampler *self, const taste *person, int32_t taker) {
    for (int tries = 0; tries < MOST_TRIES; tries++) {
        int32_t item = market_pick(&self->shop, person, &self->draws);
        if (self->taker[item] != taker)
            return item;
    }
    int32_t item = (int32_t)random_below(&self->draws, (uint64_t)self->shop.items);
    while (self->taker[item] == taker)
        item = (item + 1) % self->shop.items;
    return item;
}

static int32_t next_item(sampler *self, const taste *person, int32_t taker) {
    self->made++;
    int32_t item = overlooked_item(self);
    if (item == NO_CODE) {
        bool again = self->taken == self->shop.items ||
                     (self->taken > 0 && random_uniform(&self->draws) < self->size.repeats);
        if (again)
            return self->history[random_below(&self->draws, (uint64_t)self->taken)];
        item = unseen_item(self, person, taker);
    }
    self->taker[item] = taker;
    self->history[self->taken++] = item;
    return item;
}

static status flush(stage *host, sampler *self) {
    SCRATCH(scratch);
    TRY(stage_emit(host, "rows", table_view(scratch, self->batch, 0, self->filled)));
    self->filled = 0;
    report_progress(self->made, self->size.rows);
    return OK;
}

static status generate_user(stage *host, sampler *self, int32_t user, int64_t rows) {
    generator *draws = &self->draws;
    taste person = market_taste(&self->shop, draws);
    double joined = 0.8 * LOG_SECONDS * random_uniform(draws);
    double gap = (LOG_SECONDS - joined) * (0.5 + 0.5 * random_uniform(draws)) / (double)rows;
    if (self->size.regulars) {
        joined = 0;
        gap = LOG_SECONDS / (double)rows;
    }
    double second = 0;
    column **columns = self->batch->columns;
    self->taken = 0;
    for (int64_t step = 0; step < rows; step++) {
        if (self->filled == BATCH_ROWS)
            TRY(flush(host, self));
        int64_t row = self->filled++;
        int32_t item = next_item(self, &person, user + 1);
        if (step == 0 || self->size.basket == 1 || random_uniform(draws) * self->size.basket < 1)
            second = FIRST_SECOND + joined + gap * ((double)step + random_uniform(draws));
        columns[0]->codes[row] = user;
        columns[1]->codes[row] = item;
        columns[2]->numbers[row] = market_rating(&self->shop, &person, item, draws);
        columns[3]->integers[row] = (int64_t)second * MICROSECONDS_PER_SECOND;
    }
    return OK;
}

static status run(stage *self) {
    arena *memory = stage_arena(self);
    settings size = with_all_sizes(*(const settings *)stage_settings(self));
    TRY(memory_require(64.0 * (double)size.users + 128.0 * (double)size.items, "the sample"));
    report_note("generated data, not real: %s rows, %s users, %s items", text_count(size.rows).text,
                text_count(size.users).text, text_count(size.items).text);
    sampler sample = {
        .size = size,
        .draws = random_stream(stage_seed(self), 0),
        .taker = NEW(memory, int32_t, size.items),
        .history = NEW(memory, int32_t, size.items),
        .batch = table_new(memory),
    };
    sample.shop = market_new(memory, (int32_t)size.items, &sample.draws);
    table *catalogue = market_catalogue(memory, &sample.shop);
    TRY(stage_emit(self, "items", catalogue));

    table_resize(sample.batch, BATCH_ROWS);
    table_add(sample.batch, "user", COLUMN_TEXT,
              market_ids(memory, "user", 'u', (int32_t)size.users));
    table_add(sample.batch, "item", COLUMN_TEXT, table_find(catalogue, "item")->words);
    table_add(sample.batch, "rating", COLUMN_NUMBER, NULL);
    table_add(sample.batch, "time", COLUMN_TIME, NULL);
    const int64_t *activity = plan_activity(memory, &size, &sample.draws);
    for (int32_t user = 0; user < size.users; user++)
        TRY(generate_user(self, &sample, user, activity[user]));
    return flush(self, &sample);
}

const filter ingest_sample = {
    .name = "ingest.sample",
    .summary = "Generate a realistic log of any size",
    .details =
        "The log has exactly the users, items and rows asked for, and follows the run's seed. "
        "Activity and popularity are long-tailed. Each user likes a few topics, takes "
        "mostly from those and rates them higher, so there is something personal to learn. "
        "Times fall in 2023 and 2024. For a shop's log, set `repeats`, `basket` and `regulars`.",
    .outputs = PORTS({"rows", "interactions", "user, item, rating (1 to 5) and time"},
                     {"items", "items", "item, name and category"}),
    .options = options,
    .check = check,
    .run = run,
};
