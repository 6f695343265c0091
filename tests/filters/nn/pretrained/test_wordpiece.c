#include "filters/math/random.h"
#include "filters/nn/pretrained/configuration.h"
#include "tests/filters/nn/pretrained/folders.h"

static span span_of_json(json_t *text) {
    return (span){json_string_value(text), json_string_length(text)};
}

/* From the files of a case, and then through a saved model. */
static const wordpiece *tokenizer_of(arena *memory, json_t *files) {
    SCRATCH(scratch);
    const char *folder = new_folder(scratch);
    const char *name;
    json_t *content;
    json_object_foreach(files, name, content) write_file(folder, name, span_of_json(content));
    const wordpiece *tokenizer;
    parts *tree = parts_new(memory);
    cr_assert_eq(configuration_tokenizer(scratch, folder, &tokenizer), OK, "%s", error_message());
    wordpiece_put(tokenizer, tree);
    cr_assert_eq(wordpiece_get(memory, tree, &tokenizer), OK);
    return tokenizer;
}

static void expect_ids(const wordpiece *tokenizer, json_t *text, json_t *wanted) {
    SCRATCH(scratch);
    token_list found = wordpiece_encode(tokenizer, scratch, span_of_json(text));
    json_t *listed = json_keep(scratch, json_array());
    for (int32_t at = 0; at < found.count; at++)
        json_array_append_new(listed, json_integer(found.ids[at]));
    if (!json_equal(listed, wanted))
        cr_assert_fail("%.300s gives %.300s, not %.300s",
                       json_dumps(text, JSON_ENCODE_ANY | JSON_ENSURE_ASCII), json_dumps(listed, 0),
                       json_dumps(wanted, 0));
}

/* `make parity` names a larger file, with real vocabularies. */
Test(wordpiece, ids_equal_those_of_transformers) {
    SCRATCH(memory);
    const char *path = getenv("SLUICE_TOKEN_CASES");
    json_t *all =
        json_keep(memory, json_load_file(path ? path : "tests/filters/nn/pretrained/tokens.json",
                                         JSON_ALLOW_NUL, NULL));
    json_t *texts = json_object_get(all, "texts");
    json_t *cases = json_object_get(all, "cases");
    cr_assert(json_array_size(texts) > 20 && json_array_size(cases) >= 2);
    for (size_t each = 0; each < json_array_size(cases); each++) {
        json_t *own = json_array_get(cases, each);
        const wordpiece *tokenizer = tokenizer_of(memory, json_object_get(own, "files"));
        for (size_t at = 0; at < json_array_size(texts); at++)
            expect_ids(tokenizer, json_array_get(texts, at),
                       json_array_get(json_object_get(own, "ids"), at));
    }
}

static const wordpiece *small_tokenizer(arena *memory) {
    const wordpiece *made;
    cr_assert_eq(wordpiece_new(memory, span_of("[UNK]\r\n[CLS]\r\n[SEP]\r\na\r\n##b\r\n"),
                               (wordpiece_rules){true, true, true}, &made),
                 OK);
    return made;
}

Test(wordpiece, any_bytes_give_ids_of_the_vocabulary) {
    SCRATCH(memory);
    const wordpiece *tokenizer = small_tokenizer(memory);
    token_list found = wordpiece_encode(tokenizer, memory,
                                        span_of("A\xFF\xC3"
                                                "b \xEA\xB0"));
    cr_assert_eq(found.count, 2);
    cr_assert_arr_eq(found.ids, ((int32_t[]){3, 4}), 2 * sizeof(int32_t));
    generator draws = random_stream(1, 0);
    for (size_t length = 0; length < 600; length++) {
        char *bytes = NEW(memory, char, length);
        for (size_t at = 0; at < length; at++)
            bytes[at] = (char)random_bits(&draws);
        found = wordpiece_encode(tokenizer, memory, (span){bytes, length});
        for (int32_t at = 0; at < found.count; at++)
            if (found.ids[at] < 0 || found.ids[at] >= wordpiece_size(tokenizer))
                cr_assert_fail("the id %d", found.ids[at]);
    }
}

static const int32_t request[] = {10, 11, 12, 13, 14, 15, 16, 17, 18, 19};
static const int32_t item[] = {20, 21, 22, 23, 24, 25, 26, 27, 28, 29};

/* The second segment is shown with a star. */
static void expect_pair(int32_t of_request, int32_t of_item, int32_t most, const char *wanted) {
    SCRATCH(memory);
    token_list first = {of_request, request};
    token_list second = {of_item, item};
    int32_t length = pair_length(first, second, most);
    int32_t *ids = NEW(memory, int32_t, length);
    int32_t *segments = NEW(memory, int32_t, length);
    const char *found = wordpiece_pair(small_tokenizer(memory), first, second, most, ids, segments)
                            ? "cut"
                            : "whole";
    for (int32_t at = 0; at < length; at++)
        found = text_format(memory, "%s %s%d", found, segments[at] ? "*" : "", ids[at]);
    cr_assert_str_eq(found, wanted);
}

Test(wordpiece, a_long_pair_loses_the_middle_of_its_request_and_the_end_of_its_item) {
    expect_pair(2, 1, 6, "whole 1 10 11 2 *20 *2");
    expect_pair(0, 0, 9, "whole 1 2 *2");
    expect_pair(10, 1, 12, "cut 1 10 11 14 15 16 17 18 19 2 *20 *2");
    expect_pair(1, 10, 8, "cut 1 10 2 *20 *21 *22 *23 *2");
    expect_pair(10, 10, 12, "cut 1 10 16 17 18 19 2 *20 *21 *22 *23 *2");
    expect_pair(10, 10, 3, "cut 1 2 *2");
}
