#include "filters/models/gnn/notation.h"

#include <ctype.h>

#define SPACES " \t\r\n"

/* Each join can double a width, which a few dozen would take past any integer. */
enum { MOST_PIECES = 100 };

/* In the order of `activation`, after its first. */
#define ACTIVATIONS "relu", "leaky_relu", "sigmoid", "tanh", "gelu", "elu"

#define WIDTH OPTION_INT(layer_plan, width, UNSET, .min = 1, .max = WIDEST_LAYER, .required = true)
#define HEADS OPTION_INT(layer_plan, heads, 1, .min = 1, .max = 64)
#define RATE(field) OPTION_REAL(layer_plan, field, 0, .max = 0.95)
#define FOLLOWING                                                                                  \
    OPTION_FLAG(layer_plan, batch_norm, false), OPTION_FLAG(layer_plan, residual, false),          \
        OPTION_TEXT(layer_plan, add, NULL), OPTION_TEXT(layer_plan, join, NULL), RATE(dropout),    \
        OPTION_TEXT(layer_plan, name, NULL)
#define OPTIONS(...) ((const option[]){__VA_ARGS__, {0}})

typedef struct {
    const char *word;
    layer_kind kind;
    const char *argument; /* the option that the second word gives, if it has no `=` */
    const option *options;
} line_form;

static const line_form forms[] = {
    {"embed", LAYER_EMBED, NULL, OPTIONS(FOLLOWING)},
    {"dense", LAYER_DENSE, "width", OPTIONS(WIDTH, FOLLOWING)},
    {"mlp", LAYER_DENSE, "width", OPTIONS(WIDTH, FOLLOWING)},
    {"gcn", LAYER_GCN, "width", OPTIONS(WIDTH, FOLLOWING)},
    {"sage", LAYER_SAGE, "width",
     OPTIONS(WIDTH, OPTION_INT(layer_plan, neighbors, 0, .max = 1 << 20), FOLLOWING)},
    {"cheb", LAYER_CHEB, "width",
     OPTIONS(WIDTH, OPTION_INT(layer_plan, k, 2, .min = 1, .max = 16), FOLLOWING)},
    {"gat", LAYER_GAT, "width",
     OPTIONS(WIDTH, HEADS, OPTION_FLAG(layer_plan, mean, false), RATE(attention_dropout),
             FOLLOWING)},
    {"attention", LAYER_ATTENTION, "width",
     OPTIONS(WIDTH, HEADS, RATE(attention_dropout), FOLLOWING)},
    {"dropout", LAYER_PLAIN, "dropout", OPTIONS(FOLLOWING)},
    {"add", LAYER_PLAIN, "add", OPTIONS(FOLLOWING)},
    {"join", LAYER_PLAIN, "join", OPTIONS(FOLLOWING)},
};

/* A line may also begin with a word that could follow a layer. */
static const line_form bare = {"", LAYER_PLAIN, NULL, OPTIONS(FOLLOWING)};
static const char *const bare_words[] = {"batch_norm", ACTIVATIONS, NULL};
static const char *const activations[] = {ACTIVATIONS, NULL};

static text_list split_words(arena *memory, const char *line) {
    text_list words = {0};
    for (line += strspn(line, SPACES); *line; line += strspn(line, SPACES)) {
        span word = {line, strcspn(line, SPACES)};
        PUSH(memory, words.values, words.count) = text_from(memory, word);
        line += word.length;
    }
    return words;
}

static status find_form(const char *word, const line_form **found) {
    const char *known[COUNT_OF(forms) + COUNT_OF(bare_words)];
    for (int at = 0; at < COUNT_OF(forms); at++)
        known[at] = forms[at].word;
    memcpy((void *)(known + COUNT_OF(forms)), (const void *)bare_words, sizeof bare_words);
    int position = text_position(known, word);
    if (position < 0)
        return refuse_unknown("layer", word, known);
    *found = position < COUNT_OF(forms) ? &forms[position] : &bare;
    return OK;
}

static status refuse_word(const line_form *form, const char *word) {
    SCRATCH(scratch);
    if (isdigit((unsigned char)*word))
        return refuse("the number %.20s has no place here", word);
    text_list known = {0};
    for (const option *each = form->options; each->name; each++)
        PUSH(scratch, known.values, known.count) = each->name;
    for (int at = 0; at < COUNT_OF(activations); at++)
        PUSH(scratch, known.values, known.count) = activations[at];
    return refuse_unknown("word", word, known.values);
}

/* Takes an activation, a flag or OPTION=VALUE. */
static status read_word(arena *memory, const line_form *form, const char *word, json_t *given,
                        activation *chosen) {
    int position = text_position(activations, word);
    if (position >= 0 && *chosen != ACTIVATION_NONE)
        return refuse("a layer has one activation; give %s a line of its own", word);
    if (position >= 0) {
        *chosen = (activation)(position + 1);
        return OK;
    }
    const char *equals = strchr(word, '=');
    const char *name = text_from(memory, (span){word, strcspn(word, "=")});
    const option *found;
    if (option_find(form->options, name, &found) != OK)
        return equals ? REFUSED : refuse_word(form, word);
    if (equals ? !equals[1] : found->kind != KIND_FLAG)
        return refuse("%s needs a value: write %s=VALUE, without spaces", name, name);
    if (json_object_get(given, name))
        return refuse("%s is given twice", name);
    json_object_set_new(given, name, json_string_nocheck(equals ? equals + 1 : "true"));
    return OK;
}

