/* clean.min_count: drop users and items with too few interactions. */

#include "filters/clean/emit.h"
#include "filters/math/groups.h"
#include "pipes/sharing.h"

typedef struct {
    int64_t per_user;
    int64_t per_item;
} settings;

static const option options[] = {
    OPTION_INT(settings, per_user, 5, .min = 1, .help = "fewest interactions a user must have"),
    OPTION_INT(settings, per_item, 5, .min = 1, .help = "fewest interactions an item must have"),
    {0},
};

/* The users, or the items. */
typedef struct {
    const int32_t *codes; /* [rows] */
    int64_t fewest;
    groups rows_of;
    int32_t *left;   /* [ids]: rows not yet dropped */
    int32_t *doomed; /* [found]: the ids that fell short, in turn */
    int32_t found;
    int32_t removed; /* how many of those have lost their rows */
    int64_t dropped;
} side;

static side side_new(arena *memory, const column *ids, const uint8_t *kept, int64_t rows,
                     int64_t fewest) {
    int32_t count = ids->words->count;
    side self = {
        .codes = ids->codes,
        .fewest = fewest,
        .rows_of = groups_by_code(memory, ids->codes, rows, count),
        .left = NEW(memory, int32_t, count),
        .doomed = NEW(memory, int32_t, count),
    };
    for (int64_t row = 0; row < rows; row++)
        if (kept[row])
            self.left[ids->codes[row]]++;
    for (int32_t id = 0; id < count; id++)
        if (self.left[id] < fewest)
            self.doomed[self.found++] = id;
    return self;
}

/* Each row is dropped once, so even a long chain of consequences takes linear time. */
static void remove_doomed(side *self, side *other, uint8_t *kept) {
    while (self->removed < self->found) {
        int32_t id = self->doomed[self->removed++];
        for (int32_t at = self->rows_of.starts[id]; at < self->rows_of.starts[id + 1]; at++) {
            int32_t row = self->rows_of.rows[at];
            if (!kept[row])
                continue;
            kept[row] = 0;
            self->dropped++;
            if (other->left[other->codes[row]]-- == other->fewest)
                other->doomed[other->found++] = other->codes[row];
        }
    }
}

static status run(stage *self) {
    const settings *with = stage_settings(self);
    arena *memory = stage_arena(self);
    table *rows;
    TRY(stage_read(self, "rows", &rows));
    TRY(groups_require(rows));
    const column *user_ids = table_find(rows, "user");
    const column *item_ids = table_find(rows, "item");
    uint8_t *kept = NEW(memory, uint8_t, rows->rows);
    int64_t named = 0;
    for (int64_t row = 0; row < rows->rows; row++) {
        kept[row] = user_ids->codes[row] != NO_CODE && item_ids->codes[row] != NO_CODE;
        named += kept[row];
    }

    side users = side_new(memory, user_ids, kept, rows->rows, with->per_user);
    side items = side_new(memory, item_ids, kept, rows->rows, with->per_item);
    do {
        remove_doomed(&users, &items, kept);
        remove_doomed(&items, &users, kept);
    } while (users.removed < users.found);

    if (named > 0 && users.dropped + items.dropped == named)
        return refuse("no rows are left with %s for each user and %s for each item; lower "
                      "`per_user` or `per_item`",
                      text_count(with->per_user).text, text_count(with->per_item).text);
    report_rows("dropped", rows->rows - named, "without a user or an item");
    report_rows("dropped", users.dropped, "of users with fewer than %s",
                text_count(with->per_user).text);
    report_rows("dropped", items.dropped, "of items with fewer than %s",
                text_count(with->per_item).text);
    return emit_marked(self, "rows", rows, kept, 1);
}

const filter clean_min_count = {
    .name = "clean.min_count",
    .summary = "Drop users and items with too few interactions",
    .details =
        "Dropping an item can leave a user short, and the reverse, so it goes on until every "
        "user and item left has enough. Each row counts; merge repeats first with "
        "clean.duplicates to count distinct pairs.",
    .inputs = PORTS({"rows", "interactions", "the log"}),
    .outputs = PORTS({"rows", "interactions", "the rows left, in their order"}),
    .options = options,
    .run = run,
    .sharing = SHARED_BY_ROUND(),
};
