/* The inside of a tape, for the library's own files. */
#pragma once

#include "filters/nn/extend.h"
#include "filters/nn/pool.h"
#include "pipes/team.h"

enum { NO_PLACE = -1 };

/* One parameter's gradient on one tape. That of a parameter that goes by rows holds only the rows
 * that the step used, in the order of their first use. */
typedef struct {
    nn_value leaf;
    int32_t *places; /* [rows]: where each lies in the gradient, or NO_PLACE; NULL if not by rows */
    int32_t *used;   /* [used_count]: the row at each place */
    int32_t used_count;
} nn_account;

struct nn_tape {
    const nn_network *network;
    nn_mode mode;
    int threads;
    team ranks; /* that all take this same step, and so can divide an operation's rows */
    int64_t work_per_thread; /* the least that is worth waking one for; tests lower it */
    bool follower; /* it takes a later share of a batch, and leaves running figures alone */
    uint64_t seed;
    uint64_t draws;
    pool blocks;
    nn_value *latest;
    nn_account *accounts; /* [parameters] */
};

/* The account of a value that is a parameter and goes by rows; otherwise NULL. */
static inline nn_account *nn_account_by_rows(const nn_value *value) {
    return value->parameter && value->parameter->by_rows
               ? &value->tape->accounts[value->parameter->position]
               : NULL;
}

/* Gives a row a place if it has none, and says whether it had: a new place holds rubbish. */
static inline bool nn_account_place(nn_account *self, int32_t row) {
    if (self->places[row] != NO_PLACE)
        return true;
    self->places[row] = self->used_count;
    self->used[self->used_count++] = row;
    return false;
}

/* A row of the gradient, or NULL if the step gave it none. */
static inline float *nn_account_row(const nn_account *self, int32_t row) {
    if (!self->places)
        return self->leaf.begun ? nn_slope(&self->leaf, row) : NULL;
    return self->places[row] == NO_PLACE ? NULL : nn_slope(&self->leaf, self->places[row]);
}

/* As nn_use, for the operations that know how to keep a gradient by rows. */
static inline nn_value *nn_leaf(nn_tape *self, const nn_parameter *parameter) {
    return parameter ? &self->accounts[parameter->position].leaf : NULL;
}

/* Share `share` of `shares` even ones. */
static inline nn_rows nn_share(int32_t rows, int share, int shares) {
    return (nn_rows){(int32_t)((int64_t)rows * share / shares),
                     (int32_t)((int64_t)rows * (share + 1) / shares), share, shares};
}
