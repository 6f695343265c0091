#include "pipes/codec.h"

#include <sys/param.h>

enum { MOST_TENSORS = 1 << 16, CHECK_MEMORY_FROM = 64 << 20 };

/* A column of the current source, in that source's order. */
typedef struct incoming_column {
    column *into;
    int32_t *codes; /* [count + 1]: at the wire's code + 1, the code in `into` */
    int32_t count;
    bool renumbered; /* some code differs from the wire's */
} incoming_column;

static status optional_time(const msgpack_object *fields, const char *key, int64_t *time) {
    *time = NO_INTEGER;
    return field_find(fields, key) ? field_integer(fields, key, time) : OK;
}

status decode_round(arena *memory, const frame *in, round_label *label) {
    const msgpack_object *fields = &in->tree.data;
    int role;
    TRY(field_text(memory, fields, "key", &label->key));
    TRY(field_choice(fields, "role", round_role_names, &role));
    label->role = (round_role)role;
    TRY(optional_time(fields, "since", &label->since));
    TRY(optional_time(fields, "cutoff", &label->cutoff));
    return optional_time(fields, "until", &label->until);
}

static status read_column(table *layout, const msgpack_object *fields) {
    const char *name;
    const char *space = "";
    int type;
    TRY(field_text(layout->memory, fields, "name", &name));
    TRY(field_choice(fields, "type", column_type_names, &type));
    if (field_find(fields, "space"))
        TRY(field_text(layout->memory, fields, "space", &space));
    if (table_find(layout, name))
        return fail("two columns are named '%s'", name);
    dictionary *words = type == COLUMN_TEXT ? dictionary_new(layout->memory, space) : NULL;
    table_add(layout, name, (column_type)type, words)->single = field_is_true(fields, "single");
    return OK;
}

static status match_column(const table *first, const column *later, column **match) {
    *match = table_find(first, later->name);
    if (!*match)
        return refuse("only some of its sources have the column '%s'", later->name);
    if ((*match)->type != later->type)
        return refuse("column '%s' is %s in one source and %s in another", later->name,
                      column_type_names[(*match)->type], column_type_names[later->type]);
    if (later->words && !same((*match)->words->space, later->words->space))
        return refuse("column '%s' names '%s' in one source and '%s' in another", later->name,
                      (*match)->words->space, later->words->space);
    (*match)->single &= later->single;
    return OK;
}

static status take_columns(decoder *self, const msgpack_object *fields) {
    msgpack_object_array listed;
    TRY(field_list(fields, "columns", &listed));
    if (listed.size == 0 || listed.size > MOST_COLUMNS)
        return fail("a table needs from 1 to %d columns, not %u", MOST_COLUMNS, listed.size);
    table *layout = table_new(self->memory);
    for (uint32_t i = 0; i < listed.size; i++)
        TRY(read_column(layout, &listed.ptr[i]));
    if (!self->rows)
        self->rows = layout;
    column *match;
    for (int i = 0; self->rows != layout && i < self->rows->width; i++)
        TRY(match_column(layout, self->rows->columns[i], &match));
    self->incoming = NEW(self->memory, incoming_column, layout->width);
    for (int i = 0; i < layout->width; i++) {
        match = layout->columns[i];
        if (self->rows != layout)
            TRY(match_column(self->rows, layout->columns[i], &match));
        self->incoming[i] = (incoming_column){match, NEW(self->memory, int32_t, 1), 0};
        self->incoming[i].codes[0] = NO_CODE;
    }
    return OK;
}

/* words: [one for each length] */
static status split_words(const char *name, span lengths, span text, span *words) {
    for (size_t i = 0; i < lengths.length / sizeof(uint32_t); i++) {
        uint32_t length;
        memcpy(&length, lengths.start + i * sizeof length, sizeof length);
        if (length > text.length || length > LONGEST_WORD)
            return fail("a word of column '%s' is longer than its frame, or than %d bytes", name,
                        LONGEST_WORD);
        words[i] = (span){text.start, length};
        text = (span){text.start + length, text.length - length};
    }
    if (text.length || lengths.length % sizeof(uint32_t))
        return fail("the lengths of column '%s' do not add up to its text", name);
    return OK;
}

static status take_words(decoder *self, const msgpack_object *fields) {
    int64_t position;
    span lengths;
    span text;
    TRY(field_integer(fields, "column", &position));
    TRY(field_bytes(fields, "lengths", &lengths));
    TRY(field_bytes(fields, "text", &text));
    if (position < 0 || position >= self->rows->width || !self->incoming[position].into->words)
        return fail("words came for column %s, which is not text", text_count(position).text);
    incoming_column *own = &self->incoming[position];
    dictionary *words = own->into->words;
    size_t count = lengths.length / sizeof(uint32_t);
    if ((size_t)words->count + count >= INT32_MAX || (size_t)own->count + count >= INT32_MAX)
        return refuse("column '%s' has more than two billion distinct texts", own->into->name);
    SCRATCH(scratch);
    span *added = NEW(scratch, span, count);
    TRY(split_words(own->into->name, lengths, text, added));
    own->codes =
        arena_reserve(self->memory, own->codes, (size_t)own->count + count + 1, sizeof(int32_t));
    int32_t *codes = own->codes + own->count + 1;
    bool all_new = !self->repeated_words && words->count == own->count;
    if (!all_new)
        dictionary_add_all(words, added, (int64_t)count, codes);
    for (size_t i = 0; i < count; i++) {
        codes[i] = all_new ? dictionary_append(words, added[i]) : codes[i];
        own->renumbered |= codes[i] != own->count++;
    }
    return OK;
}

