/* Scoring for any model whose score is a dot product of a user's vector and an item's.
 *
 * Its weights are `users` [users, width] and `items` [items, width], as floats. An optional number,
 * `factors`, says how many leading columns describe taste: similar items ignore the rest.
 * A user whose vector is all zeros gets no answer from the model. Items are alike by cosine. */
#pragma once

#include "filters/math/matrix.h"
#include "filters/models/model.h"

enum { MOST_FACTORS = 1024 };

#define OPTION_FACTORS(type, value)                                                                \
    OPTION_INT(type, factors, value, .min = 1, .max = MOST_FACTORS,                                \
               .help = "length of the vector learned for each user and item")
#define OPTION_EPOCHS(type, value)                                                                 \
    OPTION_INT(type, epochs, value, .min = 1, .max = 100000, .help = "passes over the data")

/* The scoring callbacks of a model_kind. */
#define SCORED_BY_FACTORS                                                                          \
    .rank = factors_rank, .score = factors_score, .similar = factors_similar,                      \
    .explain = factors_explain

typedef struct {
    matrix users;
    matrix items;
    int32_t factors;
} embeddings;

/* Finds the vector of a user who was not in training, from row `query` of asked->taken.
 * vector: [width], zeros on entry. It is called from several threads at once. */
typedef void fold_in(const void *context, const embeddings *fitted, const queries *asked,
                     int32_t query, float *vector);

/* Adds vectors of zeros to the weights, with room for `extra` columns after the factors, and padded
 * to the width that the training kernels need. */
embeddings factors_add(parts *weights, const training *data, int64_t factors, int32_t extra);
/* Adds further vectors of zeros. */
matrix factors_add_vectors(parts *weights, const char *name, int32_t rows, int32_t width);
/* The memory that those take, with a transposed copy of the histories. */
double factors_bytes(const training *data, int64_t factors, int32_t extra);
/* Starts each user who has pairs at a random vector, about `length` long. */
void factors_randomize(embeddings *fitted, const sparse *pairs, double length, uint64_t seed);
/* Reports progress and the learning curve; fails if the loss is not finite. */
status factors_report_epoch(int64_t epoch, int64_t epochs, double loss);
/* Fails unless the vectors are finite, and small enough to multiply. */
status factors_check(const embeddings *fitted);

/* The work of a kind's `load`; it gives the vectors in `fitted`, unless that is NULL. With `fold`,
 * they must be from factors_add with as many `extra` columns. Without, any width will do, and new
 * users get no answer from the model. */
status factors_load(model *self, const parts *weights, int32_t extra, fold_in *fold,
                    const void *context, embeddings *fitted);

/* Reads vectors [rows, width], and refuses any that cannot be ranked. The width may be ANY_LENGTH.
 */
status factors_get_vectors(const parts *weights, const char *name, int32_t rows, int64_t width,
                           matrix *vectors);

void factors_rank(const model *self, const queries *asked, shortlist *lists);
void factors_score(const model *self, const queries *asked, const sparse *candidates,
                   float *scores);
void factors_similar(const model *self, arena *scratch, const int32_t *items, int32_t count,
                     shortlist *lists);
/* The reason for an item is the liked one that is most like it. */
void factors_explain(const model *self, const inquiry *asked);
