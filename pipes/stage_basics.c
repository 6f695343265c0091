/* The part of pipes/filter.h that needs no edge, and so also serves a filter outside Sluice. */
#include "pipes/stage.h"

const filter *stage_filter(const stage *self) {
    return self->filter;
}

const void *stage_settings(const stage *self) {
    return self->settings;
}

json_t *stage_options(const stage *self) {
    return self->options;
}

uint64_t stage_seed(const stage *self) {
    return self->seed;
}

const round_label *stage_round(const stage *self) {
    return &self->round;
}

arena *stage_arena(stage *self) {
    return self->memory;
}

arena *stage_lasting_arena(stage *self) {
    return self->lasting;
}

void *stage_state(stage *self, size_t size) {
    if (!self->state)
        self->state = arena_alloc(self->lasting, size, 1);
    return self->state;
}

status stage_create(stage *self, const char *path, FILE **file) {
    pending_file *opened;
    TRY(pending_open(self->lasting, path, &opened));
    PUSH(self->lasting, self->files, self->file_count) = opened;
    *file = opened->file;
    return OK;
}

status stage_commit_files(stage *self) {
    for (int i = 0; i < self->file_count; i++)
        TRY(pending_commit(self->files[i]));
    return OK;
}
