/* Whether two runs were judged on the same terms, by the facts that their stages recorded. */
#include "pipes/events.h"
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

static json_t *witness(const entrant *self, bool of_judge) {
    return of_judge ? json_object_get(self->stages, self->judge) : lister_of(self);
}

static bool disagree(const entrant *first, const entrant *other, const char *fact, bool of_judge) {
    SCRATCH(scratch);
    json_t *one = witness(first, of_judge);
    json_t *two = witness(other, of_judge);
    return one && two &&
           !json_equal(fact_by_round(scratch, one, fact), fact_by_round(scratch, two, fact));
}

status terms_check(const entrant *first, const entrant *other) {
    for (const term *each = terms; each < terms + COUNT_OF(terms); each++) {
        if (!disagree(first, other, each->fact, each->of_judge))
            continue;
        return refuse("'%s' and '%s' are not comparable, as they differ in their %s: %s%s",
                      first->name, other->name, each->subject, each->meaning,
                      first->seed == other->seed
                          ? ""
                          : ". Their seeds differ, and a seed decides every random split and draw");
    }
    return OK;
}

/* Other training rows under one rule of masking are what a cleaner is tried for, so no refusal. */
static const char *caveat(const comparison *self, const entrant *about) {
    if (disagree(self->entrants, about, "masked", false))
        return "has other training rows than the first run, so other items count as seen. An item "
               "whose row was dropped can be listed again, which is part of the difference";
    for (int i = 0; !lister_of(about) && i < self->count; i++)
        if (lister_of(&self->entrants[i]))
            return "does not use predict.top, so its masking is unchecked";
    return NULL;
}

void terms_add_notes(const comparison *self) {
    json_t *notes = json_array();
    for (const entrant *each = self->entrants; each < self->entrants + self->count; each++) {
        const char *text = caveat(self, each);
        if (text)
            json_array_append_new(
                notes, json_of_text(text_format(self->memory, "'%s' %s.", each->name, text)));
    }
    json_object_set_new(self->result, "notes", notes);
}
