#include "filters/predict/audience.h"

#include "filters/math/codes.h"
#include "filters/math/random.h"
#include "filters/models/described.h"
#include "filters/predict/lists.h"
#include "pipes/sharing.h"

#include <inttypes.h>
#include <omp.h>
#include <sys/param.h>

status read_model(stage *self, model **found) {
    parts *tree;
    TRY(stage_read_parts(self, "model", &tree));
    return model_load(stage_arena(self), tree, found);
}

status read_optional(stage *self, const char *input, table **rows) {
    *rows = NULL;
    return stage_has_input(self, input) ? stage_read(self, input, rows) : OK;
}

static dictionary *extended(arena *memory, const dictionary *first, const dictionary *more) {
    dictionary *result = dictionary_new(memory, first->space);
    for (int32_t code = 0; code < first->count; code++)
        dictionary_append(result, dictionary_word(first, code));
    ids_add_in_order(result, more);
    return result;
}

status read_briefing(stage *self, briefing *told) {
    TRY(read_optional(self, "history", &told->history));
    TRY(read_optional(self, "source_history", &told->source_history));
    return read_optional(self, "profiles", &told->profiles);
}

dictionary *everyone_known(arena *memory, const model *trained, const briefing *told) {
    SCRATCH(scratch);
    const dictionary *known = trained->users;
    if (trained->source)
        known = extended(scratch, known, trained->source->users);
    const table *sources[] = {told->history, told->source_history, told->profiles};
    for (int at = 0; at < COUNT_OF(sources); at++)
        if (sources[at])
            known = extended(scratch, known, table_find(sources[at], "user")->words);
    return ids_in_order(memory, known);
}

/* seen: [the users that `history` names, items] */
static status read_seen(arena *memory, const table *history, const model_kind *kind,
                        feedback meaning, dictionary *items, sparse *seen) {
    events rows;
    TRY(events_read(memory, history, meaning.kind, kind->predicts_ratings, &rows));
    rows.items =
        codes_copy_to(memory, rows.items, rows.count, table_find(history, "item")->words, items);
    int64_t unknown = 0;
    for (int64_t row = 0; row < rows.count; row++)
        unknown += rows.users[row] != NO_CODE && rows.items[row] == NO_CODE;
    report_rows("skipped", unknown, "of history whose item the model does not know");
    int32_t users = table_find(history, "user")->words->count;
    *seen = events_merge(memory, &rows, meaning, users, items->count);
    return OK;
}

static status check_details(const table *details, const table *history) {
    SCRATCH(scratch);
    for (int at = 0; at < details->width; at++)
        if (!table_find(history, details->columns[at]->name))
            report_note("the history has no column '%s', which the model reads and so fills in",
                        details->columns[at]->name);
    table *typed;
    return described_as(scratch, history, details, "history", &typed);
}

static status supply_histories(arena *memory, audience *self, const table *history) {
    SCRATCH(scratch);
    const model *trained = self->model;
    const column *named = table_find(history, "user");
    const dictionary *users = named->words;
    sparse seen;
    TRY_AT(read_seen(scratch, history, trained->kind, trained->feedback, trained->items, &seen),
           "history");
    if (trained->details)
        TRY_AT(check_details(trained->details, history), "history");
    self->seen = sparse_stack(memory, &trained->taken.seen, &seen);
    int32_t *codes = NEW(memory, int32_t, self->ids->count);
    for (int32_t who = 0; who < self->ids->count; who++) {
        codes[who] = dictionary_find(named->words, dictionary_word(self->ids, who));
        if (codes[who] != NO_CODE) {
            self->users[who] = NO_CODE;
            self->rows[who] = trained->users->count + codes[who];
        }
    }
    self->supplied = (supplied_histories){
        .rows = history,
        .by_user = groups_by_code(memory, named->codes, history->rows, users->count),
        .codes = codes,
        .last = INT64_MAX,
    };
    return OK;
}

static status gather_source(arena *memory, audience *self, const table *history) {
    SCRATCH(scratch);
    const source_domain *source = self->model->source;
    if (!source)
        return history
                   ? refuse("this %s model was trained without a source", self->model->kind->name)
                   : OK;
    self->source_seen = source->taken.seen;
    self->source_rows = codes_in(memory, self->ids, source->users);
    if (!history)
        return OK;
    sparse seen;
    TRY(read_seen(scratch, history, self->model->kind, source->feedback, source->items, &seen));
    self->source_seen = sparse_stack(memory, &source->taken.seen, &seen);
    const int32_t *codes = codes_in(scratch, self->ids, table_find(history, "user")->words);
    for (int32_t who = 0; who < self->ids->count; who++) {
        if (codes[who] != NO_CODE) {
            self->users[who] = NO_CODE;
            self->source_rows[who] = source->users->count + codes[who];
        }
    }
    return OK;
}

static status supply_profiles(arena *memory, audience *self, const table *profiles) {
    const table *layout = self->model->profile;
    if (!layout) {
        report_note("this %s model reads no profile, so `profiles` changes no score",
                    self->model->kind->name);
        return OK;
    }
    described aligned;
    TRY(described_align(memory, profiles, "user", self->ids, &aligned));
    TRY(described_as(memory, aligned.values, layout, "profiles", &self->profiles));
    self->profiled = aligned.present;

    const char **absent = NEW(memory, const char *, layout->width + 1);
    int count = 0;
    for (int at = 0; at < layout->width; at++)
        if (!table_find(self->profiles, layout->columns[at]->name))
            absent[count++] = layout->columns[at]->name;
    if (count == layout->width)
        return refuse("it has none of the columns that the model reads: %s",
                      text_join(memory, absent, ", "));
    if (count > 0)
        report_note("`profiles` lacks some columns that the model reads: %s",
                    text_join(memory, absent, ", "));
    return OK;
}

