#include "filters/nn/loop.h"
#include "filters/nn/operations.h"
#include "pipes/checkpoint.h"
#include "pipes/files.h"

#include <criterion/criterion.h>
#include <malloc.h>
#include <math.h>
#include <omp.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { EXAMPLES = 41, WIDTH = 3, MOST_EPOCHS = 40 };

/* Learns a number for each example through a table and a layer. */
typedef struct {
    nn_lesson lesson;
    nn_settings with;
    nn_parameter *table;
    nn_layer layer;
    double dropout;
    int visits[EXAMPLES];
    int64_t fatal_epoch; /* the process ends midway through it */
    int64_t wild_epoch;  /* its loss is NaN */
    const double *figures;
    int validations;
    float biases[MOST_EPOCHS]; /* at each validation */
    size_t heap[MOST_EPOCHS];  /* as each epoch begins */
} pupil;

static nn_value *loss(void *context, nn_tape *tape, nn_batch *batch) {
    pupil *self = context;
    int32_t *rows = NN_NEW(tape, int32_t, batch->count);
    float *targets = NN_NEW(tape, float, batch->count);
    for (int32_t at = 0; at < batch->count; at++) {
        rows[at] = (int32_t)batch->examples[at];
        targets[at] = batch->epoch == self->wild_epoch ? NAN : sinf((float)rows[at]);
        self->visits[rows[at]]++;
        if (batch->epoch == self->fatal_epoch && rows[at] == 0)
            _exit(0);
    }
    nn_value *vectors = nn_dropout(nn_embed(tape, self->table, rows, batch->count), self->dropout);
    return nn_squared_error(nn_dense(vectors, self->layer, ACTIVATION_NONE), targets);
}

static double validate(void *context) {
    pupil *self = context;
    self->biases[self->validations] = self->layer.bias->values[0];
    return self->figures ? self->figures[self->validations++] : self->layer.bias->values[0];
}

static void weigh_heap(void *context, int64_t epoch, uint64_t seed) {
    (void)seed;
    ((pupil *)context)->heap[epoch - 1] = mallinfo2().uordblks;
}

static pupil *pupil_new(arena *memory, int64_t epochs) {
    pupil *self = NEW(memory, pupil, 1);
    nn_network *network = nn_network_new(memory, 1);
    self->table = nn_table_new(network, "table", EXAMPLES, WIDTH, 0.5);
    self->layer = nn_layer_new(network, "layer", WIDTH, 1);
    self->lesson = (nn_lesson){network, EXAMPLES, 2, self, loss, .least_share = 1};
    self->with = (nn_settings){.epochs = epochs, .batch = 8, .learning_rate = 0.05};
    return self;
}

static nn_outcome train(pupil *self) {
    nn_outcome outcome;
    cr_assert_eq(nn_train(&self->lesson, &self->with, &outcome), OK, "%s", error_message());
    return outcome;
}

static void expect_same_table(const pupil *left, const pupil *right, float tolerance) {
    for (int at = 0; at < EXAMPLES * WIDTH; at++)
        cr_assert_leq(fabsf(left->table->values[at] - right->table->values[at]), tolerance);
}

Test(loop, visits_each_example_once_an_epoch_and_learns_the_same_on_any_threads) {
    SCRATCH(memory);
    pupil *pupils[3];
    for (int at = 0; at < COUNT_OF(pupils); at++) {
        omp_set_num_threads(at + 1);
        pupils[at] = pupil_new(memory, 4);
        pupils[at]->lesson.largest_piece = at == 1 ? 3 : 0;
        train(pupils[at]);
        for (int example = 0; example < EXAMPLES; example++)
            cr_assert_eq(pupils[at]->visits[example], 4);
        expect_same_table(pupils[at], pupils[0], 1e-4F);
    }
}

static double lopsided_cost(void *context, int64_t example) {
    (void)context;
    return example == 0 ? 1000 : 1;
}

static nn_value *loss_with_the_dearest_alone(void *context, nn_tape *tape, nn_batch *batch) {
    for (int32_t at = 0; at < batch->count; at++)
        if (batch->count > (batch->examples[at] == 0 ? 1 : 2))
            ((pupil *)context)->visits[0] = -1000;
    return loss(context, tape, batch);
}

Test(loop, shares_a_batch_by_cost_and_learns_the_same) {
    SCRATCH(memory);
    omp_set_num_threads(3);
    pupil *even = pupil_new(memory, 4);
    pupil *weighed = pupil_new(memory, 4);
    weighed->lesson.cost = lopsided_cost;
    weighed->lesson.dearest_piece = 2;
    weighed->lesson.loss = loss_with_the_dearest_alone;
    train(even);
    train(weighed);
    cr_assert_arr_eq(weighed->visits, even->visits, sizeof even->visits);
    expect_same_table(weighed, even, 1e-4F);
}

Test(loop, fits_and_the_heap_does_not_grow) {
    SCRATCH(memory);
    omp_set_num_threads(1);
    pupil *self = pupil_new(memory, MOST_EPOCHS);
    self->lesson.begin_epoch = weigh_heap;
    train(self);
    nn_tape *tape = nn_tape_new(memory, self->lesson.network, NN_SCORING, 1);
    for (int64_t example = 0; example < EXAMPLES; example++)
        cr_assert_lt(loss(self, tape, &(nn_batch){1, &example, .epoch = 1})->values[0], 0.01);
    /* The list of curve points doubles at epochs 17 and 33. Between them malloc's own caches may
     * still settle, but by less than its smallest block in each epoch. */
    enum { FIRST = 17, LAST = 32, SMALLEST_BLOCK = 32 };
    cr_assert_lt(self->heap[LAST], self->heap[FIRST] + (size_t)(LAST - FIRST) * SMALLEST_BLOCK);
}

