/* clean.negatives: add sampled false items of the same type as each true one. */

#include "filters/math/codes.h"
#include "filters/math/groups.h"
#include "filters/math/random.h"
#include "filters/math/sort.h"
#include "filters/math/sparse.h"
#include "filters/models/described.h"
#include "pipes/sharing.h"

typedef struct {
    int64_t ratio;
    const char *type;
    const char *group;
} settings;

static const option options[] = {
    OPTION_INT(settings, ratio, 4, .max = 1000, .help = "false items for each true one"),
    OPTION_TEXT(settings, type, "type",
                .help = "the column of `items` that a false item shares with its true one; none to "
                        "draw from all items"),
    OPTION_TEXT(settings, group, NULL,
                .help = "a column of `rows` that joins users who share their true items; by "
                        "default dialogue, if there is one"),
    {0},
};

/* Items are numbered in the order of their ids, so no file's order has any effect. */
typedef struct {
    table *rows;
    const double *ratings;
    dictionary *items;
    int32_t *item_of;        /* [rows], or NO_CODE for one that `items` lacks */
    int32_t *type_of;        /* [items] */
    groups by_type;          /* of items */
    const int32_t *group_of; /* [rows] */
    sparse true_items;       /* [groups, items] */
    int32_t *taken_by;       /* [items]: the latest user, from 1, who has the item or drew it */
    int64_t *emptied_by;     /* [types]: the latest user and group that found none of it left */

    /* For each false item: the true row that it copies, and itself. */
    int64_t *sources;
    int32_t *drawn;
    int64_t count;
} sampler;

static status read_types(stage *self, sampler *job) {
    const settings *with = stage_settings(self);
    arena *memory = stage_arena(self);
    table *items;
    described aligned;
    column *types;
    TRY(stage_read(self, "items", &items));
    const column *ids = table_find(items, "item");
    TRY(codes_require_space(table_find(job->rows, "item"), "rows", ids, "items"));
    job->items = ids_in_order(memory, ids->words);
    int32_t count = job->items->count;
    job->type_of = NEW(memory, int32_t, count);
    int32_t kinds = 1; /* items without a type are a type of their own, numbered 0 */
    if (!same(with->type, "none")) {
        TRY_AT(described_align(memory, items, "item", job->items, &aligned), "input 'items'");
        TRY_AT(table_require(aligned.values, with->type, &types), "input 'items'");
        const column *named = column_as_text(memory, types, count);
        for (int32_t item = 0; item < count; item++)
            job->type_of[item] = named->codes[item] + 1;
        kinds += named->words->count;
    }
    job->by_type = groups_by_code(memory, job->type_of, count, kinds);
    job->emptied_by = NEW(memory, int64_t, kinds);
    return OK;
}

static status find_true_items(stage *self, sampler *job) {
    const settings *with = stage_settings(self);
    arena *memory = stage_arena(self);
    table *rows = job->rows;
    column *joining;
    const char *usual = table_find(rows, "dialogue") ? "dialogue" : "user";
    TRY(table_require(rows, with->group ? with->group : usual, &joining));
    if (!table_find(rows, "rating")) {
        double *ones = table_add(rows, "rating", COLUMN_NUMBER, NULL)->numbers;
        for (int64_t row = 0; row < rows->rows; row++)
            ones[row] = 1;
    }
    const column *named = column_as_text(memory, joining, rows->rows);
    const column *items = table_find(rows, "item");
    job->ratings = table_find(rows, "rating")->numbers;
    job->group_of = named->codes;
    job->item_of = codes_copy_to(memory, items->codes, rows->rows, items->words, job->items);
    int32_t *true_of = NEW(memory, int32_t, rows->rows);
    for (int64_t row = 0; row < rows->rows; row++)
        true_of[row] = job->ratings[row] > 0 ? job->item_of[row] : NO_CODE;
    job->true_items = sparse_from_cells(memory, named->words->count, job->items->count,
                                        job->group_of, true_of, rows->rows);
    job->taken_by = NEW(memory, int32_t, job->items->count);
    return OK;
}

