/* Stable sorting of rows by a 64-bit key, in time close to linear. */
#pragma once

#include <stdint.h>

typedef struct {
    int64_t key;
    int32_t row;
} keyed_row;

/* Smallest key first; equal keys keep their order. spare: [count], overwritten. */
void sort_rows(keyed_row *rows, keyed_row *spare, int32_t count);

/* A key that orders as the number does. The number must not be NaN. */
int64_t sort_key(double number);
/* The number that has this key. */
double sort_number(int64_t key);
/* Smallest first, in place. -0 becomes 0. */
void sort_numbers(double *numbers, int32_t count);
/* The value below which that share lies, interpolated as NumPy does. ascending: [count] */
double sorted_quantile(const double *ascending, int32_t count, double share);
