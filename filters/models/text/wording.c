/* The stored form: the vocabulary under words/, and `weights` f4 [terms + 1]. */

#include "filters/models/text/wording.h"

#include "filters/math/cells.h"
#include "filters/math/solvers/regression.h"

#include <math.h>

enum { FOLDS = 5, NO_FOLD = -1 };
/* A larger feature is penalised less. Cosines differ little, and deserve a large weight. */
static const float match_scale = 10;
/* Each request has a level of its own, so that only differences between its items teach. */
static const float level_scale = 5;

static float cosine(const sparse *requests, int32_t request, const sparse *items, int32_t item) {
    float sum = 0;
    FOR_ENTRIES (at, requests, request) {
        int64_t shared = sparse_find(items, item, requests->indices[at]);
        sum += shared < 0 ? 0 : requests->values[at] * items->values[shared];
    }
    return sum;
}

static float score_of(const wording *self, const sparse *requests, int32_t request, int32_t item) {
    const sparse *items = &self->descriptions;
    int32_t row = self->texts->descriptions.codes[item];
    if (row == NO_CODE)
        return NAN;
    float sum = self->weights[items->columns] * cosine(requests, request, items, row);
    FOR_ENTRIES (at, items, row)
        sum += self->weights[items->indices[at]] * items->values[at];
    return sum;
}

typedef struct {
    wording judge;
    sparse requests; /* [distinct requests, terms] */
    const sparse *grades;
    float l2;
} lesson;

/* An example is the sum of three of these rows, so no description is copied for each of its pairs.
 * [descriptions + 1 + users, terms + 1 + users]: each description, the match, each user's level */
static sparse basis_of(arena *memory, const sparse *items, int32_t users) {
    cell_list cells = {.memory = memory};
    for (int32_t item = 0; item < items->rows; item++)
        FOR_ENTRIES (at, items, item)
            cell_list_add(&cells, item, items->indices[at], items->values[at]);
    for (int32_t at = 0; at <= users; at++)
        cell_list_add(&cells, items->rows + at, items->columns + at, 1);
    return cell_list_finish(&cells, items->rows + 1 + users, items->columns + 1 + users);
}

/* Ridge regression on the requests outside one fold. weights: [terms + 1] */
static void solve(const lesson *self, int left_out, float *weights) {
    SCRATCH(scratch);
    const sparse *items = &self->judge.descriptions;
    const sparse *grades = self->grades;
    int32_t terms = items->columns;
    cell_list cells = {.memory = scratch};
    matrix targets = matrix_new(scratch, (int32_t)sparse_entries(grades), 1);
    targets.rows = 0;
    for (int32_t user = 0; user < grades->rows; user++) {
        int32_t request = self->judge.texts->requests.codes[user];
        if (request % FOLDS == left_out)
            continue;
        FOR_ENTRIES (pair, grades, user) {
            int32_t row = targets.rows++;
            int32_t item = self->judge.texts->descriptions.codes[grades->indices[pair]];
            cell_list_add(&cells, row, item, 1);
            cell_list_add(&cells, row, items->rows,
                          match_scale * cosine(&self->requests, request, items, item));
            cell_list_add(&cells, row, items->rows + 1 + user, level_scale);
            targets.values[row] = grades->values[pair] - 0.5F;
        }
    }
    sparse basis = basis_of(scratch, items, grades->rows);
    sparse features = cell_list_finish(&cells, targets.rows, basis.rows);
    matrix solved = matrix_new(scratch, basis.columns, 1);
    matrix favoured = matrix_new(scratch, basis.columns, 1); /* none */
    regression_solve(&(regression){&features, &targets, &self->l2, &favoured, .basis = &basis},
                     &solved);
    solved.values[terms] *= match_scale;
    memcpy(weights, solved.values, ((size_t)terms + 1) * sizeof *weights);
}

static void score_unseen(const lesson *self, float *weights, float *scores) {
    for (int fold = 0; fold < FOLDS; fold++) {
        solve(self, fold, weights);
        for (int32_t user = 0; user < self->grades->rows; user++) {
            int32_t request = self->judge.texts->requests.codes[user];
            if (request % FOLDS == fold)
                FOR_ENTRIES (at, self->grades, user)
                    scores[at] =
                        score_of(&self->judge, &self->requests, request, self->grades->indices[at]);
        }
    }
}

static status fit_vocabulary(int64_t letters, const dictionary *descriptions, parts *saved) {
    SCRATCH(scratch);
    table *rows = table_new(scratch);
    table_resize(rows, descriptions->count);
    column *text = table_add(rows, "text", COLUMN_TEXT, (dictionary *)descriptions);
    for (int32_t at = 0; at < descriptions->count; at++)
        text->codes[at] = at;
    table_share(rows, "item", text);
    return words_fit(&(words_settings){.weights = WEIGH_LOG_TF_IDF, .letters = letters}, rows,
                     saved);
}

static status open_vectors(arena *memory, const parts *saved, const texts *given, wording *self) {
    self->texts = given;
    TRY(words_load(memory, parts_child(saved, "words"), &self->known));
    self->descriptions = words_of_texts(&self->known, memory, given->descriptions.words);
    return OK;
}

/* The rows of the regression, and their transpose. */
static double lesson_bytes(const wording *judge, const sparse *grades) {
    double cells =
        3 * (double)sparse_entries(grades) + (double)sparse_entries(&judge->descriptions);
    return cells * (3 * sizeof(int32_t) + 2 * sizeof(float));
}

status wording_fit(const wording_settings *with, const texts *given, const sparse *grades,
                   parts *saved, float *unseen) {
    SCRATCH(scratch);
    lesson self = {.grades = grades, .l2 = (float)with->l2};
    TRY(fit_vocabulary(with->letters, given->descriptions.words, parts_child(saved, "words")));
    TRY(open_vectors(scratch, saved, given, &self.judge));
    int32_t terms = self.judge.known.terms->count;
    float *weights = parts_add(saved, "weights", ELEMENT_F32, SHAPE(terms + 1));
    weights[terms] = 1;
    if (!grades)
        return OK;
    TRY(memory_require(lesson_bytes(&self.judge, grades), "weighing the descriptions' words"));
    self.judge.weights = weights;
    self.requests = words_of_texts(&self.judge.known, scratch, given->requests.words);
    if (unseen)
        score_unseen(&self, weights, unseen);
    solve(&self, NO_FOLD, weights);
    return OK;
}

status wording_load(arena *memory, const parts *saved, const texts *given, wording *self) {
    const tensor *weights;
    TRY(open_vectors(memory, saved, given, self));
    TRY(parts_get(saved, "weights", ELEMENT_F32, SHAPE(self->known.terms->count + 1), &weights));
    self->weights = weights->data;
    return OK;
}

void wording_add(const wording *self, const queries *asked, const sparse *candidates, float factor,
                 float *scores) {
    SCRATCH(scratch);
    for (int32_t query = 0; query < asked->count; query++, arena_clear(scratch)) {
        dictionary *text = dictionary_new(scratch, "");
        dictionary_append(text, texts_request(self->texts, asked, query));
        sparse request = words_of_texts(&self->known, scratch, text);
        FOR_ENTRIES (at, candidates, query)
            scores[at] += factor * score_of(self, &request, 0, candidates->indices[at]);
    }
}
