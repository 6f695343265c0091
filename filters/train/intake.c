#include "filters/train/intake.h"

#include "filters/math/codes.h"
#include "filters/models/unrecorded.h"

static bool is_needed(const column *given, feedback_kind kind) {
    if (same(given->name, "rating"))
        return kind != FEEDBACK_BINARY && kind != FEEDBACK_ROWS;
    if (same(given->name, "count"))
        return kind == FEEDBACK_COUNT || kind == FEEDBACK_AUTO;
    return text_position(NAMES("user", "item", "time", RECORDED_COLUMN), given->name) >= 0;
}

static table *needed_columns(arena *memory, const table *batch, feedback_kind kind) {
    table *needed = table_new(memory);
    table_resize(needed, batch->rows);
    for (int at = 0; at < batch->width; at++)
        if (is_needed(batch->columns[at], kind))
            table_share(needed, batch->columns[at]->name, batch->columns[at]);
    return needed;
}

static table *own_rows(arena *memory, id_lottery *users, team holders, table *batch) {
    return holders.followers ? id_lottery_rows(memory, users, batch, table_find(batch, "user"))
                             : batch;
}

status intake_read(stage *self, const char *input, arena *memory, feedback_kind kind, team holders,
                   table **rows) {
    double ranks = team_size(holders);
    /* No run has this seed; with the same one, a rank would get all the users that clean.sample
     * kept. */
    id_lottery users = {.memory = memory,
                        .seed = UINT64_MAX,
                        .least = holders.rank / ranks,
                        .end = (holders.rank + 1) / ranks};
    for (*rows = NULL;;) {
        SCRATCH(scratch);
        table *batch;
        TRY(stage_next(self, input, &batch));
        if (!batch)
            return OK;
        batch = needed_columns(scratch, batch, kind);
        if (!*rows)
            *rows = table_like(memory, batch);
        table_append(*rows, own_rows(scratch, &users, holders, batch));
    }
}
