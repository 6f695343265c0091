/* Where few rows share a column, a row meets the others through the transposed matrix. Where most
 * do, STRIP rows at a time are laid out densely, and every later row is multiplied with them in
 * vector registers; each product then serves both of its rows. */

#include "filters/math/likeness.h"

#include "filters/math/vector.h"

#include <float.h>
#include <math.h>
#include <omp.h>
#include <sys/param.h>

const char *const likeness_names[] = {"cosine", "pearson", "jaccard", NULL};

enum { BAND_ROWS = 16 * STRIP }; /* multiplied with a strip at a time */

typedef struct {
    float offset;
    float scale;
} row_terms;

static row_terms terms_of(likeness_measure measure, const sparse *rows, int32_t row) {
    if (measure == LIKENESS_JACCARD)
        return (row_terms){(float)sparse_length(rows, row), 1};
    double sum = 0;
    double squares = 0;
    FOR_ENTRIES (at, rows, row) {
        double value = sparse_value(rows, at);
        sum += value;
        squares += value * value;
    }
    double offset = measure == LIKENESS_PEARSON ? sum / sqrt(rows->columns) : 0;
    double spread = squares - offset * offset;
    return (row_terms){(float)offset,
                       spread > FLT_EPSILON * squares ? (float)(1 / sqrt(spread)) : 0};
}

INLINE float likeness_of(bool jaccard, float product, row_terms one, row_terms other) {
    return jaccard ? product / (one.offset + other.offset - product)
                   : (product - one.offset * other.offset) * (one.scale * other.scale);
}

INLINE row_terms terms_at(const likeness *self, int32_t row) {
    return (row_terms){self->offsets[row], self->scales[row]};
}

likeness likeness_new(arena *memory, const sparse *rows, likeness_measure measure, double least) {
    /* A likeness that is just `least` on paper must not be lost to rounding. */
    likeness self = {measure, (float)fmax(least * (1 - 4 * FLT_EPSILON), FLT_MIN), *rows,
                     NEW(memory, float, (int64_t)rows->rows + STRIP),
                     NEW(memory, float, (int64_t)rows->rows + STRIP)};
    if (measure == LIKENESS_JACCARD)
        self.rows.values = NULL;
    for (int32_t row = 0; row < rows->rows; row++) {
        row_terms terms = terms_of(measure, rows, row);
        self.offsets[row] = terms.offset;
        self.scales[row] = terms.scale;
    }
    return self;
}

void likeness_index(arena *memory, likeness *self) {
    self->transposed = sparse_transpose(memory, &self->rows);
    self->bits = sparse_long_rows_as_bits(memory, &self->transposed);
}

likeness_searcher likeness_searcher_new(arena *memory, const likeness *among) {
    likeness_searcher self = {among, row_multiplier_new(memory, NULL, &among->transposed)};
    self.product.bits = among->bits;
    return self;
}

/* A score that at least `wanted` of them reach, and few more, or 0. It spares a short list most of
 * the entries that it would only drop again. scores: [count] */
INLINE float reached_by(const float *scores, int32_t count, int32_t wanted) {
    float peaks[STRIP] = {0}; /* each of every STRIP-th score */
    for (int32_t first = 0; first + STRIP <= count; first += STRIP) {
#pragma omp simd
        for (int lane = 0; lane < STRIP; lane++)
            peaks[lane] = MAX(scores[first + lane], peaks[lane]);
    }
    float bar = 0;
#pragma omp simd reduction(max : bar)
    for (int lane = 0; lane < STRIP; lane++) {
        int32_t reaching = 0;
#pragma GCC unroll 64
        for (int other = 0; other < STRIP; other++)
            reaching += peaks[other] >= peaks[lane];
        float sure = reaching >= wanted ? peaks[lane] : 0;
        bar = MAX(bar, sure);
    }
    return bar;
}

/* Offers every row, and clears their products. sums: [rows] */
INLINE void likeness_offer_all_body(const likeness *self, row_terms terms, float *sums,
                                    shortlist *list) {
    bool jaccard = self->measure == LIKENESS_JACCARD;
    int32_t count = self->rows.rows;
#pragma omp simd
    for (int32_t other = 0; other < count; other++)
        sums[other] = likeness_of(jaccard, sums[other], terms, terms_at(self, other));
    float bar = reached_by(sums, count, list->capacity);
    list->bar = MAX(list->bar, bar);
    shortlist_offer_range(list, 0, sums, count);
    memset(sums, 0, (size_t)count * sizeof *sums);
}

