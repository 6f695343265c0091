#include "filters/math/components.h"

/* Follows `parents` to the column that stands for the part, and halves the way for next time. */
static int32_t root_of(int32_t *parents, int32_t member) {
    for (; parents[member] != member; member = parents[member])
        parents[member] = parents[parents[member]];
    return member;
}

int32_t *component_roots(arena *memory, const sparse *self) {
    int32_t *parents = NEW(memory, int32_t, self->columns);
    for (int32_t member = 0; member < self->columns; member++)
        parents[member] = member;
    for (int32_t row = 0; row < self->rows; row++) {
        FOR_ENTRIES (at, self, row) {
            int32_t first = root_of(parents, self->indices[self->starts[row]]);
            parents[root_of(parents, self->indices[at])] = first;
        }
    }
    for (int32_t member = 0; member < self->columns; member++)
        parents[member] = root_of(parents, member);
    return parents;
}

int64_t *component_sizes(arena *memory, const sparse *self) {
    SCRATCH(scratch);
    const int32_t *roots = component_roots(scratch, self);
    int64_t *sizes = NEW(memory, int64_t, self->columns);
    for (int64_t at = 0; at < sparse_entries(self); at++)
        sizes[roots[self->indices[at]]]++;
    for (int32_t member = 0; member < self->columns; member++)
        sizes[member] = sizes[roots[member]];
    return sizes;
}
