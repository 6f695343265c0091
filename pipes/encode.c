#include "pipes/codec.h"

#include <sys/param.h>

const char *const round_role_names[] = {"scored", "warm-up", "final", NULL};

/* A text column's own numbering on the wire: words in order of first use. */
typedef struct {
    dictionary *words;
    int32_t sent;
    uint64_t source_serial;
    bool many_sources;
    int32_t unchanged; /* codes below this are the same on the wire, as all of a reader's are */
    int32_t *known;    /* [source count + 1]: at code + 1, the wire's code + 1, or 0 */
    int32_t *codes;    /* [rows per frame] */
} recoder;

struct encoder {
    arena *memory;
    framer *out;
    table *layout;
    recoder *recoders; /* [width] */
    int64_t rows_per_frame;
};

status encode_round(framer *out, const round_label *label) {
    const char *const names[] = {"since", "cutoff", "until"};
    const int64_t times[] = {label->since, label->cutoff, label->until};
    int fields = 2;
    for (int at = 0; at < COUNT_OF(times); at++)
        fields += times[at] != NO_INTEGER;
    framer_begin(out, "round", fields);
    pack_text(out, "key", label->key);
    pack_text(out, "role", round_role_names[label->role]);
    for (int at = 0; at < COUNT_OF(times); at++)
        if (times[at] != NO_INTEGER)
            pack_integer(out, names[at], times[at]);
    return framer_send(out);
}

encoder *encoder_new(arena *memory, framer *out) {
    encoder *self = NEW(memory, encoder, 1);
    *self = (encoder){.memory = memory, .out = out};
    return self;
}

static status send_columns(encoder *self, const table *rows) {
    if (rows->width == 0 || rows->width > MOST_COLUMNS)
        return refuse("a table needs from 1 to %d columns, not %d", MOST_COLUMNS, rows->width);
    self->layout = table_new(self->memory);
    self->recoders = NEW(self->memory, recoder, rows->width);
    self->rows_per_frame = USUAL_FRAME / (int64_t)sizeof(int64_t) / rows->width;
    framer_begin(self->out, "columns", 1);
    pack_list(self->out, "columns", rows->width);
    for (int i = 0; i < rows->width; i++) {
        const column *each = rows->columns[i];
        if (table_find(self->layout, each->name))
            return refuse("two columns are named '%s'", each->name);
        self->recoders[i].words = table_add(self->layout, each->name, each->type, NULL)->words;
        self->recoders[i].codes = NEW(self->memory, int32_t, self->rows_per_frame);
        pack_map(self->out, NULL, 4);
        pack_text(self->out, "name", each->name);
        pack_text(self->out, "type", column_type_names[each->type]);
        pack_text(self->out, "space", each->type == COLUMN_TEXT ? each->words->space : "");
        pack_flag(self->out, "single", each->single);
    }
    return framer_send(self->out);
}

static bool same_layout(const table *left, const table *right) {
    bool equal = left->width == right->width;
    for (int i = 0; equal && i < left->width; i++)
        equal = same(left->columns[i]->name, right->columns[i]->name) &&
                left->columns[i]->type == right->columns[i]->type;
    return equal;
}

static void recode(arena *memory, recoder *self, const column *from, int64_t first, int64_t count) {
    if (self->source_serial != from->words->serial) {
        self->many_sources = self->source_serial != 0;
        self->source_serial = from->words->serial;
        arena_free(self->known);
        self->known = NULL;
        self->unchanged = 0;
    }
    int32_t *known = self->known =
        arena_reserve(memory, self->known, (size_t)from->words->count + 1, sizeof(int32_t));
    const int32_t *source = from->codes + first;
    int32_t *codes = self->codes;
    int32_t unchanged = self->unchanged;
    for (int64_t row = 0; row < count; row++) {
        int32_t code = codes[row] = source[row];
        if (code < unchanged)
            continue;
        if (!known[code + 1]) {
            span word = dictionary_word(from->words, code);
            known[code + 1] = 1 + (self->many_sources ? dictionary_add(self->words, word)
                                                      : dictionary_append(self->words, word));
            unchanged += code == unchanged && known[code + 1] == code + 1;
        }
        codes[row] = known[code + 1] - 1;
    }
    self->unchanged = unchanged;
}