KERNEL(void, likeness_offer_all,
       (const likeness *self, row_terms terms, float *sums, shortlist *list),
       (self, terms, sums, list))

void likeness_search(likeness_searcher *self, const sparse *asked, int32_t row, int32_t own,
                     shortlist *list) {
    const likeness *among = self->among;
    bool jaccard = among->measure == LIKENESS_JACCARD;
    sparse left = *asked;
    left.values = jaccard ? NULL : left.values;
    row_terms terms = terms_of(among->measure, asked, row);
    /* A row that meets many others is quicker to finish with vectors than to track. */
    bool crowded = sparse_product_work(&left, row, &among->transposed) >= among->rows.rows / 8;
    self->product.left = &left;
    int32_t reached = 0;
    if (crowded)
        row_multiplier_add(&self->product, row);
    else
        reached = row_multiplier_run(&self->product, row);
    self->product.left = NULL;
    float *sums = self->product.sums;
    if (own >= 0)
        sums[own] = 0;
    list->bar = fmaxf(list->bar, among->least);
    if (crowded)
        likeness_offer_all(among, terms, sums, list);
    /* These reads miss the cache, so a term that is the same for all rows is not read. */
    const float *offsets = among->measure == LIKENESS_COSINE ? NULL : among->offsets;
    const float *scales = jaccard ? NULL : among->scales;
    const int32_t *others = self->product.columns;
    for (int32_t at = 0; at < reached; at++) {
        int32_t other = others[at];
        row_terms theirs = {offsets ? offsets[other] : 0, scales ? scales[other] : 1};
        shortlist_offer(list, other, likeness_of(jaccard, sums[other], terms, theirs));
        sums[other] = 0;
    }
}

static void meet_by_index(const likeness *self, shortlist *lists) {
    SCRATCH(scratch);
    likeness indexed = *self;
    likeness_index(scratch, &indexed);
#pragma omp parallel
    {
        SCRATCH(own);
        likeness_searcher searcher = likeness_searcher_new(own, &indexed);
#pragma omp for schedule(dynamic, 32)
        for (int32_t row = 0; row < self->rows.rows; row++)
            likeness_search(&searcher, &self->rows, row, row, &lists[row]);
    }
}

/* One thread's view of the rows first .. first + width). */
typedef struct {
    int32_t first;
    int32_t width;
    float *dense;      /* [columns, STRIP] */
    float *products;   /* [BAND_ROWS, STRIP] */
    shortlist *lists;  /* [STRIP]: the later rows that this thread found to be like each */
    float bars[STRIP]; /* of those lists, side by side */
} strip;

/* Writes the strip's values, times 1 or 0. */
static void lay_out(const likeness *self, strip *rows, float times) {
    for (int32_t lane = 0; lane < rows->width; lane++)
        FOR_ENTRIES (at, &self->rows, rows->first + lane)
            rows->dense[(int64_t)self->rows.indices[at] * STRIP + lane] =
                times * sparse_value(&self->rows, at);
}

/* Offers a row and those of the strip to each other. alike: [STRIP], their products, overwritten */
INLINE void likeness_meet_strip_body(const likeness *self, strip *rows, int32_t row, float *alike,
                                     shortlist *list) {
    row_terms terms = terms_at(self, row);
    bool jaccard = self->measure == LIKENESS_JACCARD;
#pragma omp simd
    for (int32_t lane = 0; lane < STRIP; lane++)
        alike[lane] = likeness_of(jaccard, alike[lane], terms, terms_at(self, rows->first + lane));
    bool within = row < rows->first + rows->width;
    if (within)
        alike[row - rows->first] = 0;
    shortlist_offer_range(list, rows->first, alike, rows->width);
    for (int32_t lane = 0; lane < STRIP && !within; lane++) {
        if (alike[lane] >= rows->bars[lane]) {
            shortlist_admit(&rows->lists[lane], row, alike[lane]);
            rows->bars[lane] = rows->lists[lane].bar;
        }
    }
}

KERNEL(void, likeness_meet_strip,
       (const likeness *self, strip *rows, int32_t row, float *alike, shortlist *list),
       (self, rows, row, alike, list))

