#include "filters/models/learners/learner.h"

#include <math.h>

#define LEARNERS(X) X(tree) X(network) X(boosted)

#define DECLARE(name) extern const learner_kind name##_learner;
#define ADDRESS(name) &name##_learner,
#define NAME(name) #name,
LEARNERS(DECLARE)

static const learner_kind *const kinds[] = {LEARNERS(ADDRESS)};
const char *const learner_names[] = {LEARNERS(NAME) NULL};
const char *const learner_objective_names[] = {"logistic", "ranking", NULL};

const learner_kind *learner_kind_named(const char *name) {
    int position = text_position(learner_names, name);
    return position < 0 ? NULL : kinds[position];
}

int32_t examples_positives(const examples *self) {
    int32_t positives = 0;
    for (int32_t at = 0; at < self->count; at++)
        positives += self->labels[at];
    return positives;
}

float examples_log_odds(const examples *self) {
    double positives = examples_positives(self);
    return (float)log(positives / (self->count - positives));
}

static status require_lesson(const examples *data) {
    if (data->inputs == 0)
        return refuse("there are no inputs to learn from");
    if (data->count == 0)
        return refuse("there are no examples to learn from");
    int32_t positives = examples_positives(data);
    if (positives == 0 || positives == data->count)
        return refuse("learning takes both positive and negative examples, and there are %s "
                      "positive and %s negative",
                      text_count(positives).text, text_count(data->count - positives).text);
    return OK;
}

status learner_fit(const learner_kind *kind, const examples *data, const learner_settings *with,
                   uint64_t seed, parts *weights) {
    SCRATCH(scratch);
    TRY(require_lesson(data));
    double *gains = NEW(scratch, double, data->inputs);
    parts_put_text(weights, "kind", kind->name);
    TRY(kind->fit(data, with, seed, weights, gains));
    double total = 0;
    for (int32_t input = 0; input < data->inputs; input++)
        total += gains[input];
    float *importance = parts_add(weights, "importance", ELEMENT_F32, SHAPE(data->inputs));
    for (int32_t input = 0; input < data->inputs && total > 0; input++)
        importance[input] = (float)(gains[input] / total);
    return OK;
}

status learner_load(arena *memory, const parts *weights, int32_t inputs, learner **loaded) {
    const char *name;
    const tensor *importance;
    TRY(parts_get_text(weights, "kind", &name));
    TRY(parts_get(weights, "importance", ELEMENT_F32, SHAPE(inputs), &importance));
    learner *self = NEW(memory, learner, 1);
    *self = (learner){
        .kind = learner_kind_named(name), .inputs = inputs, .importance = importance->data};
    if (!self->kind)
        return refuse_unknown("learner", name, learner_names);
    *loaded = self;
    return self->kind->load(memory, self, weights);
}

void learner_predict(const learner *self, arena *scratch, const float *values, int32_t count,
                     float *probabilities) {
    self->kind->predict(self, scratch, values, count, probabilities);
}
