#include "filters/math/trees/gradients.h"

#include "filters/math/smooth.h"

/* So that a leaf of examples that are already certain does not divide by 0. */
#define LEAST_CURVATURE 1e-16F
/* Pairs count for less the further apart their scores are, down to this gap. */
#define LEAST_GAP 0.01F

INLINE void logistic_gradients_body(float start, const float *scores, const uint8_t *labels,
                                    int32_t count, float *slopes, float *curvatures) {
    FOR_EACH (at, count) {
        float probability = smooth_sigmoid(start + scores[at]);
        slopes[at] = probability - (float)labels[at];
        curvatures[at] = probability * (1 - probability) + LEAST_CURVATURE;
    }
}
KERNEL(void, logistic_gradients,
       (float start, const float *scores, const uint8_t *labels, int32_t count, float *slopes,
        float *curvatures),
       (start, scores, labels, count, slopes, curvatures))

_Static_assert((int)RANKING_TOP == LANES, "a lane for each place at the top");
typedef int32_t places __attribute__((vector_size(sizeof(lanes))));

/* 1 / log2(rank + 1) */
static const float discounts[RANKING_TOP] = {1,          0.6309298F, 0.5F,       0.4306766F,
                                             0.3868528F, 0.3562072F, 0.3333333F, 0.3154649F};

#define CHOOSE(mask, one, other) (((mask) & (places)(one)) | (~(mask) & (places)(other)))
#define ONE_DOWN(vector, top) __builtin_shufflevector(vector, top, 8, 0, 1, 2, 3, 4, 5, 6)

/* The rows with the highest scores, best first, the earlier row winning a tie. An insertion sort
 * without branches, for short lists several times quicker than a shortlist's heap. */
INLINE void find_top(const float *scores, int32_t count, places *rows) {
    const places none = {0};
    places best = (places)((lanes){0} - INFINITY);
    *rows = none;
    for (int32_t row = 0; row < count; row++) {
        places beaten = (lanes)best < scores[row];
        places pushed = ONE_DOWN(beaten, none);
        best = CHOOSE(beaten, CHOOSE(pushed, ONE_DOWN(best, none), (lanes){0} + scores[row]), best);
        *rows = CHOOSE(beaten, CHOOSE(pushed, ONE_DOWN(*rows, none), none + row), *rows);
    }
}

INLINE void ranking_gradients_body(const float *scores, const uint8_t *labels, int32_t count,
                                   float *slopes, float *curvatures) {
    places rows;
    find_top(scores, count, &rows);
    int32_t top = count < RANKING_TOP ? count : RANKING_TOP;
    int32_t positives = 0;
    for (int32_t row = 0; row < count; row++) {
        positives += labels[row];
        slopes[row] = 0; /* holds the row's discount until its turn */
    }
    float ideal = 0;
    float top_scores[RANKING_TOP] = {0};
    float rivals[2][RANKING_TOP] = {0}; /* by label: the discounts of the places with the other */
    for (int32_t place = 0; place < top; place++) {
        ideal += place < positives ? discounts[place] : 0;
        top_scores[place] = scores[rows[place]];
        slopes[rows[place]] = rivals[!labels[rows[place]]][place] = discounts[place];
    }
    float least_gap = top_scores[0] == top_scores[top - 1] ? 1 : LEAST_GAP;
    lanes top_slopes = {0};
    lanes top_curvatures = {0};
    for (int32_t row = 0; row < count; row++) {
        float sign = 1 - 2 * (float)labels[row];
        float pair_slopes[RANKING_TOP];
        float pair_curvatures[RANKING_TOP];
#pragma omp simd simdlen(RANKING_TOP)
        for (int place = 0; place < RANKING_TOP; place++) {
            float gap = scores[row] - top_scores[place];
            float change = rivals[labels[row]][place] - slopes[row];
            float weight =
                smooth_choose(change > 0, change, 0) / (ideal * (least_gap + fabsf(gap)));
            float wrong = smooth_sigmoid(sign * gap);
            pair_slopes[place] = sign * weight * wrong;
            pair_curvatures[place] = weight * wrong * (1 - wrong);
        }
        top_slopes -= LANES_AT(pair_slopes);
        top_curvatures += LANES_AT(pair_curvatures);
        slopes[row] = lanes_total(&LANES_AT(pair_slopes));
        curvatures[row] = lanes_total(&LANES_AT(pair_curvatures)) + LEAST_CURVATURE;
    }
    for (int32_t place = 0; place < top; place++) {
        slopes[rows[place]] += top_slopes[place];
        curvatures[rows[place]] += top_curvatures[place];
    }
}
KERNEL(void, ranking_gradients,
       (const float *scores, const uint8_t *labels, int32_t count, float *slopes,
        float *curvatures),
       (scores, labels, count, slopes, curvatures))
