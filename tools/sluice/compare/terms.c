/* Whether two runs were judged on the same terms, by the facts that their stages recorded. */
#include "tools/sluice/compare/compare.h"

typedef struct {
    const char *fact;
    bool of_judge; /* otherwise of the stage that made the lists */
    const char *subject;
    const char *meaning;
} term;

static const term terms[] = {
    {"truth", true, "test data", "they are judged on different pairs of user and item"},
    {"candidates", true, "candidates", "they rank different items for a user"},
    {"ratings", true, "test data", "the held-out ratings are not the same"},
    {"offered", false, "candidates", "their lists are chosen from different items"},
    {"denied", false, "candidates", "they deny different items"},
    {"masking", false, "masking",
     "one leaves out the items that a user has seen, and one does not"},
    {"masked", false, "masking",
     "they were trained on different rows, so different seen items are left out"},
};

/* [[round, text], ...] for the rounds in which a stage recorded the fact. */
static json_t *fact_by_round(arena *memory, json_t *stage_record, const char *fact) {
    json_t *found = json_keep(memory, json_array());
    const char *key;
    json_t *round;
    json_object_foreach(json_object_get(stage_record, "rounds"), key, round) {
        json_t *text = json_object_get(json_object_get(round, "facts"), fact);
        if (text)
            json_array_append_new(found, json_pack("[sO]", key, text));
    }
    return found;
}

/* The record of the last stage before the judge that says what it masked, or NULL. */
static json_t *lister_of(const entrant *self) {
    SCRATCH(scratch);
    json_t *last = NULL;
    const char *name;
    json_t *entry;
    json_object_foreach(self->stages, name, entry) {
        if (json_array_size(fact_by_round(scratch, entry, "masking")))
            last = entry;
    }
    return last;
}

static json_t *witness(const entrant *self, const term *about) {
    return about->of_judge ? json_object_get(self->stages, self->judge) : lister_of(self);
}

status terms_check(const entrant *first, const entrant *other) {
    SCRATCH(scratch);
    for (const term *each = terms; each < terms + COUNT_OF(terms); each++) {
        json_t *one = witness(first, each);
        json_t *two = witness(other, each);
        if (!one || !two ||
            json_equal(fact_by_round(scratch, one, each->fact),
                       fact_by_round(scratch, two, each->fact)))
            continue;
        return refuse("'%s' and '%s' are not comparable, as they differ in their %s: %s%s",
                      first->name, other->name, each->subject, each->meaning,
                      first->seed == other->seed
                          ? ""
                          : ". Their seeds differ, and a seed decides every random split and draw");
    }
    return OK;
}

void terms_note_unknown(const comparison *self) {
    bool any_known = false;
    for (int i = 0; i < self->count; i++)
        any_known |= lister_of(&self->entrants[i]) != NULL;
    for (int i = 0; any_known && i < self->count; i++)
        if (!lister_of(&self->entrants[i]))
            fprintf(stderr, "note: run %d does not use predict.top, so its masking is unchecked\n",
                    i + 1);
}
