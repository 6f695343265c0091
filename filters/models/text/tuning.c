#include "filters/models/text/tuning.h"

#include "filters/models/neural.h"
#include "pipes/files.h"

#include <math.h>
#include <omp.h>
#include <sys/param.h>

enum { MOST_COMPARED = 16, FEWEST_HELD = 10, MOST_HELD = 500 };
static const double warm_up = 0.1; /* of all steps */

/* The pairs first .. first + count): one alone, or for the pairwise loss all of a request's. */
typedef struct {
    int64_t first;
    int32_t count;
} example;

typedef struct {
    example *each;
    int64_t count;
} example_list;

typedef struct {
    const tuning *plan;
    judged_pair *pairs; /* [the grades' entries] */
    const float **kept; /* likewise: from the shelf */
    example_list learned;
    example_list held;
} course;

/* [count, 1] */
static nn_value *logits_of(const course *self, nn_tape *tape, const int64_t *chosen,
                           int32_t count) {
    const tuning *plan = self->plan;
    judged_pair *pairs = NN_NEW(tape, judged_pair, count);
    const float **kept = NN_NEW(tape, const float *, count);
    float *offsets = NN_NEW(tape, float, count);
    for (int32_t at = 0; at < count; at++) {
        pairs[at] = self->pairs[chosen[at]];
        kept[at] = self->kept[chosen[at]];
        offsets[at] = plan->offsets ? LOGITS_PER_GRADE * plan->offsets[chosen[at]] : 0;
    }
    judge_batch batch = judge_batch_of(plan->network, tape, pairs, count);
    nn_value *lower = plan->shelf ? shelf_lower(plan->network, tape, pairs, kept, count)
                                  : judge_lower(plan->network, tape, &batch);
    return nn_add(judge_upper(plan->network, lower, &batch), nn_input(tape, offsets, count, 1));
}

static nn_value *pointwise_loss(const course *self, nn_tape *tape, const example *examples,
                                const nn_batch *batch) {
    int64_t *chosen = NN_NEW(tape, int64_t, batch->count);
    float *targets = NN_NEW(tape, float, batch->count);
    for (int32_t at = 0; at < batch->count; at++) {
        chosen[at] = examples[batch->examples[at]].first;
        targets[at] = self->plan->grades->values[chosen[at]];
    }
    return nn_logit_cross_entropy(logits_of(self, tape, chosen, batch->count), targets);
}

/* The cross-entropy of which is the better, over every two items of one request. */
static nn_value *pairwise_loss(const course *self, nn_tape *tape, example request,
                               generator *draws) {
    const float *grades = self->plan->grades->values;
    int32_t count = MIN(request.count, MOST_COMPARED);
    permutation order = permutation_new(random_bits(draws), (uint64_t)request.count);
    int64_t *chosen = NN_NEW(tape, int64_t, count);
    int32_t *left = NN_NEW(tape, int32_t, count * count);
    int32_t *right = NN_NEW(tape, int32_t, count * count);
    float *targets = NN_NEW(tape, float, count *count);
    int32_t compared = 0;
    for (int32_t one = 0; one < count; one++) {
        chosen[one] = request.first + (int64_t)permutation_at(&order, (uint64_t)one);
        for (int32_t other = 0; other < one; other++, compared++) {
            float lead = grades[chosen[one]] - grades[chosen[other]];
            left[compared] = one;
            right[compared] = other;
            targets[compared] = 1 / (1 + expf(-LOGITS_PER_GRADE * lead));
        }
    }
    nn_value *logits = logits_of(self, tape, chosen, count);
    nn_value *leading = nn_gather(logits, left, compared);
    return nn_logit_cross_entropy(nn_add_scaled(leading, nn_gather(logits, right, compared), -1),
                                  targets);
}

static nn_value *loss_among(const course *self, nn_tape *tape, const example *examples,
                            nn_batch *batch) {
    if (self->plan->loss == LOSS_POINTWISE)
        return pointwise_loss(self, tape, examples, batch);
    return pairwise_loss(self, tape, examples[batch->examples[0]], &batch->draws);
}

static nn_value *loss(void *context, nn_tape *tape, nn_batch *batch) {
    const course *self = context;
    return loss_among(self, tape, self->learned.each, batch);
}

/* A token meets 12 hidden^2 weights, and 2 hidden numbers of each other token. */
static double cost_of(const judge *network, double length) {
    return length * (6.0 * network->design.sizes.hidden + length);
}

static double cost(void *context, int64_t position) {
    const course *self = context;
    const judge *network = self->plan->network;
    example own = self->learned.each[position];
    return MIN(own.count, MOST_COMPARED) *
           cost_of(network, judge_length(network, &self->pairs[own.first]));
}

static double validate(void *context) {
    SCRATCH(scratch);
    const course *self = context;
    double *losses = NEW(scratch, double, self->held.count);
#pragma omp parallel
    {
        SCRATCH(own);
        nn_tape *tape = nn_tape_new(own, self->plan->network->network, NN_SCORING, 1);
#pragma omp for schedule(dynamic)
        for (int64_t at = 0; at < self->held.count; at++) {
            nn_tape_reset(tape, 0);
            nn_batch one = {1, &at, random_stream(self->plan->seed, (uint64_t)at)};
            losses[at] = loss_among(self, tape, self->held.each, &one)->values[0];
        }
    }
    double sum = 0;
    for (int64_t at = 0; at < self->held.count; at++)
        sum += losses[at];
    return sum / (double)self->held.count;
}

