#include "filters/models/stack/trends.h"

#include <math.h>
#include <omp.h>
#include <sys/param.h>

const char *const trend_names[] = {
    "item demand",  "item rise", "item spurt",   "item reach",  "item season",
    "item silence", "item age",  "item loyalty", "item return", "item focus",
};

enum { DAYS, WEEKS, MONTHS, PACES };
static const double half_lives[PACES] = {4, 14, 60};

enum {
    LATELY = 14, /* days */
    /* Made-up purchases of the usual kind, which steady the ratios of a rare item. */
    DOUBT = 5,
    RETURN_DOUBT = 3,
};

/* Sums over the baskets that hold an item, or over all baskets. */
typedef enum {
    SUM_BASKETS,
    SUM_FADED,                       /* [PACES] */
    SUM_BUYERS = SUM_FADED + PACES,  /* [PACES] */
    SUM_SEASON = SUM_BUYERS + PACES, /* baskets in the coming 30 days a year ago */
    SUM_FOLLOWED,
    SUM_FOLLOWS_EXPECTED,
    SUM_RETURNED,
    SUM_RETURNS_EXPECTED,
    SUM_FOCUS,
    SUM_AMOUNT,
    SUMS,
} sum;

typedef struct {
    double sums[SUMS];
    int32_t latest; /* ages; 0 if it was never sold */
    int32_t earliest;
} tally;

static void count_age(tally *self, const double *const *fading, int32_t age) {
    self->sums[SUM_BASKETS]++;
    self->sums[SUM_SEASON] += is_last_season(age);
    for (int pace = 0; pace < PACES; pace++)
        self->sums[SUM_FADED + pace] += fading[pace][age];
}

static void count_buyer(tally *self, const double *const *fading, int32_t latest) {
    for (int pace = 0; pace < PACES; pace++)
        self->sums[SUM_BUYERS + pace] += fading[pace][latest];
}

static void widen(tally *self, int32_t latest, int32_t earliest) {
    if (latest > 0 && (self->latest == 0 || latest < self->latest))
        self->latest = latest;
    self->earliest = MAX(self->earliest, earliest);
}

/* Whether the entry's item is in the user's next basket too. The user has a later entry. */
static inline bool is_followed(const baskets *own, int64_t at) {
    const int32_t *items = own->taken->items;
    return (items[at] == items[at + 1]) & (baskets_back(own, at) == baskets_back(own, at + 1) + 1);
}

/* The share of the user's purchases that the next basket repeats. */
static double following_rate(const baskets *own) {
    int64_t followed = 0;
    for (int64_t at = own->taken->starts[own->row]; at + 1 < own->taken->starts[own->row + 1]; at++)
        followed += is_followed(own, at);
    int64_t chances =
        own->taken->starts[own->row + 1] - own->taken->starts[own->row] - own->list[0].size;
    return (double)followed / (double)MAX(chances, 1);
}

/* tallies: [items] */
static void count_user(const baskets *own, const double *const *fading, tally *tallies,
                       tally *all) {
    int32_t recent = 0;
    for (int32_t at = 0; at < own->count; at++) {
        count_age(all, fading, own->list[at].age);
        recent += own->list[at].age <= LATELY;
    }
    count_buyer(all, fading, own->list[0].age);
    double following = following_rate(own);
    FOR_PAIRS (first, end, own) {
        tally *item = &tallies[own->taken->items[first]];
        int64_t earlier = 0;
        for (int64_t at = first; at < end; at++) {
            int32_t back = baskets_back(own, at);
            count_age(item, fading, own->list[back].age);
            earlier += back >= recent;
            item->sums[SUM_FOLLOWED] += at + 1 < end && is_followed(own, at);
            item->sums[SUM_FOLLOWS_EXPECTED] += back > 0 ? following : 0;
            item->sums[SUM_FOCUS] += 1.0 / own->list[back].size;
            if (own->taken->amounts)
                item->sums[SUM_AMOUNT] += logf(1 + own->taken->amounts[at]);
        }
        item->sums[SUM_RETURNED] += earlier > 0 ? (double)(end - first - earlier) : 0;
        item->sums[SUM_RETURNS_EXPECTED] += (double)earlier * recent / (own->count - recent + 2);
        count_buyer(item, fading, baskets_age(own, end - 1));
        widen(item, baskets_age(own, end - 1), baskets_age(own, first));
    }
}

static void add_tally(tally *self, const tally *other) {
    for (int at = 0; at < SUMS; at++)
        self->sums[at] += other->sums[at];
    widen(self, other->latest, other->earliest);
}

/* [oldest + 1]: the weight of each age, which halves every `half_life` days. */
static const double *fading_weights(arena *memory, int32_t oldest, double half_life) {
    double *weights = NEW(memory, double, oldest + 1);
    for (int32_t age = 0; age <= oldest; age++)
        weights[age] = exp2(-age / half_life);
    return weights;
}

