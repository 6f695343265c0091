#include "filters/math/layers/rotation.h"
#include "filters/math/random.h"

#include <criterion/criterion.h>

enum { SIZE = 19 };

static void random_rotation(float rotation[SIZE][SIZE], double spread, uint64_t seed) {
    generator draws = random_stream(seed, 0);
    float free[SIZE * SIZE];
    for (int at = 0; at < SIZE * SIZE; at++)
        free[at] = (float)(spread * random_normal(&draws));
    rotation_cayley(*rotation, free, SIZE);
}

Test(rotation, any_numbers_give_an_orthogonal_matrix) {
    for (int seed = 0; seed < 8; seed++) {
        float x[SIZE][SIZE];
        random_rotation(x, 0.25 * seed, seed);
        for (int row = 0; row < SIZE; row++)
            for (int other = 0; other < SIZE; other++) {
                double product = 0;
                for (int at = 0; at < SIZE; at++)
                    product += (double)x[row][at] * x[other][at];
                cr_assert_float_eq(product, row == other, 1e-4);
            }
    }
}

/* If fixed = moved R, and moved' moved is diagonal, the products are R's rows, each scaled. */
Test(rotation, procrustes_finds_a_hidden_rotation) {
    float hidden[SIZE][SIZE];
    random_rotation(hidden, 0.5, 1);
    double products[SIZE][SIZE];
    for (int row = 0; row < SIZE; row++)
        for (int at = 0; at < SIZE; at++)
            products[row][at] = (1 + 5.0 * row) * hidden[row][at];
    float found[SIZE][SIZE];
    rotation_between(*found, *products, SIZE);
    for (int row = 0; row < SIZE; row++)
        for (int at = 0; at < SIZE; at++)
            cr_assert_float_eq(found[row][at], hidden[row][at], 1e-4);
}
