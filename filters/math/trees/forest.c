#include "filters/math/trees/forest.h"

#include "filters/math/vector.h"

#include <math.h>
#include <sys/param.h>

enum { BLOCK_ROWS = 256, VECTORS = 4, SPLIT_FIELDS = sizeof(forest_split) / sizeof(int32_t) };

forest forest_new(arena *memory, const bins *cuts, int32_t trees, int depth) {
    return (forest){.bins = *cuts,
                    .starts = NEW(memory, int32_t, trees + 1),
                    .splits = NEW(memory, forest_split, trees << depth),
                    .leaves = NEW(memory, float, trees << depth)};
}

float *forest_add_tree(forest *self) {
    self->starts[self->trees + 1] = self->starts[self->trees];
    return forest_leaves(self, self->trees++);
}

int32_t forest_add_split(forest *self, forest_split split) {
    self->splits[self->starts[self->trees]++] = split;
    return self->starts[self->trees] - self->starts[self->trees - 1];
}

/* Defines `name`, which finds the leaf of each row, VECTORS of `width` rows at a time. A macro,
 * since the compiler compares vectors wider than the processor's one byte at a time.
 * codes: [inputs, BLOCK_ROWS]; places: [BLOCK_ROWS] */
#define FIND_LEAVES(target, name, width)                                                           \
    target static void name(const forest_split *splits, int32_t count, const uint8_t *codes,       \
                            uint8_t *places) {                                                     \
        typedef uint8_t bytes __attribute__((vector_size(width), aligned(1), may_alias));          \
        for (int64_t first = 0; first < BLOCK_ROWS; first += VECTORS * sizeof(bytes)) {            \
            bytes found[VECTORS] = {0};                                                            \
            bytes added = {0};                                                                     \
            for (const forest_split *split = splits; split < splits + count; split++) {            \
                const bytes *column =                                                              \
                    (const bytes *)(codes + (int64_t)split->input * BLOCK_ROWS + first);           \
                added += 1;                                                                        \
                for (int part = 0; part < VECTORS; part++) {                                       \
                    bytes moves = (bytes)((found[part] == (uint8_t)split->leaf) &                  \
                                          (column[part] >= (uint8_t)split->code));                 \
                    found[part] ^= moves & (found[part] ^ added);                                  \
                }                                                                                  \
            }                                                                                      \
            for (int part = 0; part < VECTORS; part++)                                             \
                ((bytes *)(places + first))[part] = found[part];                                   \
        }                                                                                          \
    }

FIND_LEAVES(FOR_AVX512, find_leaves_avx512, 64)
FIND_LEAVES(FOR_AVX2, find_leaves_avx2, 32)
FIND_LEAVES(, find_leaves_plain, 16)

/* sums: [count] */
static void forest_add_block(const forest *self, const uint8_t *codes, int32_t count,
                             float *restrict sums) {
    __auto_type find_leaves = vector_level_in_use == LEVEL_AVX512 ? find_leaves_avx512
                              : vector_level_in_use == LEVEL_AVX2 ? find_leaves_avx2
                                                                  : find_leaves_plain;
    uint8_t places[BLOCK_ROWS];
    for (int32_t tree = 0; tree < self->trees; tree++) {
        int32_t start = self->starts[tree];
        find_leaves(self->splits + start, self->starts[tree + 1] - start, codes, places);
        const float *leaves = forest_leaves(self, tree);
        for (int32_t row = 0; row < count; row++)
            sums[row] += leaves[places[row]];
    }
}

void forest_add_up(const forest *self, arena *scratch, const float *values, int32_t count,
                   float *sums) {
    int64_t inputs = self->bins.inputs;
    uint8_t *codes = NEW(scratch, uint8_t, inputs * BLOCK_ROWS);
    for (int64_t first = 0; first < count; first += BLOCK_ROWS) {
        int32_t rows = (int32_t)MIN(BLOCK_ROWS, count - first);
        bins_encode(&self->bins, values + first * inputs, rows, codes, BLOCK_ROWS);
        forest_add_block(self, codes, rows, sums + first);
    }
    arena_free(codes);
}

void forest_put(parts *tree, const forest *self) {
    int32_t splits = self->starts[self->trees];
    bins_put(tree, &self->bins);
    parts_put_copy(tree, "split_starts", ELEMENT_I32, SHAPE(self->trees + 1), self->starts);
    parts_put_copy(tree, "splits", ELEMENT_I32, SHAPE(splits, SPLIT_FIELDS), self->splits);
    parts_put_copy(tree, "leaves", ELEMENT_F32, SHAPE(splits + self->trees), self->leaves);
}

static bool tree_is_sound(const forest *self, int32_t tree) {
    int32_t count = self->starts[tree + 1] - self->starts[tree];
    for (int32_t at = 0; at < count; at++) {
        forest_split split = self->splits[self->starts[tree] + at];
        if (split.leaf < 0 || split.leaf > at || split.input < 0 ||
            split.input >= self->bins.inputs || split.code < 1 ||
            split.code > bins_of_input(&self->bins, split.input))
            return false;
    }
    for (int32_t leaf = 0; leaf <= count; leaf++)
        if (!isfinite(forest_leaves(self, tree)[leaf]))
            return false;
    return true;
}

status forest_get(const parts *tree, int32_t inputs, forest *found) {
    const tensor *starts;
    const tensor *splits;
    const tensor *leaves;
    TRY(bins_get(tree, inputs, &found->bins));
    TRY(parts_get(tree, "split_starts", ELEMENT_I32, SHAPE(ANY_LENGTH), &starts));
    TRY(parts_get(tree, "splits", ELEMENT_I32, SHAPE(ANY_LENGTH, SPLIT_FIELDS), &splits));
    int64_t trees = tensor_count(starts) - 1;
    int64_t split_count = splits->shape.lengths[0];
    if (trees < 1 || trees > INT32_MAX ||
        !starts_are_sound(starts->data, trees, split_count, MOST_LEAVES - 1))
        return refuse("part '%s' does not match the splits", starts->name);
    TRY(parts_get(tree, "leaves", ELEMENT_F32, SHAPE(split_count + trees), &leaves));
    found->trees = (int32_t)trees;
    found->starts = starts->data;
    found->splits = splits->data;
    found->leaves = leaves->data;
    for (int32_t at = 0; at < trees; at++)
        if (!tree_is_sound(found, at))
            return refuse("part '%s': tree %d is not sound", splits->name, at + 1);
    return OK;
}
