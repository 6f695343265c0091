/* ials: alternating least squares for implicit feedback (Hu, Koren and Volinsky 2008). It minimises
 *
 *     sum over liked pairs of (1 + alpha * strength) (1 - user . item)^2
 *     + sum over all other pairs of (user . item)^2
 *     + sum over users and items of l2 * (its number of liked pairs)^l2_exponent * |vector|^2
 *
 * Each side's solve needs the other's Gram matrix. Both sides are first rotated to make that matrix
 * diagonal, so a conjugate gradient step costs no product with it, and is well preconditioned.
 *
 * A rank has the pairs of a band of users and of a band of items, and solves for those. */

#include "filters/math/bands.h"
#include "filters/math/solvers/ridge.h"
#include "filters/models/factors.h"
#include "filters/models/saved.h"
#include "pipes/report.h"

#define LEAST_L2 1e-6
#define MOST_WEIGHT 1e6

enum { ROW_COST = 12 }; /* a vector takes about as long to rotate and set up as so many pairs */

typedef struct {
    int64_t factors;
    int64_t epochs;
    double l2;
    double l2_exponent;
    double alpha;
    int64_t steps;
} settings;

static const option options[] = {
    OPTION_FACTORS(settings, 64),
    OPTION_EPOCHS(settings, 15),
    OPTION_REAL(settings, l2, 25, .min = LEAST_L2, .max = MOST_WEIGHT,
                .help = "penalty on the squared length of each vector"),
    OPTION_REAL(settings, l2_exponent, 0.5, .max = 1,
                .help = "the penalty grows as a user's or item's number of pairs to this power"),
    OPTION_REAL(settings, alpha, 50, .max = MOST_WEIGHT,
                .help = "a liked pair weighs 1 + alpha * its strength, and any other pair 1"),
    OPTION_INT(settings, steps, 2, .min = 1, .max = 1000,
               .help = "most conjugate gradient steps per vector and epoch"),
    {0},
};

static ridge problem_for(const settings *with, const sparse *liked, const matrix *known,
                         const float *spectrum) {
    return (ridge){.pairs = liked,
                   .known = known,
                   .weight = {0, (float)with->alpha},
                   .target = {1, (float)with->alpha},
                   .diagonal = spectrum,
                   .l2 = (float)with->l2,
                   .l2_exponent = (float)with->l2_exponent,
                   .held = NO_COLUMN,
                   .steps = (int32_t)with->steps};
}

static double total_confidence(const sparse *liked, double alpha) {
    double sum = 0;
    for (int64_t at = 0; at < sparse_entries(liked); at++)
        sum += 1 + alpha * sparse_value(liked, at);
    return sum;
}

static double bytes(const training *data, const void *given) {
    const settings *with = given;
    return factors_bytes(data, with->factors, 0) + matrix_diagonalize_bytes((int32_t)with->factors);
}

/* The users, or the items. */
typedef struct {
    matrix *vectors;
    banded pairs;
    sparse own_pairs; /* both: just this rank's band */
    matrix own_vectors;
} side;

static side side_of(arena *memory, team holders, const sparse *share, matrix *vectors) {
    banded pairs = bands_deal(memory, holders, share, ROW_COST);
    return (side){vectors, pairs, sparse_slice(memory, &pairs.share, pairs.first, pairs.count),
                  matrix_band(vectors, pairs.first, pairs.count)};
}

static side side_of_items(arena *memory, const side *users, matrix *vectors) {
    team holders = users->pairs.holders;
    sparse transposed = sparse_transpose(memory, &users->pairs.share);
    side items = side_of(memory, holders, &transposed, vectors);
    if (items.pairs.share.indices != transposed.indices)
        sparse_free(&transposed);
    return items;
}

static void pool_vectors(const side *self) {
    team_pool(self->pairs.holders, self->vectors->values,
              (size_t)self->vectors->width * sizeof(float), self->pairs.bounds);
}

