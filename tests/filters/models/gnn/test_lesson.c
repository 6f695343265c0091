/* The loss of gnn: its gradient, and what it may not see. */

#include "filters/models/gnn/lesson.h"
#include "tests/filters/math/levels.h"

#include <criterion/criterion.h>
#include <math.h>

enum { USERS = 4, ITEMS = 12, VISITS = 15 };

/* Of user 0's places, only the first has another visitor, so that one is always hidden. */
static int64_t starts[] = {0, 4, 8, 12, 15};
static int32_t places[] = {0, 1, 2, 3, 0, 4, 5, 6, 4, 5, 7, 8, 9, 10, 11};

static dictionary *numbered(arena *memory, int32_t count) {
    dictionary *ids = dictionary_new(memory, "");
    for (int32_t id = 0; id < count; id++)
        dictionary_add(ids, span_of(text_format(memory, "%02d", id)));
    return ids;
}

static void add_numbers(table *rows, const char *name, double least, double spread) {
    generator draws = random_stream((uint64_t)rows->rows, (uint64_t)rows->width);
    double *numbers = table_add(rows, name, COLUMN_NUMBER, NULL)->numbers;
    for (int64_t row = 0; row < rows->rows; row++)
        numbers[row] = least + spread * random_uniform(&draws);
}

static table *located(arena *memory, const char *key, dictionary *ids) {
    table *rows = table_new(memory);
    table_resize(rows, ids->count);
    int32_t *codes = table_add(rows, key, COLUMN_TEXT, ids)->codes;
    for (int32_t id = 0; id < ids->count; id++)
        codes[id] = id;
    add_numbers(rows, "latitude", 37, 0.1);
    add_numbers(rows, "longitude", 127, 0.1);
    return rows;
}

static facts *facts_of(arena *memory, const sparse *liked) {
    training data = {.memory = memory,
                     .taken = {*liked, *liked},
                     .users = numbered(memory, USERS),
                     .items = numbered(memory, ITEMS)};
    table *rows = table_new(memory);
    table_resize(rows, VISITS);
    int32_t *users = table_add(rows, "user", COLUMN_TEXT, data.users)->codes;
    for (int32_t user = 0; user < USERS; user++)
        FOR_ENTRIES (at, liked, user)
            users[at] = user;
    memcpy(table_add(rows, "item", COLUMN_TEXT, data.items)->codes, places, sizeof places);
    add_numbers(rows, "stay", 0, 100);
    add_numbers(rows, "joy", 1, 4);
    data.rows = rows;
    data.given[PORT_USERS] = located(memory, "user", data.users);
    data.given[PORT_ITEMS] = located(memory, "item", data.items);
    fact_columns read = {.values = {1, (const char *[]){"stay", NULL}}, .weight = "joy"};
    parts *saved = parts_new(memory);
    facts *known = NEW(memory, facts, 1);
    cr_assert_eq(facts_fit(&data, &read, saved), OK, "%s", error_message());
    cr_assert_eq(facts_load(memory, saved, USERS, ITEMS, known), OK);
    return known;
}

static gnn_lesson lesson_of(arena *memory, gnn_design design, int32_t negatives) {
    static const sparse liked = {USERS, ITEMS, starts, places};
    static const char *lines[] = {"embed name=top", "gcn 3 tanh", "sage 4 tanh add=top", NULL};
    design.layers = (text_list){3, lines};
    design.factors = 4;
    design.most_visits = 10;
    gnn_lesson self = {.liked = &liked, .hide = 0.3, .negatives = negatives};
    cr_assert_eq(gnn_network_new(nn_network_new(memory, 1), &design, facts_of(memory, &liked),
                                 &self.network),
                 OK);
    /* Or no gradient would pass through the cues. */
    nn_parameter *cues = self.network.cues.weights;
    for (int32_t at = 0; cues && at < cues->rows * cues->width; at++)
        cues->values[at] = sinf((float)at) / 4;
    self.network.visitors = sparse_column_lengths(memory, &liked);
    return self;
}

/* Of the first `count` users. */
static nn_value *loss_of(const gnn_lesson *self, nn_tape *tape, int32_t count, uint64_t seed) {
    nn_tape_reset(tape, seed);
    nn_batch batch = {count, (const int64_t[]){0, 1, 2, 3}, random_stream(seed, 0), 1};
    return gnn_lesson_loss(self, tape, &batch);
}

