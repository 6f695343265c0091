/* ingest.requests: requests or dialogues, with sets of items to choose among. */

#include "filters/ingest/reader/chunks.h"
#include "filters/ingest/talk/forms.h"
#include "filters/math/codes.h"

typedef struct {
    const char *path;
    talk_form format;
    const char *encoding;
    int speakers;
} settings;

static const option options[] = {
    FORM_OPTIONS(settings),
    SPEAKERS_OPTION(settings),
    {0},
};

enum { LARGEST_SET = 1000 }; /* each of its rows costs the length of all its ids */

/* One request, as it is read. */
typedef struct {
    arena *memory;
    span id; /* empty between the dialogues of FASCODE */
    passage text;
    dictionary *names;   /* of its sets, in the order read */
    dictionary **chosen; /* [names]: each set's items */
    bool ranked;         /* whether that order is best first */
} draft;

typedef struct {
    bool user_only;
    table *requests;
    table *sets;
    table *judged;
    draft open;
} reader;

static status open_request(reader *self, span id) {
    if (id.length > LONGEST_SHARED_ID)
        return refuse("the id is longer than %d bytes", LONGEST_SHARED_ID);
    if (dictionary_find(self->requests->columns[0]->words, id) != NO_CODE)
        return refuse("'%.*s' is the id of an earlier request too", SHOW(id));
    arena *memory = self->open.memory;
    arena_clear(memory);
    self->open =
        (draft){memory, span_of(text_from(memory, id)), {memory}, dictionary_new(memory, "")};
    return OK;
}

/* A set is named for its items, since a number would tell its place. */
static status add_set(draft *self, const dictionary *items) {
    if (items->count == 0)
        return refuse("the set has no items");
    if (items->count > LARGEST_SET)
        return refuse("the set has more than %d items", LARGEST_SET);
    dictionary *sorted = ids_in_order(self->memory, items);
    passage name = {self->memory};
    for (int32_t code = 0; code < sorted->count; code++)
        TRY(passage_add(&name, dictionary_word(sorted, code)));
    for (size_t at = 0; at < name.length; at++)
        name.bytes[at] = name.bytes[at] == '\n' ? '+' : name.bytes[at];
    int32_t count = self->names->count;
    if (dictionary_add(self->names, passage_text(&name)) < count)
        return refuse("the set '%.*s' is listed twice", SHOW(passage_text(&name)));
    PUSH(self->memory, self->chosen, count) = sorted;
    return OK;
}

static status add_member(dictionary *items, span id) {
    int32_t count = items->count;
    if (id.length > LONGEST_WORD)
        return refuse("an item's id is longer than %d MiB", LONGEST_WORD >> 20);
    return dictionary_add(items, id) < count ? refuse("the set has '%.*s' twice", SHOW(id)) : OK;
}

/* The sets go out in the order of their names, so that only `place` holds the file's order. */
static status close_request(reader *self) {
    const draft *open = &self->open;
    if (open->text.length == 0)
        return refuse("the request '%.*s' has no text%s", SHOW(open->id),
                      self->user_only ? " from the user" : "");
    TRY(texts_add(self->requests, (span[]){open->id, passage_text(&open->text)}, 2));
    const int32_t *order = dictionary_order(open->memory, open->names);
    const column *places = table_find(self->sets, "place");
    for (int32_t at = 0; at < open->names->count; at++) {
        const dictionary *items = open->chosen[order[at]];
        for (int32_t item = 0; item < items->count; item++) {
            span cells[] = {open->id, dictionary_word(open->names, order[at]),
                            dictionary_word(items, item)};
            TRY(texts_add(self->sets, cells, COUNT_OF(cells)));
            places->integers[self->sets->rows - 1] = open->ranked ? order[at] + 1 : NO_INTEGER;
        }
    }
    return OK;
}

static status take_json_set(draft *open, json_t *set) {
    dictionary *items = dictionary_new(open->memory, "item");
    bool several = json_is_array(set);
    for (size_t at = 0; at < (several ? json_array_size(set) : 1); at++) {
        span id;
        TRY(json_id(open->memory, several ? json_array_get(set, at) : set, "an item", &id));
        TRY(add_member(items, id));
    }
    return add_set(open, items);
}

/* An absent key, or null, gives NULL: a list of nothing. */
static status list_at(json_t *object, const char *key, json_t **list) {
    json_t *value = json_object_get(object, key);
    *list = json_is_array(value) ? value : NULL;
    return *list || !value || json_is_null(value) ? OK : refuse("`%s` must be a list", key);
}

static status take_json_sets(draft *open, json_t *object) {
    json_t *sets;
    json_t *ranked;
    TRY(list_at(object, "sets", &sets));
    TRY(list_at(object, "ranked", &ranked));
    if (sets && ranked)
        return refuse("give `sets` or `ranked`, not both");
    open->ranked = ranked != NULL;
    sets = ranked ? ranked : sets;
    for (size_t at = 0; at < json_array_size(sets); at++)
        TRY_AT(take_json_set(open, json_array_get(sets, at)), "set %zu", at + 1);
    return OK;
}

