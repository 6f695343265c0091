#include "filters/train/intake.h"

#include "filters/models/unrecorded.h"

#include <xxhash.h>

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

/* The users whose rows this rank keeps. */
typedef struct {
    arena *memory;
    team holders;
    uint8_t *kept; /* [count]: at a user's code + 1. The lead keeps the rows without a user. */
    int32_t count;
} claim;

static table *claimed_rows(arena *memory, claim *self, const table *batch) {
    const column *users = table_find(batch, "user");
    self->kept = arena_reserve(self->memory, self->kept, (size_t)users->words->count + 1, 1);
    self->kept[0] = team_leads(self->holders);
    for (; self->count < users->words->count; self->count++) {
        span id = dictionary_word(users->words, self->count);
        uint64_t owner = XXH3_64bits(id.start, id.length) % (uint64_t)team_size(self->holders);
        self->kept[self->count + 1] = (int)owner == self->holders.rank;
    }
    uint8_t *marks = NEW(memory, uint8_t, batch->rows);
    for (int64_t row = 0; row < batch->rows; row++)
        marks[row] = self->kept[users->codes[row] + 1];
    return table_where(memory, batch, marks, 1);
}

status intake_read(stage *self, const char *input, arena *memory, feedback_kind kind, team holders,
                   table **rows) {
    claim own = {memory, holders};
    for (*rows = NULL;;) {
        SCRATCH(scratch);
        table *batch;
        TRY(stage_next(self, input, &batch));
        if (!batch)
            return OK;
        batch = needed_columns(scratch, batch, kind);
        if (!*rows)
            *rows = table_like(memory, batch);
        table_append(*rows, holders.followers ? claimed_rows(scratch, &own, batch) : batch);
    }
}
