/* clean.join: add to each row the columns of the row with the same key in another table. */

#include "filters/math/codes.h"
#include "filters/math/groups.h"
#include "pipes/sharing.h"

enum { UNMATCHED_KEEP, UNMATCHED_DROP, UNMATCHED_REFUSE };

typedef struct {
    text_list on;
    text_list columns;
    int unmatched;
} settings;

static const option options[] = {
    OPTION_LIST(settings, on, .required = true, .help = "the key columns, named alike in both"),
    OPTION_LIST(settings, columns, .help = "the columns to add; by default all but the key"),
    OPTION_CHOICE(settings, unmatched, "keep", .choices = NAMES("keep", "drop", "refuse"),
                  .help =
                      "what to do with a row that has no match; a kept one gets missing values"),
    {0},
};

/* Finds the row of `with` that has a key. A key is one code for each of its columns. */
typedef struct {
    int width;
    const column **keys; /* [width] of `with`, as text */
    alignment *to_keys;  /* [width]: from the words of `rows` */
    dictionary *tuples;  /* numbers the keys of several columns */
    int32_t *key;        /* [width]: the one at hand */
    int64_t *row_of;     /* per key's number */
    table *added;        /* the columns to add */
} lookup;

static status check(const outline *self) {
    const settings *with = self->settings;
    return with->on.count > 0 ? OK : refuse("`on` needs a column");
}

static status find_keys(arena *memory, const table *rows, const text_list *names,
                        const column ***keys) {
    *keys = NEW(memory, const column *, names->count);
    for (int at = 0; at < names->count; at++) {
        column *found;
        TRY(table_require(rows, names->values[at], &found));
        (*keys)[at] = column_as_text(memory, found, rows->rows);
    }
    return OK;
}

/* Such as "item 'a7'", for a message. */
static const char *show_key(arena *memory, const column **keys, int width, int64_t row) {
    const char **pieces = NEW(memory, const char *, width + 1);
    for (int at = 0; at < width; at++) {
        int32_t code = keys[at]->codes[row];
        span word = code == NO_CODE ? span_of("") : dictionary_word(keys[at]->words, code);
        pieces[at] = text_format(memory, "%s '%.*s'", keys[at]->name, SHOW(word));
    }
    return text_join(memory, pieces, " and ");
}

/* The number of the key at hand; NO_CODE if it is incomplete, or unknown and not to be added. */
static int32_t number_key(lookup *self, bool add) {
    for (int at = 0; at < self->width; at++)
        if (self->key[at] == NO_CODE)
            return NO_CODE;
    if (self->width == 1)
        return self->key[0];
    span tuple = {(const char *)self->key, (size_t)self->width * sizeof *self->key};
    return add ? dictionary_add(self->tuples, tuple) : dictionary_find(self->tuples, tuple);
}

static status index_rows(arena *memory, lookup *self, int64_t rows) {
    int64_t numbers = self->width == 1 ? self->keys[0]->words->count : rows;
    self->row_of = NEW(memory, int64_t, numbers);
    for (int64_t number = 0; number < numbers; number++)
        self->row_of[number] = -1;
    int64_t keyless = 0;
    for (int64_t row = 0; row < rows; row++) {
        for (int at = 0; at < self->width; at++)
            self->key[at] = self->keys[at]->codes[row];
        int32_t number = number_key(self, true);
        keyless += number == NO_CODE;
        if (number == NO_CODE)
            continue;
        if (self->row_of[number] >= 0)
            return refuse(
                "`with` has more than one row for %s; merge them first with clean.duplicates",
                show_key(memory, self->keys, self->width, row));
        self->row_of[number] = row;
    }
    report_rows("ignored", keyless, "of `with` without a key");
    return OK;
}

static status choose_added(const settings *with, const table *other, table *added) {
    table_resize(added, other->rows);
    for (int at = 0; at < (with->columns.count ? with->columns.count : other->width); at++) {
        const char *name =
            with->columns.count ? with->columns.values[at] : other->columns[at]->name;
        column *source;
        TRY(table_require(other, name, &source));
        if (text_position(with->on.values, name) < 0)
            table_share(added, name, source);
    }
    return OK;
}

