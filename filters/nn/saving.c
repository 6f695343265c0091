/* The stored forms of training. Both are checkpoints:
 *
 *   in progress   identity, standing, points, weights/, and until it is finished moments/, best/
 *   rescued       round, subject, epochs, weights/ */

#include "filters/nn/course.h"
#include "pipes/report.h"

#include <unistd.h>

enum {
    STANDING_NUMBERS = sizeof(nn_standing) / sizeof(double),
    POINT_NUMBERS = sizeof(nn_point) / sizeof(double),
};

static size_t bytes_of(const nn_parameter *self) {
    return (size_t)self->rows * (size_t)self->width * sizeof(float);
}

void nn_course_plot(nn_course *self, nn_point point) {
    const char *measure = self->lesson->measure ? self->lesson->measure : "validation";
    const char *curve = self->lesson->curve ? self->lesson->curve : "loss";
    PUSH(self->memory, self->points, self->point_count) = point;
    report_point(point.validated ? measure : curve,
                 (double)self->lesson->epochs_before + point.epoch, point.value);
}

void nn_course_keep_best(nn_course *self, double judged) {
    const nn_network *network = self->lesson->network;
    for (int at = 0; at < network->count; at++)
        if (!network->parameters[at]->frozen)
            memcpy(self->best[at], network->parameters[at]->values,
                   bytes_of(network->parameters[at]));
    self->now.has_best = true;
    self->now.best_epoch = self->now.epochs;
    self->now.best = judged;
    self->now.waited = 0;
}

void nn_course_restore_best(nn_course *self) {
    const nn_network *network = self->lesson->network;
    for (int at = 0; at < network->count; at++)
        if (!network->parameters[at]->frozen)
            memcpy(network->parameters[at]->values, self->best[at],
                   bytes_of(network->parameters[at]));
}

/* Names the arrays that a checkpoint holds, where they lie in this process. */
static parts *arrays_of(arena *memory, const nn_course *self, const nn_standing *standing) {
    const nn_network *network = self->lesson->network;
    int moments = nn_moment_count(self->optimizer->kind);
    parts *tree = parts_new(memory);
    for (int at = 0; at < network->count; at++) {
        const nn_parameter *each = network->parameters[at];
        if (each->frozen)
            continue;
        parts_put(parts_child(tree, "weights"), each->name, ELEMENT_F32,
                  SHAPE(each->rows, each->width), each->values);
        if (standing->finished)
            continue;
        parts_put(parts_child(tree, "moments"), each->name, ELEMENT_F32,
                  SHAPE(moments, each->rows, each->width), self->optimizer->moments[at]);
        if (standing->has_best)
            parts_put(parts_child(tree, "best"), each->name, ELEMENT_F32,
                      SHAPE(each->rows, each->width), self->best[at]);
    }
    return tree;
}

/* Fills every array of `wanted` from `saved`, or none. */
static status fill(const parts *wanted, const parts *saved) {
    int count;
    const tensor *const *arrays = parts_list(wanted, &count);
    for (int copies = 0; copies < 2; copies++)
        for (int at = 0; at < count; at++) {
            const tensor *found;
            TRY(parts_get(saved, arrays[at]->name, arrays[at]->type, arrays[at]->shape, &found));
            if (copies && tensor_bytes(found))
                memcpy(arrays[at]->data, found->data, tensor_bytes(found));
        }
    return OK;
}

void nn_course_save(nn_course *self) {
    SCRATCH(scratch);
    self->now.optimizer_steps = (double)self->optimizer->steps;
    parts *tree = arrays_of(scratch, self, &self->now);
    parts_put_text(tree, "identity", self->identity.text);
    parts_put(tree, "standing", ELEMENT_F64, SHAPE(STANDING_NUMBERS), &self->now);
    parts_put(tree, "points", ELEMENT_F64, SHAPE(self->point_count, POINT_NUMBERS), self->points);
    if (parts_check_finite(tree) == OK) /* or the loop is about to find that it has diverged */
        checkpoint_save(&self->kept, tree);
}

void nn_course_follow_weights(nn_course *self) {
    const nn_network *network = self->lesson->network;
    TEAM_FOLLOW(self->ranks, self->now);
    for (int at = 0; at < network->count; at++)
        if (!network->parameters[at]->frozen)
            team_broadcast(self->ranks, LEAD, network->parameters[at]->values,
                           bytes_of(network->parameters[at]));
}

void nn_course_follow_all(nn_course *self) {
    SCRATCH(scratch);
    TEAM_FOLLOW(self->ranks, self->optimizer->steps);
    if (self->optimizer->steps == 0) {
        nn_course_follow_weights(self);
        return;
    }
    TEAM_FOLLOW(self->ranks, self->now);
    int count;
    const tensor *const *arrays = parts_list(arrays_of(scratch, self, &self->now), &count);
    for (int at = 0; at < count; at++)
        team_broadcast(self->ranks, LEAD, arrays[at]->data, tensor_bytes(arrays[at]));
}

