/* A full list is a heap with its worst entry on top. */

#include "filters/math/shortlist.h"

#include "filters/math/sort.h"
#include "filters/math/vector.h"

#include <math.h>

static inline bool worse(scored left, scored right) {
    return (left.score < right.score) | ((left.score == right.score) & (left.item > right.item));
}

/* Puts `entry` at `place` of the heap, or below it. */
static void sink(scored *heap, int64_t count, int64_t place, scored entry) {
    for (int64_t child = 2 * place + 1; child < count; child = 2 * place + 1) {
        child += child + 1 < count && worse(heap[child + 1], heap[child]);
        if (!worse(heap[child], entry))
            break;
        heap[place] = heap[child];
        place = child;
    }
    heap[place] = entry;
}

static void make_heap(shortlist *self) {
    for (int32_t place = self->count / 2 - 1; place >= 0; place--)
        sink(self->entries, self->count, place, self->entries[place]);
}

shortlist shortlist_over(scored *entries, int32_t capacity) {
    return (shortlist){
        .bar = capacity > 0 ? -INFINITY : INFINITY, .capacity = capacity, .entries = entries};
}

shortlist *shortlists_new(arena *memory, int32_t count, int32_t capacity) {
    shortlist *lists = NEW(memory, shortlist, count);
    scored *entries = NEW(memory, scored, (int64_t)count * capacity);
    for (int32_t at = 0; at < count; at++)
        lists[at] = shortlist_over(entries + (int64_t)at * capacity, capacity);
    return lists;
}

void shortlist_exclude(shortlist *self, const sparse *items, int32_t row) {
    self->excluded = items->indices + items->starts[row];
    self->excluded_count = sparse_length(items, row);
}

bool shortlist_allows(const shortlist *self, int32_t item) {
    return !(self->denied && self->denied[item]) &&
           sorted_position(self->excluded, self->excluded_count, item) < 0;
}

void shortlist_admit(shortlist *self, int32_t item, float score) {
    scored entry = {item, score};
    bool full = self->count == self->capacity;
    if (full && (self->count == 0 || !worse(self->entries[0], entry)))
        return;
    if (!shortlist_allows(self, item))
        return;
    if (full) {
        sink(self->entries, self->count, 0, entry);
    } else {
        self->entries[self->count++] = entry;
        if (self->count < self->capacity)
            return;
        make_heap(self);
    }
    self->bar = self->entries[0].score;
}

/* Few scores reach the bar, so a whole run of them is tested at once. */
INLINE void shortlist_offer_range_body(shortlist *self, int32_t first, const float *scores,
                                       int32_t count) {
    enum { RUN = 32 };
    int32_t at = 0;
    for (; count - at >= RUN; at += RUN) {
        float bar = self->bar;
        uint32_t reached = 0;
#pragma omp simd reduction(| : reached)
        for (int32_t lane = 0; lane < RUN; lane++)
            reached |= (uint32_t)(scores[at + lane] >= bar) << lane;
        for (; reached != 0; reached &= reached - 1) {
            int32_t item = at + __builtin_ctz(reached);
            shortlist_offer(self, first + item, scores[item]);
        }
    }
    for (; at < count; at++)
        shortlist_offer(self, first + at, scores[at]);
}

KERNEL(void, shortlist_offer_range,
       (shortlist * self, int32_t first, const float *scores, int32_t count),
       (self, first, scores, count))

void shortlist_sort(shortlist *self) {
    if (self->count < self->capacity)
        make_heap(self);
    for (int32_t last = self->count - 1; last > 0; last--) {
        scored entry = self->entries[last];
        self->entries[last] = self->entries[0];
        sink(self->entries, last, 0, entry);
    }
}

int32_t *best_first(arena *memory, const float *scores, int32_t count) {
    SCRATCH(scratch);
    keyed_row *sorted = NEW(scratch, keyed_row, count);
    for (int32_t item = 0; item < count; item++)
        sorted[item] = (keyed_row){sort_key(-scores[item]), item};
    sort_rows(sorted, NEW(scratch, keyed_row, count), count);
    int32_t *order = NEW(memory, int32_t, count);
    for (int32_t at = 0; at < count; at++)
        order[at] = sorted[at].row;
    return order;
}
