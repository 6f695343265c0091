#include "filters/models/model.h"

/* One line per model. Each is offered as the filter train.<name>. */
// clang-format off
#define KINDS(X) \
    X(als) \
    X(bpr) \
    X(dmf) \
    X(neumf) \
    X(ials) \
    X(popular) \
    X(distance) \
    X(item_knn) \
    X(user_knn) \
    X(graph_filter) \
    X(lightgcn) \
    X(ngcf) \
    X(gnn) \
    X(cross_means) \
    X(cross_ridge) \
    X(ktcdr) \
    X(ddtcdr) \
    X(word_match) \
    X(cross_encoder) \
    X(ease)
// clang-format on

#define DECLARE(name) extern const model_kind name##_model;
#define ADDRESS(name) &name##_model,
KINDS(DECLARE)

const model_kind *const *model_kinds(void) {
    static const model_kind *const all[] = {KINDS(ADDRESS) NULL};
    return all;
}

/* Kinds whose weights come from elsewhere than a `fit`. */
extern const model_kind given_factors, given_weights, stack_model, blend_model, joined_model;
static const model_kind *unfitted[] = {&given_factors, &given_weights, &stack_model, &blend_model,
                                       &joined_model,  NULL,           NULL};

void model_kind_offer(const model_kind *kind) {
    unfitted[COUNT_OF(unfitted) - 2] = kind;
}

static const model_kind *named_among(const model_kind *const *each, const char *name) {
    while (*each && !same((*each)->name, name))
        each++;
    return *each;
}

const model_kind *model_kind_named(const char *name) {
    const model_kind *fitted = named_among(model_kinds(), name);
    return fitted ? fitted : named_among(unfitted, name);
}
