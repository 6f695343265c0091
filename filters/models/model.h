/* What every model is: a kind that fits weights and scores from them, inside a common shell that
 * holds the ids, the histories and the popularity.
 *
 * A kind is one file with a `model_kind`, and one line in kinds.c. It deals in numbers only: users
 * and items are numbered from 0 in the order of their ids. Masking, fallbacks, threads at
 * prediction and the train.<name> filter come from the shell. */
#pragma once

#include "filters/math/groups.h"
#include "filters/math/shortlist.h"
#include "filters/models/source.h"
#include "filters/models/unrecorded.h"
#include "pipes/filter.h"

typedef struct {
    arena *memory; /* outlives the weights */
    histories taken;
    team holders; /* for a kind that DIVIDES_USERS: `taken` is this rank's share; see bands.h */
    uint64_t seed;
    /* The rows on each of the kind's own `inputs`, or NULL where nothing is connected. Their ids
     * are not yet numbered: align them with `users` and `items`. */
    const table *given[MOST_PORTS];
    dictionary *users;
    dictionary *items;
    const source_domain *source; /* for a kind that `reads_source` */
    const table *rows;           /* for one that `reads_rows`; their ids are not numbered either */
    const parts *earlier;        /* what came on its own input of the type model, or NULL */
    /* For work that several rounds can share: `*kept` starts as NULL, and lasts as `lasting` does.
     * No result may depend on it. */
    arena *lasting;
    void **kept;
} training;

/* Histories as they were supplied, for a kind that reads more than `taken` holds, such as times. */
typedef struct {
    const table *rows;    /* interactions, with dictionaries of their own; NULL if none came */
    groups by_user;       /* the rows of each code in the user column */
    const int32_t *codes; /* [queries]: each one's code there, or NO_CODE if it brought none */
    int64_t last;         /* later rows are to be passed over */
    /* [rows], or NULL. If given, the rows marked 1 are a server's events, and the others only
     * restate the saved history, which a model within the model knows better for itself. */
    const int64_t *recorded;
} supplied_histories;

/* A block of questions. A query never holds the truth. */
typedef struct {
    arena *memory; /* scratch for this block, owned by the calling thread */
    int32_t count;
    /* [count]: the user whose fitted weights apply, or NO_CODE to answer from the history alone */
    const int32_t *users;
    histories taken; /* [count, items]; filled for known users too */
    /* [count]: as `users`, but a known user keeps their number though their history is supplied.
     * NULL where that is the same. */
    const int32_t *identities;
    supplied_histories supplied;
    /* A row for each query, with some columns of the model's `profile`; or NULL. They stand in for
     * what the model holds of the user. */
    const table *profiles;
    const bool *profiled; /* [count]: whose rows of `profiles` count; NULL if all do */
    /* [count, the source's items], for known users too; NULL if all would be empty. */
    const histories *source;
} queries;

static inline bool queries_have_profile(const queries *asked, int32_t query) {
    return asked->profiles && (!asked->profiled || asked->profiled[query]);
}

/* The column whose row `query` stands in for an attribute of that user, even with a missing value.
 * NULL if the query brought none of that name and type: then what the model holds applies. */
static inline const column *queries_attribute(const queries *asked, int32_t query, const char *name,
                                              column_type type) {
    const column *given =
        queries_have_profile(asked, query) ? table_find(asked->profiles, name) : NULL;
    return given && given->type == type ? given : NULL;
}

/* The model's number for the user, whether or not their history is supplied; or NO_CODE. */
static inline int32_t queries_identity(const queries *asked, int32_t query) {
    return (asked->identities ? asked->identities : asked->users)[query];
}

/* Asks which liked items speak most for each of some listed ones. */
typedef struct {
    arena *memory;
    sparse liked; /* [1, items] */
    int32_t count;
    const scored *listed; /* [count] */
    shortlist *reasons;   /* [count]; they turn away a weight of 0 or less */
} inquiry;

typedef struct model model;

/* What a kind's `fit` does with the ranks of a stage. */
typedef enum {
    DIVIDES_NOTHING, /* so the stage can have none */
    DIVIDES_STEPS,   /* each has all the data, and nn_train divides the work */
    DIVIDES_USERS,   /* each is given some users' histories; the lead must end with the weights */
} division;

