/* clean.grades: from ranked sets to a rating for each of their items. */

#include "filters/predict/sets.h"
#include "pipes/sharing.h"

#include <math.h>

typedef struct {
    item_sets sets;
    const int32_t *items; /* [rows] */
    double *places;       /* [rows] */
    double *sums;         /* [items]: of the grades of one user's sets that hold it */
    int32_t *counts;      /* [items]: of those sets */
    int64_t *kept;        /* the first row of each pair */
    double *ratings;      /* likewise */
    int64_t count;
} grading;

/* The share of the user's other sets that it beats, with a half for a tie; NaN if there is none. */
static double grade_of(const grading *self, int32_t user, int32_t set) {
    const groups *by_user = &self->sets.by_user;
    double own = self->places[set_first_row(&self->sets, set)];
    double beaten = 0;
    int32_t others = 0;
    for (int32_t at = by_user->starts[user]; at < by_user->starts[user + 1]; at++) {
        double place = self->places[set_first_row(&self->sets, by_user->rows[at])];
        if (by_user->rows[at] == set || isnan(place) || isnan(own))
            continue;
        beaten += own == place ? 0.5 : own < place;
        others++;
    }
    return others ? beaten / others : NAN;
}

static void grade_user(grading *self, int32_t user) {
    const groups *by_user = &self->sets.by_user;
    const groups *members = &self->sets.members;
    int64_t first = self->count;
    for (int32_t at = by_user->starts[user]; at < by_user->starts[user + 1]; at++) {
        int32_t set = by_user->rows[at];
        double grade = grade_of(self, user, set);
        for (int32_t each = members->starts[set]; each < members->starts[set + 1] && !isnan(grade);
             each++) {
            int32_t item = self->items[members->rows[each]];
            if (self->counts[item]++ == 0)
                self->kept[self->count++] = members->rows[each];
            self->sums[item] += grade;
        }
    }
    for (int64_t at = first; at < self->count; at++) {
        int32_t item = self->items[self->kept[at]];
        self->ratings[at] = self->sums[item] / self->counts[item];
        self->sums[item] = self->counts[item] = 0;
    }
}

static status run(stage *self) {
    arena *memory = stage_arena(self);
    grading job = {0};
    column *places;
    TRY(sets_read(self, "sets", &job.sets));
    const table *rows = job.sets.rows;
    const column *items = table_find(rows, "item");
    TRY(table_require(rows, "place", &places));
    TRY(table_numbers(memory, rows, places, &job.places));
    job.items = items->codes;
    job.sums = NEW(memory, double, items->words->count);
    job.counts = NEW(memory, int32_t, items->words->count);
    job.kept = NEW(memory, int64_t, rows->rows);
    job.ratings = NEW(memory, double, rows->rows);
    for (int32_t user = 0; user < job.sets.by_user.count; user++)
        grade_user(&job, user);

    table *ids = table_new(memory);
    table_resize(ids, rows->rows);
    table_share(ids, "user", job.sets.users);
    table_share(ids, "item", items);
    table *graded = table_take(memory, ids, job.kept, job.count);
    table_share(graded, "rating", &(column){.type = COLUMN_NUMBER, .numbers = job.ratings});
    report_note("rated %s pairs of a user and an item", text_count(job.count).text);
    return stage_emit(self, "rows", graded);
}

const filter clean_grades = {
    .name = "clean.grades",
    .summary = "Turn ranked sets into a rating for each of their items, to train on",
    .details =
        "A set's grade is the share of its user's other sets that it beats: 1, 0.5 and 0 for "
        "three. An item's rating is the mean grade of the user's sets that hold it, so "
        "standing in many sets earns it nothing. A set without a place, or without a rival, "
        "is passed over.",
    .inputs = PORTS({"sets", "interactions", "user, set, item, and place, the lowest being best"}),
    .outputs = PORTS({"rows", "interactions", "user, item, and a rating from 0 to 1"}),
    .run = run,
    .sharing = SHARED_BY_ROUND(),
};