/* Among the layers so far. */
static status find_named(const architecture *self, const char *name, int *found) {
    const char *known[MOST_LAYERS + 2] = {"input"};
    int count = 1;
    *found = name ? FROM_INPUT : FROM_NOWHERE;
    for (int at = 0; name && at < self->count; at++) {
        if (!self->layers[at].name)
            continue;
        known[count++] = self->layers[at].name;
        if (same(self->layers[at].name, name))
            *found = at;
    }
    if (*found == FROM_INPUT && !same(name, "input"))
        return refuse_unknown("earlier layer", name, known);
    return OK;
}

static int pieces_of(const architecture *self, int position) {
    return position >= 0 ? self->layers[position].pieces : position == FROM_INPUT;
}

static status append(arena *memory, architecture *self, layer_plan layer) {
    int earlier;
    if (self->count == MOST_LAYERS)
        return refuse("there are more than %d layers", MOST_LAYERS);
    if (layer.name && find_named(self, layer.name, &earlier) == OK)
        return refuse("the name '%s' is taken", layer.name);
    if (layer.residual && layer.add)
        return refuse("residual and add= both add a layer; give `add %s` a line of its own",
                      layer.add);
    if (layer.kind == LAYER_ATTENTION && layer.width % layer.heads != 0)
        return refuse("%d heads do not divide a width of %d", (int)layer.heads, (int)layer.width);
    if (layer.kind == LAYER_GAT && layer.width * layer.heads > WIDEST_LAYER)
        return refuse("its heads together are more than %d wide", WIDEST_LAYER);
    TRY(find_named(self, layer.add, &layer.added));
    TRY(find_named(self, layer.join, &layer.joined));
    layer.pieces = (layer.kind == LAYER_PLAIN ? pieces_of(self, self->count - 1) : 1) +
                   pieces_of(self, layer.joined);
    if (layer.pieces > MOST_PIECES)
        return refuse("it would put more than %d results side by side", MOST_PIECES);
    PUSH(memory, self->layers, self->count) = layer;
    return OK;
}

/* How many words after the first are the form's argument. */
static int count_arguments(const line_form *form, const text_list *words) {
    if (!form->argument || words->count < 2 || strchr(words->values[1], '='))
        return 0;
    if (same(form->argument, "add") || same(form->argument, "join"))
        return 1;
    int count = 0;
    while (count + 1 < words->count && strchr("0123456789.-", *words->values[count + 1]))
        count++;
    return same(form->word, "mlp") || count == 0 ? count : 1;
}

/* One layer for each argument. Skips and the name belong to the line as a whole. */
static status append_each(arena *memory, architecture *self, const line_form *form,
                          const text_list *arguments, json_t *given, activation chosen) {
    int before = self->count - 1;
    for (int at = 0; at == 0 || at < arguments->count; at++) {
        if (arguments->count > 0)
            json_object_set_new(given, form->argument, json_string_nocheck(arguments->values[at]));
        layer_plan *layer;
        TRY(options_read(memory, form->options, given, (void **)&layer, NULL));
        layer->kind = form->kind;
        layer->activation = chosen;
        if (at + 1 < arguments->count) {
            layer->residual = false;
            layer->add = layer->join = layer->name = NULL;
        }
        TRY(append(memory, self, *layer));
        if (layer->residual)
            self->layers[self->count - 1].added = before;
    }
    return OK;
}

static status read_line(arena *memory, architecture *self, const char *line) {
    text_list words = split_words(memory, line);
    if (words.count == 0)
        return refuse("the line is empty");
    const line_form *form;
    TRY(find_form(words.values[0], &form));
    text_list arguments = {count_arguments(form, &words), words.values + 1};
    json_t *given = json_keep(memory, json_object());
    if (arguments.count > 0)
        json_object_set_new(given, form->argument, json_null());
    activation chosen = ACTIVATION_NONE;
    for (int at = form == &bare ? 0 : 1 + arguments.count; at < words.count; at++)
        TRY(read_word(memory, form, words.values[at], given, &chosen));
    if (form->argument && !json_object_get(given, form->argument)) {
        const char *usual = same(form->argument, "width")     ? "64"
                            : same(form->argument, "dropout") ? "0.5"
                                                              : "input";
        return refuse("%s needs more, as in `%s %s`", form->word, form->word, usual);
    }
    return append_each(memory, self, form, &arguments, given, chosen);
}

status architecture_read(arena *memory, const text_list *lines, architecture *read) {
    *read = (architecture){0};
    for (int at = 0; at < lines->count; at++)
        TRY_AT(read_line(memory, read, lines->values[at]), "layer %d (%.80s)", at + 1,
               lines->values[at]);
    return OK;
}