static status take_verdicts(reader *self, json_t *object) {
    static const char *const keys[] = {"unsuited", "suits"}; /* by rating */
    const column *ratings = table_find(self->judged, "rating");
    dictionary *named = dictionary_new(self->open.memory, "item");
    for (int rating = 1; rating >= 0; rating--) {
        json_t *items;
        TRY(list_at(object, keys[rating], &items));
        for (size_t at = 0; at < json_array_size(items); at++) {
            span id;
            TRY(json_id(self->open.memory, json_array_get(items, at), "an item", &id));
            TRY(texts_add(self->judged, (span[]){self->open.id, id}, 2));
            ratings->numbers[self->judged->rows - 1] = rating;
            if (add_member(named, id) != OK)
                return refuse("'%.*s' stands twice in `suits` and `unsuited`", SHOW(id));
        }
    }
    return OK;
}

static status take_object(void *context, span line) {
    reader *self = context;
    SCRATCH(scratch);
    json_t *object;
    span id;
    TRY(object_parse(scratch, line, &object));
    TRY(object_id(scratch, object, "user", &id));
    TRY(open_request(self, id));
    TRY(passage_add_request(&self->open.text, object, self->user_only));
    TRY(take_json_sets(&self->open, object));
    TRY(take_verdicts(self, object));
    return close_request(self);
}

static status close_dialogue(reader *self) {
    if (self->open.id.length == 0)
        return OK;
    if (self->open.names->count < 2)
        return refuse("the dialogue '%.*s' ends with fewer than two outfits", SHOW(self->open.id));
    TRY(close_request(self));
    self->open.id.length = 0;
    return OK;
}

static status take_outfit(draft *open, span label, span ids) {
    const char *expected = text_format(open->memory, "R%d", open->names->count + 1);
    if (!span_equal(label, span_of(expected)))
        return refuse("the line starts with '%.*s'; expected US, CO, %s or ;", SHOW(label),
                      expected);
    dictionary *items = dictionary_new(open->memory, "item");
    while (ids.length > 0) {
        span id = span_cut(&ids, " \t");
        if (id.length > 0)
            TRY(add_member(items, id));
    }
    open->ranked = true;
    return add_set(open, items);
}

static status take_fascode_line(void *context, span line) {
    reader *self = context;
    line = span_trimmed(line);
    if (line.start[0] == ';') {
        span id = span_trimmed((span){line.start + 1, line.length - 1});
        TRY(close_dialogue(self));
        if (id.length == 0)
            return refuse("the dialogue has no number after its ;");
        return span_equal(id, span_of("end")) ? OK : open_request(self, id);
    }
    if (self->open.id.length == 0)
        return refuse("expected a line such as '; 0', which opens a dialogue");
    span label = span_cut(&line, " \t");
    bool from_user = span_equal(label, span_of("US"));
    if (!from_user && !span_equal(label, span_of("CO")))
        return take_outfit(&self->open, label, line);
    if (self->open.names->count > 0)
        return refuse("a turn follows the outfits; is the ; line of a dialogue missing?");
    return from_user || !self->user_only ? passage_add(&self->open.text, line) : OK;
}

static status run(stage *self) {
    const settings *with = stage_settings(self);
    arena *memory = stage_arena(self);
    bool fascode = with->format == FORM_FASCODE;
    reader job = {
        .user_only = with->speakers == SPEAKERS_USER,
        .requests = texts_new(memory, NAMES("user", "text")),
        .sets = texts_new(memory, NAMES("user", "set", "item")),
        .judged = texts_new(memory, NAMES("user", "item")),
        .open = {arena_new(memory)},
    };
    table_add(job.sets, "place", COLUMN_INTEGER, NULL);
    table_add(job.judged, "rating", COLUMN_NUMBER, NULL);
    TRY(lines_read(with->path, form_encoding(with->format, with->encoding),
                   fascode ? take_fascode_line : take_object, &job));
    if (fascode && job.open.id.length > 0) {
        TRY_AT(close_dialogue(&job), "%s, at its end", with->path);
        report_note("%s lacks the last line '; end', so it may be cut off", with->path);
    }
    if (job.requests->rows == 0)
        return refuse("%s: there are no requests", with->path);
    if (job.sets->rows == 0 && stage_has_output(self, "sets"))
        return refuse("%s: no request has `sets` or `ranked`", with->path);
    if (job.judged->rows == 0 && stage_has_output(self, "judged"))
        return refuse("%s: no request has `suits` or `unsuited`", with->path);
    TRY(stage_emit(self, "requests", job.requests));
    TRY(stage_emit(self, "sets", job.sets));
    return stage_emit(self, "judged", job.judged);
}

const filter ingest_requests = {
    .name = "ingest.requests",
    .summary = "Read requests or dialogues, with the sets of items to rank for each",
    .details =
        "A line of JSON Lines has `id`, and `text` or `turns`. It may have `sets` (candidates, "
        "each an item or a list of items) or `ranked` (the same, best first), and the lists of "
        "items `suits` and `unsuited`; other keys are passed over. `fascode` reads ranked "
        "dialogues such as ac_eval_t1.dev. Turns are joined by line breaks, into at most 1 MiB. "
        "An id has at most 4,096 bytes, and a set at most 1,000 items. "
        "A set is named for its items, and sets are emitted in the order of their names, so only "
        "`place` holds the true order. See docs/fashion.md.",
    .outputs = PORTS({"requests", "users", "user, which is the request's id, and text"},
                     {"sets", "interactions", "user, set, item, and place from 1 for the best"},
                     {"judged", "interactions", "user, item, and rating: 1 suits, 0 does not"}),
    .options = options,
    .run = run,
};