/* A list ends up the same whatever the order of its offers, so threads need only take turns. */
typedef struct {
    const likeness *among;
    panels cut;
    shortlist *lists;  /* [rows] */
    omp_lock_t *locks; /* one for the lists of each band */
} meeting;

/* Meets the rows first .. first + count), which lie in one band. */
static void meet_rows(const meeting *self, strip *rows, int32_t first, int32_t count) {
    int32_t band = first / BAND_ROWS;
    panels_times_strip(&self->cut, first, count, rows->dense, rows->products);
    omp_set_lock(&self->locks[band]);
    for (int32_t at = 0; at < count; at++)
        likeness_meet_strip(self->among, rows, first + at, rows->products + (int64_t)at * STRIP,
                            &self->lists[first + at]);
    /* What cannot get into a row's own list need not be kept for it. */
    for (int32_t lane = 0; lane < rows->width && first == rows->first; lane++) {
        rows->lists[lane].count = 0;
        rows->bars[lane] = rows->lists[lane].bar = self->lists[first + lane].bar;
    }
    omp_unset_lock(&self->locks[band]);
}

static void meet_later_rows(const meeting *self, strip *rows) {
    int32_t own_band = rows->first / BAND_ROWS;
    lay_out(self->among, rows, 1);
    for (int32_t first = rows->first, count = rows->width; count > 0;) {
        meet_rows(self, rows, first, count);
        first += count;
        count = MIN(BAND_ROWS - first % BAND_ROWS, self->among->rows.rows - first);
    }
    lay_out(self->among, rows, 0);
    omp_set_lock(&self->locks[own_band]);
    for (int32_t lane = 0; lane < rows->width; lane++) {
        const shortlist *found = &rows->lists[lane];
        for (int32_t at = 0; at < found->count; at++)
            shortlist_offer(&self->lists[rows->first + lane], found->entries[at].item,
                            found->entries[at].score);
    }
    omp_unset_lock(&self->locks[own_band]);
}

static void meet_by_strips(const likeness *self, shortlist *lists, int32_t most) {
    SCRATCH(scratch);
    int32_t count = self->rows.rows;
    int32_t bands = count / BAND_ROWS + 1;
    meeting all = {self, panels_of(scratch, &self->rows), lists, NEW(scratch, omp_lock_t, bands)};
    for (int32_t row = 0; row < count; row++)
        lists[row].bar = fmaxf(lists[row].bar, self->least);
    for (int32_t band = 0; band < bands; band++)
        omp_init_lock(&all.locks[band]);
#pragma omp parallel
    {
        SCRATCH(own);
        strip rows = {.dense = NEW(own, float, (int64_t)self->rows.columns *STRIP),
                      .products = NEW(own, float, BAND_ROWS *STRIP),
                      .lists = shortlists_new(own, STRIP, most)};
#pragma omp for schedule(dynamic)
        for (int32_t first = 0; first < count; first += STRIP) {
            rows.first = first;
            rows.width = MIN(STRIP, count - first);
            meet_later_rows(&all, &rows);
        }
    }
    for (int32_t band = 0; band < bands; band++)
        omp_destroy_lock(&all.locks[band]);
}

static bool strips_are_quicker(const sparse *rows) {
    /* In the time of one scattered addition: an entry times a strip, and finishing a strip. */
    enum { PER_ENTRY = 5, PER_ROW = 100, MOST_COLUMNS_IN_CACHE = 1 << 15 };
    SCRATCH(scratch);
    int32_t *lengths = NEW(scratch, int32_t, rows->columns);
    double additions = 0;
    for (int64_t at = 0; at < sparse_entries(rows); at++)
        additions += 2.0 * lengths[rows->indices[at]]++ + 1;
    double per_strip = PER_ENTRY * (double)sparse_entries(rows) + PER_ROW * (double)rows->rows;
    return rows->columns <= MOST_COLUMNS_IN_CACHE && per_strip * rows->rows / STRIP / 2 < additions;
}

shortlist *likeness_nearest(arena *memory, const likeness *self, int32_t most) {
    shortlist *lists = shortlists_new(memory, self->rows.rows, most);
    if (strips_are_quicker(&self->rows))
        meet_by_strips(self, lists, most);
    else
        meet_by_index(self, lists);
#pragma omp parallel for schedule(dynamic, 256)
    for (int32_t row = 0; row < self->rows.rows; row++)
        shortlist_sort(&lists[row]);
    return lists;
}