status audience_gather(arena *memory, const model *trained, dictionary *ids, const briefing *told,
                       audience *gathered) {
    *gathered = (audience){
        .model = trained,
        .ids = ids,
        .users = NEW(memory, int32_t, ids->count),
        .seen = trained->taken.seen,
        .rows = NEW(memory, int32_t, ids->count),
    };
    for (int32_t who = 0; who < ids->count; who++) {
        int32_t user = dictionary_find(trained->users, dictionary_word(ids, who));
        gathered->users[who] = user;
        gathered->rows[who] = user;
    }
    gathered->identities = arena_copy(memory, gathered->users, ids->count * sizeof(int32_t));
    if (told->history)
        TRY(supply_histories(memory, gathered, told->history));
    if (told->profiles)
        TRY_AT(supply_profiles(memory, gathered, told->profiles), "input 'profiles'");
    TRY_AT(gather_source(memory, gathered, told->source_history), "source_history");
    int32_t strangers = 0;
    for (int32_t who = 0; who < ids->count; who++)
        strangers += gathered->rows[who] < 0 && !(gathered->profiles && gathered->profiled[who]) &&
                     !(trained->source && gathered->source_rows[who] >= 0);
    if (strangers > 0)
        report_note("the model does not know %s of %s users; they get a fallback by popularity",
                    text_count(strangers).text, text_count(ids->count).text);
    return OK;
}

static const histories *source_queries(arena *memory, const audience *self, int32_t first,
                                       int32_t count) {
    const source_domain *source = self->model->source;
    if (!source)
        return NULL;
    sparse seen = sparse_take(memory, &self->source_seen, self->source_rows + first, count);
    return source_histories(memory, source, seen);
}

queries audience_queries(arena *memory, const audience *self, int32_t first, int32_t count) {
    sparse seen = sparse_take(memory, &self->seen, self->rows + first, count);
    supplied_histories supplied = self->supplied;
    supplied.codes = supplied.rows ? supplied.codes + first : NULL;
    return (queries){
        .memory = memory,
        .count = count,
        .users = self->users + first,
        .identities = self->identities + first,
        .taken = histories_from(memory, seen, self->model->feedback),
        .supplied = supplied,
        .profiles = self->profiles ? table_view(memory, self->profiles, first, count) : NULL,
        .profiled = self->profiles ? self->profiled + first : NULL,
        .source = source_queries(memory, self, first, count),
    };
}

status audience_report_pairs(stage *host, const audience *self, const char *fact,
                             const sparse *pairs, const int32_t *rows, const dictionary *items) {
    SCRATCH(scratch);
    const uint64_t *user_hashes = dictionary_hashes(scratch, self->ids, 0);
    const uint64_t *item_hashes = dictionary_hashes(scratch, items, 0);
    uint64_t sum = 0;
    for (int32_t who = 0; who < self->ids->count; who++) {
        int32_t row = rows ? rows[who] : who;
        if (row >= 0 && stage_owns(host, who / QUERIES_PER_BLOCK))
            FOR_ENTRIES (at, pairs, row)
                sum += random_hash(user_hashes[who], item_hashes[pairs->indices[at]]);
    }
    TRY(stage_add_up(host, (int64_t *)&sum, 1));
    report_fact(fact, "%016" PRIx64, sum);
    return OK;
}

pair_set audience_pairs(arena *memory, const audience *self, const table *rows) {
    const column *users = table_find(rows, "user");
    const column *items = table_find(rows, "item");
    pair_set pairs = {.items = extended(memory, self->model->items, items->words)};
    pairs.user_of = codes_copy_to(memory, users->codes, rows->rows, users->words, self->ids);
    pairs.item_of = codes_copy_to(memory, items->codes, rows->rows, items->words, pairs.items);
    int64_t nameless = 0;
    for (int64_t row = 0; row < rows->rows; row++)
        nameless += users->codes[row] == NO_CODE || items->codes[row] == NO_CODE;
    report_rows("skipped", nameless, "without a user or an item");
    pairs.matrix = sparse_from_cells(memory, self->ids->count, pairs.items->count, pairs.user_of,
                                     pairs.item_of, rows->rows);
    return pairs;
}

status audience_score(stage *host, arena *memory, const audience *self, const sparse *pairs,
                      pair_answers *result) {
    enum { BLOCKS_PER_THREAD = 16 }; /* a few users of a slow model must keep all threads busy */
    size_t entries = (size_t)sparse_entries(pairs);
    pair_answers given = *result =
        (pair_answers){NEW(memory, float, entries), NEW(memory, bool, entries)};
    int32_t block_size =
        MIN(QUERIES_PER_BLOCK, 1 + pairs->rows / (BLOCKS_PER_THREAD * omp_get_max_threads()));
#pragma omp parallel for schedule(dynamic) if (pairs->rows > 1)
    for (int32_t first = 0; first < pairs->rows; first += block_size) {
        if (!stage_owns(host, first / block_size))
            continue;
        SCRATCH(scratch);
        int32_t count = MIN(block_size, pairs->rows - first);
        queries block = audience_queries(scratch, self, first, count);
        sparse slice = sparse_slice(scratch, pairs, first, count);
        int64_t start = pairs->starts[first];
        report_progress(first, pairs->rows);
        answer_pairs(self->model, &block, &slice, given.scores + start, given.fallback + start);
    }
    TRY(model_health(self->model));
    TRY(stage_gather(host, given.scores, entries * sizeof *given.scores));
    return stage_gather(host, given.fallback, entries * sizeof *given.fallback);
}
