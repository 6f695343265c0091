#include "filters/math/halves.h"
#include "filters/nn/pretrained/pretrained.h"
#include "tests/filters/nn/pretrained/folders.h"

#include <math.h>

enum { HIDDEN = 4, WIDE = 70, MOST_BYTES = 1 << 14 };

/* A checkpoint of one layer, as its files will be. Number i of every tensor is i % 128 + 1. */
typedef struct {
    arena *memory;
    const char *folder;
    const char *type;
    const char *prefix;
    json_t *config;
    json_t *header;
    char *data;
    size_t bytes;
} draft;

static void add_tensor(draft *self, const char *name, int rows, int width) {
    size_t begin = self->bytes;
    for (int at = 0; at < rows * (width ? width : 1); at++) {
        float value = (float)(at % 128 + 1);
        uint32_t bits;
        memcpy(&bits, &value, sizeof bits);
        bits = same(self->type, "BF16")  ? bits >> 16
               : same(self->type, "F16") ? (bits >> 13) - ((127 - 15) << 10)
                                         : bits;
        size_t size = same(self->type, "F32") ? 4 : 2;
        memcpy(self->data + self->bytes, &bits, size);
        self->bytes += size;
    }
    json_object_set_new(self->header, text_format(self->memory, "%s%s", self->prefix, name),
                        json_pack("{ss so s[ii]}", "dtype", self->type, "shape",
                                  json_pack(width ? "[ii]" : "[i]", rows, width), "data_offsets",
                                  (int)begin, (int)self->bytes));
}

static void add_module(draft *self, const char *name, int outputs, int inputs) {
    bool older = !inputs && same(self->prefix, "bert.");
    add_tensor(self, text_format(self->memory, "%s.%s", name, older ? "gamma" : "weight"), outputs,
               inputs);
    add_tensor(self, text_format(self->memory, "%s.%s", name, older ? "beta" : "bias"), outputs, 0);
}

static draft draft_new(arena *memory, const char *type, const char *prefix) {
    bool electra = same(prefix, "electra.");
    int embedding = electra ? 2 : HIDDEN;
    json_t *config = json_pack("{ss si si si si si si si}", "model_type",
                               electra ? "electra" : "bert", "vocab_size", 4, "hidden_size", HIDDEN,
                               "embedding_size", 2, "num_attention_heads", 2, "intermediate_size",
                               WIDE, "num_hidden_layers", 1, "max_position_embeddings", 8);
    draft self = {memory,
                  new_folder(memory),
                  type,
                  prefix,
                  json_keep(memory, config),
                  json_keep(memory, json_object()),
                  NEW(memory, char, MOST_BYTES)};
    add_tensor(&self, "embeddings.word_embeddings.weight", 4, embedding);
    add_tensor(&self, "embeddings.position_embeddings.weight", 8, embedding);
    add_tensor(&self, "embeddings.token_type_embeddings.weight", 2, embedding);
    add_module(&self, "embeddings.LayerNorm", embedding, 0);
    if (electra)
        add_module(&self, "embeddings_project", HIDDEN, embedding);
    for (const char *const *name = NAMES("self.query", "self.key", "self.value", "output.dense");
         *name; name++)
        add_module(&self, text_format(memory, "encoder.layer.0.attention.%s", *name), HIDDEN,
                   HIDDEN);
    add_module(&self, "encoder.layer.0.attention.output.LayerNorm", HIDDEN, 0);
    add_module(&self, "encoder.layer.0.intermediate.dense", WIDE, HIDDEN);
    add_module(&self, "encoder.layer.0.output.dense", HIDDEN, WIDE);
    add_module(&self, "encoder.layer.0.output.LayerNorm", HIDDEN, 0);
    write_file(self.folder, "vocab.txt", span_of("[UNK]\n[CLS]\n[SEP]\na\n"));
    return self;
}

static span dumped(arena *memory, json_t *value) {
    char *text = json_dumps(value, 0);
    arena_defer(memory, free, text);
    return span_of(text);
}

static span weights_of(const draft *self) {
    span header = dumped(self->memory, self->header);
    uint64_t length = header.length;
    char *file = NEW(self->memory, char, sizeof length + length + self->bytes);
    memcpy(mempcpy(mempcpy(file, &length, sizeof length), header.start, length), self->data,
           self->bytes);
    return (span){file, sizeof length + length + self->bytes};
}

static status open_with(const draft *self, span weights, const pretrained **opened) {
    write_file(self->folder, "config.json", dumped(self->memory, self->config));
    if (weights.start)
        write_file(self->folder, "model.safetensors", weights);
    return pretrained_open(self->memory, self->folder, opened);
}

static void expect_refusal_of(const draft *self, span weights, const char *words) {
    const pretrained *opened;
    cr_assert_eq(open_with(self, weights, &opened), REFUSED, "%s", words);
    cr_assert_not_null(strstr(error_message(), words), "%s", error_message());
}