static void expect_gradients(gnn_design design, int32_t negatives) {
    SCRATCH(memory);
    const float step = 0.004F;
    gnn_lesson self = lesson_of(memory, design, negatives);
    const nn_network *all = self.network.parameters;
    nn_tape *tape = nn_tape_new(memory, all, NN_TRAINING, 1);
    nn_tape *probe = nn_tape_new(memory, all, NN_TRAINING, 1);
    nn_backward(loss_of(&self, tape, USERS, 3), 1);
    for (int position = 0; position < all->count; position++) {
        nn_parameter *each = all->parameters[position];
        for (int32_t at = 0; at < each->rows * each->width; at++) {
            float kept = each->values[at];
            each->values[at] = kept + step;
            float above = *loss_of(&self, probe, USERS, 3)->values;
            each->values[at] = kept - step;
            float slope = (above - *loss_of(&self, probe, USERS, 3)->values) / (2 * step);
            each->values[at] = kept;
            const float *row = nn_gradient_row(tape, each, at / each->width);
            cr_assert_float_eq(row ? row[at % each->width] : 0, slope, 0.003 + 0.01 * fabsf(slope),
                               "%s[%d]", each->name, at);
        }
    }
}

Test(gnn_lesson, gradients_match_finite_differences) {
    AT_EVERY_LEVEL(level)
    expect_gradients((gnn_design){.graph = GRAPH_STAR}, ITEMS);
    expect_gradients((gnn_design){.graph = GRAPH_CLIQUE}, 9);
    expect_gradients((gnn_design){.graph = GRAPH_STAR, .head = HEAD_REGRESSION}, 9);
    expect_gradients((gnn_design){.graph = GRAPH_CLIQUE, .objective = OBJECTIVE_LABEL}, 9);
    expect_gradients(
        (gnn_design){.graph = GRAPH_STAR, .objective = OBJECTIVE_LABEL, .head = HEAD_REGRESSION},
        9);
}

/* In how many of 40 steps user 0's loss changes with that number. */
static int steps_swayed(const gnn_lesson *self, const float *number) {
    SCRATCH(memory);
    nn_tape *tape = nn_tape_new(memory, self->network.parameters, NN_TRAINING, 1);
    float *changed = (float *)number;
    float kept = *number;
    int swayed = 0;
    for (uint64_t seed = 0; seed < 40; seed++) {
        float before = *loss_of(self, tape, 1, seed)->values;
        *changed = kept + 3;
        swayed += *loss_of(self, tape, 1, seed)->values != before;
        *changed = kept;
    }
    return swayed;
}

Test(gnn_lesson, a_hidden_visit_leaves_no_trace_in_values_or_weights) {
    SCRATCH(memory);
    for (visit_graph_form form = GRAPH_CLIQUE; form <= GRAPH_STAR; form++) {
        gnn_lesson self = lesson_of(memory, (gnn_design){.graph = form}, ITEMS);
        const facts *known = self.network.facts;
        cr_assert_eq(steps_swayed(&self, &known->values.values[0]), 0);
        cr_assert_eq(steps_swayed(&self, &known->weights[0]), 0);
        cr_assert_gt(steps_swayed(&self, &known->values.values[1]), 20);
        cr_assert_gt(steps_swayed(&self, &known->weights[1]), 20);
    }
}

Test(gnn_lesson, nearness_is_the_same_bits_wherever_a_place_lies) {
    enum { COUNT = 61 };
    SCRATCH(memory);
    matrix axes = normal_matrix(memory, 3, COUNT, 5);
    const float weights[NEARNESS_RANGES] = {1, -2, 0.3F, 4, 0.5F, 6};
    AT_EVERY_LEVEL(level) {
        float scores[COUNT][COUNT] = {0};
        for (int first = 0; first < COUNT; first++) {
            float squares[COUNT];
            for (int at = 0; at < COUNT; at++)
                squares[at] = FAR_AWAY;
            spots rest = {matrix_row(&axes, 0) + first, matrix_row(&axes, 1) + first,
                          matrix_row(&axes, 2) + first};
            nearness_lower(squares, rest, COUNT - first, (spot){0.1F, -0.7F, 0.3F});
            nearness_add(scores[first] + first, squares, COUNT - first, weights);
            for (int at = first; at < COUNT; at++)
                cr_assert_eq(scores[first][at], scores[0][at]);
        }
    }
}
