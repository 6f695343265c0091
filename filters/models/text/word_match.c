/* word_match: ranks items against a text by their words alone. See wording.h. */

#include "filters/models/features/terms.h"
#include "filters/models/text/wording.h"

typedef struct {
    text_list columns;
    int64_t letters;
    bool learn;
    double l2;
} settings;

static const option options[] = {
    OPTION_DESCRIPTION(settings),
    OPTION_INT(settings, letters, 3, .max = LONGEST_RUN,
               .help = "terms are runs of 2 to this many characters; 0 takes whole words"),
    OPTION_FLAG(settings, learn, true,
                .help = "weigh the terms by the ratings; false gives the plain cosine"),
    OPTION_REAL(settings, l2, 1, .above = true, .max = 1e9, .help = "penalty on the weights"),
    {0},
};

typedef struct {
    texts texts;
    wording judge;
} state;

static status check(const void *given) {
    const settings *with = given;
    return with->letters == 1 ? refuse("`letters` is 1; expected 0, or 2 and more") : OK;
}

static status fit(const training *data, const void *given, parts *weights) {
    const settings *with = given;
    texts known;
    sparse grades;
    TRY(texts_fit(data, &with->columns, weights, &known));
    if (with->learn)
        TRY(texts_grades(&known, data, &grades));
    return wording_fit(&(wording_settings){with->letters, with->l2}, &known,
                       with->learn ? &grades : NULL, parts_child(weights, "wording"), NULL);
}

static status load(model *self, const parts *weights) {
    state *own = NEW(self->memory, state, 1);
    self->state = own;
    TRY(texts_load(self, weights, &own->texts));
    return wording_load(self->memory, parts_child(weights, "wording"), &own->texts, &own->judge);
}

static bool answers(const model *self, const queries *asked, int32_t query) {
    return texts_request(&((const state *)self->state)->texts, asked, query).length > 0;
}

static void score(const model *self, const queries *asked, const sparse *candidates,
                  float *scores) {
    memset(scores, 0, (size_t)sparse_entries(candidates) * sizeof *scores);
    wording_add(&((const state *)self->state)->judge, asked, candidates, 1, scores);
}

const model_kind word_match_model = {
    .name = "word_match",
    .summary = "Rank candidates against a text, by the words of their descriptions",
    .details = "A request is a user with a `text`. A score is the TF-IDF cosine of the request and "
               "the description, plus a learned weight for each term of the description. It knows "
               "every item in `items`, takes a new request as a profile, and needs candidates. It "
               "trains in a moment, so try it before cross_encoder. See docs/models.md.",
    .options = options,
    .inputs = PORTS(TEXT_PORTS),
    .reads_grades = true,
    .knows_described = true,
    .check = check,
    .fit = fit,
    .load = load,
    .answers = answers,
    .score = score,
};
