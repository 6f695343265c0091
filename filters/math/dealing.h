/* Rows that are dealt to the ranks as they arrive, a block to each in turn. A rank numbers its own
 * rows from 0, in their order. */
#pragma once

#include "pipes/team.h"

enum { DEALT_BLOCK = 768 };

static inline int dealt_owner(team holders, int32_t row) {
    return row / DEALT_BLOCK % team_size(holders);
}

/* How many of this rank's rows come before a row: its own number for it, if it is the owner. */
static inline int32_t dealt_before(team holders, int32_t row) {
    int32_t blocks = (row / DEALT_BLOCK + holders.followers - holders.rank) / team_size(holders);
    return blocks * DEALT_BLOCK +
           (dealt_owner(holders, row) == holders.rank ? row % DEALT_BLOCK : 0);
}

/* Where one of this rank's rows stands among all. */
static inline int32_t dealt_row(team holders, int32_t own) {
    return (own / DEALT_BLOCK * team_size(holders) + holders.rank) * DEALT_BLOCK +
           own % DEALT_BLOCK;
}
