/* How far a prediction rests on each thing that is known of a user. X is trusted if many users have
 * shown it the way, or if it clearly works for held-out ones. What it is not trusted with goes to
 * the target's average user, who takes on some of the lenience that this one shows in the source.
 */
#pragma once

#include "pipes/parts.h"

typedef struct {
    double own_from; /* target ratings, at which the source history no longer counts */
    double crossing; /* the trust in X: from 0, with no overlap, to 1 */
} trust;

enum { VIEW_OWN, VIEW_CARRIED, VIEW_AVERAGE, VIEWS };

typedef struct {
    double views[VIEWS]; /* they add up to 1 */
    double lenience;     /* of the user's bias in the source, what is added to the rating */
} trust_shares;

/* crossers: the source's users who were shown with an item of the target.
 * gain: see transfer_course. */
void trust_put(parts *weights, int64_t own_from, int32_t crossers, double gain);
status trust_get(const parts *weights, trust *self);
/* For a user with so many ratings in each domain. */
trust_shares trust_share(const trust *self, int32_t in_target, int32_t in_source);
