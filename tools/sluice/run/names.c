/* Gives the items of the sampled lists their names: for each id, the most frequent one. */
#include "filters/clean/votes.h"
#include "pipes/events.h"
#include "pipes/inlet.h"
#include "tools/sluice/run/job.h"

typedef struct {
    const char *catalogue;
    dictionary *items;
    dictionary *names;
    votes cast;
    json_t **places;
    int place_count;
} election;

static span item_at(json_t *place) {
    const char *item = json_string_value(json_object_get(place, "item"));
    return span_of(item ? item : "");
}

static election election_new(arena *memory, json_t *sample) {
    election self = {"", dictionary_new(memory, "item"), dictionary_new(memory, ""),
                     votes_new(memory)};
    json_t *lists = NULL;
    json_unpack(sample, "{ssso}", "catalogue", &self.catalogue, "lists", &lists);
    for (size_t i = 0; i < json_array_size(lists); i++) {
        json_t *places = json_object_get(json_array_get(lists, i), "items");
        for (size_t j = 0; j < json_array_size(places); j++) {
            PUSH(memory, self.places, self.place_count) = json_array_get(places, j);
            dictionary_add(self.items, item_at(json_array_get(places, j)));
        }
    }
    return self;
}

static void count_batch(election *self, alignment *sampled, const table *batch) {
    const column *items = table_find(batch, "item");
    const column *names = table_find(batch, "name");
    const char *catalogue = items->words->space;
    if (*catalogue && *self->catalogue && !same(catalogue, self->catalogue))
        return;
    alignment_update(sampled, items->words);
    for (int64_t row = 0; row < batch->rows; row++) {
        int32_t item = aligned_code(sampled, items->codes[row]);
        if (item != NO_CODE && names->codes[row] != NO_CODE)
            votes_add(
                &self->cast, item,
                dictionary_add(self->names, dictionary_word(names->words, names->codes[row])));
    }
}

static status count_stream(election *self, const char *path) {
    SCRATCH(scratch);
    inlet *stream;
    const round_label *round;
    TRY(inlet_open_file(scratch, "items", path, &stream));
    TRY(inlets_next_round(scratch, &stream, 1, &round));
    alignment sampled = {.memory = scratch, .to = self->items};
    for (;;) {
        table *batch;
        TRY(inlet_next(stream, &batch));
        if (!batch)
            return OK;
        count_batch(self, &sampled, batch);
    }
}

/* Where most of an item's rows disagree, the column may name customers, and it goes without. */
static void name_places(const election *self) {
    const verdict *verdicts = votes_decide(&self->cast, self->items->count);
    for (int i = 0; i < self->place_count; i++) {
        const verdict *own = &verdicts[dictionary_find(self->items, item_at(self->places[i]))];
        if (own->name != NO_CODE && 2 * own->agreeing >= own->rows)
            json_object_set_new(self->places[i], "name",
                                json_of_excerpt(dictionary_word(self->names, own->name)));
    }
}

void names_add_to_samples(job *self) {
    for (int i = 0; i < self->plan->stage_count; i++) {
        SCRATCH(scratch);
        election held = election_new(scratch, json_object_get(self->tasks[i].record, "sample"));
        for (int j = 0; held.place_count && j < self->plan->stage_count; j++) {
            task *source = &self->tasks[j];
            if (task_has_names(source->record) &&
                count_stream(&held, captured_stream(self, source, NAMES_OUTPUT)) != OK)
                display_note(self, source, "the report goes without its item names");
        }
        name_places(&held);
    }
}
