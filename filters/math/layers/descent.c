#include "filters/math/layers/descent.h"

#include "filters/math/smooth.h"

#define ADAM_EPSILON 1e-8F

// NOLINTBEGIN(bugprone-branch-clone): clang-tidy does not look inside OpenMP loops

INLINE void descent_step_body(const descent *given, float *weights, float *means, float *squares,
                              const float *gradient, int64_t count) {
    descent rule = *given;
    if (squares) {
        FOR_EACH (at, count) {
            float slope = rule.scale * gradient[at];
            float mean = rule.momentum * means[at] + (1 - rule.momentum) * slope;
            float square =
                rule.square_momentum * squares[at] + (1 - rule.square_momentum) * slope * slope;
            float step = mean / (sqrtf(square * rule.square_scale) + ADAM_EPSILON);
            means[at] = mean;
            squares[at] = square;
            weights[at] = rule.shrink * weights[at] - rule.rate * step;
        }
    } else if (means) {
        FOR_EACH (at, count) {
            means[at] = rule.momentum * means[at] + rule.scale * gradient[at];
            weights[at] = rule.shrink * weights[at] - rule.rate * means[at];
        }
    } else {
        FOR_EACH (at, count)
            weights[at] = rule.shrink * weights[at] - rule.rate * rule.scale * gradient[at];
    }
}
KERNEL(void, descent_step,
       (const descent *rule, float *weights, float *means, float *squares, const float *gradient,
        int64_t count),
       (rule, weights, means, squares, gradient, count))

// NOLINTEND(bugprone-branch-clone)
