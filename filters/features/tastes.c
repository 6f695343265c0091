/* features.tastes: a vector for each user, or item, of a log. */

#include "filters/models/features/tastes.h"
#include "filters/features/stream.h"
#include "filters/math/codes.h"
#include "filters/models/meaning.h"
#include "pipes/sharing.h"

#include <math.h>

typedef struct {
    enum { PER_USER, PER_ITEM } per;
    feedback_kind feedback;
    bool centre;
    bool unit;
} settings;

static const char *const sides[] = {"user", "item", NULL};

static const option options[] = {
    OPTION_CHOICE(settings, per, "user", .choices = sides, .help = "who gets a vector"),
    OPTION_CHOICE(settings, feedback, "auto", .choices = feedback_names,
                  .help = "what a row means, as for a model; its weight is the rating, "
                          "log2(1 + total) for counts, or 1"),
    OPTION_FLAG(settings, centre, false,
                .help = "take each one's mean from their weights, so that dislikes are negative"),
    OPTION_FLAG(settings, unit, true,
                .help = "scale each vector to length 1, so that taste counts and not activity"),
    {0},
};

/* weights: [users, items], or the transpose */
static status find_weights(arena *memory, const settings *with, const table *log, sparse *weights) {
    feedback meaning = feedback_settle(log, (feedback){with->feedback, NAN});
    bool rated = meaning.kind == FEEDBACK_RATING;
    if (with->centre && meaning.kind == FEEDBACK_BINARY)
        return refuse("`centre` needs ratings or counts: here every weight is 1, and would be 0");
    events rows;
    sparse seen;
    TRY(feedback_merge(memory, log, meaning, rated, &rows, &seen));
    *weights = rated ? seen : histories_from(memory, seen, meaning).liked;
    if (with->per == PER_ITEM)
        *weights = sparse_transpose(memory, weights);
    return OK;
}

/* Renumbers the columns of `weights`, which are the words of `others`, as the rows of `given`. */
static status align_weights(arena *memory, const column *others, const features *given,
                            sparse *weights) {
    TRY(codes_require_space(others, "rows", given->ids, "vectors"));
    int32_t count = given->values.rows;
    int32_t *codes = arena_copy(memory, given->ids->codes, (size_t)count * sizeof(int32_t));
    codes_translate(codes, count, given->ids->words, others->words, false);
    sparse by_other = sparse_transpose(memory, weights);
    sparse described = sparse_take(memory, &by_other, codes, count);
    if (sparse_entries(weights) && !sparse_entries(&described))
        return refuse("no %s of `rows` has a vector in `vectors`", others->name);
    report_rows("dropped", sparse_entries(weights) - sparse_entries(&described),
                "whose %s has no vector", others->name);
    *weights = sparse_transpose(memory, &described);
    return OK;
}

static status run(stage *self) {
    const settings *with = stage_settings(self);
    arena *memory = stage_arena(self);
    table *log;
    sparse weights;
    TRY(stage_read(self, "rows", &log));
    TRY(find_weights(memory, with, log, &weights));
    const column *others = table_find(log, sides[!with->per]);
    features found = {features_ids(memory, table_find(log, sides[with->per])->words),
                      {others->words}};
    taste_settings how = {with->centre, with->unit};
    if (stage_has_input(self, "vectors")) {
        features given;
        TRY(features_read(self, "vectors", (feature_reading){0}, &given));
        TRY(align_weights(memory, others, &given, &weights));
        found.layout = given.layout;
        found.values = points_of_sparse(tastes_from_items(memory, &weights, &given.values, how));
    } else {
        found.values = points_of_sparse(tastes_from_ratings(memory, &weights, how));
    }
    return features_emit(self, "rows", &found);
}

const filter features_tastes = {
    .name = "features.tastes",
    .summary = "Make a vector for each user or item of a log",
    .details = "A user's vector holds their weight for each item. With `vectors`, such as the "
               "items' words, it is the weighted mean of their items' vectors instead: "
               "sum(w v) / sum(|w|). `per: item` swaps the two roles. Nothing is learned, so new "
               "users get vectors that compare with the old.",
    .inputs = PORTS({"rows", "interactions", "the log"},
                    {"vectors", "features", "a vector for each item; for `per: item`, user", true}),
    .outputs = PORTS({"rows", "features", "a sparse vector for each"}),
    .options = options,
    .run = run,
    .sharing = SHARED_BY_ROUND(),
};
