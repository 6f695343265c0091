#include "filters/models/transfer/folds.h"

#include "filters/math/codes.h"
#include "filters/models/features/words.h"
#include "filters/models/transfer/encoding.h"
#include "pipes/report.h"

#include <math.h>

/* What is learned from all of a domain's ratings. */
typedef struct {
    basis basis;
    encoding users;
    encoding items;
} whole_fit;

static status read_words(arena *memory, const table *text, dictionary *items, const char *name,
                         const transfer_settings *with, sparse *words) {
    SCRATCH(scratch);
    parts *saved = parts_new(scratch);
    vocabulary known;
    TRY(words_fit(&(words_settings){.columns = with->text_columns, .most_words = with->words}, text,
                  saved));
    TRY(words_load(scratch, saved, &known));
    TRY(words_apply(&known, memory, text, items, words));
    int32_t described = 0;
    for (int32_t item = 0; item < words->rows; item++)
        described += sparse_length(words, item) > 0;
    if (described == 0)
        return refuse("it describes none of the %s's items; are the ids those of its ratings?",
                      name);
    report_note("kept %s words, which describe %s of the %s's %s items",
                text_count(words->columns).text, text_count(described).text, name,
                text_count(words->rows).text);
    return OK;
}

static status require_rows(const matrix *vectors, int64_t k, const char *domain, const char *what) {
    points rows = points_of_matrix(*vectors);
    int32_t different = k > 0 ? points_distinct(&rows, (int32_t)k) : 0;
    if (different < k)
        return refuse("clusters is %lld, but the %s has only %d different %s", (long long)k, domain,
                      different, what);
    return OK;
}

static status fit_whole(arena *memory, const training *data, domain_side side,
                        const transfer_settings *with, const sparse *ratings, parts *weights,
                        whole_fit *self) {
    const char *name = domain_names[side];
    parts *own = parts_child(weights, name);
    basis *base = &self->basis;
    *base = (basis){.l2 = isnan(with->rating_l2) ? basis_usual_l2(ratings) : with->rating_l2,
                    .share = 1,
                    .factors = (int32_t)with->rating_factors};
    if (data->given[side])
        TRY_AT(read_words(data->memory, data->given[side],
                          side == DOMAIN_TARGET ? data->items : data->source->items, name, with,
                          &base->words),
               "%s", transfer_inputs[side].name);
    TRY_AT(als_scale(ratings, &base->ratings), "the %s", name);
    TRY(basis_learn(base, data->memory, ratings, data->seed));
    basis_put(parts_child(own, "basis"), base);

    SCRATCH(scratch);
    matrix users = basis_users(base, scratch, ratings);
    matrix items = basis_items(base, scratch, ratings);
    TRY(require_rows(&users, with->clusters, name, "users"));
    TRY(require_rows(&items, with->clusters, name, "items"));
    TRY(encoding_fit(memory, &users, with->clusters, data->seed, parts_child(own, "users"),
                     &self->users));
    TRY(encoding_fit(memory, &items, with->clusters, data->seed, parts_new(memory), &self->items));
    parts_put_number(own, "item_width", encoding_width(&self->items));
    if (side == DOMAIN_TARGET) {
        matrix inputs = encoding_make(&self->items, data->memory, &items, NULL);
        parts_put(weights, "items", ELEMENT_F32, SHAPE(inputs.rows, inputs.width), inputs.values);
    }
    return OK;
}

/* With a further row, which is empty. */
static sparse ratings_without(arena *memory, const folded_domain *self, int fold) {
    const sparse *all = self->ratings;
    sparse rest = sparse_new(memory, all->rows + 1, all->columns, sparse_entries(all), true);
    int64_t kept = 0;
    for (int32_t user = 0; user < all->rows; user++) {
        FOR_ENTRIES (at, all, user) {
            rest.indices[kept] = all->indices[at];
            rest.values[kept] = sparse_value(all, at);
            kept += fold_of(self, user, all->indices[at]) != fold;
        }
        rest.starts[user + 1] = kept;
    }
    rest.starts[rest.rows] = kept;
    return rest;
}

static status make_fold(arena *memory, const whole_fit *whole, uint64_t seed, int fold,
                        folded_domain *self) {
    SCRATCH(scratch);
    sparse rest = ratings_without(scratch, self, fold);
    basis part = whole->basis;
    part.share = 1 - 1.0 / FOLDS;
    TRY(basis_learn(&part, scratch, &rest, seed));
    basis_align(&part, &whole->basis);
    matrix users = basis_users(&part, scratch, &rest);
    matrix items = basis_items(&part, scratch, &rest);
    fold_inputs *made = &self->without[fold];
    made->labels = NEW(memory, int32_t, users.rows);
    made->users = encoding_make(&whole->users, memory, &users, made->labels);
    made->items = encoding_make(&whole->items, memory, &items, NULL);
    return OK;
}

status folds_make(arena *memory, const training *data, domain_side side,
                  const transfer_settings *with, parts *weights, folded_domain *self) {
    bool target = side == DOMAIN_TARGET;
    const source_domain *source = data->source;
    *self = (folded_domain){
        .ratings = target ? &data->taken.seen : &source->taken.seen,
        .user_keys = dictionary_hashes(memory, target ? data->users : source->users, data->seed),
        .item_keys = dictionary_hashes(memory, target ? data->items : source->items, ~data->seed),
        .lowest = INFINITY,
        .highest = -INFINITY};
    for (int64_t at = 0; at < sparse_entries(self->ratings); at++) {
        self->lowest = fmin(self->lowest, sparse_value(self->ratings, at));
        self->highest = fmax(self->highest, sparse_value(self->ratings, at));
    }
    parts_put_number(parts_child(weights, domain_names[side]), "lowest", self->lowest);
    parts_put_number(parts_child(weights, domain_names[side]), "highest", self->highest);

    SCRATCH(scratch);
    whole_fit whole;
    TRY(fit_whole(scratch, data, side, with, self->ratings, weights, &whole));
    self->clusters = encoding_clusters(&whole.users);
    for (int fold = 0; fold < FOLDS; fold++)
        TRY(make_fold(memory, &whole, data->seed, fold, self));
    return OK;
}

double folds_bytes(const sparse *ratings, bool has_text, const transfer_settings *with) {
    enum { WORKING_COPIES = 4, SPARSE_COPIES = 2 };
    double width = TRAITS + 1 + (double)with->rating_factors +
                   (has_text ? (double)with->words : 0) +
                   fmax((double)with->clusters, USUAL_CLUSTERS);
    double rows = (double)ratings->rows + ratings->columns;
    return (FOLDS + WORKING_COPIES) * rows * width * sizeof(float) +
           SPARSE_COPIES * (double)sparse_entries(ratings) * (sizeof(int32_t) + sizeof(float));
}
