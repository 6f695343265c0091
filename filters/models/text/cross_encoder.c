/* cross_encoder: a pretrained BERT or ELECTRA reads a request and an item's description together.
 *
 * Its weights are those of texts.c and judge.c and, with `words`, of wording.c under wording/. */

#include "filters/models/text/tuning.h"
#include "filters/models/text/wording.h"

#include <math.h>
#include <sys/param.h>

typedef struct {
    const char *encoder;
    text_list columns;
    int64_t layers;
    int64_t tuned_layers;
    int64_t most_tokens;
    bool pictures;
    double beta;
    bool words;
    tuning_loss loss;
    bool learn;
    double validation;
    double cache;
    nn_precision precision;
    nn_precision scoring_precision;
    nn_settings loop;
} settings;

static const char *const loss_names[] = {"pointwise", "pairwise", NULL};
static const char *const learning_precisions[] = {"float32", "bfloat16", NULL};
static const wording_settings usual_wording = {.letters = 3, .l2 = 1};

static const option options[] = {
    OPTION_INPUT(settings, encoder, .folder = true,
                 .help = "a Hugging Face folder with a BERT or an ELECTRA; or connect `start`"),
    OPTION_DESCRIPTION(settings),
    OPTION_INT(settings, layers, UNSET, .min = 1, .max = 1000,
               .help = "use only the encoder's first layers; unset means all"),
    OPTION_INT(settings, tuned_layers, UNSET, .min = 1, .max = 1000,
               .help = "train only the top layers, on cached activations; unset trains everything"),
    OPTION_INT(settings, most_tokens, 512, .min = 8, .max = 1 << 16,
               .help = "a longer pair is cut; never more than the encoder takes"),
    OPTION_FLAG(settings, pictures, false, .help = "read the column `picture` of `items` too"),
    OPTION_REAL(settings, beta, 0.5, .above = true, .max = 1,
                .help = "the furthest that a picture shifts a token, as a share of its length"),
    OPTION_FLAG(settings, words, false,
                .help = "add word_match's score, so that the network learns only what that misses"),
    OPTION_CHOICE(settings, loss, "pointwise", .choices = loss_names,
                  .help = "pointwise (does the item suit?) or pairwise (which of two suits better? "
                          "`batch` then counts requests)"),
    OPTION_FLAG(settings, learn, true,
                .help = "false keeps the network of `start`, for other items or another precision"),
    NN_OPTIONS(settings, loop, 5, 16, 0.00003, 2),
    NN_OPTION_L2(settings, loop, 0.01, "weight decay"),
    OPTION_REAL(settings, validation, 0.1, .max = 0.5,
                .help = "share of the requests, up to 500, held out to choose the epoch"),
    OPTION_REAL(settings, cache, 4, .max = 1e6,
                .help = "most gigabytes of the frozen layers' activations to keep in memory"),
    OPTION_CHOICE(settings, precision, "bfloat16", .choices = learning_precisions,
                  .help = "of the matrix products in the layers that learn"),
    OPTION_CHOICE(settings, scoring_precision, "float32", .choices = nn_precision_names,
                  .help = "of those in scoring, and in frozen layers"),
    {0},
};

static status require_one_origin(const settings *with, bool has_start) {
    if (!with->encoder == !has_start)
        return refuse("either set `encoder` to a pretrained model's folder, or connect `start` to "
                      "an earlier cross_encoder");
    return OK;
}

static status check_wiring(const void *given, const outline *planned) {
    int start = port_position(planned->filter->inputs, "start");
    return require_one_origin(given, planned->sources[start]);
}

static status check(const void *given) {
    const settings *with = given;
    if (with->layers > 0 && with->tuned_layers > with->layers)
        return refuse("`tuned_layers` is more than `layers`");
    if (!with->learn && with->encoder)
        return refuse("`learn: false` needs a trained model on `start`, in place of `encoder`");
    return OK;
}

/* Where the first weights come from: one or the other. */
typedef struct {
    const pretrained *folder;
    const parts *earlier;
} origin;

