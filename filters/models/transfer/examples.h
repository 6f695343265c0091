/* The pairs that dual transfer learns from. A rating is shown in up to three ways:
 *
 *     as it is            user and item from its own domain
 *     for a shared user   the user from the other domain, as if they were new to this one
 *     for a shared item   the item from the other domain, as if the user had rated it there
 *
 * Without transfer, each target rating is shown as it is, and for a user with no history. */
#pragma once

#include "filters/models/transfer/folds.h"

enum { MOST_SHOWINGS = 3 };

typedef struct {
    int64_t count;
    dual_pair *pairs; /* [count] */
    int64_t learned;  /* the rest belong to the users who are held out */
    int32_t crossers; /* how many of the source's users are shown with an item of the target */
} transfer_examples;

/* domains: [DOMAINS], or the target alone if `source` is NULL. The pairs point into them. */
transfer_examples examples_make(arena *memory, const folded_domain *domains,
                                const source_domain *source, double held_share);
