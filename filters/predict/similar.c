/* predict.similar: each item's nearest items. */

#include "filters/predict/audience.h"
#include "filters/predict/lists.h"
#include "filters/train/train.h"
#include "pipes/sharing.h"

#include <sys/param.h>

typedef struct {
    int64_t k;
} settings;

static const option options[] = {
    OPTION_INT(settings, k, 10, .min = 1, .help = "most items in a list"),
    {0},
};

typedef struct {
    const model *trained;
    int32_t *items; /* the model's number for each item asked about */
    int32_t length;
} request;

static status require_likeness(const model_kind *kind) {
    if (kind && !kind->similar)
        return refuse("%s does not know which items are alike; item_knn does", kind->name);
    return OK;
}

static status check(const outline *self) {
    return require_likeness(train_kind_feeding(self, "model"));
}

static dictionary *known_items(arena *memory, const dictionary *named, request *wanted) {
    const int32_t *order = dictionary_order(memory, named);
    dictionary *known = dictionary_new(memory, named->space);
    wanted->items = NEW(memory, int32_t, named->count);
    for (int32_t at = 0; at < named->count; at++) {
        span id = dictionary_word(named, order[at]);
        int32_t item = dictionary_find(wanted->trained->items, id);
        if (item != NO_CODE)
            wanted->items[dictionary_append(known, id)] = item;
    }
    if (known->count < named->count)
        report_note("the model does not know %s of %s items; they get no list",
                    text_count(named->count - known->count).text, text_count(named->count).text);
    return known;
}

static ranked_list *make_lists(const void *context, arena *memory, int32_t first, int32_t count) {
    const request *wanted = context;
    return answer_similar(wanted->trained, memory, wanted->items + first, count,
                          &(list_rules){.length = wanted->length});
}

static status run(stage *self) {
    const settings *with = stage_settings(self);
    model *trained;
    table *rows;
    TRY(read_model(self, &trained));
    TRY(require_likeness(trained->kind));
    TRY(read_optional(self, "items", &rows));

    request wanted = {.trained = trained, .length = (int32_t)MIN(with->k, trained->items->count)};
    const dictionary *named = rows ? table_find(rows, "item")->words : trained->items;
    dictionary *owners = known_items(stage_arena(self), named, &wanted);
    return emit_lists(self, &(list_job){.model = trained,
                                        .output = "similar",
                                        .owner_column = "item",
                                        .owners = owners,
                                        .item_column = "similar",
                                        .items = trained->items,
                                        .longest = wanted.length,
                                        .why_empty = "the model knows of none like them",
                                        .make = make_lists,
                                        .context = &wanted});
}

const filter predict_similar = {
    .name = "predict.similar",
    .summary = "List each item's nearest items",
    .details = "Items come out in the order of their ids. A list never holds its own item, and is "
               "not filled by popularity: it is as long as the model has evidence for.",
    .inputs = PORTS(MODEL_PORT, {"items", "items", "which items to answer; otherwise all of them",
                                 .optional = true}),
    .outputs = PORTS({"similar", "similar", "item, rank, similar and score"}),
    .options = options,
    .check = check,
    .run = run,
    .sharing = SHARED_BY("item"),
};