static status open_origin(const training *data, const settings *with, origin *found,
                          judge_design *design) {
    TRY(require_one_origin(with, data->earlier));
    if (with->encoder) {
        TRY(pretrained_open(data->memory, with->encoder, &found->folder));
        design->sizes = found->folder->sizes;
        design->tokenizer = found->folder->tokenizer;
        return OK;
    }
    const char *kind;
    TRY(parts_get_text(data->earlier, "kind", &kind));
    if (!same(kind, "cross_encoder"))
        return refuse("`start` needs a cross_encoder, and was given %s", kind);
    found->earlier = parts_child(data->earlier, "weights");
    /* With `words`, a network learns only what they miss; without, it learns that too. */
    bool had_words = parts_has(found->earlier, "wording/weights");
    if (!with->learn && with->words != had_words)
        return refuse("`start` was trained %s `words`, so `learn: false` needs `words: %s`",
                      had_words ? "with" : "without", had_words ? "true" : "false");
    TRY_AT(judge_get_design(data->memory, found->earlier, design), "input 'start'");
    return OK;
}

static status settle_shape(const settings *with, judge_design *design) {
    pretrained_sizes *sizes = &design->sizes;
    if (MAX(with->layers, with->tuned_layers) > sizes->layers)
        return refuse("`%s` is more than the encoder's %d",
                      with->layers > 0 ? "layers" : "tuned_layers", sizes->layers);
    sizes->layers = with->layers > 0 ? (int32_t)with->layers : sizes->layers;
    design->lower = with->tuned_layers > 0 ? sizes->layers - (int32_t)with->tuned_layers : 0;
    design->most_tokens = MIN((int32_t)with->most_tokens, sizes->positions);
    design->beta = with->beta;
    return OK;
}

static status settle_design(const training *data, const settings *with, judge_design *design) {
    if (with->learn) /* otherwise the gate stays where and as it was trained */
        TRY(settle_shape(with, design));
    design->scoring_precision = with->scoring_precision;
    if (!with->pictures)
        return OK;
    TRY_AT(
        gallery_of(data->memory, data->given[INPUT_DESCRIPTIONS], data->items, &design->pictures),
        "input 'items'");
    int32_t lacking = data->items->count - design->pictures.count;
    if (lacking > 0)
        report_note("%s items have no picture, and are judged by their text alone",
                    text_count(lacking).text);
    return OK;
}

/* A gate that the earlier model lacks stays as it was drawn. */
static status take_over(const judge *self, const parts *earlier, bool learns) {
    const parts *saved = parts_child(earlier, "network");
    bool has_gate = parts_has(earlier, "beta");
    for (int at = 0; at < self->network->count; at++) {
        nn_parameter *each = self->network->parameters[at];
        const tensor *found;
        if (at > self->last.bias->position && !has_gate && learns)
            break;
        TRY(parts_get(saved, each->name, ELEMENT_F32, SHAPE(each->rows, each->width), &found));
        if (each->frozen)
            each->values = found->data;
        else
            nn_parameter_copy(each, &(nn_parameter){.values = found->data});
    }
    return OK;
}

static status prepare(const training *data, const settings *with, judge *made) {
    origin from = {0};
    judge_design design = {0};
    TRY(open_origin(data, with, &from, &design));
    TRY(settle_design(data, with, &design));
    *made = judge_declare(nn_network_new(data->memory, data->seed), &design);
    if (with->tuned_layers > 0)
        nn_encoder_freeze(made->encoder, design.lower);
    if (from.folder)
        return nn_encoder_load(made->encoder, from.folder);
    TRY_AT(take_over(made, from.earlier, with->learn), "input 'start'");
    return OK;
}

static status tune(const training *data, const settings *with, tuning *plan) {
    SCRATCH(scratch);
    const judge *network = plan->network;
    int32_t lower = network->design.lower;
    nn_encoder_set_precision(network->encoder, scratch, with->scoring_precision, 0, lower);
    nn_encoder_set_precision(network->encoder, scratch, with->precision, lower,
                             network->design.sizes.layers);
    if (with->tuned_layers > 0 && !*data->kept)
        *data->kept = shelf_new(data->lasting, with->cache * 1e9);
    plan->shelf = *data->kept;
    return tuning_run(plan, &with->loop);
}

