/* DMF and NeuMF against PyTorch, with the same weights; towers.py has the other side. */

#include "filters/models/dmf/dmf.h"
#include "filters/models/dmf/tower.h"
#include "filters/models/neumf/network.h"
#include "tests/filters/models/comparing.h"

#include <criterion/criterion.h>
#include <math.h>

enum { USERS = 4, ITEMS = 5 };

static int64_t starts[] = {0, 2, 5, 6, 8};
static int32_t items[] = {0, 2, 0, 1, 4, 1, 0, 3};
static float ratings[] = {5, 3, 4, 4, 2, 5, 3, 5};

static const neural_batch batch = {.count = 3,
                                   .negatives = 2,
                                   .entries = (const int64_t[]){2, 0, 4},
                                   .users = (const int32_t[]){1, 0, 1},
                                   .items = (const int32_t[]){0, 0, 4, 2, 4, 3, 3, 1, 2}};

static void compare(const char *kind, neural_model (*make)(const training *, const void *),
                    const char *name, const char *choice) {
    SCRATCH(memory);
    parts *expected =
        parts_child(reference_read(memory, "tests/filters/models/towers.json"), choice);
    json_t *given = json_keep(memory, json_pack("{s:i, s:i, s:[ii], s:s}", "dropout", 0, "factors",
                                                4, "hidden", 6, 5, name, choice));
    void *settings;
    cr_assert_eq(options_read(memory, model_kind_named(kind)->options, given, &settings, NULL), OK);
    sparse seen = {USERS, ITEMS, starts, items, ratings};
    training data = {.memory = memory,
                     .taken = histories_from(memory, seen, (feedback){FEEDBACK_RATING, 1})};
    neural_model net = make(&data, settings);
    take_weights(net.lesson.network, parts_child(expected, "weights"));
    if (net.read)
        net.read(net.lesson.context, memory, &data.taken);
    queries asked = {
        .memory = memory, .count = USERS, .users = (int32_t[]){0, 1, 2, 3}, .taken = data.taken};
    expect_scores(&net, USERS, &asked, expected);

    nn_tape *tape = nn_tape_new(memory, net.lesson.network, NN_TRAINING, 1);
    nn_value *loss = net.loss(net.lesson.context, tape, &batch);
    reference_expect(expected, "loss_value", loss);
    nn_backward(loss, 1);
    reference_expect_gradients(expected, tape);
}

Test(towers, dmf_matches_pytorch) {
    compare("dmf", dmf_network, "loss", "rating");
    compare("dmf", dmf_network, "loss", "binary");
}

Test(towers, neumf_matches_pytorch) {
    for (int form = 0; neumf_form_names[form]; form++)
        compare("neumf", neumf_network, "form", neumf_form_names[form]);
}

/* Row 1, for the pair at entry 3. */
static const float *blind_vector(arena *memory, const nn_network *network, const tower *side,
                                 uint64_t seed) {
    nn_tape *tape = nn_tape_new(memory, network, NN_TRAINING, 1);
    nn_tape_reset(tape, seed);
    partners unseen = {1, &side->input.indices[3], &side->input.values[3]};
    return tower_blind_vectors(side, tape, (int32_t[]){1}, 1, unseen)->values;
}

Test(towers, dropout_hides_other_pairs_by_lot_and_the_one_in_question_always) {
    enum { WIDTH = 16, STEPS = 400 };
    SCRATCH(memory);
    nn_network *network = nn_network_new(memory, 1);
    tower side = tower_new(network, "user", ITEMS, &(integer_list){1, (int64_t[]){WIDTH}}, WIDTH);
    side.dropout = 0.25;
    for (int entry = 2; entry <= 4; entry++) {
        float *changed = arena_copy(memory, ratings, sizeof ratings);
        changed[entry] = -3;
        int felt = 0;
        for (int step = 0; step < STEPS; step++) {
            side.input = (sparse){USERS, ITEMS, starts, items, ratings};
            const float *before = blind_vector(memory, network, &side, step);
            side.input.values = changed;
            const float *after = blind_vector(memory, network, &side, step);
            float distance = 0;
            for (int at = 0; at < WIDTH; at++)
                distance += fabsf(after[at] - before[at]);
            felt += distance > 1e-3;
        }
        cr_assert(entry == 3 ? felt == 0 : abs(felt - STEPS * 3 / 4) < STEPS / 10, "%d", felt);
    }
}
