/* A row keeps a large share of its entries, so selecting among them all at once beats a heap. */

#include "filters/math/neighbors.h"

#include "filters/math/products.h"
#include "filters/math/smooth.h"

#include <float.h>
#include <sys/param.h>

enum { DWARFS = 8 }; /* times as long */

/* An entry as one integer: its value's bits, which order as positive floats do, above its column's
 * complement. The larger key is the better entry, and no two keys of a row are equal. */
static uint64_t key_of(float value, int32_t column) {
    return (uint64_t)(float_bits){value}.bits << 32 | (uint32_t)~column;
}

/* Moves a pivot to its place in descending order, with the larger keys before it, and gives that
 * place. The loop has no branch to mispredict. */
static int32_t partition(uint64_t *keys, int32_t count) {
    uint64_t scrambled = (keys[0] ^ keys[count - 1]) * 0x9E3779B97F4A7C15U;
    uint64_t *chosen = &keys[(scrambled >> 32) * (uint64_t)count >> 32];
    uint64_t pivot = *chosen;
    *chosen = keys[count - 1];
    int32_t place = 0;
    for (int32_t at = 0; at < count - 1; at++) {
        uint64_t key = keys[at];
        keys[at] = keys[place];
        keys[place] = key;
        place += key > pivot;
    }
    keys[count - 1] = keys[place];
    keys[place] = pivot;
    return place;
}

static void move_largest_to_front(uint64_t *keys, int32_t count, int32_t wanted) {
    while (wanted > 0 && wanted < count) {
        int32_t place = partition(keys, count);
        if (place >= wanted) {
            count = place;
        } else {
            keys += place + 1;
            count -= place + 1;
            wanted -= place + 1;
        }
    }
}

/* Writes keys that have the column's complement on top as entries, in the order of their columns.
 */
static void write_in_order(uint64_t *keys, int32_t count, int32_t *columns, float *values) {
    enum { FEW = 16 };
    while (count > FEW) {
        int32_t place = partition(keys, count);
        int32_t done = MAX(1, place);
        write_in_order(keys, done, columns, values);
        keys += done;
        columns += done;
        values += done;
        count -= done;
    }
    for (int32_t at = 0; at < count; at++) {
        int32_t place = 0;
        for (int32_t other = 0; other < count; other++)
            place += keys[other] > keys[at];
        columns[place] = (int32_t) ~(keys[at] >> 32);
        values[place] = (float_bits){.bits = (uint32_t)keys[at]}.number;
    }
}

typedef struct {
    const sparse *left;
    const sparse *right;
    const float *scales;
    int64_t leading;               /* columns in each list of leaders */
    const int32_t *const *leaders; /* [right->rows]: a huge row's best columns, or NULL */
    float *floors;                 /* [right->rows]: what its last leader is worth, or 0 */
} search;

/* Adds the key of a sum, if it can be an entry of the row. */
static inline int32_t add_key(const search *self, int32_t row, int32_t column, float sum,
                              uint64_t *keys, int32_t count) {
    float value = sum * self->scales[column];
    keys[count] = key_of(value, column);
    return count + ((value > 0) & (column != row));
}

/* A value that enough entries of the row reach, or 0. It spares the selection most of the others.
 */
static float floor_of(const search *self, int32_t row) {
    float highest = 0;
    FOR_ENTRIES (at, self->left, row)
        highest =
            MAX(highest, sparse_value(self->left, at) * self->floors[self->left->indices[at]]);
    return highest * (1 - 8 * FLT_EPSILON);
}

static int32_t all_keys(const search *self, row_multiplier *product, int32_t row, uint64_t *keys) {
    int32_t reached = row_multiplier_run(product, row);
    int32_t count = 0;
    float least = floor_of(self, row);
    for (int32_t at = 0; at < reached; at++) {
        int32_t column = product->columns[at];
        float sum = product->sums[column];
        int32_t with_it = add_key(self, row, column, sum, keys, count);
        count += (with_it - count) & (sum * self->scales[column] >= least);
        product->sums[column] = 0;
    }
    return count;
}

static void find_leaders(arena *memory, search *self) {
    SCRATCH(scratch);
    const sparse *right = self->right;
    const int32_t **leaders = NEW(memory, const int32_t *, right->rows);
    self->leaders = leaders;
    self->floors = NEW(memory, float, right->rows);
    uint64_t *keys = NEW(scratch, uint64_t, right->columns);
    for (int32_t row = 0; row < right->rows; row++) {
        if (sparse_length(right, row) < DWARFS * self->leading)
            continue;
        int32_t count = 0;
        FOR_ENTRIES (at, right, row) {
            int32_t column = right->indices[at];
            keys[count++] = key_of(sparse_value(right, at) * self->scales[column], column);
        }
        move_largest_to_front(keys, count, (int32_t)self->leading);
        int32_t *best = NEW(memory, int32_t, self->leading);
        uint64_t last = UINT64_MAX;
        for (int64_t at = 0; at < self->leading; at++) {
            best[at] = (int32_t)~keys[at];
            last = MIN(last, keys[at]);
        }
        leaders[row] = best;
        self->floors[row] = (float_bits){.bits = (uint32_t)(last >> 32)}.number;
    }
}