static status send_new_words(encoder *self, int position) {
    recoder *own = &self->recoders[position];
    const int64_t *ends = own->words->ends;
    while (own->sent < own->words->count) {
        SCRATCH(scratch);
        int32_t first = own->sent;
        int32_t *lengths = NEW(scratch, int32_t, own->words->count - first);
        for (; own->sent < own->words->count && ends[own->sent] - ends[first] < USUAL_FRAME;
             own->sent++) {
            if (ends[own->sent + 1] - ends[own->sent] > LONGEST_WORD)
                return refuse("column '%s' holds a text of more than %d bytes",
                              self->layout->columns[position]->name, LONGEST_WORD);
            lengths[own->sent - first] = (int32_t)(ends[own->sent + 1] - ends[own->sent]);
        }
        framer_begin(self->out, "words", 3);
        pack_integer(self->out, "column", position);
        pack_bytes(self->out, "lengths", lengths, (size_t)(own->sent - first) * sizeof(int32_t));
        pack_bytes(self->out, "text", own->words->bytes + ends[first],
                   (size_t)(ends[own->sent] - ends[first]));
        TRY(framer_send(self->out));
    }
    return OK;
}

static status send_rows(encoder *self, const table *rows, int64_t first, int64_t count) {
    for (int i = 0; i < rows->width; i++)
        if (rows->columns[i]->type == COLUMN_TEXT) {
            recode(self->memory, &self->recoders[i], rows->columns[i], first, count);
            TRY(send_new_words(self, i));
        }
    framer_begin(self->out, "rows", 2);
    pack_integer(self->out, "count", count);
    pack_list(self->out, "data", rows->width);
    for (int i = 0; i < rows->width; i++) {
        const column *each = rows->columns[i];
        const void *data = each->type == COLUMN_TEXT ? (const void *)self->recoders[i].codes
                                                     : each->integers + first;
        pack_bytes(self->out, NULL, data, (size_t)count * column_size(each->type));
    }
    return framer_send(self->out);
}

status encode_rows(encoder *self, const table *rows) {
    if (!self->layout)
        TRY(send_columns(self, rows));
    if (!same_layout(self->layout, rows))
        return fail("the columns changed within a round");
    for (int64_t first = 0; first < rows->rows; first += self->rows_per_frame) {
        int64_t left = rows->rows - first;
        TRY(send_rows(self, rows, first,
                      left < self->rows_per_frame ? left : self->rows_per_frame));
    }
    return OK;
}

status encode_shape(framer *out, const tensor *part) {
    framer_begin(out, "tensor", 3);
    pack_text(out, "name", part->name);
    pack_text(out, "type", element_names[part->type]);
    pack_list(out, "shape", part->shape.axes);
    for (int axis = 0; axis < part->shape.axes; axis++)
        pack_integer(out, NULL, part->shape.lengths[axis]);
    return framer_send(out);
}

status encode_data(framer *out, span bytes) {
    for (size_t at = 0; at < bytes.length; at += USUAL_FRAME) {
        framer_begin(out, "data", 1);
        pack_bytes(out, "bytes", bytes.start + at, MIN(bytes.length - at, USUAL_FRAME));
        TRY(framer_send(out));
    }
    return OK;
}

status encode_parts(framer *out, const parts *tree) {
    int count;
    const tensor *const *all = parts_list(tree, &count);
    for (int i = 0; i < count; i++) {
        TRY(encode_shape(out, all[i]));
        TRY(encode_data(out, (span){all[i]->data, tensor_bytes(all[i])}));
    }
    return OK;
}
