#include "filters/models/blend/choice.h"

#include <math.h>
#include <sys/param.h>

enum { BLOCK = 64, FARTHEST_POWER = 6, MOST_PASSES = 5 };

/* The members are asked once; each trial of weights only mixes what they said. */
typedef struct {
    const validation_part *part;
    int members;
    int32_t count;
    verdicts *blocks; /* [count], of BLOCK judged users each */
} hearing;

static hearing hear(arena *memory, const model *trial, const validation_part *part, int members) {
    int32_t count = (part->held.rows + BLOCK - 1) / BLOCK;
    hearing heard = {part, members, count, NEW(memory, verdicts, count)};
#pragma omp parallel for schedule(dynamic)
    for (int32_t block = 0; block < count; block++) {
        SCRATCH(scratch);
        queries asked = validation_queries(scratch, part, block * BLOCK,
                                           MIN(BLOCK, part->held.rows - block * BLOCK));
        verdicts given = blend_verdicts(trial, &asked);
        size_t bytes = (size_t)(sparse_entries(&given.pairs) * members) * sizeof(float);
        sparse nothing = sparse_new(scratch, 0, given.pairs.columns, 0, false);
#pragma omp critical(blend_hearing)
        heard.blocks[block] = (verdicts){sparse_stack(memory, &given.pairs, &nothing),
                                         arena_copy(memory, given.values, bytes)};
    }
    return heard;
}

static double judge(const hearing *self, const double *weights) {
    SCRATCH(scratch);
    const sparse *held = &self->part->held;
    double *figures = NEW(scratch, double, held->rows);
#pragma omp parallel for if (self->count > 4)
    for (int32_t row = 0; row < held->rows; row++) {
        const verdicts *given = &self->blocks[row / BLOCK];
        scored entries[VALIDATION_LENGTH];
        shortlist list = shortlist_over(entries, VALIDATION_LENGTH);
        FOR_ENTRIES (at, &given->pairs, row % BLOCK)
            shortlist_offer(&list, given->pairs.indices[at],
                            blend_mean(given->values + at * self->members, weights, self->members));
        figures[row] = validation_ndcg(&list, held, row);
    }
    double total = 0;
    for (int32_t row = 0; row < held->rows; row++)
        total += figures[row];
    return total / held->rows;
}

/* Gives one member its best weight near `start`, and returns the figure then. */
static double adjust(const hearing *self, double *weights, int position, double start,
                     double best) {
    double chosen = weights[position];
    for (int step = 0; step <= 2 * FARTHEST_POWER; step++) { /* 0, -1, 1, -2...: nearest first */
        weights[position] = ldexp(start, step % 2 ? -(step + 1) / 2 : step / 2);
        double reached = judge(self, weights);
        if (reached > best) {
            best = reached;
            chosen = weights[position];
        }
    }
    weights[position] = chosen;
    return best;
}

void blend_choose(const model *trial, const validation_part *part, member *members, int count) {
    SCRATCH(scratch);
    hearing heard = hear(scratch, trial, part, count);
    double weights[MOST_MEMBERS] = {0};
    for (int at = 0; at < count; at++)
        weights[at] = members[at].weight;
    double first = judge(&heard, weights);
    double best = first;
    double before = -1;
    for (int pass = 0; pass < MOST_PASSES && best > before; pass++) {
        before = best;
        for (int at = 0; at < count; at++)
            best = adjust(&heard, weights, at, members[at].weight, best);
    }
    for (int at = 0; at < count; at++)
        members[at].weight = weights[at];
    report_note("choosing the weights took " VALIDATION_MEASURE " from %.4f to %.4f, on %s users",
                first, best, text_count(part->held.rows).text);
}