Test(loop, stops_when_patience_runs_out_and_leaves_the_best_weights) {
    SCRATCH(memory);
    for (int lower = 0; lower < 2; lower++) {
        pupil *self = pupil_new(memory, MOST_EPOCHS);
        self->figures =
            lower ? (const double[]){5, 6, 3, 3, 4, 0} : (const double[]){1, 0, 3, 3, 2, 9};
        self->lesson.validate = validate;
        self->lesson.lower_is_better = lower;
        self->lesson.validate_every = 2;
        self->with.patience = 2;
        nn_outcome outcome = train(self);
        cr_assert(outcome.epochs == 10 && outcome.best_epoch == 6 && outcome.best == 3);
        cr_assert_eq(self->layer.bias->values[0], self->biases[2]);
        cr_assert_neq(self->biases[4], self->biases[2]);
    }
}

static void remove_folder(void *path) {
    folder_remove(path);
}

static const char *new_folder(arena *memory) {
    char *path = text_format(memory, "%s/loop-XXXXXX", folder_for_temporaries());
    cr_assert_not_null(mkdtemp(path));
    arena_defer(memory, remove_folder, path);
    return path;
}

static pupil *judged_pupil(arena *memory, const char *prefix) {
    pupil *self = pupil_new(memory, 5);
    self->dropout = 0.2;
    self->lesson.validate = validate;
    self->lesson.pace = nn_pace_linear;
    checkpoint_enter_round((checkpoint_places){prefix}, "");
    return self;
}

Test(loop, goes_on_from_a_checkpoint_to_the_same_bytes) {
    SCRATCH(memory);
    omp_set_num_threads(1); /* OpenMP's threads do not survive a fork */
    setenv("SLUICE_CHECKPOINT_SECONDS", "0", true);
    const char *prefix = text_format(memory, "%s/key", new_folder(memory));
    pupil *unbroken = judged_pupil(memory, NULL);
    nn_outcome wanted = train(unbroken);
    if (fork() == 0) {
        pupil *doomed = judged_pupil(memory, prefix);
        doomed->fatal_epoch = 3;
        _exit((int)nn_train(&doomed->lesson, &doomed->with, NULL));
    }
    wait(NULL);
    /* The first finds training broken off, and the second finds it finished. */
    for (int visits = 3; visits >= 0; visits -= 3) {
        pupil *again = judged_pupil(memory, prefix);
        nn_outcome found = train(again);
        cr_assert_eq(again->visits[0], visits);
        cr_assert(found.best_epoch == wanted.best_epoch && found.best == wanted.best);
        expect_same_table(again, unbroken, 0);
    }
    pupil *other = judged_pupil(memory, prefix);
    other->table->values[0]++;
    train(other);
    cr_assert_eq(other->visits[0], 5, "another start must not take that checkpoint");
}

Test(loop, divergence_keeps_the_last_good_weights_for_their_own_round) {
    SCRATCH(memory);
    const char *path = text_format(memory, "%s/new/fit.checkpoint", new_folder(memory));
    checkpoint_enter_round((checkpoint_places){.rescue = path}, "fold 1");
    pupil *wild = pupil_new(memory, 9);
    wild->wild_epoch = 3;
    cr_assert_eq(nn_train(&wild->lesson, &wild->with, NULL), REFUSED);
    cr_assert(strstr(error_message(), "diverged in epoch 3") && strstr(error_message(), path));

    pupil *good = pupil_new(memory, 2);
    train(good);
    pupil *rescued = pupil_new(memory, 2);
    rescued->with.resume = path;
    train(rescued);
    cr_assert_eq(rescued->visits[0], 0);
    expect_same_table(rescued, good, 0);

    checkpoint_enter_round((checkpoint_places){0}, "fold 2");
    train(rescued);
    cr_assert_eq(rescued->visits[0], 2);
}

Test(loop, a_following_lesson_that_diverges_keeps_the_weights_it_began_with) {
    SCRATCH(memory);
    const char *path = text_format(memory, "%s/fit.checkpoint", new_folder(memory));
    checkpoint_enter_round((checkpoint_places){.rescue = path}, "");
    pupil *wild = pupil_new(memory, 9);
    wild->lesson.epochs_before = 4;
    wild->wild_epoch = 3;
    cr_assert_eq(nn_train(&wild->lesson, &wild->with, NULL), REFUSED);
    pupil *rescued = pupil_new(memory, 4);
    rescued->with.resume = path;
    train(rescued);
    expect_same_table(rescued, pupil_new(memory, 1), 0);
}

Test(network, loading_names_a_part_of_another_shape) {
    SCRATCH(memory);
    parts *tree = parts_new(memory);
    nn_network_put(pupil_new(memory, 1)->lesson.network, tree);
    nn_network *loaded = nn_network_open(memory, tree);
    nn_table_new(loaded, "table", EXAMPLES, WIDTH, 1);
    cr_assert_eq(nn_network_check(loaded), OK);
    nn_layer_new(loaded, "layer", WIDTH, 2);
    cr_assert_eq(nn_network_check(loaded), REFUSED);
    cr_assert_not_null(strstr(error_message(), "layer/weights"));
}