static status translate(const incoming_column *own, span data, int32_t *codes) {
    size_t rows = data.length / sizeof(int32_t);
    memcpy(codes, data.start, data.length); /* frames are not aligned */
    uint32_t highest = 0;
    for (size_t row = 0; row < rows; row++)
        highest = MAX(highest, (uint32_t)codes[row] + 1);
    if (highest > (uint32_t)own->count)
        return fail("column '%s' uses word %d before it was sent", own->into->name,
                    (int)(highest - 1));
    for (size_t row = 0; own->renumbered && row < rows; row++)
        codes[row] = own->codes[codes[row] + 1];
    return OK;
}

static status take_rows(decoder *self, const msgpack_object *fields) {
    int64_t count;
    msgpack_object_array data;
    TRY(field_integer(fields, "count", &count));
    TRY(field_list(fields, "data", &data));
    if ((int)data.size != self->rows->width || count < 0 || count > LARGEST_FRAME)
        return fail("a frame has %s rows of %u columns, in a table of %d columns",
                    text_count(count).text, data.size, self->rows->width);
    int64_t first = self->rows->rows;
    for (uint32_t i = 0; i < data.size; i++) {
        column *into = self->incoming[i].into;
        span bytes;
        if (!object_bytes(&data.ptr[i], &bytes) ||
            bytes.length != (size_t)count * column_size(into->type))
            return fail("column '%s' does not hold %s values of %zu bytes", into->name,
                        text_count(count).text, column_size(into->type));
        table_resize(self->rows, first + count);
        if (into->type == COLUMN_TEXT)
            TRY(translate(&self->incoming[i], bytes, into->codes + first));
        else
            memcpy(into->integers + first, bytes.start, bytes.length);
    }
    return OK;
}

static status take_tensor(decoder *self, const msgpack_object *fields) {
    const char *name;
    int type;
    msgpack_object_array lengths;
    TRY(field_text(self->memory, fields, "name", &name));
    TRY(field_choice(fields, "type", element_names, &type));
    TRY(field_list(fields, "shape", &lengths));
    if (!self->tree)
        self->tree = parts_new(self->memory);
    int count;
    parts_list(self->tree, &count);
    if (lengths.size > MOST_AXES || count >= MOST_TENSORS)
        return fail("a model has at most %d parts, each of at most %d axes", MOST_TENSORS,
                    MOST_AXES);
    tensor part = {.name = name, .type = (element_type)type, .shape.axes = (int)lengths.size};
    double cells = 1;
    for (int axis = 0; axis < part.shape.axes; axis++) {
        const msgpack_object *length = &lengths.ptr[axis];
        cells *= length->via.u64 ? (double)length->via.u64 : 1;
        if (length->type != MSGPACK_OBJECT_POSITIVE_INTEGER || cells > 0x1p50)
            return fail("part '%s' has an impossible shape", name);
        part.shape.lengths[axis] = length->via.i64;
    }
    self->unfilled_bytes = tensor_bytes(&part);
    if (self->unfilled_bytes >= CHECK_MEMORY_FROM)
        TRY(memory_require((double)self->unfilled_bytes, "the model"));
    self->latest = part;
    if (self->keeps_no_data)
        parts_put(self->tree, name, part.type, part.shape, NULL);
    else
        self->unfilled = parts_add(self->tree, name, part.type, part.shape);
    return OK;
}

static status take_data(decoder *self, const msgpack_object *fields) {
    span bytes;
    TRY(field_bytes(fields, "bytes", &bytes));
    if (bytes.length > self->unfilled_bytes)
        return fail("a tensor has more data than its shape holds");
    if (!self->keeps_no_data)
        self->unfilled = mempcpy(self->unfilled, bytes.start, bytes.length);
    self->unfilled_bytes -= bytes.length;
    return OK;
}

status decode(decoder *self, const frame *in) {
    const msgpack_object *fields = &in->tree.data;
    if (frame_is(in, "rows") && self->rows)
        return take_rows(self, fields);
    if (frame_is(in, "words") && self->rows)
        return take_words(self, fields);
    if (frame_is(in, "columns") && !self->tree)
        return take_columns(self, fields);
    if (frame_is(in, "data") && self->tree)
        return take_data(self, fields);
    if (frame_is(in, "tensor") && !self->rows && !self->unfilled_bytes)
        return take_tensor(self, fields);
    return frame_unexpected(in);
}

status decoder_finish(const decoder *self) {
    if (self->unfilled_bytes)
        return fail("a tensor has less data than its shape holds");
    if (!self->rows && !self->tree)
        return fail("a round holds neither columns nor tensors");
    return OK;
}