static void expect_refusal(const draft *self, const char *words) {
    expect_refusal_of(self, weights_of(self), words);
}

Test(pretrained, every_type_prefix_and_naming_gives_the_same_numbers) {
    SCRATCH(memory);
    const char *forms[][2] = {{"F32", ""}, {"F16", "bert."}, {"BF16", "electra."}};
    for (int form = 0; form < COUNT_OF(forms); form++) {
        draft files = draft_new(memory, forms[form][0], forms[form][1]);
        const pretrained *opened;
        cr_assert_eq(open_with(&files, weights_of(&files), &opened), OK, "%s", error_message());
        cr_assert_eq(opened->sizes.embedding, form == 2 ? 2 : HIDDEN);
        cr_assert_eq(opened->weights, (int64_t)files.bytes / (form ? 2 : 4));
        float gain[HIDDEN];
        float turned[HIDDEN][WIDE + 1] = {0};
        cr_assert_eq(
            pretrained_read(opened, "encoder.layer.0.output.LayerNorm.weight", gain, HIDDEN), OK);
        cr_assert_arr_eq(gain, ((float[]){1, 2, 3, 4}), sizeof gain);
        cr_assert_eq(pretrained_read_turned(opened, "encoder.layer.0.intermediate.dense.weight",
                                            turned[0], HIDDEN, WIDE, WIDE + 1),
                     OK);
        for (int at = 0; at < HIDDEN * (WIDE + 1); at++)
            cr_assert_eq(turned[at % HIDDEN][at / HIDDEN], at < HIDDEN * WIDE ? at % 128 + 1 : 0);
    }
}

Test(pretrained, every_half_widens_exactly) {
    for (int bits = 0; bits <= UINT16_MAX; bits++) {
        int exponent = bits >> 10 & 31;
        float found;
        double size = ldexp(bits % 1024 + (exponent ? 1024 : 0), (exponent ? exponent : 1) - 25);
        halves_widen(&found, &(uint16_t){(uint16_t)bits}, 1);
        if (exponent == 31 ? isfinite(found) : found != (bits >> 15 ? -size : size))
            cr_assert_fail("%04x gives %g", bits, found);
    }
}

Test(pretrained, a_configuration_that_does_not_fit_is_refused) {
    SCRATCH(memory);
    const char *changes[][2] = {
        {"{\"intermediate_size\": 8}",
         "'bert.encoder.layer.0.intermediate.dense.weight' has the shape [70, 4], where [8, 4]"},
        {"{\"num_hidden_layers\": 2}",
         "'bert.encoder.layer.1.attention.self.query.weight' is miss"},
        {"{\"model_type\": \"roberta\"}", "model_type is 'roberta'"},
        {"{\"hidden_act\": \"relu\"}", "hidden_act is 'relu'"},
        {"{\"position_embedding_type\": \"relative_key\"}", "supports only absolute"},
        {"{\"is_decoder\": true}", "is_decoder"},
        {"{\"tokenizer_class\": \"BertJapaneseTokenizer\"}", "tokenizer_class"},
        {"{\"num_attention_heads\": 3}", "must divide"},
        {"{\"hidden_size\": 1e30}", "hidden_size must be a whole number"},
        {"{\"vocab_size\": null}", "vocab_size must be a whole number"},
        {"{\"hidden_dropout_prob\": 1}", "hidden_dropout_prob must be"}};
    for (int at = 0; at < COUNT_OF(changes); at++) {
        draft files = draft_new(memory, "F32", "bert.");
        json_object_update_new(files.config, json_loads(changes[at][0], 0, NULL));
        expect_refusal(&files, changes[at][1]);
    }
}

Test(pretrained, files_that_do_not_belong_together_are_refused) {
    SCRATCH(memory);
    draft files = draft_new(memory, "F32", "");
    write_file(files.folder, "pytorch_model.bin", span_of(""));
    expect_refusal_of(&files, (span){0}, "tools/convert_checkpoint.py");
    write_file(files.folder, "vocab.txt", span_of("[UNK]\n[CLS]\n[SEP]\na\nb\n"));
    expect_refusal(&files,
                   "5 tokens, and the tensor 'embeddings.word_embeddings.weight' has 4 rows");
    add_module(&files, "encoder.layer.1.attention.self.query", HIDDEN, HIDDEN);
    expect_refusal(&files, "'encoder.layer.1.attention.self.query.weight' lies beyond");
    write_file(files.folder, "vocab.txt", span_of("[UNK]\n[CLS]\n"));
    expect_refusal(&files, "the vocabulary has no [SEP]");
    write_file(files.folder, "added_tokens.json", span_of("{\"<new>\": 4}"));
    expect_refusal(&files, "the added token '<new>'");
}

