/* What the predict filters share: the model, and the users to answer. */
#pragma once

#include "filters/math/codes.h"
#include "filters/models/answer.h"
#include "pipes/filter.h"

#define MODEL_PORT                                                                                 \
    { "model", "model", "from a train stage or ingest.model" }
#define HISTORY_PORT                                                                               \
    {                                                                                              \
        "history", "interactions",                                                                 \
            "replaces the history of each user it names, so that a new user gets personal "        \
            "results",                                                                             \
            .optional = true                                                                       \
    }
#define SOURCE_HISTORY_PORT                                                                        \
    {                                                                                              \
        "source_history", "interactions",                                                          \
            "as `history`, in the source catalogue of a cross-domain model", .optional = true      \
    }

#define PROFILES_PORT                                                                              \
    {                                                                                              \
        "profiles", "users",                                                                       \
            "a row for each of some users, whose columns replace what the model holds of them",    \
            .optional = true                                                                       \
    }

#define SIGNAL_HELP "which score to use, of a model that has several, such as k20 of user_knn"

status read_model(stage *self, model **found);
/* As stage_read, but gives NULL for an input that is not connected. */
status read_optional(stage *self, const char *input, table **rows);

typedef struct {
    const model *model;
    dictionary *ids;
    int32_t *users;              /* [ids]: as in `queries` */
    int32_t *identities;         /* [ids]: likewise */
    sparse seen;                 /* the model's histories, then the supplied ones */
    int32_t *rows;               /* [ids]: each one's row of `seen`, or -1 */
    supplied_histories supplied; /* its codes are for each of `ids` */
    table *profiles;             /* a row for each of `ids`, or NULL */
    const bool *profiled;        /* [ids]: as in `queries` */
    sparse source_seen;          /* as `seen` and `rows`, if the model has a source */
    int32_t *source_rows;
} audience;

/* What came beside the model, about some users. Any may be NULL. */
typedef struct {
    table *history;
    table *source_history;
    table *profiles;
} briefing;

/* Reads HISTORY_PORT, SOURCE_HISTORY_PORT and PROFILES_PORT. */
status read_briefing(stage *self, briefing *told);
/* The model's users, those of its source, and those whom the briefing names, in the order of their
 * ids. */
dictionary *everyone_known(arena *memory, const model *trained, const briefing *told);

/* Finds the history and the profile of each of `ids`, and reports those who have neither. */
status audience_gather(arena *memory, const model *trained, dictionary *ids, const briefing *told,
                       audience *gathered);
queries audience_queries(arena *memory, const audience *self, int32_t first, int32_t count);

/* Records a checksum of the pairs of one of the audience and an item, by which two runs are known
 * to be alike. rows: [ids], each one's row of `pairs` or -1; NULL if they are in the same order. */
status audience_report_pairs(stage *host, const audience *self, const char *fact,
                             const sparse *pairs, const int32_t *rows, const dictionary *items);

/* Rows of user and item, as a matrix over an audience. */
typedef struct {
    dictionary *items; /* the model's, then any others in the order of their ids */
    int32_t *user_of;  /* [rows], or NO_CODE */
    int32_t *item_of;
    sparse matrix;
} pair_set;

pair_set audience_pairs(arena *memory, const audience *self, const table *rows);

/* Per entry of a matrix of pairs. */
typedef struct {
    float *scores;
    bool *fallback;
} pair_answers;

/* Scores on every thread of every replica. pairs: [ids, items or more] */
status audience_score(stage *host, arena *memory, const audience *self, const sparse *pairs,
                      pair_answers *result);