static status fit(const training *data, const void *given, parts *weights) {
    const settings *with = given;
    texts known;
    sparse grades = {0};
    judge network;
    TRY(texts_fit(data, &with->columns, weights, &known));
    if (with->learn || with->words)
        TRY(texts_grades(&known, data, &grades));
    TRY(prepare(data, with, &network));
    float *offsets = with->words ? NEW(data->memory, float, sparse_entries(&grades)) : NULL;
    if (with->words)
        TRY(wording_fit(&usual_wording, &known, &grades, parts_child(weights, "wording"), offsets));
    if (with->learn)
        TRY(tune(data, with,
                 &(tuning){&network, &known, &grades, offsets, .loss = with->loss,
                           .validation = with->validation, .seed = data->seed}));
    judge_put(&network, weights);
    return OK;
}

typedef struct {
    texts texts;
    judge network;
    wording *words; /* or NULL */
} state;

static status load(model *self, const parts *weights) {
    state *own = NEW(self->memory, state, 1);
    self->state = own;
    self->slow = true;
    TRY(texts_load(self, weights, &own->texts));
    TRY(judge_open(self->memory, weights, self->items->count, &own->network));
    if (!parts_has(weights, "wording/weights"))
        return OK;
    own->words = NEW(self->memory, wording, 1);
    return wording_load(self->memory, parts_child(weights, "wording"), &own->texts, own->words);
}

static bool answers(const model *self, const queries *asked, int32_t query) {
    return texts_request(&((const state *)self->state)->texts, asked, query).length > 0;
}

static void score_request(const state *self, nn_tape *tape, span text, const int32_t *items,
                          int32_t count, float *scores) {
    SCRATCH(scratch);
    const judge *network = &self->network;
    const wordpiece *tokenizer = network->design.tokenizer;
    token_list request = wordpiece_encode(tokenizer, scratch, text);
    judged_pair *pairs = NEW(scratch, judged_pair, count);
    for (int32_t at = 0; at < count; at++) {
        span description = text_of(&self->texts.descriptions, items[at]);
        pairs[at] =
            (judged_pair){request, wordpiece_encode(tokenizer, scratch, description), items[at]};
    }
    for (int32_t first = 0, size; first < count; first += size) {
        size = judge_batch_size(network, pairs + first, count - first);
        nn_tape_reset(tape, 0);
        judge_batch batch = judge_batch_of(network, tape, pairs + first, size);
        const nn_value *logits = judge_upper(network, judge_lower(network, tape, &batch), &batch);
        for (int32_t at = first; at < first + size; at++)
            scores[at] = self->texts.descriptions.codes[items[at]] == NO_CODE
                             ? NAN
                             : logits->values[at - first];
    }
}

static void score(const model *self, const queries *asked, const sparse *candidates,
                  float *scores) {
    SCRATCH(scratch);
    const state *own = self->state;
    nn_tape *tape = nn_tape_new(scratch, own->network.network, NN_SCORING, 1);
    for (int32_t query = 0; query < asked->count; query++) {
        int64_t first = candidates->starts[query];
        score_request(own, tape, texts_request(&own->texts, asked, query),
                      candidates->indices + first, sparse_length(candidates, query),
                      scores + first);
    }
    if (own->words)
        wording_add(own->words, asked, candidates, LOGITS_PER_GRADE, scores);
}

const model_kind cross_encoder_model = {
    .name = "cross_encoder",
    .summary = "Fine-tune a BERT or an ELECTRA to judge whether an item suits a text",
    .details =
        "A request is a user with a `text`. The lowest rating in `rows` means that an item does "
        "not suit it, and the highest that it does; a score is the logit of that. The model holds "
        "the encoder and the items' texts and pictures. It knows every item in `items`, takes a "
        "new request as a profile, and needs candidates. See docs/models.md.",
    .options = options,
    .inputs = PORTS(TEXT_PORTS,
                    {"start", "model", "an earlier cross_encoder to go on from", .optional = true}),
    .reads_grades = true,
    .knows_described = true,
    .check = check,
    .divides = DIVIDES_STEPS,
    .check_wiring = check_wiring,
    .fit = fit,
    .load = load,
    .answers = answers,
    .score = score,
};
