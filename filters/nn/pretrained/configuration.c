#include "filters/nn/pretrained/configuration.h"

#include "pipes/cut.h"
#include "pipes/files.h"
#include "pipes/option.h"
#include "pipes/report.h"

#include <unistd.h>
#include <utf8proc.h>

enum { LARGEST_FILE = 32 << 20 };
enum { MOST_TOKENS = 1 << 24, MOST_WIDTH = 1 << 16, MOST_LAYERS = 256 };

static status read_text(arena *memory, const char *path, span *text) {
    if (path_is_stream(path))
        return refuse("%s is not a file", path);
    TRY(file_read(memory, path, LARGEST_FILE, text));
    if (span_starts_with(*text, span_of("\xEF\xBB\xBF")))
        *text = (span){text->start + 3, text->length - 3};
    return OK;
}

static status read_object(arena *memory, const char *path, json_t **object) {
    span text;
    json_error_t fault;
    TRY(read_text(memory, path, &text));
    *object = json_keep(memory, json_loadb(text.start, text.length,
                                           JSON_DECODE_INT_AS_REAL | JSON_DECODE_ANY, &fault));
    if (!*object)
        return refuse("%s:%d: %s", path, fault.line, fault.text);
    return json_is_object(*object) ? OK : refuse("%s: expected a JSON object", path);
}

/* A key that is null counts as absent, and the getters then leave their value as it is. */
static json_t *stated(json_t *object, const char *key) {
    json_t *value = json_object_get(object, key);
    return json_is_null(value) ? NULL : value;
}

static status get_size(json_t *object, const char *key, int32_t most, int32_t *size) {
    json_t *value = stated(object, key);
    double number = value ? json_number_value(value) : *size;
    if (number < 1 || number > most || number != (int32_t)number)
        return refuse("%s must be a whole number from 1 to %d", key, most);
    *size = (int32_t)number;
    return OK;
}

static status get_share(json_t *object, const char *key, double *share) {
    json_t *value = stated(object, key);
    if (!value)
        return OK;
    *share = json_number_value(value);
    if (!json_is_number(value) || *share < 0 || *share >= 1)
        return refuse("%s must be a number from 0 to below 1", key);
    return OK;
}

static status get_flag(json_t *object, const char *key, bool *flag) {
    json_t *value = stated(object, key);
    if (value && !json_is_boolean(value))
        return refuse("%s must be true or false", key);
    *flag = value ? json_is_true(value) : *flag;
    return OK;
}

/* A token may be written as an object with `content`. */
static status require_among(json_t *object, const char *key, const char *const *known) {
    SCRATCH(scratch);
    json_t *value = stated(object, key);
    if (!value)
        return OK;
    const char *text =
        json_scalar_text(scratch, json_is_object(value) ? stated(value, "content") : value);
    if (text_position(known, text) >= 0)
        return OK;
    return refuse("%s is '%.80s', and Sluice supports only %s", key, text,
                  text_join(scratch, known, " or "));
}

static status check_architecture(json_t *config) {
    TRY(require_among(config, "model_type", NAMES("bert", "electra")));
    TRY(require_among(config, "hidden_act", NAMES("gelu", "gelu_python")));
    TRY(require_among(config, "position_embedding_type", NAMES("absolute")));
    TRY(require_among(config, "is_decoder", NAMES("false")));
    TRY(require_among(config, "add_cross_attention", NAMES("false")));
    if (stated(config, "auto_map"))
        return refuse("auto_map names code of the model's own, and Sluice runs none");
    return OK;
}

static status check_tokenizer_class(json_t *config) {
    return require_among(
        config, "tokenizer_class",
        NAMES("BertTokenizer", "BertTokenizerFast", "ElectraTokenizer", "ElectraTokenizerFast"));
}

