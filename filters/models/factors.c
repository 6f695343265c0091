#include "filters/models/factors.h"

#include "filters/math/random.h"
#include "filters/math/screen.h"
#include "filters/math/vector.h"
#include "filters/models/saved.h"
#include "pipes/report.h"

#include <math.h>

/* The items' taste columns at length 1. Made on first use, since most runs never ask. */
typedef struct {
    arena *memory;
    matrix vectors;
    const screen *screen;
} directions;

typedef struct {
    embeddings fitted;
    const screen *screen;
    directions *directions;
    fold_in *fold; /* or NULL */
    const void *context;
} state;

matrix factors_add_vectors(parts *weights, const char *name, int32_t rows, int32_t width) {
    return (matrix){rows, width, parts_add(weights, name, ELEMENT_F32, SHAPE(rows, width))};
}

embeddings factors_add(parts *weights, const training *data, int64_t factors, int32_t extra) {
    int32_t width = lanes_padded(factors + extra);
    parts_put_number(weights, "factors", (double)factors);
    matrix users = factors_add_vectors(weights, "users", data->taken.seen.rows, width);
    matrix items = factors_add_vectors(weights, "items", data->taken.seen.columns, width);
    return (embeddings){users, items, (int32_t)factors};
}

double factors_bytes(const training *data, int64_t factors, int32_t extra) {
    const sparse *seen = &data->taken.seen;
    double per_vector = (double)sizeof(float) * lanes_padded(factors + extra) + 2 * sizeof(int64_t);
    return ((double)seen->rows + seen->columns) * per_vector +
           (double)sparse_entries(seen) * (sizeof(int32_t) + sizeof(float));
}

void factors_randomize(embeddings *fitted, const sparse *pairs, double length, uint64_t seed) {
    double reach = length * sqrt(3.0 / fitted->factors);
#pragma omp parallel for
    for (int32_t user = 0; user < fitted->users.rows; user++) {
        if (sparse_length(pairs, user) == 0)
            continue;
        generator draws = random_stream(seed, user);
        float *vector = matrix_row(&fitted->users, user);
        for (int32_t at = 0; at < fitted->factors; at++)
            vector[at] = (float)(reach * (2 * random_uniform(&draws) - 1));
    }
}

status factors_report_epoch(int64_t epoch, int64_t epochs, double loss) {
    if (!isfinite(loss))
        return fail("the loss is not finite after epoch %lld", (long long)epoch);
    report_point("loss", (double)epoch, loss);
    report_progress(epoch, epochs);
    return OK;
}

static bool within_reach(const float *values, int64_t count) {
    int outside = 0;
    for (int64_t at = 0; at < count; at++)
        outside |= !(fabsf(values[at]) <= LARGEST_SCREENED);
    return !outside;
}

status factors_check(const embeddings *fitted) {
    int64_t width = fitted->items.width;
    if (within_reach(fitted->users.values, fitted->users.rows * width) &&
        within_reach(fitted->items.values, fitted->items.rows * width))
        return OK;
    return fail("a factor is not finite, or is beyond %g", LARGEST_SCREENED);
}

status factors_get_vectors(const parts *weights, const char *name, int32_t rows, int64_t width,
                           matrix *vectors) {
    const tensor *found = NULL;
    TRY(parts_get(weights, name, ELEMENT_F32, SHAPE(rows, width), &found));
    width = found->shape.lengths[1];
    if (width < 1 || width > WIDEST_SCREEN)
        return refuse("the model has %lld factors, outside 1 to %d", (long long)width,
                      WIDEST_SCREEN);
    *vectors = (matrix){rows, (int32_t)width, found->data};
    return factors_check(&(embeddings){.items = *vectors}) == OK ? OK : REFUSED;
}

static status get_embeddings(const model *self, const parts *weights, embeddings *fitted) {
    TRY(factors_get_vectors(weights, "items", self->items->count, ANY_LENGTH, &fitted->items));
    int32_t width = fitted->items.width;
    TRY(factors_get_vectors(weights, "users", self->users->count, width, &fitted->users));
    fitted->factors = width;
    if (parts_has(weights, "factors"))
        TRY(saved_integer(weights, "factors", 1, width, &fitted->factors));
    return OK;
}

