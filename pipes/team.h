/* Processes that share a piece of work, and talk by MPI's collectives: the ranks of a stage.
 *
 * Every rank runs the same code, and reaches the same collectives in the same
 * order. They are for the main thread, outside parallel regions. For a team of one they do nothing,
 * so an algorithm is written once. They cannot fail: if another rank has, they do not return. */
#pragma once

#include "pipes/parts.h"

/* Those who share a piece of work. All zeros is a process on its own. */
typedef struct {
    int rank; /* this process's; 0 is the lead */
    int followers;
} team;

#define ALONE ((team){0})
enum { LEAD = 0, EVERY_RANK = -1 };

static inline int team_size(team self) {
    return self.followers + 1;
}

static inline bool team_leads(team self) {
    return self.rank == LEAD;
}

/* All the ranks of this stage; ALONE in a stage without any. */
team ranks_team(void);

/* Gives every rank the bytes of the rank `from`. */
void team_broadcast(team self, int from, void *data, size_t bytes);
/* The same for one variable of the lead's. */
#define TEAM_FOLLOW(self, variable) team_broadcast(self, LEAD, &(variable), sizeof(variable))

/* Replaces each value by its sum over the ranks, or by the greatest. values: [count] */
void team_sum(team self, element_type type, void *values, int64_t count);
void team_most(team self, element_type type, void *values, int64_t count);
/* The same for one value. */
int64_t team_count(team self, int64_t own);
double team_total(team self, double own);
int64_t team_greatest(team self, int64_t own);
int64_t team_least(team self, int64_t own); /* of values above INT64_MIN */

/* Rank r has filled the rows bounds[r] .. bounds[r + 1]), and every rank gets them all.
 * bounds: [ranks + 1] */
void team_pool(team self, void *rows, size_t row_bytes, const int32_t *bounds);

/* What the ranks brought, end to end: that of rank r is the items starts[r] .. starts[r + 1]). */
typedef struct {
    void *items;     /* NULL on a rank that they were not for */
    int32_t *starts; /* [ranks + 1] */
    int32_t count;
} team_items;

/* `to` is a rank or EVERY_RANK. In all there are fewer than 2^31 items. own: [count] of `size` */
team_items team_gather(team self, arena *memory, int to, const void *own, int32_t count,
                       size_t size);