static status sizes_of(json_t *config, pretrained_sizes *sizes) {
    TRY(check_architecture(config));
    TRY(check_tokenizer_class(config));
    *sizes = (pretrained_sizes){.positions = 512,
                                .segments = 2,
                                .epsilon = 1e-12,
                                .dropout = 0.1,
                                .attention_dropout = 0.1};
    TRY(get_size(config, "vocab_size", MOST_TOKENS, &sizes->vocabulary));
    TRY(get_size(config, "max_position_embeddings", MOST_WIDTH, &sizes->positions));
    TRY(get_size(config, "type_vocab_size", MOST_WIDTH, &sizes->segments));
    TRY(get_size(config, "hidden_size", MOST_WIDTH, &sizes->hidden));
    TRY(get_size(config, "num_attention_heads", MOST_WIDTH, &sizes->heads));
    TRY(get_size(config, "intermediate_size", MOST_WIDTH, &sizes->feed_forward));
    TRY(get_size(config, "num_hidden_layers", MOST_LAYERS, &sizes->layers));
    TRY(get_share(config, "layer_norm_eps", &sizes->epsilon));
    TRY(get_share(config, "hidden_dropout_prob", &sizes->dropout));
    TRY(get_share(config, "attention_probs_dropout_prob", &sizes->attention_dropout));
    sizes->embedding = sizes->hidden;
    const char *type = json_string_value(stated(config, "model_type"));
    if (type && same(type, "electra")) { /* BERT pays no heed to this key */
        sizes->embedding = 128;
        TRY(get_size(config, "embedding_size", MOST_WIDTH, &sizes->embedding));
    }
    if (sizes->hidden % sizes->heads)
        return refuse("num_attention_heads must divide hidden_size");
    if (sizes->segments < 2 || sizes->positions <= PAIR_MARKS + 1)
        return refuse(
            "type_vocab_size or max_position_embeddings is too small for a pair of texts");
    return OK;
}

status configuration_sizes(const char *folder, pretrained_sizes *sizes) {
    SCRATCH(scratch);
    const char *path = text_format(scratch, "%s/config.json", folder);
    json_t *config;
    TRY(read_object(scratch, path, &config));
    TRY_AT(sizes_of(config, sizes), "%s", path);
    return OK;
}

/* Whether some token could never be reached in lower case without accents: it has a capital, or a
 * whole Hangul syllable. Special tokens, which begin with a bracket, do not count. */
static bool looks_cased(span vocabulary) {
    bool special = false;
    for (size_t at = 0; at < vocabulary.length;) {
        int32_t code;
        ssize_t length = utf8proc_iterate((const uint8_t *)vocabulary.start + at,
                                          (ssize_t)(vocabulary.length - at), &code);
        special = code != '\n' && (special || code == '[' || code == '<');
        if (!special && ((code >= 'A' && code <= 'Z') || (code >= 0xAC00 && code <= 0xD7A3)))
            return true;
        at += length > 0 ? (size_t)length : 1;
    }
    return false;
}

static status rules_of(json_t *config, span vocabulary, wordpiece_rules *rules) {
    TRY(check_tokenizer_class(config));
    TRY(require_among(config, "unk_token", NAMES("[UNK]")));
    TRY(require_among(config, "cls_token", NAMES("[CLS]")));
    TRY(require_among(config, "sep_token", NAMES("[SEP]")));
    TRY(require_among(config, "do_basic_tokenize", NAMES("true")));
    *rules = (wordpiece_rules){.lower_case = true, .split_ideograms = true};
    if (!stated(config, "do_lower_case") && looks_cased(vocabulary)) {
        report_note("no tokenizer_config.json sets do_lower_case; the vocabulary is cased, so text "
                    "keeps its case");
        rules->lower_case = false;
    }
    TRY(get_flag(config, "do_lower_case", &rules->lower_case));
    rules->strip_accents = rules->lower_case;
    TRY(get_flag(config, "strip_accents", &rules->strip_accents));
    return get_flag(config, "tokenize_chinese_chars", &rules->split_ideograms);
}

/* An empty object if there is no such file. */
static status read_optional(arena *memory, const char *path, json_t **object) {
    *object = json_keep(memory, json_object());
    return access(path, F_OK) == 0 ? read_object(memory, path, object) : OK;
}