typedef struct {
    const char *name;
    const char *summary;
    const char *details;
    const option *options; /* its own, over its own settings struct; NULL for none */
    const port *inputs;    /* tables that it trains on beside the interactions; NULL for none */
    /* Its scores, less any `lifts`, are ratings, learned from `taken.seen`; its feedback is always
     * `rating`. */
    bool predicts_ratings;
    bool reads_grades; /* it learns from low ratings too, so its feedback is always `rating` */
    /* It scores all unseen items alike for a user who shares no liked item with another, so such
     * a user is better served by a fallback. */
    bool needs_overlap;
    /* Whoever is named in its `inputs` of the types users and items is among the model's users and
     * items, even without interactions. Such a user's row of `taken` is empty. */
    bool knows_described;
    bool needs_taken_items; /* that holds for users only: it knows no item that nobody took */
    bool reads_rows;        /* it learns from columns of the interactions that `taken` lacks */
    /* It learns from a second catalogue, and answers whoever has a history in either. */
    bool reads_source;
    division divides;

    /* Refuses settings that cannot work, before anything runs. May be NULL. */
    status (*check)(const void *settings);
    /* Likewise, for settings that depend on what feeds the stage. Only a plan calls it, so `fit`
     * cannot count on it. May be NULL. */
    status (*check_wiring)(const void *settings, const outline *planned);
    /* The most memory that `fit` takes, weights included. NULL when that is next to nothing. */
    double (*bytes)(const training *data, const void *settings);
    /* Fills `weights` with all that scoring needs, settings included. The names are a stored
     * format. There is at least one liked pair, or one seen pair if it predicts ratings.
     * It and `load` are NULL for a kind without weights. */
    status (*fit)(const training *data, const void *settings, parts *weights);
    /* Sets `self->state`, and `signals` and `signal` if it has several; the rest of `self` is
     * ready. The weights may come from any file, so it checks every shape and all that it indexes
     * with. They last as long as the model. */
    status (*load)(model *self, const parts *weights);

    /* Whether it has anything to say to a query; if not, the answer is a fallback. NULL means that
     * it needs a history, or a supplied profile if it reads one. Called from several threads. */
    bool (*answers)(const model *self, const queries *asked, int32_t query);

    /* The next five are called from several threads at once, each with a block of its own, and
     * start no threads. A pair's score is the same bits from `rank` and from `score`, whatever
     * else is in the block. A query that it cannot answer may come; its answer is not used. */

    /* Offers each query's list every item that could get in. Popularity fills what it leaves
     * empty. NULL for a kind that needs candidates. lists: [asked->count] */
    void (*rank)(const model *self, const queries *asked, shortlist *lists);
    /* Scores each entry of candidates [asked->count, items]; NaN where `rank` would offer none. */
    void (*score)(const model *self, const queries *asked, const sparse *candidates, float *scores);
    /* For a kind with several signals; NULL for others. As `score`, for every signal in one pass.
     * scores: [self->signals.count, the candidates' entries] */
    void (*score_signals)(const model *self, const queries *asked, const sparse *candidates,
                          float *scores);
    /* Offers lists[i] the items like items[i]; the list itself turns items[i] away. May be NULL. */
    void (*similar)(const model *self, arena *scratch, const int32_t *items, int32_t count,
                    shortlist *lists);
    /* Offers each of the reasons the liked items, by how much they speak for it. May be NULL. */
    void (*explain)(const model *self, const inquiry *asked);
    /* For a kind whose scoring can fail; NULL for others. See model_health. */
    status (*health)(const model *self);
} model_kind;

struct model {
    arena *memory;
    const model_kind *kind;
    const void *state; /* the kind's own */
    /* The names of the scores that one pass gives, such as one for each K. Most kinds have just
     * "score". `rank` and `score` answer with the one at `signal`. */
    text_list signals;
    int32_t signal;
    /* No rows, and a column of text, numbers or times for each attribute of a user that it reads;
     * NULL if it reads none. */
    const table *profile;
    /* Likewise, for what it reads of a row of history beside its value and time, such as a stay. */
    const table *details;
    /* [items], or NULL. For a kind that predicts ratings: what it adds to each item's rating to
     * make its score. A copy of the struct without them scores plain ratings. */
    const float *lifts;
    bool slow; /* a pair takes milliseconds, so a server scores only a few, and aside */

    dictionary *users; /* both in the order of their ids */
    dictionary *items;
    feedback feedback;
    bool repeats; /* whether a user may be offered what they have seen */
    histories taken;
    team holders; /* while it trains: ranks that each have a share of all its histories */
    const source_domain *source; /* NULL for a model of one catalogue */
    unrecorded unrecorded;
    period period;                /* of the rows that it learned from */
    const float *popularity;      /* [items]: how many users liked each */
    const int32_t *by_popularity; /* [items], the most liked first */
};

/* Every kind that Sluice can fit; ends in NULL. */
const model_kind *const *model_kinds(void);
/* NULL if there is none of that name. */
const model_kind *model_kind_named(const char *name);
/* The kind that runs another program to score. It is unknown to a process until it is offered. */
#define PROGRAM_KIND "program"
void model_kind_offer(const model_kind *kind);

/* Stores the shell of `self`, without copying: kind, users, items, feedback, repeats and
 * histories. Gives the branch for its weights, which need not come from a `fit`. Of several
 * holders, only the lead gets the histories. */
parts *model_store(const model *self, parts *tree);
/* Makes the ids and histories of `other` the source of `self`, without copying. */
void model_set_source(model *self, const model *other, bool shared_items);
/* The reverse: a shell with the ids, histories and popularity of the source, and no weights. */
const model *model_of_source(const model *self);
/* The period of a saved model's rows, without loading it. */
status model_period(const parts *tree, period *found);
/* Opens a saved tree, which must last as long as `memory`. Refuses one that is not sound. */
status model_load(arena *memory, const parts *tree, model **loaded);

/* Makes the model answer with the signal of that name; NULL keeps its own choice. Refuses an
 * unknown name, and lists the known ones. A copy of the struct may have another choice than the
 * original. */
status model_choose_signal(model *self, const char *name);

static inline float model_lift(const model *self, int32_t item) {
    return self->lifts ? self->lifts[item] : 0;
}

/* Fails if any scoring so far has failed. Call it before passing answers on. */
static inline status model_health(const model *self) {
    return self->kind->health ? self->kind->health(self) : OK;
}