Test(pretrained, the_vocabulary_of_a_smaller_model_is_refused) {
    SCRATCH(memory);
    draft files = draft_new(memory, "F32", "");
    json_t *words = json_object_get(files.header, "embeddings.word_embeddings.weight");
    json_object_set(files.header, "unused", words);
    add_tensor(&files, "embeddings.word_embeddings.weight", 200, HIDDEN);
    json_object_set_new(files.config, "vocab_size", json_integer(200));
    expect_refusal(&files, "the vocabulary has 4 tokens");
}

Test(pretrained, tokenizer_json_stands_in_for_vocab_txt) {
    SCRATCH(memory);
    draft files = draft_new(memory, "F32", "");
    const pretrained *opened;
    remove(text_format(memory, "%s/vocab.txt", files.folder));
    write_file(files.folder, "tokenizer.json", span_of("{\"model\": {\"type\": \"Unigram\"}}"));
    expect_refusal(&files, "type is 'Unigram'");
    write_file(files.folder, "tokenizer.json", span_of("{\"model\": {\"vocab\": {\"a\": 1}}}"));
    expect_refusal(&files, "the token 'a'");
    write_file(
        files.folder, "tokenizer.json",
        span_of("{\"model\": {\"vocab\": {\"a\": 2, \"[UNK]\": 0, \"[CLS]\": 1, \"[SEP]\": 3}}}"));
    cr_assert_eq(open_with(&files, weights_of(&files), &opened), OK, "%s", error_message());
    cr_assert_eq(wordpiece_encode(opened->tokenizer, memory, span_of("a")).ids[0], 2);
}

Test(pretrained, a_cased_vocabulary_keeps_its_case_unless_told_otherwise) {
    SCRATCH(memory);
    const char *cases[][3] = {{"a", "{}", "A"},
                              {"A", "{}", "A"},
                              {"옷", "{}", "옷"},
                              {"a", "{\"do_lower_case\": true}", "A"}};
    for (int at = 0; at < COUNT_OF(cases); at++) {
        draft files = draft_new(memory, "F32", "");
        const pretrained *opened;
        write_file(files.folder, "vocab.txt",
                   span_of(text_format(memory, "[UNK]\n[CLS]\n[SEP]\n%s", cases[at][0])));
        write_file(files.folder, "tokenizer_config.json", span_of(cases[at][1]));
        cr_assert_eq(open_with(&files, weights_of(&files), &opened), OK);
        cr_assert_eq(wordpiece_encode(opened->tokenizer, memory, span_of(cases[at][2])).ids[0], 3);
    }
}

Test(pretrained, a_header_that_lies_is_refused) {
    SCRATCH(memory);
    const char *changes[][2] = {{"{\"shape\": [4, 5]}", "has 64 bytes, and its shape needs 80"},
                                {"{\"shape\": [-4, -4]}", "no sound"},
                                {"{\"shape\": [4294967296, 4294967296]}", "no sound"},
                                {"{\"shape\": 16}", "no sound"},
                                {"{\"shape\": [1, 1, 1, 4, 4]}", "has the shape [1, 1, 1, 4, 4]"},
                                {"{\"data_offsets\": [-64, 0]}", "no sound"},
                                {"{\"data_offsets\": [4, 68]}", "does not begin where"},
                                {"{\"dtype\": \"I32\"}", "is I32, and only"}};
    for (int at = 0; at < COUNT_OF(changes); at++) {
        draft files = draft_new(memory, "F32", "");
        json_object_update_new(json_object_get(files.header, "embeddings.word_embeddings.weight"),
                               json_loads(changes[at][0], 0, NULL));
        expect_refusal(&files, changes[at][1]);
        cr_assert_not_null(strstr(error_message(), "'embeddings.word_embeddings.weight'"));
    }
    draft files = draft_new(memory, "F32", "");
    expect_refusal_of(&files, span_of("<!DOCTYPE html>"), "not a safetensors file");
    expect_refusal_of(&files, span_of("version https://git-lfs"), "git lfs pull");
}

Test(pretrained, a_file_cut_off_anywhere_is_refused) {
    SCRATCH(memory);
    draft files = draft_new(memory, "F32", "");
    span whole = weights_of(&files);
    for (size_t length = 0; length < whole.length; length += 97)
        expect_refusal_of(&files, (span){whole.start, length}, "cut off");
    expect_refusal_of(&files, (span){whole.start, whole.length - 1},
                      "cut off in the tensor 'encoder.layer.0.output.LayerNorm.bias'");
}

Test(pretrained, a_number_that_is_not_finite_is_refused) {
    SCRATCH(memory);
    draft files = draft_new(memory, "F32", "");
    const pretrained *opened;
    float values[4 * HIDDEN];
    memcpy(files.data, &(float){NAN}, sizeof(float));
    cr_assert_eq(open_with(&files, weights_of(&files), &opened), OK);
    cr_assert_eq(
        pretrained_read(opened, "embeddings.word_embeddings.weight", values, COUNT_OF(values)),
        REFUSED);
    cr_assert_not_null(
        strstr(error_message(), "word_embeddings.weight' holds a number that is not"));
}