static status build_lookup(stage *self, lookup *index) {
    const settings *with = stage_settings(self);
    arena *memory = stage_arena(self);
    table *other;
    TRY(stage_read(self, "with", &other));
    TRY(groups_require(other));
    *index = (lookup){
        .width = with->on.count,
        .to_keys = NEW(memory, alignment, with->on.count),
        .tuples = dictionary_new(memory, ""),
        .key = NEW(memory, int32_t, with->on.count),
        .added = table_new(memory),
    };
    TRY_AT(find_keys(memory, other, &with->on, &index->keys), "input `with`");
    TRY_AT(choose_added(with, other, index->added), "input `with`");
    for (int at = 0; at < index->width; at++)
        index->to_keys[at] = (alignment){.memory = memory, .to = index->keys[at]->words};
    return index_rows(memory, index, other->rows);
}

/* matches: [batch->rows], each a row of `with` or -1 */
static status match_rows(const settings *with, lookup *index, const table *batch,
                         int64_t *matches) {
    SCRATCH(scratch);
    const column **keys;
    TRY_AT(find_keys(scratch, batch, &with->on, &keys), "input `rows`");
    for (int at = 0; at < index->width; at++) {
        TRY(codes_require_space(keys[at], "rows", index->keys[at], "with"));
        alignment_update(&index->to_keys[at], keys[at]->words);
    }
    for (int64_t row = 0; row < batch->rows; row++) {
        for (int at = 0; at < index->width; at++)
            index->key[at] = aligned_code(&index->to_keys[at], keys[at]->codes[row]);
        int32_t number = number_key(index, false);
        matches[row] = number == NO_CODE ? -1 : index->row_of[number];
        if (matches[row] < 0 && with->unmatched == UNMATCHED_REFUSE)
            return refuse("`with` has no row for %s", show_key(scratch, keys, index->width, row));
    }
    return OK;
}

static status join_batch(stage *self, lookup *index, const table *batch, int64_t *unmatched) {
    const settings *with = stage_settings(self);
    SCRATCH(scratch);
    int64_t *matches = NEW(scratch, int64_t, batch->rows);
    TRY(match_rows(with, index, batch, matches));
    table *joined = table_view(scratch, batch, 0, batch->rows);
    const table *added = table_take(scratch, index->added, matches, batch->rows);
    for (int at = 0; at < added->width; at++) {
        const column *source = added->columns[at];
        if (table_find(joined, source->name))
            return refuse("both inputs have a column '%s'; leave it out of `columns`, or rename it "
                          "with clean.select",
                          source->name);
        table_share(joined, source->name, source);
    }
    uint8_t *found = NEW(scratch, uint8_t, batch->rows);
    for (int64_t row = 0; row < batch->rows; row++) {
        found[row] = matches[row] >= 0;
        *unmatched += !found[row];
    }
    bool drops = with->unmatched == UNMATCHED_DROP;
    return stage_emit(self, "rows", drops ? table_where(scratch, joined, found, 1) : joined);
}

static status run(stage *self) {
    const settings *with = stage_settings(self);
    lookup index;
    TRY(build_lookup(self, &index));
    int64_t unmatched = 0;
    for (;;) {
        table *batch;
        TRY(stage_next(self, "rows", &batch));
        if (!batch)
            break;
        TRY(join_batch(self, &index, batch, &unmatched));
    }
    TRY(stage_add_up(self, &unmatched, 1));
    report_rows(with->unmatched == UNMATCHED_DROP ? "dropped" : "kept", unmatched,
                "with no match on %s", text_join(stage_arena(self), with->on.values, " and "));
    return OK;
}

const filter clean_join = {
    .name = "clean.join",
    .summary = "Add columns from the row with the same key in another table",
    .details =
        "A key may appear only once in `with`, so a join never multiplies rows, and they keep "
        "their order. Keys are compared as text, and a missing key matches nothing. Only "
        "`with` is held in memory.",
    .inputs =
        PORTS({"rows", "table", "the rows to add to"}, {"with", "table", "one row for each key"}),
    .outputs = PORTS({"rows", "table", "the rows, with the added columns last"}),
    .options = options,
    .check = check,
    .run = run,
    .sharing = SHARED_BY_BATCH(),
};