/* [items + 1]: the last is of all baskets. */
static tally *count_all(arena *memory, const diaries *taken, int32_t items, int32_t today,
                        int32_t oldest) {
    const double *fading[PACES];
    for (int pace = 0; pace < PACES; pace++)
        fading[pace] = fading_weights(memory, oldest, half_lives[pace]);
    tally *total = NEW(memory, tally, (int64_t)items + 1);
#pragma omp parallel if (taken->starts[taken->users] > 10000)
    {
        SCRATCH(scratch);
        baskets own = baskets_new(scratch, taken, today, oldest);
        tally *part = NEW(scratch, tally, (int64_t)items + 1);
#pragma omp for schedule(static, 16)
        for (int32_t user = 0; user < taken->users; user++) {
            baskets_read(&own, user);
            if (own.count > 0)
                count_user(&own, fading, part, &part[items]);
        }
#pragma omp for ordered schedule(static, 1)
        for (int thread = 0; thread < omp_get_num_threads(); thread++) {
#pragma omp ordered
            for (int32_t item = 0; item <= items; item++)
                add_tally(&total[item], &part[item]);
        }
    }
    return total;
}

/* What is usual in the window. */
typedef struct {
    const tally *all;
    int32_t oldest;
    double floor; /* a quarter of the mean item's share of baskets */
    double focus;
    double returns; /* made, over those expected */
} norms;

static norms norms_of(const tally *tallies, int32_t items, int32_t oldest) {
    tally total = {0};
    int32_t sold = 0;
    for (int32_t item = 0; item < items; item++) {
        add_tally(&total, &tallies[item]);
        sold += tallies[item].latest > 0;
    }
    double size = fmax(total.sums[SUM_BASKETS], 1) / fmax(tallies[items].sums[SUM_BASKETS], 1);
    double expected = total.sums[SUM_RETURNS_EXPECTED];
    return (norms){&tallies[items], oldest, size / MAX(sold, 1) / 4, 1 / size,
                   expected > 0 ? total.sums[SUM_RETURNED] / expected : 0};
}

static double share(const tally *item, const norms *usual, int which) {
    return usual->all->sums[which] > 0 ? item->sums[which] / usual->all->sums[which] : 0;
}

static void describe(const tally *item, const norms *usual, float *row) {
    const double *sums = item->sums;
    double demand[PACES];
    double buyers[PACES];
    for (int pace = 0; pace < PACES; pace++) {
        demand[pace] = share(item, usual, SUM_FADED + pace) + usual->floor;
        buyers[pace] = share(item, usual, SUM_BUYERS + pace) + 2 * usual->floor;
    }
    double season = share(item, usual, SUM_SEASON);
    bool has_season = usual->oldest >= SEASON_WINDOW && item->earliest >= SEASON_END;
    bool sold = item->latest > 0;
    double rise = demand[WEEKS] / demand[MONTHS];
    double loyalty = (sums[SUM_FOLLOWED] + DOUBT) / (sums[SUM_FOLLOWS_EXPECTED] + DOUBT);
    const double values[TREND_COLUMNS] = {
        [TREND_DEMAND] = demand[WEEKS],
        [TREND_RISE] = rise,
        [TREND_SPURT] = demand[DAYS] / demand[WEEKS],
        [TREND_REACH] = buyers[WEEKS] / buyers[MONTHS],
        [TREND_SEASON] = has_season ? (season + usual->floor) / demand[WEEKS] : NAN,
        [TREND_SILENCE] = sold ? item->latest * share(item, usual, SUM_FADED + MONTHS) : NAN,
        [TREND_AGE] =
            sold && item->earliest <= usual->oldest - LATELY ? (double)item->earliest : NAN,
        [TREND_LOYALTY] = loyalty,
        [TREND_RETURN] = (sums[SUM_RETURNED] + RETURN_DOUBT) /
                         (sums[SUM_RETURNS_EXPECTED] * usual->returns + RETURN_DOUBT),
        [TREND_FOCUS] = (sums[SUM_FOCUS] + DOUBT * usual->focus) / (sums[SUM_BASKETS] + DOUBT),
        [TREND_AMOUNT] = sums[SUM_AMOUNT] / fmax(sums[SUM_BASKETS], 1),
        [TREND_APPEAL] = sqrt(loyalty) * rise * pow(demand[WEEKS], 0.15),
        [TREND_OUTLOOK] = sold ? demand[DAYS] + demand[WEEKS] + season : 0,
    };
    for (int at = 0; at < TREND_COLUMNS; at++)
        row[at] = (float)values[at];
}

void trends_measure(const diaries *taken, int32_t items, int32_t today, int32_t oldest,
                    float *trends) {
    SCRATCH(scratch);
    const tally *tallies = count_all(scratch, taken, items, today, oldest);
    norms usual = norms_of(tallies, items, oldest);
    for (int32_t item = 0; item < items; item++)
        describe(&tallies[item], &usual, trends + (int64_t)item * TREND_COLUMNS);
}
