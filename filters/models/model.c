/* The stored form of a model:
 *
 *   kind, feedback            text
 *   relevant_from, repeats    numbers
 *   users, items              dictionaries, in the order of their ids
 *   seen/                     sparse [users, items]
 *   unrecorded/               users and seen, if it trained on events; see unrecorded.h
 *   period                    i8 [2]: the first and last time in the rows, if they had times
 *   popularity                f4 [items]
 *   predicts_ratings          present if that holds for these weights, though not for their kind
 *   source/                   a second catalogue, if any: its feedback, relevant_from, users, items
 *                             and seen/, and the number shared_items
 *   weights/                  whatever the kind needs */

#include "filters/models/model.h"

#include "filters/math/bands.h"

static void store_catalogue(parts *tree, team holders, feedback meaning, const dictionary *users,
                            const dictionary *items, const sparse *seen) {
    parts_put_text(tree, "feedback", feedback_names[meaning.kind]);
    parts_put_number(tree, "relevant_from", meaning.relevant_from);
    parts_put_dictionary(tree, "users", users);
    parts_put_dictionary(tree, "items", items);
    sparse whole = bands_to_lead(parts_arena(tree), holders, seen);
    sparse_put(tree, "seen", &whole);
}

static void store_source(parts *branch, team holders, const source_domain *source) {
    store_catalogue(branch, holders, source->feedback, source->users, source->items,
                    &source->taken.seen);
    parts_put_number(branch, "shared_items", source->shared_items);
}

/* [items] */
static const float *count_fans(arena *memory, team holders, const sparse *liked) {
    int32_t *fans = sparse_column_lengths(memory, liked);
    team_sum(holders, ELEMENT_I32, fans, liked->columns);
    float *popularity = NEW(memory, float, liked->columns);
    for (int32_t item = 0; item < liked->columns; item++)
        popularity[item] = (float)fans[item];
    return popularity;
}

parts *model_store(const model *self, parts *tree) {
    parts_put_text(tree, "kind", self->kind->name);
    parts_put_number(tree, "repeats", self->repeats);
    store_catalogue(tree, self->holders, self->feedback, self->users, self->items,
                    &self->taken.seen);
    if (self->source)
        store_source(parts_child(tree, "source"), self->holders, self->source);
    unrecorded apart = self->unrecorded;
    if (apart.seen.rows > 0)
        apart.seen = bands_to_lead(self->memory, self->holders, &apart.seen);
    unrecorded_put(tree, &apart);
    if (self->period.first != NO_INTEGER)
        *(period *)parts_add(tree, "period", ELEMENT_I64, SHAPE(2)) = self->period;

    const sparse *liked = &self->taken.liked;
    parts_put(tree, "popularity", ELEMENT_F32, SHAPE(liked->columns),
              count_fans(self->memory, self->holders, liked));
    return parts_child(tree, "weights");
}

status model_period(const parts *tree, period *found) {
    *found = (period){NO_INTEGER, NO_INTEGER};
    if (!parts_has(tree, "period"))
        return OK;
    const tensor *ends;
    TRY(parts_get(tree, "period", ELEMENT_I64, SHAPE(2), &ends));
    *found = *(const period *)ends->data;
    return OK;
}

static status load_kind(model *self, const parts *tree) {
    const char *name;
    TRY(parts_get_text(tree, "kind", &name));
    self->kind = model_kind_named(name);
    if (!self->kind && same(name, PROGRAM_KIND)) {
        TRY(parts_get_text(tree, "weights/program", &name));
        return refuse("its scores come from the program '%.*s', which Sluice runs only if you name "
                      "it: give its path as the option 'program' of ingest.model",
                      SHOW(span_of(name)));
    }
    if (!self->kind)
        return refuse("its kind, '%.*s', is unknown to this version", SHOW(span_of(name)));
    if (!self->kind->fit && parts_has(tree, "predicts_ratings")) {
        model_kind *rating = arena_copy(self->memory, self->kind, sizeof *rating);
        rating->predicts_ratings = true;
        self->kind = rating;
    }
    return OK;
}

static status load_ids(const parts *tree, const char *name, dictionary **ids) {
    TRY(parts_get_dictionary(tree, name, ids));
    if ((*ids)->count == 0)
        return refuse("it has no %s", name);
    for (int32_t code = 1; code < (*ids)->count; code++)
        if (span_compare(dictionary_word(*ids, code - 1), dictionary_word(*ids, code)) >= 0)
            return refuse("its %s are not in the order of their ids", name);
    return OK;
}

