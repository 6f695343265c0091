/* Tables and tensors through frames and back, and frames that lie. */
#include "pipes/codec.h"

#include <criterion/criterion.h>
#include <math.h>

typedef struct {
    frame *in;
    decoder gathered;
    size_t largest;
} receiver;

static status take(void *to, span bytes) {
    receiver *self = to;
    self->largest = bytes.length > self->largest ? bytes.length : self->largest;
    TRY(frame_parse(self->in, bytes));
    return decode(&self->gathered, self->in);
}

static framer *loop_back(arena *memory, receiver *end) {
    *end = (receiver){.in = frame_new(memory), .gathered.memory = memory};
    return framer_new(memory, take, end);
}

/* Row r holds the word "w<r * 7 % 1000>", except that every 13th is missing. */
static table *numbered_rows(arena *memory, int64_t first, int64_t count) {
    table *rows = table_new(memory);
    table_resize(rows, count);
    column *text = table_add(rows, "text", COLUMN_TEXT, dictionary_new(memory, "book"));
    column *time = table_add(rows, "time", COLUMN_TIME, NULL);
    dictionary_add(text->words, span_of("unused"));
    for (int64_t row = 0; row < count; row++) {
        char word[16];
        snprintf(word, sizeof word, "w%d", (int)((first + row) * 7 % 1000));
        text->codes[row] =
            (first + row) % 13 ? dictionary_add(text->words, span_of(word)) : NO_CODE;
        time->integers[row] = INT64_MAX - first - row;
    }
    return rows;
}

Test(codec, batches_with_dictionaries_of_their_own_arrive_as_one_table) {
    SCRATCH(memory);
    receiver end;
    encoder *out = encoder_new(memory, loop_back(memory, &end));
    const int64_t sizes[] = {0, 5, 100000, 1, 0, 777};
    int64_t total = 0;
    for (int i = 0; i < COUNT_OF(sizes); total += sizes[i++])
        cr_assert_eq(encode_rows(out, numbered_rows(memory, total, sizes[i])), OK);

    const table *sent = numbered_rows(memory, 0, total);
    const table *got = end.gathered.rows;
    const column *text = got->columns[0];
    cr_assert_eq(got->rows, total);
    cr_assert_eq(text->words->count, 1000);
    cr_assert_str_eq(text->words->space, "book");
    cr_assert_lt(end.largest, 2 * USUAL_FRAME);
    cr_assert_arr_eq(got->columns[1]->data, sent->columns[1]->data,
                     (size_t)total * sizeof(int64_t));
    for (int64_t row = 0; row < total; row++) {
        cr_assert_eq(column_missing(text, row), row % 13 == 0);
        if (row % 13)
            cr_assert(
                span_equal(dictionary_word(text->words, text->codes[row]),
                           dictionary_word(sent->columns[0]->words, sent->columns[0]->codes[row])));
    }
}

Test(codec, a_tensor_larger_than_a_frame_arrives_whole) {
    SCRATCH(memory);
    parts *tree = parts_new(memory);
    float *weights = parts_add(parts_child(tree, "base"), "weights", ELEMENT_F32, SHAPE(1001, 333));
    for (int i = 0; i < 1001 * 333; i++)
        weights[i] = (float)i;
    parts_add(tree, "nothing", ELEMENT_I32, SHAPE(0, 4));
    parts_put_number(tree, "l2", 0.5);
    receiver end;
    cr_assert_eq(encode_parts(loop_back(memory, &end), tree), OK);
    cr_assert_eq(decoder_finish(&end.gathered), OK);

    const tensor *got;
    double l2;
    cr_assert_eq(
        parts_get(end.gathered.tree, "base/weights", ELEMENT_F32, SHAPE(ANY_LENGTH, 333), &got),
        OK);
    cr_assert_arr_eq(got->data, weights, sizeof(float) * 1001 * 333);
    cr_assert_eq(parts_get(end.gathered.tree, "base/weights", ELEMENT_F32, SHAPE(333, 1001), &got),
                 REFUSED);
    cr_assert_eq(parts_get_number(end.gathered.tree, "l2", &l2), OK);
    cr_assert_eq(l2, 0.5);
    weights[7] = NAN;
    cr_assert_eq(parts_check_finite(tree), FAILED);
}

Test(frame, every_kind_of_value_parses_and_every_cut_is_refused) {
    SCRATCH(memory);
    receiver end;
    framer *out = loop_back(memory, &end);
    const char *filler = NEW(memory, char, 70000);
    const int64_t integers[] = {1,      -1,      200,        -100,      40000,
                                -30000, 1 << 30, -(1 << 30), INT64_MAX, INT64_MIN};
    const size_t lengths[] = {0, 1, 2, 4, 8, 16, 40, 300, 70000};
    framer_begin(out, "test", 1);
    pack_list(out, "values", COUNT_OF(integers) + 3 * COUNT_OF(lengths) + 4);
    for (int i = 0; i < COUNT_OF(integers); i++)
        pack_integer(out, NULL, integers[i]);
    for (int i = 0; i < COUNT_OF(lengths); i++) {
        pack_bytes(out, NULL, filler, lengths[i]);
        msgpack_pack_str_with_body(&out->packer, filler, lengths[i]);
        msgpack_pack_ext_with_body(&out->packer, filler, lengths[i], 1);
    }
    msgpack_pack_float(&out->packer, 1);
    msgpack_pack_double(&out->packer, 1);
    msgpack_pack_nil(&out->packer);
    pack_flag(out, NULL, true);

    cr_assert_eq(frame_parse(end.in, (span){out->buffer.data, out->buffer.size}), OK);
    for (size_t size = 0; size < out->buffer.size; size += 1 + size / 100)
        cr_assert_eq(frame_parse(end.in, (span){arena_copy(memory, out->buffer.data, size), size}),
                     FAILED);
}
