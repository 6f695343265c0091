/* One table of operations, on which test_operations.c runs every check. */
#pragma once

#include "filters/nn/operations.h"

enum { MOST_OPERANDS = 4 };

/* A case's parameters, which are called a, b, c and d. They start as normal random numbers. */
typedef struct {
    nn_tape *tape;
    arena *memory;
    nn_parameter *parameters[MOST_OPERANDS];
    nn_value *a, *b, *c; /* as values; NULL for one that goes by rows */
} operands;

typedef struct {
    const char *name; /* if expected.py has a case of this name, the two are compared */
    nn_value *(*build)(const operands *given);
    int32_t shapes[MOST_OPERANDS][2];
    bool by_rows; /* the first parameter */
} operation_case;

/* Ends with {0}. */
extern const operation_case operation_cases[];
