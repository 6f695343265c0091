/* predict.top: each user's best items. */

#include "filters/math/codes.h"
#include "filters/predict/audience.h"
#include "filters/predict/lists.h"
#include "filters/train/train.h"
#include "pipes/sharing.h"

#include <inttypes.h>
#include <sys/param.h>

typedef struct {
    int64_t k;
    text_list signal;
} settings;

static const option options[] = {
    OPTION_INT(settings, k, 10, .min = 1, .help = "most items in a list"),
    OPTION_LIST(settings, signal,
                .help = SIGNAL_HELP "; with several, each gives lists, named in a column `signal`"),
    {0},
};

typedef struct {
    audience asked;
    list_rules rules; /* its candidates have a row for each of the audience */
} request;

static status require_ranking(const model_kind *kind, bool has_candidates) {
    if (kind && !kind->rank && !has_candidates)
        return refuse("%s cannot rank the whole catalogue: connect the input 'candidates'",
                      kind->name);
    return OK;
}

static status check(const outline *self) {
    const text_list *signals = &((const settings *)self->settings)->signal;
    for (int at = 0; at < signals->count; at++)
        if (text_position(signals->values, signals->values[at]) != at)
            return refuse("signal lists '%s' twice", signals->values[at]);
    return require_ranking(train_kind_feeding(self, "model"),
                           self->sources[port_position(self->filter->inputs, "candidates")]);
}

/* Keeps nothing of the rows but who they name. */
static status read_users(stage *self, dictionary **ids) {
    dictionary *named = dictionary_new(stage_arena(self), "user");
    alignment across = {.memory = stage_arena(self), .to = named, .add = true};
    int64_t nameless = 0;
    for (;;) {
        table *batch;
        TRY(stage_next(self, "users", &batch));
        if (!batch)
            break;
        const column *users = table_find(batch, "user");
        alignment_update(&across, users->words);
        for (int64_t row = 0; row < batch->rows; row++)
            nameless += users->codes[row] == NO_CODE;
    }
    report_rows("skipped", nameless, "without a user");
    *ids = ids_in_order(stage_arena(self), named);
    return OK;
}

static status choose_users(stage *self, const model *trained, const briefing *told,
                           const table *candidates, dictionary **ids) {
    if (stage_has_input(self, "users") && stage_round(self)->role != ROUND_FINAL)
        return read_users(self, ids);
    *ids = candidates ? ids_in_order(stage_arena(self), table_find(candidates, "user")->words)
                      : everyone_known(stage_arena(self), trained, told);
    return OK;
}

static status read_denied(stage *self, dictionary *items, const uint8_t **denied) {
    table *rows;
    TRY(read_optional(self, "deny", &rows));
    if (!rows)
        return OK;
    const dictionary *named = table_find(rows, "item")->words;
    uint8_t *marks = NEW(stage_arena(self), uint8_t, items->count);
    for (int32_t code = 0; code < named->count; code++) {
        int32_t item = dictionary_find(items, dictionary_word(named, code));
        if (item != NO_CODE)
            marks[item] = 1;
    }
    *denied = marks;
    return OK;
}

static ranked_list *make_lists(const void *context, arena *memory, int32_t first, int32_t count) {
    const request *wanted = context;
    queries asked = audience_queries(memory, &wanted->asked, first, count);
    list_rules rules = wanted->rules;
    sparse candidates;
    if (rules.candidates) {
        candidates = sparse_slice(memory, rules.candidates, first, count);
        rules.candidates = &candidates;
    }
    return answer_lists(wanted->asked.model, &asked, &rules);
}

