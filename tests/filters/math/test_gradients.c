#include "filters/math/trees/gradients.h"
#include "tests/filters/math/levels.h"

#include <criterion/criterion.h>
#include <math.h>

enum { LONGEST = 40 };

Test(gradients, logistic_by_hand) {
    float slopes[3];
    float curvatures[3];
    AT_EVERY_LEVEL(level) {
        logistic_gradients(1, (float[]){-1, logf(3) - 1, 500}, (uint8_t[]){1, 0, 0}, 3, slopes,
                           curvatures);
        cr_assert(slopes[0] == -0.5 && curvatures[0] == 0.25);
        cr_assert(fabs(slopes[1] - 0.75) < 1e-6 && fabs(curvatures[1] - 0.1875) < 1e-6);
        cr_assert(slopes[2] == 1 && curvatures[2] > 0);
    }
}

static double discount(int rank) {
    return rank < RANKING_TOP ? 1 / log2(rank + 2) : 0;
}

/* Pair by pair, as the header defines them. */
static void rank_slowly(const float *scores, const uint8_t *labels, int count, double least_gap,
                        double *slopes, double *curvatures) {
    int ranks[LONGEST] = {0};
    double ideal = 0;
    for (int row = 0, positives = 0; row < count; row++) {
        ideal += labels[row] ? discount(positives++) : 0;
        for (int other = 0; other < count; other++)
            ranks[row] += other < row ? scores[other] >= scores[row] : scores[other] > scores[row];
    }
    for (int good = 0; good < count; good++)
        for (int bad = 0; bad < count; bad++) {
            if (labels[good] <= labels[bad])
                continue;
            double gap = scores[good] - scores[bad];
            double weight = fabs(discount(ranks[good]) - discount(ranks[bad])) / ideal /
                            (least_gap + fabs(gap));
            double wrong = 1 / (1 + exp(gap));
            slopes[good] -= weight * wrong;
            slopes[bad] += weight * wrong;
            curvatures[good] += weight * wrong * (1 - wrong);
            curvatures[bad] += weight * wrong * (1 - wrong);
        }
}

static void check_list(int count, bool tied) {
    generator draws = random_stream(1, (uint64_t)count);
    float scores[LONGEST];
    uint8_t labels[LONGEST];
    for (int row = 0; row < count; row++) {
        scores[row] = tied ? 0 : row == 1 ? 5 : (float)random_below(&draws, 16) / 2 - 4;
        labels[row] = row < 2 ? row : random_below(&draws, 3) == 0;
    }
    double expected[2][LONGEST] = {0};
    rank_slowly(scores, labels, count, tied ? 1 : 0.01, expected[0], expected[1]);
    AT_EVERY_LEVEL(level) {
        float found[2][LONGEST];
        ranking_gradients(scores, labels, count, found[0], found[1]);
        for (int order = 0; order < 2; order++)
            for (int row = 0; row < count; row++)
                cr_assert(fabs(found[order][row] - expected[order][row]) < 2e-5, "%d of %d", row,
                          count);
    }
}

Test(gradients, ranking_equals_a_sum_over_pairs) {
    for (int count = 2; count <= LONGEST; count++) {
        check_list(count, false);
        check_list(count, true);
    }
}
