/* gnn: a network over each traveller's own small graph, whose layers are a list in the pipeline. */

#include "filters/models/factors.h"
#include "filters/models/gnn/lesson.h"
#include "filters/models/gnn/scoring.h"
#include "filters/models/gnn/stored.h"
#include "filters/models/neural.h"
#include "filters/models/scores.h"

#include <sys/param.h>

enum { USUAL_STEPS = 100, LEAST_BATCH = 16, MOST_BATCH = 1024, LEAST_SHARE = 16, PIECE = 128 };

typedef struct {
    text_list layers;
    visit_graph_form graph;
    text_list values;
    const char *weight;
    text_list profile;
    text_list attributes;
    text_list categories;
    gnn_objective objective;
    gnn_head head;
    double hide;
    int64_t factors;
    int64_t most_visits;
    neural_settings shared;
} settings;

static const char *const objective_names[] = {"hidden", "label", NULL};
static const char *const head_names[] = {"classification", "regression", NULL};

static const option options[] = {
    OPTION(KIND_LIST, settings, layers, "[\"embed dropout=0.3\", \"sage 64 relu residual\"]",
           .help = "a line for each layer, such as `gat 32 heads=4 relu dropout=0.5`"),
    OPTION_CHOICE(settings, graph, "star", .choices = visit_graph_names,
                  .help = "clique (a traveller's places, all joined) or star (each joined to the "
                          "traveller)"),
    OPTION_LIST(settings, values,
                .help = "number columns of the rows, for a clique's nodes or a star's edges"),
    OPTION_TEXT(settings, weight, NULL, .help = "the number column of the rows that weighs edges"),
    OPTION_LIST(settings, profile, .help = "columns of `users` to read; unset means all but name"),
    OPTION_LIST(settings, attributes,
                .help = "columns of `items` to read; unset means all but name"),
    OPTION_LIST(settings, categories,
                .help = "columns of `users` or `items` whose numbers are codes, not amounts"),
    OPTION_CHOICE(settings, objective, "hidden", .choices = objective_names,
                  .help = "hidden (predict visits that are left out of the graph) or label (name "
                          "the places in it)"),
    OPTION_CHOICE(settings, head, "classification", .choices = head_names,
                  .help = "classification (a softmax over places) or regression (a squared error)"),
    OPTION_REAL(settings, hide, 0.2, .max = 1,
                .help = "chance that a step hides a visit, beside the one that it always hides"),
    OPTION_INT(settings, factors, 64, .min = 1, .max = MOST_FACTORS,
               .help = "length of the vector learned for each item"),
    OPTION_INT(settings, most_visits, 100, .min = 1, .max = MOST_VISITS,
               .help = "a longer history is sampled down to this many places"),
    NN_OPTIONS(settings, shared.loop, 200, UNSET, 0.003, 10),
    NEURAL_OPTION(KIND_INT, settings, negatives, "512", .min = 1, .max = 1 << 16,
                  .help = "items drawn to stand for the catalogue in each step; a smaller "
                          "catalogue is taken whole"),
    NEURAL_OPTION_VALIDATION(settings, 0.1),
    NN_OPTION_L2(settings, shared.loop, 0.1, "weight decay"),
    {0},
};

static status refuse_repeats(const text_list *names, const char *option_name) {
    for (int at = 0; at < names->count; at++)
        if (text_position(names->values, names->values[at]) != at)
            return refuse("`%s` lists '%s' twice", option_name, names->values[at]);
    return OK;
}

static status check(const void *given) {
    SCRATCH(scratch);
    const settings *with = given;
    architecture plan;
    TRY(architecture_read(scratch, &with->layers, &plan));
    TRY(refuse_repeats(&with->values, "values"));
    TRY(refuse_repeats(&with->profile, "profile"));
    return refuse_repeats(&with->attributes, "attributes");
}

typedef struct {
    gnn_lesson lesson;
    facts facts;
    parts *saved_facts;
} schooling;

static void read_visits(void *context, arena *memory, const histories *taken) {
    gnn_lesson *self = &((schooling *)context)->lesson;
    self->liked = &taken->liked;
    self->network.visitors = sparse_column_lengths(memory, self->liked);
}

