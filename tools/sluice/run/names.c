/* Gives the items of the sampled lists their names: for each id, the most frequent one. */
#include "pipes/events.h"
#include "pipes/inlet.h"
#include "tools/sluice/run/job.h"

typedef struct {
    dictionary *names;
    int64_t *counts; /* [names->count] */
} ballot;

typedef struct {
    arena *memory;
    const char *catalogue;
    dictionary *items;
    ballot *ballots; /* [items->count] */
    json_t **places;
    int place_count;
} election;

static span item_at(json_t *place) {
    const char *item = json_string_value(json_object_get(place, "item"));
    return span_of(item ? item : "");
}

static election election_new(arena *memory, json_t *sample) {
    election self = {.memory = memory, .catalogue = "", .items = dictionary_new(memory, "item")};
    json_t *lists = NULL;
    json_unpack(sample, "{ssso}", "catalogue", &self.catalogue, "lists", &lists);
    for (size_t i = 0; i < json_array_size(lists); i++) {
        json_t *places = json_object_get(json_array_get(lists, i), "items");
        for (size_t j = 0; j < json_array_size(places); j++) {
            PUSH(memory, self.places, self.place_count) = json_array_get(places, j);
            dictionary_add(self.items, item_at(json_array_get(places, j)));
        }
    }
    self.ballots = NEW(memory, ballot, self.items->count);
    for (int32_t item = 0; item < self.items->count; item++)
        self.ballots[item].names = dictionary_new(memory, "");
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
        if (item == NO_CODE || names->codes[row] == NO_CODE)
            continue;
        ballot *votes = &self->ballots[item];
        int32_t name =
            dictionary_add(votes->names, dictionary_word(names->words, names->codes[row]));
        votes->counts =
            arena_reserve(self->memory, votes->counts, (size_t)name + 1, sizeof(int64_t));
        votes->counts[name]++;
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

/* Of names that are equally frequent, the one that came first. Where most of an item's rows
 * disagree with it, the column may name customers, and the item goes without. */
static void name_places(const election *self) {
    for (int i = 0; i < self->place_count; i++) {
        const ballot *votes =
            &self->ballots[dictionary_find(self->items, item_at(self->places[i]))];
        int32_t winner = 0;
        int64_t rows = 0;
        for (int32_t name = 0; name < votes->names->count; name++) {
            winner = votes->counts[name] > votes->counts[winner] ? name : winner;
            rows += votes->counts[name];
        }
        if (rows > 0 && 2 * votes->counts[winner] >= rows)
            json_object_set_new(self->places[i], "name",
                                json_of_excerpt(dictionary_word(votes->names, winner)));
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
