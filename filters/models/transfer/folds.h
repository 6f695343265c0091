/* One domain, made ready for training. A rating must not be predicted from vectors that hold it,
 * so the ratings are dealt into folds, and each fold has inputs made from all the others. */
#pragma once

#include "filters/models/transfer/transfer.h"

enum { FOLDS = 8 };

typedef struct {
    matrix users;    /* [users + 1, their inputs]; the last has no history */
    matrix items;    /* [items, their inputs] */
    int32_t *labels; /* [users + 1]: each one's cluster */
} fold_inputs;

typedef struct {
    const sparse *ratings; /* [users, items] */
    /* [users] and [items]: hashes of the ids, so that both domains deal a shared pair alike. */
    const uint64_t *user_keys;
    const uint64_t *item_keys;
    double lowest; /* rating */
    double highest;
    int32_t clusters; /* of users */
    fold_inputs without[FOLDS];
} folded_domain;

static inline int fold_of(const folded_domain *self, int32_t user, int32_t item) {
    return (int)(random_hash(self->user_keys[user], self->item_keys[item]) % FOLDS);
}

/* Learns the vectors of one side, and stores in `weights` what scoring needs of them. */
status folds_make(arena *memory, const training *data, domain_side side,
                  const transfer_settings *with, parts *weights, folded_domain *self);
/* The memory that takes. */
double folds_bytes(const sparse *ratings, bool has_text, const transfer_settings *with);
