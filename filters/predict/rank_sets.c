/* predict.sets: rank each user's candidate sets by the sum of their items' scores. */

#include "filters/math/sort.h"
#include "filters/models/set_scores.h"
#include "filters/predict/audience.h"
#include "filters/predict/sets.h"
#include "pipes/sharing.h"

typedef struct {
    const char *signal;
} settings;

static const option options[] = {
    OPTION_TEXT(settings, signal, NULL, .help = SIGNAL_HELP),
    {0},
};

typedef struct {
    item_sets sets;
    dictionary *names; /* of the sets, in order */
    int32_t *name_of;  /* [rows] */
    pair_set pairs;
    pair_answers given;
    table *result;
} ranking;

/* [the user's sets]: in the order of their names, so that a tie tells nothing of the input's. */
static const keyed_row *sets_by_name(arena *memory, const ranking *job, int32_t user,
                                     int32_t count) {
    const int32_t *sets = job->sets.by_user.rows + job->sets.by_user.starts[user];
    keyed_row *order = NEW(memory, keyed_row, 2 * (int64_t)count);
    for (int32_t at = 0; at < count; at++)
        order[at] = (keyed_row){job->name_of[set_first_row(&job->sets, sets[at])], sets[at]};
    sort_rows(order, order + count, count);
    return order;
}

/* [count, the user's entries of the pairs] */
static sparse members_of(arena *memory, const ranking *job, int32_t user, const keyed_row *sets,
                         int32_t count) {
    const groups *rows = &job->sets.members;
    const sparse *pairs = &job->pairs.matrix;
    int64_t cells = 0;
    for (int32_t at = 0; at < count; at++)
        cells += rows->starts[sets[at].row + 1] - rows->starts[sets[at].row];
    int32_t *set_of = NEW(memory, int32_t, cells);
    int32_t *entry_of = NEW(memory, int32_t, cells);
    for (int32_t at = 0, cell = 0; at < count; at++) {
        int32_t set = sets[at].row;
        for (int32_t each = rows->starts[set]; each < rows->starts[set + 1]; each++, cell++) {
            int64_t entry = sparse_find(pairs, user, job->pairs.item_of[rows->rows[each]]);
            set_of[cell] = at;
            entry_of[cell] = (int32_t)(entry - pairs->starts[user]);
        }
    }
    return sparse_from_cells(memory, count, sparse_length(pairs, user), set_of, entry_of, cells);
}

static void rank_user(const ranking *job, int32_t user) {
    SCRATCH(scratch);
    int32_t first = job->sets.by_user.starts[user];
    int32_t count = job->sets.by_user.starts[user + 1] - first;
    const keyed_row *sets = sets_by_name(scratch, job, user, count);
    sparse members = members_of(scratch, job, user, sets, count);
    int64_t start = job->pairs.matrix.starts[user];
    const ranked_set *ranked =
        sets_rank(scratch, &members, job->given.scores + start, job->given.fallback + start);
    column **columns = job->result->columns;
    for (int32_t at = 0; at < count; at++) {
        columns[0]->codes[first + at] = user;
        columns[1]->integers[first + at] = ranked[at].rank;
        columns[2]->codes[first + at] = (int32_t)sets[ranked[at].set].key;
        columns[3]->numbers[first + at] = ranked[at].score;
        columns[4]->integers[first + at] = ranked[at].fallbacks;
    }
}

static void rank_all(arena *memory, ranking *job) {
    const item_sets *sets = &job->sets;
    job->names = ids_in_order(memory, sets->names->words);
    job->name_of =
        codes_copy_to(memory, sets->names->codes, sets->rows->rows, sets->names->words, job->names);
    job->result = table_new(memory);
    table_resize(job->result, sets->members.count);
    table_add(job->result, "user", COLUMN_TEXT, sets->users->words);
    table_add(job->result, "rank", COLUMN_INTEGER, NULL);
    table_add(job->result, "set", COLUMN_TEXT, job->names);
    table_add(job->result, "score", COLUMN_NUMBER, NULL);
    const column *fallbacks = table_add(job->result, "fallback", COLUMN_INTEGER, NULL);
#pragma omp parallel for schedule(dynamic, 64)
    for (int32_t user = 0; user < sets->by_user.count; user++)
        rank_user(job, user);
    int64_t marked = 0;
    for (int64_t row = 0; row < job->result->rows; row++)
        marked += fallbacks->integers[row] > 0;
    report_rows("marked", marked,
                "as fallback, since the model has no score for an item of theirs");
}

static status run(stage *self) {
    const settings *with = stage_settings(self);
    arena *memory = stage_arena(self);
    model *trained;
    briefing told;
    audience asked;
    ranking job = {0};
    TRY(read_model(self, &trained));
    TRY(model_choose_signal(trained, with->signal));
    TRY(sets_read(self, "sets", &job.sets));
    TRY(read_briefing(self, &told));
    TRY(audience_gather(memory, trained, job.sets.users->words, &told, &asked));
    job.pairs = audience_pairs(memory, &asked, job.sets.rows);
    TRY(audience_score(self, memory, &asked, &job.pairs.matrix, &job.given));
    rank_all(memory, &job);
    return stage_emit(self, "ranked", job.result);
}

const filter predict_sets = {
    .name = "predict.sets",
    .summary = "Rank given sets of items, such as outfits, by the sum of their scores",
    .details = "Any model will do. Each distinct pair of user and item is scored once, as "
               "predict.pairs would, and an item counts once in a set. Sets of equal score share a "
               "rank, and are listed by name: neither the order of the rows nor `place` has any "
               "effect. `fallback` counts a set's items that the model has no score for; "
               "each is scored below the user's worst other item. A sum "
               "compares sets of one size fairly, and others only if scores are centred on 0.",
    .inputs = PORTS(MODEL_PORT, {"sets", "interactions", "only user, set and item are read"},
                    HISTORY_PORT, PROFILES_PORT, SOURCE_HISTORY_PORT),
    .outputs = PORTS({"ranked", "ranked_sets", "user, rank, set, score and fallback"}),
    .options = options,
    .run = run,
    .sharing = SHARED_BY("user"),
};
