/* The one scoring path: what every model's scores go through before anyone sees them.
 *
 * Where the model has nothing to say (an unknown user or item, an empty history, no neighbour),
 * the answer is a fallback, with the score -1 / (1 + popularity). All of this is safe to call
 * from several threads; results live in the memory of the queries. */
#pragma once

#include "filters/models/model.h"

typedef struct {
    int32_t length;        /* the most items in a list */
    const uint8_t *denied; /* [items, or the candidates' columns], or NULL */
    /* [queries, items or more], or NULL for the whole catalogue. Columns past the model's items
     * stand for items that it does not know. */
    const sparse *candidates;
} list_rules;

typedef struct {
    int32_t count;
    int32_t from_model; /* the entries after these are fallbacks */
    scored *entries;    /* [count], best first */
} ranked_list;

/* Whether the model has anything to say to a query. */
bool answerable(const model *self, const queries *asked, int32_t query);

/* [asked->count]: lists without denied items, or seen ones unless the model allows repeats. */
ranked_list *answer_lists(const model *self, const queries *asked, const list_rules *rules);

/* [list->count]: for each entry of a query's list, the liked item that speaks most for it, or
 * NO_CODE. A fallback has none, nor has any entry after the first MOST_EXPLAINED. */
enum { MOST_EXPLAINED = 100 };
int32_t *answer_reasons(const model *self, const queries *asked, int32_t query,
                        const ranked_list *list);

/* Scores each entry of `pairs`, which is shaped like the candidates above. Nothing is masked.
 * scores, fallback: [entries] */
void answer_pairs(const model *self, const queries *asked, const sparse *pairs, float *scores,
                  bool *fallback);

/* The same with no fallback: NaN stands where the model has nothing to say. */
void answer_scores(const model *self, const queries *asked, const sparse *pairs, float *scores);
/* Likewise for every signal of the model, in one pass. scores: [self->signals.count, entries] */
void answer_signals(const model *self, const queries *asked, const sparse *pairs, float *scores);

/* [asked->count, items]: each query's best `length` items, as candidates for another model. They
 * are those of answer_lists without the fallbacks, in the order of their numbers, with no values.
 */
sparse answer_candidates(const model *self, const queries *asked, int32_t length);

/* [count]: other items like each of `items`. The kind must have `similar`; the rules have no
 * candidates. */
ranked_list *answer_similar(const model *self, arena *memory, const int32_t *items, int32_t count,
                            const list_rules *rules);