status factors_load(model *self, const parts *weights, int32_t extra, fold_in *fold,
                    const void *context, embeddings *fitted) {
    state *loaded = NEW(self->memory, state, 1);
    *loaded = (state){.fold = fold, .context = context};
    TRY(get_embeddings(self, weights, &loaded->fitted));
    int32_t factors = loaded->fitted.factors;
    int32_t width = loaded->fitted.items.width;
    if (fold && (factors > MOST_FACTORS || width != lanes_padded(factors + extra)))
        return refuse("the model's vectors are %d wide, which does not suit %d factors", width,
                      factors);
    loaded->screen = screen_new(self->memory, &loaded->fitted.items, INFINITY);
    loaded->directions = NEW(self->memory, directions, 1);
    loaded->directions->memory = arena_new(self->memory);
    self->state = loaded;
    if (fitted)
        *fitted = loaded->fitted;
    return OK;
}

static const float *unless_zero(const float *vector, int32_t width) {
    return vector_norm(vector, width) > 0 ? vector : NULL;
}

/* [width], or NULL if the model knows nothing of this user. */
static const float *query_vector(const state *self, const queries *asked, int32_t query) {
    const matrix *users = &self->fitted.users;
    if (asked->users[query] != NO_CODE)
        return unless_zero(matrix_row(users, asked->users[query]), users->width);
    if (!self->fold)
        return NULL;
    float *vector = NEW(asked->memory, float, users->width);
    self->fold(self->context, &self->fitted, asked, query, vector);
    return within_reach(vector, users->width) ? unless_zero(vector, users->width) : NULL;
}

void factors_rank(const model *self, const queries *asked, shortlist *lists) {
    const state *loaded = self->state;
    const float **vectors = NEW(asked->memory, const float *, asked->count);
    for (int32_t query = 0; query < asked->count; query++)
        vectors[query] = query_vector(loaded, asked, query);
    screen_rank(loaded->screen, asked->memory, vectors, asked->count, lists);
}

void factors_score(const model *self, const queries *asked, const sparse *candidates,
                   float *scores) {
    const state *loaded = self->state;
    for (int32_t query = 0; query < asked->count; query++) {
        const float *vector = query_vector(loaded, asked, query);
        FOR_ENTRIES (at, candidates, query)
            scores[at] =
                vector ? screen_score(loaded->screen, vector, candidates->indices[at]) : NAN;
    }
}

static void find_directions(directions *self, const embeddings *fitted) {
    self->vectors = matrix_new(self->memory, fitted->items.rows, fitted->factors);
    for (int32_t item = 0; item < fitted->items.rows; item++) {
        const float *vector = matrix_row(&fitted->items, item);
        double length = vector_norm(vector, fitted->factors);
        for (int32_t at = 0; length > 0 && at < fitted->factors; at++)
            matrix_row(&self->vectors, item)[at] = (float)(vector[at] / length);
    }
    self->screen = screen_new(self->memory, &self->vectors, 1);
}

void factors_similar(const model *self, arena *scratch, const int32_t *items, int32_t count,
                     shortlist *lists) {
    const state *loaded = self->state;
    directions *unit = loaded->directions;
#pragma omp critical(factor_directions)
    if (!unit->screen)
        find_directions(unit, &loaded->fitted);
    const float **vectors = NEW(scratch, const float *, count);
    for (int32_t at = 0; at < count; at++)
        vectors[at] = unless_zero(matrix_row(&unit->vectors, items[at]), unit->vectors.width);
    screen_rank(unit->screen, scratch, vectors, count, lists);
}

void factors_explain(const model *self, const inquiry *asked) {
    const embeddings *fitted = &((const state *)self->state)->fitted;
    FOR_ENTRIES (at, &asked->liked, 0) {
        int32_t liked = asked->liked.indices[at];
        const float *vector = matrix_row(&fitted->items, liked);
        float length = (float)vector_norm(vector, fitted->factors);
        for (int32_t place = 0; length > 0 && place < asked->count; place++) {
            const float *listed = matrix_row(&fitted->items, asked->listed[place].item);
            shortlist_offer(&asked->reasons[place], liked,
                            vector_dot(vector, listed, fitted->factors) / length);
        }
    }
}
