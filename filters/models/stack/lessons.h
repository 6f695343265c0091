/* The examples that a stack learns from: for a past round, each candidate of each customer who
 * bought in the period that followed, labelled by whether it was bought. */
#pragma once

#include "filters/models/learners/learner.h"
#include "filters/models/stack/inputs.h"

typedef struct {
    int64_t most;          /* examples from one round: customers are drawn at random to fit */
    double negative_share; /* of the candidates that were not bought, the share that is kept */
    uint64_t seed;
} sampling;

/* Of several rounds, the earliest first. Start it as `{.memory = ...}`. */
typedef struct {
    arena *memory;
    int32_t inputs;
    int32_t count;
    int32_t customers;
    float *values;   /* [count, inputs] */
    uint8_t *labels; /* [count] */
    int32_t *starts; /* [customers + 1]: each customer's examples in one round */
} lessons;

typedef struct {
    int32_t buyers;    /* customers of the window who bought afterwards */
    int64_t purchases; /* pairs of item and buyer, of those whose candidates were found */
    int64_t held;      /* those of the pairs that were candidates */
    int32_t customers; /* the buyers who gave examples */
} round_yield;

/* Adds one round's examples, which have as many inputs as any that are there. Uses threads, whose
 * number changes nothing. bought: [the shell's users, its items or more] */
status lessons_add(lessons *self, const model *shell, const stack_inputs *inputs,
                   const sparse *bought, sampling rules, round_yield *yield);
/* Forgets the examples of the earliest so many customers. */
void lessons_drop(lessons *self, int32_t customers);
examples lessons_examples(const lessons *self);