static status load_histories(model *self, const parts *tree) {
    const char *name;
    TRY(parts_get_text(tree, "feedback", &name));
    int kind = text_position(feedback_names, name);
    if (kind < 0 || kind == FEEDBACK_AUTO ||
        (self->kind->predicts_ratings && kind != FEEDBACK_RATING))
        return refuse("its feedback cannot be '%.*s'", SHOW(span_of(name)));
    self->feedback.kind = (feedback_kind)kind;
    TRY(parts_get_number(tree, "relevant_from", &self->feedback.relevant_from));

    sparse seen;
    TRY(sparse_get(tree, "seen", self->users->count, self->items->count, &seen));
    if ((seen.values == NULL) != (kind == FEEDBACK_BINARY))
        return refuse("the part 'seen' does not hold %s feedback", name);
    self->taken = histories_from(self->memory, seen, self->feedback);
    return unrecorded_get(tree, &seen, &self->unrecorded);
}

static status load_catalogue(model *self, const parts *tree) {
    TRY(load_ids(tree, "users", &self->users));
    TRY(load_ids(tree, "items", &self->items));
    return load_histories(self, tree);
}

void model_set_source(model *self, const model *other, bool shared_items) {
    source_domain *source = NEW(self->memory, source_domain, 1);
    *source = (source_domain){.users = other->users,
                              .items = other->items,
                              .feedback = other->feedback,
                              .taken = other->taken,
                              .shared_items = shared_items};
    source_align(self->memory, source, self->users, self->items);
    self->source = source;
}

const model *model_of_source(const model *self) {
    const source_domain *source = self->source;
    model *other = NEW(self->memory, model, 1);
    *other = (model){.memory = self->memory,
                     .kind = self->kind,
                     .users = source->users,
                     .items = source->items,
                     .feedback = source->feedback,
                     .taken = source->taken,
                     .popularity = count_fans(self->memory, ALONE, &source->taken.liked)};
    other->by_popularity = best_first(self->memory, other->popularity, other->items->count);
    return other;
}

static status load_source(model *self, const parts *branch) {
    model other = {.memory = self->memory, .kind = self->kind};
    double shared_items;
    TRY(load_catalogue(&other, branch));
    TRY(parts_get_number(branch, "shared_items", &shared_items));
    model_set_source(self, &other, shared_items != 0);
    return OK;
}

static status load_popularity(model *self, const parts *tree) {
    int32_t items = self->items->count;
    const tensor *found;
    TRY(parts_get(tree, "popularity", ELEMENT_F32, SHAPE(items), &found));
    self->popularity = found->data;
    for (int32_t item = 0; item < items; item++)
        if (!(self->popularity[item] >= 0))
            return refuse("the part 'popularity' holds something other than counts");
    self->by_popularity = best_first(self->memory, self->popularity, items);
    return OK;
}

static status load(model *self, const parts *tree) {
    double repeats;
    TRY(load_kind(self, tree));
    TRY(load_catalogue(self, tree));
    TRY(parts_get_number(tree, "repeats", &repeats));
    self->repeats = repeats != 0;
    if (self->kind->reads_source || parts_has(tree, "source"))
        TRY_AT(load_source(self, parts_child(tree, "source")), "its source");
    TRY(model_period(tree, &self->period));
    TRY(load_popularity(self, tree));
    static const char *only_score[] = {"score", NULL};
    self->signals = (text_list){1, only_score};
    return self->kind->load ? self->kind->load(self, parts_child(tree, "weights")) : OK;
}

status model_load(arena *memory, const parts *tree, model **loaded) {
    *loaded = NEW(memory, model, 1);
    (*loaded)->memory = memory;
    TRY_AT(load(*loaded, tree), "cannot use the model");
    return OK;
}

status model_choose_signal(model *self, const char *name) {
    int position = name ? text_position(self->signals.values, name) : self->signal;
    if (position < 0)
        return refuse("this %s model has no signal '%s'; it has %s", self->kind->name, name,
                      text_join(self->memory, self->signals.values, ", "));
    self->signal = position;
    return OK;
}