/* Up from a tenth during the warm-up, and then down to 0. */
static double pace(double done) {
    return fmin(0.1 + 0.9 * done / warm_up, (1 - done) / (1 - warm_up));
}

/* Gives the mean length. */
static double tokenize(course *self, arena *memory) {
    const tuning *plan = self->plan;
    const sparse *grades = plan->grades;
    const judge_design *design = &plan->network->design;
    token_list *descriptions = NEW(memory, token_list, grades->columns);
    int64_t tokens = 0;
    int64_t cut = 0;
    for (int32_t user = 0; user < grades->rows; user++) {
        if (sparse_length(grades, user) == 0)
            continue;
        token_list request =
            wordpiece_encode(design->tokenizer, memory, text_of(&plan->texts->requests, user));
        FOR_ENTRIES (at, grades, user) {
            int32_t item = grades->indices[at];
            if (!descriptions[item].ids)
                descriptions[item] = wordpiece_encode(design->tokenizer, memory,
                                                      text_of(&plan->texts->descriptions, item));
            self->pairs[at] = (judged_pair){request, descriptions[item], item};
            tokens += judge_length(plan->network, &self->pairs[at]);
            cut += request.count + descriptions[item].count + PAIR_MARKS > design->most_tokens;
        }
    }
    report_rows("shortened", cut, "to %d tokens", design->most_tokens);
    report_note("%s pairs have %s tokens", text_count(sparse_entries(grades)).text,
                text_count(tokens).text);
    report_fact("tokens", "%lld", (long long)tokens);
    return (double)tokens / (double)sparse_entries(grades);
}

static bool has_order(const sparse *grades, int32_t user) {
    FOR_ENTRIES (at, grades, user)
        if (grades->values[at] != grades->values[grades->starts[user]])
            return true;
    return false;
}

/* Whole requests are held out, since a new one is what the model will meet. */
static status share_out(course *self, arena *memory) {
    const tuning *plan = self->plan;
    const sparse *grades = plan->grades;
    bool pairwise = plan->loss == LOSS_PAIRWISE;
    int32_t *users = NEW(memory, int32_t, grades->rows);
    int32_t count = 0;
    for (int32_t user = 0; user < grades->rows; user++)
        if (pairwise ? has_order(grades, user) : sparse_length(grades, user) > 0)
            users[count++] = user;
    if (count == 0)
        return refuse("the pairwise loss needs a request whose items have different ratings");
    generator draws = random_stream(plan->seed, 0);
    random_shuffle(&draws, users, (size_t)count, sizeof *users);
    int32_t held = MIN((int32_t)(plan->validation * count), MOST_HELD);
    if (plan->validation > 0 && held < FEWEST_HELD) {
        report_note("there are too few requests to validate on, so every epoch is run");
        held = 0;
    }
    for (int32_t at = 0; at < count; at++) {
        example_list *list = at < held ? &self->held : &self->learned;
        int32_t size = pairwise ? sparse_length(grades, users[at]) : 1;
        for (int64_t pair = grades->starts[users[at]]; pair < grades->starts[users[at] + 1];
             pair += size)
            PUSH(memory, list->each, list->count) = (example){pair, size};
    }
    return OK;
}

static status require_room(const course *self, double piece_tokens) {
    const judge *network = self->plan->network;
    const pretrained_sizes *sizes = &network->design.sizes;
    double weights = nn_network_weights(network->network);
    double per_token = 12.0 * sizes->hidden + 2.0 * sizes->feed_forward +
                       (double)sizes->heads * network->design.most_tokens;
    double activations = (sizes->layers - network->design.lower) * per_token * piece_tokens;
    return memory_require(nn_train_bytes(weights) +
                              activations * sizeof(float) * omp_get_max_threads(),
                          "tuning these layers (see `tuned_layers`)");
}

status tuning_run(const tuning *self, const nn_settings *with) {
    SCRATCH(scratch);
    int64_t count = sparse_entries(self->grades);
    course taken = {self, NEW(scratch, judged_pair, count), NEW(scratch, const float *, count)};
    TRY(share_out(&taken, scratch));
    double length = tokenize(&taken, scratch);
    bool pairwise = self->loss == LOSS_PAIRWISE;
    int32_t piece = pairwise ? 1 : (int32_t)ceil(NN_ENCODER_TOKENS / length);
    TRY(require_room(&taken, length * (pairwise ? MOST_COMPARED : piece)));
    if (self->shelf)
        shelf_stock(self->shelf, self->network, taken.pairs, count, taken.kept);
    nn_lesson lesson = {.network = self->network->network,
                        .examples = taken.learned.count,
                        .seed = self->seed,
                        .context = &taken,
                        .loss = loss,
                        .least_share = 1,
                        .largest_piece = piece,
                        .cost = cost,
                        .dearest_piece = cost_of(self->network, NN_ENCODER_TOKENS),
                        .clip = 1,
                        .subject = neural_subject(scratch, self->grades, self->seed),
                        .pace = pace,
                        .validate = taken.held.count ? validate : NULL,
                        .measure = "validation loss",
                        .lower_is_better = true};
    return nn_train(&lesson, with, NULL);
}
