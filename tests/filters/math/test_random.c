#include "filters/math/random.h"

#include <criterion/criterion.h>
#include <math.h>

enum { DRAWS = 60000 };

Test(random, matches_the_published_splitmix64_sequence) {
    generator draws = {.state = 0};
    cr_assert_eq(random_bits(&draws), 0xe220a8397b1dcdafU);
    cr_assert_eq(random_bits(&draws), 0x6e789e6aa1b965f4U);
}

Test(random, neighbouring_streams_are_uncorrelated_normals) {
    generator first = random_stream(1, 0);
    generator second = random_stream(0, 1);
    double sum = 0;
    double squares = 0;
    double products = 0;
    for (int at = 0; at < DRAWS; at++) {
        double value = random_normal(&first);
        sum += value;
        squares += value * value;
        products += value * random_normal(&second);
    }
    cr_assert_lt(fabs(sum / DRAWS), 0.02);
    cr_assert_lt(fabs(squares / DRAWS - 1), 0.03);
    cr_assert_lt(fabs(products / DRAWS), 0.02);
}

Test(random, shuffle_gives_every_order_equally_often) {
    generator draws = random_stream(7, 0);
    int counts[3][3] = {0};
    for (int at = 0; at < DRAWS; at++) {
        int order[] = {0, 1, 2};
        random_shuffle(&draws, order, 3, sizeof(int));
        counts[order[0]][order[1]]++;
    }
    for (int first = 0; first < 3; first++)
        for (int second = 0; second < 3; second++)
            cr_assert_lt(abs(counts[first][second] - (first == second ? 0 : DRAWS / 6)), 400);
}
