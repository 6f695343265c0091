/* How a layer applies its activation. */
#pragma once

#include "filters/nn/operations.h"

/* GELU's slope cannot be told from its result, so it is an operation of its own. */
static inline activation fusable(activation kind) {
    return kind == ACTIVATION_GELU ? ACTIVATION_NONE : kind;
}

static inline nn_value *with_unfused(nn_value *result, activation kind) {
    if (fusable(kind) == kind)
        return result;
    nn_value *activated = nn_activate(result, kind);
    nn_release(result);
    return activated;
}