/* Half an epoch. The totals are of this rank's band. */
static status solve_side(const settings *with, side *unknown, side *known, float *spectrum,
                         ridge_totals *totals) {
    TRY(matrix_diagonalize_among(known->pairs.holders, &known->own_vectors, &unknown->own_vectors,
                                 (int32_t)with->factors, spectrum));
    pool_vectors(known);
    ridge problem = problem_for(with, &unknown->own_pairs, known->vectors, spectrum);
    problem.tolerance = 1e-3F;
    *totals = ridge_solve_all(&problem, &unknown->own_vectors);
    return OK;
}

static status fit(const training *data, const void *given, parts *weights) {
    const settings *with = given;
    SCRATCH(scratch);
    embeddings fitted = factors_add(weights, data, with->factors, 0);
    float *spectrum = parts_add(weights, "spectrum", ELEMENT_F32, SHAPE(fitted.items.width));
    parts_put_number(weights, "l2", with->l2);
    parts_put_number(weights, "l2_exponent", with->l2_exponent);
    parts_put_number(weights, "alpha", with->alpha);

    side users = side_of(scratch, data->holders, &data->taken.liked, &fitted.users);
    side items = side_of_items(scratch, &users, &fitted.items);
    factors_randomize(&fitted, &users.pairs.share, 0.1, data->seed);
    double confidence = team_total(data->holders, total_confidence(&users.own_pairs, with->alpha));
    double loss = 1;
    /* Users come last, so that the saved spectrum is the items', which new users need. */
    for (int64_t epoch = 1; epoch <= with->epochs; epoch++) {
        ridge_totals of_items;
        ridge_totals of_users;
        TRY(solve_side(with, &items, &users, spectrum, &of_items));
        TRY(solve_side(with, &users, &items, spectrum, &of_users));
        double objective = team_total(data->holders, of_items.penalty + of_users.objective);
        loss = 1 + objective / confidence; /* vectors of zeros lose 1 */
        TRY(factors_report_epoch(epoch, with->epochs, loss));
    }
    pool_vectors(&users);
    if (loss > 0.9999)
        report_note(
            "the vectors are close to zero, so the scores mean little; lower l2 or raise alpha");
    return factors_check(&fitted);
}

static void fold(const void *context, const embeddings *fitted, const queries *asked, int32_t query,
                 float *vector) {
    ridge problem = *(const ridge *)context;
    problem.pairs = &asked->taken.liked;
    problem.known = &fitted->items;
    ridge_solve(&problem, query, 1, vector);
}

static status load(model *self, const parts *weights) {
    ridge *problem = NEW(self->memory, ridge, 1);
    embeddings fitted;
    TRY(factors_load(self, weights, 0, fold, problem, &fitted));
    settings with = {.steps = 2 * (int64_t)fitted.items.width};
    const tensor *spectrum = NULL;
    TRY(saved_number(weights, "l2", LEAST_L2, MOST_WEIGHT, &with.l2));
    TRY(saved_number(weights, "l2_exponent", 0, 1, &with.l2_exponent));
    TRY(saved_number(weights, "alpha", 0, MOST_WEIGHT, &with.alpha));
    TRY(parts_get(weights, "spectrum", ELEMENT_F32, SHAPE(fitted.items.width), &spectrum));
    *problem = problem_for(&with, NULL, NULL, spectrum->data);
    return OK;
}

const model_kind ials_model = {
    .name = "ials",
    .summary = "Learn user and item vectors by alternating least squares on implicit feedback",
    .details =
        "A score is the dot product of two vectors, fitted to be 1 for liked pairs and 0 for "
        "all others. Raise `alpha` for sparser data, and `l2` for less of it. With "
        "`l2_exponent: 0` this is the model of Hu, Koren and Volinsky; on binary data, the "
        "implicit library's `regularization` is then `l2`, and its `alpha` is `alpha` + 1. "
        "A new user's vector is solved from their history.",
    .options = options,
    .bytes = bytes,
    .divides = DIVIDES_USERS,
    .fit = fit,
    .load = load,
    SCORED_BY_FACTORS,
};
