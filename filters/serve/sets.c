/* Sets of items in order, for a text or a dialogue: what predict.sets gives. */
#include "filters/models/set_scores.h"
#include "filters/serve/meters.h"
#include "filters/serve/paging.h"
#include "filters/serve/question.h"
#include "filters/serve/routes.h"
#include "filters/serve/service.h"

typedef struct {
    page shown;
    sparse pairs;   /* [1, items or more]: each item that a set holds */
    sparse members; /* [sets, entries of `pairs`] */
    sparse written; /* the same, but in the order given and with any repeats */
    float *scores;  /* [entries of `pairs`] */
    bool *fallback;
} choice;

/* Adds the set's ids to `ids`. */
static status read_set(json_t *set, json_t *ids) {
    bool several = json_is_array(set);
    if (several && json_array_size(set) == 0)
        return refuse("must not be empty");
    for (size_t at = 0; at < (several ? json_array_size(set) : 1); at++) {
        json_t *id = several ? json_array_get(set, at) : set;
        TRY(given_as_text(id, 0, LONGEST_ID));
        json_array_append(ids, id);
    }
    return OK;
}

static status read_sets(choice *self, json_t *sets, reply *out) {
    arena *memory = self->shown.memory;
    json_t *ids = json_keep(memory, json_array());
    int32_t count = (int32_t)json_array_size(sets);
    int64_t *starts = NEW(memory, int64_t, count + 1);
    for (int32_t set = 0; set < count; set++) {
        if (read_set(json_array_get(sets, (size_t)set), ids) != OK)
            return reply_refuse(out, 400, "sets[%d]: %s", set, error_message());
        starts[set + 1] = (int64_t)json_array_size(ids);
    }
    int64_t cells = starts[count];
    if (cells > LONGEST_LIST)
        return reply_refuse(out, 413, "the sets name %s items, and the limit is %s",
                            text_count(cells).text, text_count(LONGEST_LIST).text);
    int32_t *entries;
    self->pairs = page_candidates(&self->shown, ids, &entries);
    int32_t *set_of = NEW(memory, int32_t, cells);
    for (int32_t set = 0; set < count; set++) {
        for (int64_t at = starts[set]; at < starts[set + 1]; at++) {
            set_of[at] = set;
            entries[at] = (int32_t)sparse_find(&self->pairs, 0, entries[at]);
        }
    }
    int32_t width = sparse_length(&self->pairs, 0);
    self->members = sparse_from_cells(memory, count, width, set_of, entries, cells);
    self->written = (sparse){.rows = count, .columns = width, .starts = starts, .indices = entries};
    return OK;
}

static void write_set(const choice *self, ranked_set ranked, reply *out) {
    reply_open(out, NULL, '{');
    reply_integer(out, "rank", ranked.rank);
    reply_integer(out, "set", ranked.set);
    reply_number(out, "score", ranked.score, false);
    reply_integer(out, "fallback", ranked.fallbacks);
    reply_open(out, "items", '[');
    FOR_ENTRIES (at, &self->written, ranked.set) {
        int32_t entry = self->written.indices[at];
        reply_open(out, NULL, '{');
        page_write_item(&self->shown, out, self->pairs.indices[entry]);
        reply_number(out, "score", self->scores[entry], true);
        reply_flag(out, "fallback", self->fallback[entry]);
        reply_close(out, '}');
    }
    reply_close(out, ']');
    reply_close(out, '}');
}

static status answer_sets(const request *asked, span user, reply *out) {
    arena *memory = asked->memory;
    json_t *fields = asked->fields;
    model chosen;
    queries question;
    choice self = {{asked->edition, memory}};
    self.shown.attributes = json_is_true(json_object_get(fields, "attributes"));
    TRY(edition_model(asked->edition, memory, given_text(fields, "signal"), &chosen));
    TRY(read_sets(&self, json_object_get(fields, "sets"), out));
    int64_t count = sparse_entries(&self.pairs);
    TRY(question_afford(&chosen, count, out));
    TRY(question_read(asked, user, fields, &question));
    self.scores = NEW(memory, float, count);
    self.fallback = NEW(memory, bool, count);
    answer_pairs(&chosen, &question, &self.pairs, self.scores, self.fallback);
    const ranked_set *ranked = sets_rank(memory, &self.members, self.scores, self.fallback);
    edition_begin_reply(asked->edition, out);
    reply_open(out, "sets", '[');
    for (int32_t at = 0; at < self.members.rows; at++)
        write_set(&self, ranked[at], out);
    reply_close(out, ']');
    question_write_ignored(&chosen, fields, out);
    reply_close(out, '}');
    meters *counts = asked->service->meters;
    counts->listed += count;
    for (int64_t entry = 0; entry < count; entry++)
        counts->fallbacks += self.fallback[entry];
    return model_health(&chosen) == OK ? OK : FAILED;
}

status handle_user_sets(request *asked, reply *out) {
    return answer_sets(asked, asked->parameters[0], out);
}

status handle_sets(request *asked, reply *out) {
    return answer_sets(asked, given_text(asked->fields, "user"), out);
}