/* The entry of `left` whose row of `right` dwarfs the others together, or -1. */
static int64_t huge_entry(const search *self, int32_t row) {
    int64_t work = -1;
    FOR_ENTRIES (at, self->left, row) {
        int32_t inner = self->left->indices[at];
        if (!self->leaders[inner])
            continue;
        int64_t length = sparse_length(self->right, inner);
        work = work < 0 ? sparse_product_work(self->left, row, self->right) : work;
        if (length > DWARFS * (work - length))
            return at;
    }
    return -1;
}

static inline float cell_of(const sparse *self, int32_t row, int32_t column) {
    int64_t at = sparse_find(self, row, column);
    return at < 0 ? 0 : sparse_value(self, at);
}

/* Of the columns that only the huge row reaches, none can beat its leaders, so those are never
 * read. Otherwise a user with n items would cost n^2. sums: zeros before and after */
static int32_t keys_beside(const search *self, int32_t row, int64_t huge, float *sums,
                           uint64_t *keys) {
    const sparse *left = self->left;
    const sparse *right = self->right;
    int32_t long_row = left->indices[huge];
    float weight = sparse_value(left, huge);
    FOR_ENTRIES (at, left, row)
        if (at != huge)
            sparse_add_row(right, left->indices[at], sparse_length(right, left->indices[at]),
                           sparse_value(left, at), sums);
    int32_t count = 0;
    for (int64_t at = 0; at < self->leading; at++) {
        int32_t column = self->leaders[long_row][at];
        if (sums[column] == 0)
            count =
                add_key(self, row, column, weight * cell_of(right, long_row, column), keys, count);
    }
    FOR_ENTRIES (entry, left, row) {
        if (entry == huge)
            continue;
        FOR_ENTRIES (at, right, left->indices[entry]) {
            int32_t column = right->indices[at];
            if (sums[column] != 0)
                count =
                    add_key(self, row, column,
                            sums[column] + weight * cell_of(right, long_row, column), keys, count);
            sums[column] = 0;
        }
    }
    return count;
}

/* Fills the head of the row's room in `result`, and gives how much. keys: [columns + 1] */
static int32_t find_row(const search *self, row_multiplier *product, int32_t row, uint64_t *keys,
                        sparse *result) {
    int64_t huge = huge_entry(self, row);
    int32_t count = huge < 0 ? all_keys(self, product, row, keys)
                             : keys_beside(self, row, huge, product->sums, keys);
    int32_t kept = MIN(count, sparse_length(result, row));
    move_largest_to_front(keys, count, kept);
    for (int32_t at = 0; at < kept; at++)
        keys[at] = keys[at] << 32 | keys[at] >> 32;
    write_in_order(keys, kept, result->indices + result->starts[row],
                   result->values + result->starts[row]);
    return kept;
}

static void close_gaps(sparse *self, const int32_t *lengths) {
    int64_t to = 0;
    for (int32_t row = 0; row < self->rows; row++) {
        int64_t from = self->starts[row];
        memmove(self->indices + to, self->indices + from, (size_t)lengths[row] * sizeof(int32_t));
        memmove(self->values + to, self->values + from, (size_t)lengths[row] * sizeof(float));
        self->starts[row] = to;
        to += lengths[row];
    }
    self->starts[self->rows] = to;
}

sparse nearest_neighbors(arena *memory, const sparse *left, const sparse *right,
                         const float *scales, int64_t most) {
    SCRATCH(scratch);
    sparse result = {left->rows, right->columns, NEW(memory, int64_t, (int64_t)left->rows + 1)};
    for (int32_t row = 0; row < left->rows; row++) {
        int64_t work = sparse_product_work(left, row, right);
        result.starts[row + 1] = result.starts[row] + MIN(work, MIN(most, right->columns));
    }
    result.indices = NEW(memory, int32_t, sparse_entries(&result));
    result.values = NEW(memory, float, sparse_entries(&result));
    int32_t *lengths = NEW(scratch, int32_t, left->rows);
    const uint32_t *const *bits = sparse_long_rows_as_bits(scratch, right);
    /* One more leader, since the row itself may be among them. */
    search job = {left, right, scales, MIN(most, right->columns) + 1};
    find_leaders(scratch, &job);
#pragma omp parallel
    {
        SCRATCH(own);
        row_multiplier product = row_multiplier_new(own, left, right);
        product.bits = bits;
        uint64_t *keys = NEW(own, uint64_t, (int64_t)right->columns + 1);
#pragma omp for schedule(dynamic, 32)
        for (int32_t row = 0; row < left->rows; row++)
            lengths[row] = find_row(&job, &product, row, keys, &result);
    }
    close_gaps(&result, lengths);
    return result;
}