/* Transformers would find any other in a text before WordPiece does, and so give other ids. */
static status check_added_token(const char *content) {
    if (content && text_position(wordpiece_marks, content) < 0)
        return refuse("the tokenizer has the added token '%.80s', and Sluice supports none",
                      content);
    return OK;
}

static status check_added_tokens(json_t *added, json_t *config) {
    const char *key;
    json_t *token;
    json_object_foreach(added, key, token) {
        TRY(check_added_token(key));
    }
    json_object_foreach(stated(config, "added_tokens_decoder"), key, token) {
        TRY(check_added_token(json_string_value(stated(token, "content"))));
    }
    return OK;
}

static status check_tokenizer_json(json_t *whole) {
    TRY(require_among(stated(whole, "model"), "type", NAMES("WordPiece")));
    TRY(require_among(stated(whole, "model"), "continuing_subword_prefix", NAMES("##")));
    TRY(require_among(stated(whole, "normalizer"), "type", NAMES("BertNormalizer")));
    TRY(require_among(stated(whole, "pre_tokenizer"), "type", NAMES("BertPreTokenizer")));
    json_t *added = stated(whole, "added_tokens");
    for (size_t at = 0; at < json_array_size(added); at++)
        TRY(check_added_token(json_string_value(stated(json_array_get(added, at), "content"))));
    return OK;
}

/* What vocab.txt would hold, from a map of tokens to ids. */
static status lines_of(arena *memory, json_t *ids, span *vocabulary) {
    size_t count = json_object_size(ids);
    const char **tokens = NEW(memory, const char *, count + 1);
    const char *token;
    json_t *id;
    size_t bytes = 0;
    json_object_foreach(ids, token, id) {
        double place = json_is_number(id) ? json_number_value(id) : -1;
        if (place < 0 || place >= (double)count || tokens[(size_t)place] || strchr(token, '\n'))
            return refuse("the token '%.80s' has no line of its own in the vocabulary", token);
        tokens[(size_t)place] = token;
        bytes += strlen(token) + 1;
    }
    char *end = NEW(memory, char, bytes);
    *vocabulary = (span){end, bytes};
    for (; *tokens; tokens++, *end++ = '\n')
        end = stpcpy(end, *tokens);
    return OK;
}

/* Since version 5, Transformers saves only tokenizer.json. */
static status read_vocabulary(arena *memory, const char *folder, span *vocabulary) {
    const char *plain = text_format(memory, "%s/vocab.txt", folder);
    const char *path = text_format(memory, "%s/tokenizer.json", folder);
    if (access(plain, F_OK) == 0 || access(path, F_OK) != 0)
        return read_text(memory, plain, vocabulary);
    json_t *whole;
    TRY(read_object(memory, path, &whole));
    TRY_AT(check_tokenizer_json(whole), "%s", path);
    TRY_AT(lines_of(memory, stated(stated(whole, "model"), "vocab"), vocabulary), "%s", path);
    return OK;
}

status configuration_tokenizer(arena *memory, const char *folder, const wordpiece **tokenizer) {
    SCRATCH(scratch);
    const char *config_path = text_format(scratch, "%s/tokenizer_config.json", folder);
    json_t *config;
    json_t *added;
    span vocabulary;
    wordpiece_rules rules;
    TRY(read_optional(scratch, config_path, &config));
    TRY(read_optional(scratch, text_format(scratch, "%s/added_tokens.json", folder), &added));
    TRY_AT(check_added_tokens(added, config), "%s", folder);
    TRY(read_vocabulary(scratch, folder, &vocabulary));
    TRY_AT(rules_of(config, vocabulary, &rules), "%s", config_path);
    vocabulary.start = arena_copy(memory, vocabulary.start, vocabulary.length);
    TRY_AT(wordpiece_new(memory, vocabulary, rules, tokenizer), "%s", folder);
    return OK;
}