/* Whether the item's type had enough to give. */
static bool draw_for_row(sampler *job, int32_t user, int32_t row, int64_t wanted, uint64_t seed) {
    int32_t type = job->type_of[job->item_of[row]];
    int32_t group = job->group_of[row];
    int64_t asker = ((int64_t)user + 1) << 32 | (uint32_t)group;
    if (job->emptied_by[type] == asker)
        return false;
    const int32_t *alike = job->by_type.rows + job->by_type.starts[type];
    uint64_t count = (uint64_t)(job->by_type.starts[type + 1] - job->by_type.starts[type]);
    permutation order = permutation_new(random_hash(seed, (uint64_t)job->item_of[row]), count);
    for (uint64_t at = 0; at < count && wanted > 0; at++) {
        int32_t item = alike[permutation_at(&order, at)];
        if (job->taken_by[item] == user + 1 ||
            (group != NO_CODE && sparse_find(&job->true_items, group, item) >= 0))
            continue;
        job->taken_by[item] = user + 1;
        job->sources[job->count] = row;
        job->drawn[job->count++] = item;
        wanted--;
    }
    if (wanted > 0)
        job->emptied_by[type] = asker;
    return wanted == 0;
}

static void draw_all(sampler *job, int64_t ratio, uint64_t seed) {
    SCRATCH(scratch);
    const column *users = table_find(job->rows, "user");
    groups by_user = groups_by_code(scratch, users->codes, job->rows->rows, users->words->count);
    const uint64_t *seeds = dictionary_hashes(scratch, users->words, seed);
    keyed_row *trues = NEW(scratch, keyed_row, 2 * (int64_t)by_user.largest);
    int64_t unknown = 0;
    int64_t short_rows = 0;
    for (int32_t user = 0; user < by_user.count; user++) {
        int32_t count = 0;
        for (int32_t at = by_user.starts[user]; at < by_user.starts[user + 1]; at++) {
            int32_t row = by_user.rows[at];
            int32_t item = job->item_of[row];
            unknown += item == NO_CODE && job->ratings[row] > 0;
            if (item != NO_CODE)
                job->taken_by[item] = user + 1;
            if (item != NO_CODE && job->ratings[row] > 0)
                trues[count++] = (keyed_row){item, row};
        }
        sort_rows(trues, trues + count, count);
        for (int32_t at = 0; at < count; at++)
            short_rows += !draw_for_row(job, user, trues[at].row, ratio, seeds[user]);
    }
    report_rows("left", unknown, "without false items, as `items` lacks the true one");
    report_rows("left", short_rows,
                "with fewer false items than `ratio`, as their type has no more");
}

static status run(stage *self) {
    const settings *with = stage_settings(self);
    arena *memory = stage_arena(self);
    sampler job = {0};
    TRY(stage_read(self, "rows", &job.rows));
    TRY(groups_require(job.rows));
    TRY(read_types(self, &job));
    TRY(find_true_items(self, &job));
    int64_t room = job.rows->rows * with->ratio;
    TRY(memory_require((double)room * (job.rows->width + 2) * sizeof(int64_t), "sampling"));
    job.sources = NEW(memory, int64_t, room);
    job.drawn = NEW(memory, int32_t, room);
    if (with->ratio > 0)
        draw_all(&job, with->ratio, stage_seed(self));
    TRY(stage_emit(self, "rows", job.rows));

    table *added = table_take(memory, job.rows, job.sources, job.count);
    column *items = table_find(added, "item");
    double *ratings = table_find(added, "rating")->numbers;
    items->words = job.items;
    for (int64_t row = 0; row < job.count; row++) {
        items->codes[row] = job.drawn[row];
        ratings[row] = 0;
    }
    report_rows("added", job.count, "of false items");
    return stage_emit(self, "rows", added);
}

const filter clean_negatives = {
    .name = "clean.negatives",
    .summary = "Add sampled false items, of the same type as each true one",
    .details =
        "A row is true if its rating is above 0, or if there is no such column. For each, `ratio` "
        "items of its type are drawn evenly, and added as copies of the row with the rating 0. A "
        "user is never given an item twice, nor one that they have a row for, nor one that is true "
        "anywhere in their group. A type with too few items gives all that it has. The draws "
        "follow from the seed and the ids, not from the order of the rows.",
    .inputs = PORTS({"rows", "interactions", "the true items, and any false ones that are known"},
                    {"items", "items", "the items to draw from, with their types"}),
    .outputs = PORTS({"rows", "interactions", "the given rows, and then the false ones"}),
    .options = options,
    .run = run,
    .sharing = SHARED_BY_ROUND(),
};
