/* Vectors from a pipe; declared in stream.h. */

#include "filters/features/stream.h"
#include "filters/math/cells.h"
#include "filters/math/floats.h"
#include "filters/math/sort.h"

#include <math.h>
#include <sys/param.h>

typedef struct {
    arena *memory;
    const char *input;
    feature_reading how;
    feature_layout layout;
    column *ids;
    int32_t rows;
    int32_t *row_of; /* by an id's code: its row + 1, or 0 */

    int *columns;    /* dense: [layout.names], where each stands in a batch */
    float *values;   /* dense: [rows, layout.names] */
    alignment names; /* sparse */
    cell_list cells; /* sparse */
    int64_t unknown; /* sparse: values of features that the layout lacks */
} reader;

static span id_at(const table *batch, int64_t row) {
    const column *ids = table_find(batch, "id");
    return dictionary_word(ids->words, ids->codes[row]);
}

/* Gives each new id the next row. */
static status take_ids(reader *self, const table *batch, bool repeats) {
    const column *ids = table_find(batch, "id");
    size_t known = (size_t)ids->words->count;
    self->row_of = arena_reserve(self->memory, self->row_of, known, sizeof(int32_t));
    self->ids->codes = arena_reserve(self->memory, self->ids->codes, known, sizeof(int32_t));
    self->ids->words = ids->words;
    for (int64_t row = 0; row < batch->rows; row++) {
        int32_t code = ids->codes[row];
        if (code == NO_CODE)
            return refuse("a row has no id");
        if (self->row_of[code] && !repeats)
            return refuse("the id '%.*s' has two vectors", SHOW(id_at(batch, row)));
        if (!self->row_of[code]) {
            self->ids->codes[self->rows++] = code;
            self->row_of[code] = self->rows;
        }
    }
    return OK;
}

static status numbers_of(arena *memory, const table *batch, const column *source,
                         const double **numbers) {
    double *values = source->numbers;
    if (source->type != COLUMN_NUMBER)
        TRY(table_numbers(memory, batch, source, &values));
    *numbers = values;
    return OK;
}

static status refuse_value(const table *batch, int64_t row, span feature, double value) {
    if (isnan(value))
        return refuse("the id '%.*s' has NaN or no value for '%.*s'; fill it with clean.impute",
                      SHOW(id_at(batch, row)), SHOW(feature));
    return refuse("the id '%.*s' has %g for '%.*s', which is too large", SHOW(id_at(batch, row)),
                  value, SHOW(feature));
}

/* The median of the first values, which no outlier can move. */
static double middle_of(const double *values, int64_t count) {
    enum { SAMPLE = 63 };
    keyed_row order[2 * SAMPLE];
    int32_t taken = 0;
    for (int64_t at = 0; at < count && taken < SAMPLE; at++)
        if (isfinite(values[at]))
            order[taken++].key = sort_key(values[at]);
    sort_rows(order, order + taken, taken);
    return taken ? sort_number(order[taken / 2].key) : 0;
}

static status begin_dense(reader *self, const table *batch) {
    SCRATCH(scratch);
    dictionary *names = self->layout.names;
    column *wanted;
    for (int32_t at = 0; at < names->count; at++)
        TRY(table_require(batch, text_from(scratch, dictionary_word(names, at)), &wanted));
    self->columns = NEW(self->memory, int, MAX(names->count, batch->width));
    for (int at = 0; at < batch->width; at++) {
        span name = span_of(batch->columns[at]->name);
        if (same(name.start, "id"))
            continue;
        int32_t feature =
            self->how.known ? dictionary_find(names, name) : dictionary_add(names, name);
        if (feature != NO_CODE)
            self->columns[feature] = at;
        else
            report_note("passed over the column '%s' of `%s`, which the fit does not know",
                        name.start, self->input);
    }
    if (self->how.known || !self->how.shift)
        return OK;
    double *origin = NEW(self->memory, double, names->count);
    for (int32_t at = 0; at < names->count; at++) {
        const double *numbers;
        TRY(numbers_of(scratch, batch, batch->columns[self->columns[at]], &numbers));
        origin[at] = middle_of(numbers, batch->rows);
    }
    self->layout.origin = origin;
    return OK;
}

/* Keeps `count` rows of a batch, from `start`, as its own rows from `first`. */
static status keep_dense(reader *self, const table *batch, const double *const *whole,
                         int64_t start, int32_t count, int64_t first) {
    int64_t width = self->layout.names->count;
    const double *columns[width + 1];
    for (int32_t at = 0; at < width; at++)
        columns[at] = whole[at] + start;
    matrix added = {count, (int32_t)width, self->values + first * width};
    matrix_from_columns(&added, columns, self->layout.origin);
    if (width == 0 || floats_finite(added.values, count * width))
        return OK;
    int64_t bad = 0;
    while (isfinite(added.values[bad]))
        bad++;
    return refuse_value(batch, start + bad / width,
                        dictionary_word(self->layout.names, (int32_t)(bad % width)),
                        columns[bad % width][bad / width]);
}

