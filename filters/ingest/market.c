#include "filters/ingest/market.h"

#include <math.h>
#include <stdio.h>

static const char *const categories[] = {"Adventure", "Comedy",  "Crime",   "Documentary",
                                         "Drama",     "Family",  "Fantasy", "History",
                                         "Horror",    "Musical", "Romance", "Science fiction"};
static const char *const adjectives[] = {
    "Amber",  "Broken", "Crimson",  "Distant",   "Electric", "Frozen", "Golden",   "Hidden",
    "Iron",   "Last",   "Midnight", "Northern",  "Paper",    "Quiet",  "Restless", "Silver",
    "Sunken", "Twin",   "Velvet",   "Wandering", "Wild",     "Winter", "Yellow"};
static const char *const nouns[] = {"Anchor", "Bridge",  "Canyon",  "Circus",  "Compass", "Crown",
                                    "Desert", "Engine",  "Forest",  "Garden",  "Harbor",  "Horizon",
                                    "Island", "Journey", "Kingdom", "Lantern", "Letter",  "Meadow",
                                    "Mirror", "Orchard", "Promise", "River",   "Signal",  "Station",
                                    "Summer", "Tide",    "Tower",   "Valley",  "Voyage"};

/* Where a pick comes from; the rest come from the whole catalogue. */
static const double topic_share = 0.6;
static const double category_share = 0.25;

/* Cutting `count` things into `parts` runs: where a run starts, and which run holds a thing. */
static int32_t run_start(int64_t part, int64_t parts, int64_t count) {
    return (int32_t)((part * count + parts - 1) / parts);
}

static int32_t run_of(int64_t thing, int64_t parts, int64_t count) {
    return (int32_t)(thing * parts / count);
}

static int32_t category_of(const market *self, int32_t topic) {
    return run_of(topic, COUNT_OF(categories), self->topics);
}

market market_new(arena *memory, int32_t items, generator *draws) {
    market self = {
        .items = items,
        .topics = (int32_t)ceil(sqrt(items) * 0.7),
        .reach = NEW(memory, double, items + 1),
        .guide = NEW(memory, int32_t, items + 1),
        .quality = NEW(memory, float, items),
    };
    for (int32_t item = 0; item < items; item++) {
        double fame = random_normal(draws);
        self.reach[item + 1] = self.reach[item] + exp(1.3 * fame);
        self.quality[item] = (float)(0.15 * fame + 0.4 * random_normal(draws));
    }
    int32_t item = 0;
    for (int32_t step = 0; step <= items; step++) {
        while (item + 1 < items && self.reach[item + 1] <= self.reach[items] * step / items)
            item++;
        self.guide[step] = item;
    }
    return self;
}

dictionary *market_ids(arena *memory, const char *space, char letter, int32_t count) {
    dictionary *ids = dictionary_new(memory, space);
    for (int32_t code = 0; code < count; code++) {
        char id[16];
        snprintf(id, sizeof id, "%c%d", letter, code + 1);
        dictionary_append(ids, span_of(id));
    }
    return ids;
}

table *market_catalogue(arena *memory, const market *self) {
    table *rows = table_new(memory);
    table_resize(rows, self->items);
    column *ids =
        table_add(rows, "item", COLUMN_TEXT, market_ids(memory, "item", 'i', self->items));
    column *names = table_add(rows, "name", COLUMN_TEXT, NULL);
    column *kinds = table_add(rows, "category", COLUMN_TEXT, NULL);
    for (int32_t item = 0; item < self->items; item++) {
        /* The lists' lengths share no factor, so a pair comes back only after all the others. */
        int sequel = item / (COUNT_OF(adjectives) * COUNT_OF(nouns));
        char name[64];
        snprintf(name, sizeof name, sequel ? "%s %s %d" : "%s %s",
                 adjectives[item % COUNT_OF(adjectives)], nouns[item % COUNT_OF(nouns)],
                 sequel + 1);
        int32_t category = category_of(self, run_of(item, self->topics, self->items));
        ids->codes[item] = item;
        names->codes[item] = dictionary_append(names->words, span_of(name));
        kinds->codes[item] = dictionary_add(kinds->words, span_of(categories[category]));
    }
    return rows;
}

taste market_taste(const market *self, generator *draws) {
    taste person = {.generosity = 0.4 * random_normal(draws)};
    for (int at = 0; at < FAVOURITES; at++)
        person.topics[at] = (int32_t)random_below(draws, (uint64_t)self->topics);
    return person;
}

/* An item of the topics first .. end - 1, in proportion to its popularity. */
static int32_t pick_among(const market *self, int32_t first, int32_t end, generator *draws) {
    double low = self->reach[run_start(first, self->topics, self->items)];
    double high = self->reach[run_start(end, self->topics, self->items)];
    double point = low + (high - low) * random_uniform(draws);
    int32_t item = self->guide[(int32_t)(point / self->reach[self->items] * self->items)];
    while (item + 1 < self->items && self->reach[item + 1] <= point)
        item++;
    return item;
}

int32_t market_pick(const market *self, const taste *person, generator *draws) {
    /* Squaring makes the first favourite the strongest. */
    double lean = random_uniform(draws);
    int32_t topic = person->topics[(int)(lean * lean * FAVOURITES)];
    double source = random_uniform(draws);
    if (source < topic_share)
        return pick_among(self, topic, topic + 1, draws);
    if (source >= topic_share + category_share)
        return pick_among(self, 0, self->topics, draws);
    int32_t category = category_of(self, topic);
    return pick_among(self, run_start(category, COUNT_OF(categories), self->topics),
                      run_start(category + 1, COUNT_OF(categories), self->topics), draws);
}

double market_rating(const market *self, const taste *person, int32_t item, generator *draws) {
    int32_t topic = run_of(item, self->topics, self->items);
    bool favourite = false;
    for (int at = 0; at < FAVOURITES; at++)
        favourite |= person->topics[at] == topic;
    double mood = random_uniform(draws);
    double noise = 1.5 * (mood - random_uniform(draws));
    int stars = (int)(3.4 + person->generosity + self->quality[item] + favourite + noise);
    if (stars < 1)
        return 1;
    return stars > 5 ? 5 : stars;
}
