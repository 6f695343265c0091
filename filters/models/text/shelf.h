/* What a judge's frozen lower part makes of each pair, kept for every epoch and every round.
 * A pair that finds no room is worked out again whenever it is wanted, to the same bits. */
#pragma once

#include "filters/models/text/judge.h"

typedef struct shelf shelf;

/* It holds at most `room` bytes. */
shelf *shelf_new(arena *memory, double room);
/* Works out the pairs that it lacks, with threads, having said what memory they take. It first
 * drops all that other weights made. kept: [count] gets each pair's [tokens, hidden], or NULL. */
void shelf_stock(shelf *self, const judge *network, const judged_pair *pairs, int64_t count,
                 const float **kept);
/* As judge_lower without dropout or gradients, from `kept` [count] where that has it. */
nn_value *shelf_lower(const judge *network, nn_tape *tape, const judged_pair *pairs,
                      const float *const *kept, int32_t count);