static status take_dense(reader *self, const table *batch) {
    SCRATCH(scratch);
    team holders = self->how.holders;
    int64_t width = self->layout.names->count;
    int32_t first = self->rows;
    TRY(take_ids(self, batch, false));
    const double **columns = NEW(scratch, const double *, width);
    for (int32_t at = 0; at < width; at++)
        TRY(numbers_of(scratch, batch, batch->columns[self->columns[at]], &columns[at]));
    size_t numbers = (size_t)(dealt_before(holders, self->rows) * width);
    self->values = arena_reserve(self->memory, self->values, numbers, sizeof(float));
    for (int32_t row = first, count; row < self->rows; row += count) {
        count =
            MIN(self->rows - row, holders.followers ? DEALT_BLOCK - row % DEALT_BLOCK : INT32_MAX);
        if (dealt_owner(holders, row) == holders.rank)
            TRY(keep_dense(self, batch, columns, row - first, count, dealt_before(holders, row)));
    }
    return OK;
}

static status take_sparse(reader *self, const table *batch) {
    SCRATCH(scratch);
    if (self->layout.origin)
        return refuse("these vectors are sparse, and those of the fit were dense");
    team holders = self->how.holders;
    const int32_t *ids = table_find(batch, "id")->codes;
    const column *names = table_find(batch, "feature");
    column *given;
    const double *values;
    TRY(table_require(batch, "value", &given));
    TRY(numbers_of(scratch, batch, given, &values));
    TRY(take_ids(self, batch, true));
    alignment_update(&self->names, names->words);
    for (int64_t row = 0; row < batch->rows; row++) {
        int32_t name = names->codes[row];
        if (name == NO_CODE && !isnan(values[row]) && values[row] != 0)
            return refuse("the id '%.*s' has a value without a feature", SHOW(id_at(batch, row)));
        if (name == NO_CODE)
            continue;
        if (!isfinite((float)values[row]))
            return refuse_value(batch, row, dictionary_word(names->words, name), values[row]);
        int32_t feature = aligned_code(&self->names, name);
        self->unknown += feature == NO_CODE;
        int32_t vector = self->row_of[ids[row]] - 1;
        if (holders.followers && dealt_owner(holders, vector) != holders.rank)
            continue;
        if (feature != NO_CODE)
            cell_list_add(&self->cells, holders.followers ? dealt_before(holders, vector) : vector,
                          feature, (float)values[row]);
    }
    return OK;
}

static status take_all(reader *self, stage *host, points *values) {
    table *batch;
    TRY(stage_next(host, self->input, &batch));
    bool is_sparse = table_find(batch, "feature") != NULL;
    if (!is_sparse)
        TRY(begin_dense(self, batch));
    while (batch) {
        TRY(is_sparse ? take_sparse(self, batch) : take_dense(self, batch));
        TRY(stage_next(host, self->input, &batch));
    }
    int32_t width = self->layout.names->count;
    int32_t own = dealt_before(self->how.holders, self->rows);
    *values = is_sparse ? points_of_sparse(cell_list_finish(&self->cells, own, width))
                        : points_of_matrix((matrix){own, width, self->values});
    values->holders = self->how.holders;
    if (is_sparse && !floats_finite(values->sparse.values, sparse_entries(&values->sparse)))
        return refuse("the values of one id and feature add up to too large a number");
    return OK;
}

status features_read(stage *self, const char *input, feature_reading how, features *found) {
    arena *memory = stage_arena(self);
    feature_layout layout = how.known ? *how.known : (feature_layout){dictionary_new(memory, "")};
    reader work = {.memory = memory,
                   .input = input,
                   .how = how,
                   .layout = layout,
                   .ids = NEW(memory, column, 1),
                   .names = {.memory = memory, .to = layout.names, .add = !how.known},
                   .cells = {.memory = memory, .threaded = true}};
    *work.ids = (column){.name = "id", .type = COLUMN_TEXT};
    TRY_AT(take_all(&work, self, &found->values), "input `%s`", input);
    report_rows("dropped", work.unknown, "of `%s` with a feature that the fit does not know",
                input);
    arena_free(work.row_of);
    found->ids = work.ids;
    found->count = work.rows;
    found->layout = work.layout;
    return OK;
}