/* What could and could not be listed: runs that differ in this are not comparable. */
static status report_terms(stage *self, const request *wanted, const dictionary *items) {
    const audience *asked = &wanted->asked;
    report_fact("masking", "%s", asked->model->repeats ? "none" : "seen");
    report_fact("catalogue", "%d", asked->model->items->count);
    if (!asked->model->repeats)
        TRY(audience_report_pairs(self, asked, "masked", &asked->seen, asked->rows, items));
    if (wanted->rules.candidates)
        TRY(audience_report_pairs(self, asked, "offered", wanted->rules.candidates, NULL, items));
    if (!wanted->rules.denied)
        return OK;
    SCRATCH(scratch);
    const uint64_t *hashes = dictionary_hashes(scratch, items, 0);
    uint64_t sum = 0;
    for (int32_t item = 0; item < items->count; item++)
        sum += wanted->rules.denied[item] ? hashes[item] : 0;
    report_fact("denied", "%016" PRIx64, sum);
    return OK;
}

/* Gives the lists of each signal in turn. */
static status emit_signals(stage *self, model *trained, list_job job) {
    const text_list *signals = &((const settings *)stage_settings(self))->signal;
    for (int at = 0; at < MAX(1, signals->count); at++) {
        if (job.owners->count > 0)
            TRY(model_choose_signal(trained, signals->values[at]));
        job.signal = signals->count > 1 ? signals->values[at] : NULL;
        TRY(emit_lists(self, &job));
    }
    return OK;
}

static status run(stage *self) {
    const settings *with = stage_settings(self);
    arena *memory = stage_arena(self);
    model *trained;
    briefing told;
    table *candidates;
    dictionary *users;
    TRY(read_model(self, &trained));
    list_job job = {.model = trained,
                    .output = "ranked",
                    .owner_column = "user",
                    .owners = dictionary_new(memory, trained->users->space),
                    .item_column = "item",
                    .items = trained->items,
                    .marks_fallbacks = true,
                    .why_empty = "every item on offer is seen or denied",
                    .make = make_lists};
    if (stage_round(self)->role == ROUND_WARM_UP)
        return emit_signals(self, trained, job);
    TRY(read_briefing(self, &told));
    TRY(read_optional(self, "candidates", &candidates));
    TRY(require_ranking(trained->kind, candidates));
    TRY(choose_users(self, trained, &told, candidates, &users));

    request wanted = {0};
    TRY(audience_gather(memory, trained, users, &told, &wanted.asked));
    pair_set offered = {.items = trained->items};
    if (candidates) {
        offered = audience_pairs(memory, &wanted.asked, candidates);
        wanted.rules.candidates = &offered.matrix;
    }
    wanted.rules.length = (int32_t)MIN(with->k, offered.items->count);
    TRY(read_denied(self, offered.items, &wanted.rules.denied));

    TRY(report_terms(self, &wanted, offered.items));
    job.owners = users;
    job.items = offered.items;
    job.longest = wanted.rules.length;
    job.context = &wanted;
    return emit_signals(self, trained, job);
}

const filter predict_top = {
    .name = "predict.top",
    .summary = "List each user's best items",
    .details =
        "Users come out in the order of their ids, and so do items with equal scores. Denied "
        "items are left out, and seen ones unless the model was trained with `repeats`. "
        "Where the model has too little to say, as for an unknown user, popular items fill "
        "the list, with `fallback` 1 and the score -1 / (1 + popularity). Without `users`, "
        "and in a final round, it answers everyone who has candidates, or else everyone "
        "that the model, `history` or `profiles` knows. In a warm-up round it answers nobody.",
    .inputs = PORTS(
        MODEL_PORT, {"users", "users", "whom to answer; only their ids are read", .optional = true},
        HISTORY_PORT,
        {"candidates", "interactions", "rank only these items for each user", .optional = true},
        {"deny", "items", "items to offer to nobody", .optional = true}, PROFILES_PORT,
        SOURCE_HISTORY_PORT),
    .outputs = PORTS({"ranked", "ranked", "user, rank, item, score and fallback"}),
    .options = options,
    .check = check,
    .run = run,
    .sharing = SHARED_BY("user"),
};