static nn_value *loss(void *context, nn_tape *tape, nn_batch *users) {
    return gnn_lesson_loss(&((const schooling *)context)->lesson, tape, users);
}

static void store(void *context, parts *weights) {
    const schooling *self = context;
    gnn_store(&self->lesson.network, self->saved_facts, weights);
}

static status prepare(schooling *self, const training *data, const settings *with) {
    /* A `graphs` stream passes for interactions, but its edges would be lost. */
    if (table_find(data->rows, "node") && table_find(data->rows, "neighbor"))
        return refuse("its rows are graphs; give it the visits that they were made from, since it "
                      "builds its own by the options `graph`, `values`, `weight` and `profile`");
    const sparse *liked = &data->taken.liked;
    fact_columns read = {with->profile, with->attributes, with->categories, with->values,
                         with->weight && *with->weight ? with->weight : NULL};
    self->saved_facts = parts_new(data->memory);
    TRY(facts_fit(data, &read, self->saved_facts));
    TRY(facts_load(data->memory, self->saved_facts, liked->rows, liked->columns, &self->facts));
    gnn_design design = {with->layers, with->graph,   with->objective,
                         with->head,   with->factors, with->most_visits};
    self->lesson = (gnn_lesson){.hide = with->hide, .negatives = (int32_t)with->shared.negatives};
    /* Opened from nothing, a network has its shapes but takes no memory. */
    gnn_network sketch;
    nn_network *shapes = nn_network_open(data->memory, parts_new(data->memory));
    (void)gnn_network_new(shapes, &design, &self->facts, &sketch);
    TRY(memory_require(gnn_lesson_bytes(&sketch, liked, &with->shared), "training these layers"));
    return gnn_network_new(nn_network_new(data->memory, data->seed), &design, &self->facts,
                           &self->lesson.network);
}

static status fit(const training *data, const void *given, parts *weights) {
    settings with = *(const settings *)given;
    if (with.shared.loop.batch <= 0)
        with.shared.loop.batch =
            MIN(MAX(data->taken.liked.rows / USUAL_STEPS, LEAST_BATCH), MOST_BATCH);
    schooling *self = NEW(data->memory, schooling, 1);
    TRY(prepare(self, data, &with));
    bool whole = self->lesson.network.layers.normalizes;
    if (whole && ranks_team().followers)
        report_note("batch normalisation needs whole batches, so ranks gain next to nothing");
    neural_model network = {.kind = model_kind_named("gnn"),
                            .lesson = {.network = self->lesson.network.parameters,
                                       .context = self,
                                       .whole_batches = whole,
                                       .least_share = LEAST_SHARE,
                                       .largest_piece = whole ? 0 : PIECE},
                            .read = read_visits,
                            .loss_of_users = loss,
                            .store = store};
    return neural_fit(&network, data, &with.shared, weights);
}

/* That of the layers is checked once the widths of the features are known. */
static double bytes(const training *data, const void *given) {
    const settings *with = given;
    double vectors = (double)data->taken.seen.columns * (double)with->factors;
    return neural_bytes(data, vectors) + vectors * sizeof(float);
}

const model_kind gnn_model = {
    .name = "gnn",
    .summary = "Learn a graph network, of any layers, over each user's items and profile",
    .details =
        "Each user's liked items make a small graph. The layers run over it, and give a vector "
        "that scores every item. By default, training hides some of the items and predicts them "
        "from the rest and the profile. If `items` has `latitude` and `longitude`, scores also "
        "take in the distance from the user's items, and from the user's own point if `users` has "
        "those columns. Both tables are raw: what is learned of gaps, scales and categories is "
        "saved in the model. It answers a new user from a history, a profile or both, without "
        "training. `batch` counts users; unset, it is a 100th of them. See docs/gnn.md.",
    .options = options,
    .inputs = PORTS(
        {"users", "users", "profiles: categories, numbers and a home", .optional = true},
        {"items", "items", "attributes: categories, numbers and coordinates", .optional = true}),
    .knows_described = true,
    .needs_taken_items = true,
    .reads_rows = true,
    .check = check,
    .bytes = bytes,
    .divides = DIVIDES_STEPS,
    .fit = fit,
    .load = gnn_load,
    .answers = gnn_answers,
    SCORED_IN_FULL,
};
