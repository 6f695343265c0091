#include "filters/math/layers/heads.h"

#include "filters/math/layers/activation.h"
#include "filters/math/strips.h"

#define FOR_NODES(node, run) for (int64_t node = (run).first; (node) < (run).end; (node)++)
#define FOR_EDGES(edge, run, node)                                                                 \
    for (int64_t edge = (run).starts[node]; (edge) < (run).starts[(node) + 1]; (edge)++)

/* Calls `function` with the heads as a constant where they are a usual number, so that its short
 * loops become single instructions. */
#define WITH_HEADS(run, function, ...)                                                             \
    ((run).heads == 1   ? function(run, 1, __VA_ARGS__)                                            \
     : (run).heads == 2 ? function(run, 2, __VA_ARGS__)                                            \
     : (run).heads == 4 ? function(run, 4, __VA_ARGS__)                                            \
     : (run).heads == 8 ? function(run, 8, __VA_ARGS__)                                            \
                        : function(run, (run).heads, __VA_ARGS__))

INLINE float raw_score(heads_run run, int64_t heads, const float *ends, const float *own,
                       int64_t node, int64_t edge, int64_t head) {
    return ends[run.sources[edge] * heads * 2 + head] + ends[(2 * node + 1) * heads + head] +
           own[edge * heads + head];
}

INLINE float leak_at(float score) {
    return smooth_choose(score > 0, 1, ACTIVATION_LEAK);
}

/* The exponentials of all edges are taken in one run, since most nodes have too few for a vector.
 */
INLINE void softmax_of(heads_run run, int64_t heads, const float *ends, const float *own,
                       float *chances) {
    float held[heads];
    FOR_NODES (node, run) {
        FOR_EACH (head, heads)
            held[head] = -INFINITY;
        FOR_EDGES (edge, run, node)
            FOR_EACH (head, heads) {
                float score = raw_score(run, heads, ends, own, node, edge, head);
                chances[edge * heads + head] = score *= leak_at(score);
                held[head] = smooth_choose(score > held[head], score, held[head]);
            }
        FOR_EDGES (edge, run, node)
            FOR_EACH (head, heads)
                chances[edge * heads + head] -= held[head];
    }
    float *all = chances + run.starts[run.first] * heads;
    int64_t count = (run.starts[run.end] - run.starts[run.first]) * heads;
    FOR_EACH (at, count)
        all[at] = smooth_exp(all[at]);
    FOR_NODES (node, run) {
        FOR_EACH (head, heads)
            held[head] = 0;
        FOR_EDGES (edge, run, node)
            FOR_EACH (head, heads)
                held[head] += chances[edge * heads + head];
        FOR_EDGES (edge, run, node)
            FOR_EACH (head, heads)
                chances[edge * heads + head] /= held[head];
    }
}

INLINE void heads_softmax_body(const heads_run *self, const float *ends, const float *own,
                               float *chances) {
    WITH_HEADS(*self, softmax_of, ends, own, chances);
}
KERNEL(void, heads_softmax,
       (const heads_run *self, const float *ends, const float *own, float *chances),
       (self, ends, own, chances))

/* Through a softmax p, the slope of a score is p (dp - p . dp). */
INLINE void softmax_chain_of(heads_run run, int64_t heads, const float *ends, const float *own,
                             const float *chances, float *slopes, float *end_slopes) {
    float along[heads];
    FOR_NODES (node, run) {
        FOR_EACH (head, heads)
            along[head] = 0;
        FOR_EDGES (edge, run, node)
            FOR_EACH (head, heads)
                along[head] += chances[edge * heads + head] * slopes[edge * heads + head];
        FOR_EDGES (edge, run, node)
            FOR_EACH (head, heads) {
                int64_t at = edge * heads + head;
                float slope = chances[at] * (slopes[at] - along[head]) *
                              leak_at(raw_score(run, heads, ends, own, node, edge, head));
                slopes[at] = slope;
                end_slopes[run.sources[edge] * heads * 2 + head] += slope;
                end_slopes[(2 * node + 1) * heads + head] += slope;
            }
    }
}

INLINE void heads_softmax_chain_body(const heads_run *self, const float *ends, const float *own,
                                     const float *chances, float *slopes, float *end_slopes) {
    WITH_HEADS(*self, softmax_chain_of, ends, own, chances, slopes, end_slopes);
}
KERNEL(void, heads_softmax_chain,
       (const heads_run *self, const float *ends, const float *own, const float *chances,
        float *slopes, float *end_slopes),
       (self, ends, own, chances, slopes, end_slopes))

/* The same for a head's width. */
#define WITH_WIDTH(run, function, ...)                                                             \
    ((run).width == 16   ? function(run, 16, __VA_ARGS__)                                          \
     : (run).width == 32 ? function(run, 32, __VA_ARGS__)                                          \
                         : function(run, (run).width, __VA_ARGS__))

INLINE void mix_of(heads_run run, int64_t width, const float *weights, const float *rows,
                   float *sums) {
    int64_t heads = run.heads;
    FOR_NODES (node, run) {
        int64_t start = run.starts[node];
        for (int64_t head = 0; head < heads; head++)
            strips_sum((sum_terms){run.sources + start, weights + start * heads + head,
                                   run.starts[node + 1] - start, .gap = heads - 1},
                       rows + head * width, heads * width, width, SUMS_CONTINUE,
                       sums + (node * heads + head) * width);
    }
}

INLINE void heads_mix_body(const heads_run *self, const float *weights, const float *rows,
                           float *sums) {
    WITH_WIDTH(*self, mix_of, weights, rows, sums);
}
KERNEL(void, heads_mix,
       (const heads_run *self, const float *weights, const float *rows, float *sums),
       (self, weights, rows, sums))

INLINE void mix_chain_of(heads_run run, int64_t width, const float *weights, const float *rows,
                         const float *slopes, float *weight_slopes, float *row_slopes) {
    int64_t heads = run.heads;
    FOR_NODES (node, run)
        FOR_EDGES (edge, run, node)
            for (int64_t head = 0; head < heads; head++) {
                int64_t sent = (run.sources[edge] * heads + head) * width;
                const float *slope = slopes + (node * heads + head) * width;
                float weight = weights[edge * heads + head];
                weight_slopes[edge * heads + head] = lanes_dot(slope, rows + sent, (int32_t)width);
                FOR_EACH (at, width)
                    row_slopes[sent + at] += weight * slope[at];
            }
}

INLINE void heads_mix_chain_body(const heads_run *self, const float *weights, const float *rows,
                                 const float *slopes, float *weight_slopes, float *row_slopes) {
    WITH_WIDTH(*self, mix_chain_of, weights, rows, slopes, weight_slopes, row_slopes);
}
KERNEL(void, heads_mix_chain,
       (const heads_run *self, const float *weights, const float *rows, const float *slopes,
        float *weight_slopes, float *row_slopes),
       (self, weights, rows, slopes, weight_slopes, row_slopes))