static checksum identity_of(const nn_course *self) {
    SCRATCH(scratch);
    const nn_lesson *lesson = self->lesson;
    const nn_settings *with = self->with;
    const int64_t numbers[] = {lesson->examples,      (int64_t)lesson->seed,
                               lesson->epochs_before, with->epochs,
                               with->batch,           with->optimizer,
                               with->patience,        self->threads * team_size(self->ranks)};
    const char *text = text_format(scratch, "%a %a %s", with->learning_rate, with->l2,
                                   checksum_of((span){(const char *)numbers, sizeof numbers}).text);
    for (int at = 0; at < lesson->network->count; at++) {
        const nn_parameter *each = lesson->network->parameters[at];
        text = text_format(scratch, "%s %s", checksum_of(span_of(text)).text,
                           checksum_of((span){(const char *)each->values, bytes_of(each)}).text);
    }
    return checksum_of(span_of(text));
}

static status restore(nn_course *self) {
    SCRATCH(scratch);
    parts *saved;
    const char *identity;
    const tensor *standing;
    const tensor *points;
    TRY(checkpoint_read(scratch, self->kept.path, &saved));
    if (parts_get_text(saved, "identity", &identity) != OK || !same(identity, self->identity.text))
        return refuse("%s is from other training", self->kept.path);
    TRY(parts_get(saved, "standing", ELEMENT_F64, SHAPE(STANDING_NUMBERS), &standing));
    TRY(parts_get(saved, "points", ELEMENT_F64, SHAPE(ANY_LENGTH, POINT_NUMBERS), &points));
    const nn_standing *then = standing->data;
    const double counts[] = {then->epochs, then->steps, then->optimizer_steps, then->best_epoch};
    for (int at = 0; at < COUNT_OF(counts); at++)
        if (counts[at] < 0 || counts[at] > 0x1p53)
            return refuse("%s is damaged", self->kept.path);
    TRY(fill(arrays_of(scratch, self, then), saved));
    self->now = *then;
    self->optimizer->steps = (int64_t)then->optimizer_steps;
    for (int64_t at = 0; at < points->shape.lengths[0]; at++)
        nn_course_plot(self, ((const nn_point *)points->data)[at]);
    return OK;
}

/* These lines are not notes, which the cache would repeat for every later run. */
void nn_course_resume(nn_course *self) {
    self->kept = checkpoint_next(self->memory);
    if (!self->kept.path)
        return;
    self->identity = identity_of(self);
    if (access(self->kept.path, F_OK) != 0)
        return;
    if (restore(self) != OK)
        fprintf(stderr, "ignored a checkpoint: %s\n", error_message());
    else
        fprintf(stderr, "resumed from a checkpoint, %s epoch %.0f\n",
                self->now.finished ? "after" : "in",
                (double)self->lesson->epochs_before + self->now.epochs + !self->now.finished);
}

static const char *subject_of(const nn_course *self) {
    return self->lesson->subject ? self->lesson->subject : "";
}

static status write_rescue(nn_course *self, const char *path, double epochs) {
    SCRATCH(scratch);
    parts *tree = parts_new(scratch);
    nn_course_restore_best(self);
    nn_network_put(self->lesson->network, parts_child(tree, "weights"));
    parts_put_text(tree, "round", checkpoint_round());
    parts_put_text(tree, "subject", subject_of(self));
    parts_put_number(tree, "epochs", epochs);
    TRY(folder_make(path_folder(scratch, path)));
    return checkpoint_write(path, tree);
}

const char *nn_course_rescue(nn_course *self) {
    const char *path = checkpoint_rescue_path();
    double epochs = (double)self->lesson->epochs_before + self->now.best_epoch;
    if (!self->now.has_best)
        return self->lesson->validate ? "That was before any validation, so there is no checkpoint"
                                      : "No epoch ended well, so there is no checkpoint";
    if (!path)
        return "This command keeps no checkpoint";
    if (write_rescue(self, path, epochs) != OK)
        return text_format(self->memory, "The checkpoint was not kept: %s", error_message());
    return text_format(self->memory,
                       "The last good weights, of epoch %.0f, are kept: set resume to %s to go on "
                       "from them, and also epochs to %.0f to use them as they are",
                       epochs, path, epochs);
}

static status take_rescued(nn_course *self, const parts *saved, bool *taken) {
    SCRATCH(scratch);
    const char *round;
    const char *subject;
    double epochs;
    if (parts_get_text(saved, "round", &round) != OK ||
        parts_get_text(saved, "subject", &subject) != OK ||
        parts_get_number(saved, "epochs", &epochs) != OK || epochs < 1 || epochs > INT32_MAX)
        return refuse("it is not a checkpoint that was kept when training diverged");
    /* Weights from another round may have learned this round's test rows. */
    *taken = same(round, checkpoint_round());
    if (!*taken) {
        report_note("resume is for %s%.*s; any other starts afresh",
                    *round ? "round " : "training without rounds", SHOW(span_of(round)));
        return OK;
    }
    if (!same(subject, subject_of(self)))
        return refuse("it learned from other rows or with another seed, so it may have seen the "
                      "rows that are now held out");
    parts *wanted = parts_new(scratch);
    nn_network_put(self->lesson->network, parts_child(wanted, "weights"));
    TRY_AT(fill(wanted, saved), "it is from another model or other sizes");
    self->now.epochs = (double)(int64_t)epochs;
    report_note("went on from the weights of epoch %.0f", self->now.epochs);
    return OK;
}

status nn_course_start_from(nn_course *self, const char *path, bool *taken) {
    SCRATCH(scratch);
    parts *saved;
    TRY_AT(checkpoint_read(scratch, path, &saved), "resume");
    TRY_AT(take_rescued(self, saved, taken), "resume: %s", path);
    return OK;
}
