/* Opens a saved model as a server does, and asks it everything that it can be asked. */
#include "filters/predict/audience.h"
#include "filters/serve/edition.h"
#include "filters/serve/search.h"
#include "tests/fuzz/fuzz.h"

#include <math.h>
#include <sys/param.h>

enum { KNOWN_USERS = 2, LIST_LENGTH = 4, MOST_PAIRS = 6 };

/* Gives the rows a column for each of `layout`: a value in every other row, and none between. */
static void add_like(table *rows, const table *layout) {
    for (int at = 0; layout && at < layout->width; at++) {
        const column *like = layout->columns[at];
        if (table_find(rows, like->name))
            continue;
        column *added = table_add(rows, like->name, like->type, NULL);
        if (added->words)
            dictionary_add(added->words, span_of("a red coat"));
        for (int64_t row = 1; row < rows->rows; row += 2)
            column_set_missing(added, row);
    }
}

/* A row for a newcomer, and one for the last user. */
static table *two_users(arena *memory, const model *loaded, const char *newcomer) {
    table *rows = table_new(memory);
    table_resize(rows, 2);
    column *users = table_add(rows, "user", COLUMN_TEXT, NULL);
    users->codes[0] = dictionary_add(users->words, span_of(newcomer));
    users->codes[1] =
        dictionary_add(users->words, dictionary_word(loaded->users, loaded->users->count - 1));
    return rows;
}

static table *history_in(arena *memory, const model *loaded, dictionary *items,
                         const char *newcomer) {
    table *rows = two_users(memory, loaded, newcomer);
    table_add(rows, "item", COLUMN_TEXT, items)->codes[1] = items->count - 1;
    double *ratings = table_add(rows, "rating", COLUMN_NUMBER, NULL)->numbers;
    ratings[0] = ratings[1] = 5;
    table_add(rows, "time", COLUMN_TIME, NULL)->integers[0] = loaded->period.last;
    add_like(rows, loaded->details);
    return rows;
}

static status gather(arena *memory, const model *loaded, audience *gathered) {
    briefing told = {.history = history_in(memory, loaded, loaded->items, "new")};
    if (loaded->source)
        told.source_history = history_in(memory, loaded, loaded->source->items, "abroad");
    if (loaded->profile) {
        told.profiles = two_users(memory, loaded, "described");
        add_like(told.profiles, loaded->profile);
    }
    dictionary *ids = dictionary_new(memory, "user");
    for (int32_t user = 0; user < MIN(KNOWN_USERS, loaded->users->count); user++)
        dictionary_add(ids, dictionary_word(loaded->users, user));
    dictionary_add(ids, dictionary_word(loaded->users, loaded->users->count - 1));
    for (const char *const *name = NAMES("new", "abroad", "described"); *name; name++)
        dictionary_add(ids, span_of(*name));
    return audience_gather(memory, loaded, ids, &told, gathered);
}

static void check_list(const edition *opened, arena *memory, const ranked_list *list) {
    reply out = {.memory = memory};
    PROMISE(list->count <= LIST_LENGTH);
    for (int32_t at = 0; at < list->count; at++) {
        scored entry = list->entries[at];
        PROMISE(entry.item >= 0 && entry.item < opened->model->items->count);
        PROMISE(isfinite(entry.score));
        edition_write_item(opened, &out, entry.item);
        edition_write_attributes(opened, &out, entry.item);
    }
}

/* The first items and the last, for everyone. */
static sparse some_pairs(const model *loaded, const queries *asked) {
    int32_t items = loaded->items->count;
    int32_t each = MIN(items, MOST_PAIRS);
    sparse pairs = sparse_new(asked->memory, asked->count, items, asked->count * each, false);
    for (int32_t at = 0; at < asked->count * each; at++) {
        pairs.indices[at] = at % each == each - 1 ? items - 1 : at % each;
        pairs.starts[at / each + 1] = at + 1;
    }
    return pairs;
}

static void ask_for_scores(const edition *opened, const queries *asked, const sparse *pairs) {
    int64_t count = opened->model->signals.count * sparse_entries(pairs);
    float *scores = NEW(asked->memory, float, count);
    answer_signals(opened->model, asked, pairs, scores);
    for (int64_t at = 0; at < count; at++)
        PROMISE(!isinf(scores[at]));
}

static void ask_for_lists(const edition *opened, const queries *asked, const sparse *candidates) {
    list_rules rules = {.length = LIST_LENGTH, .candidates = candidates};
    const ranked_list *lists = answer_lists(opened->model, asked, &rules);
    for (int32_t query = 0; query < asked->count; query++) {
        check_list(opened, asked->memory, &lists[query]);
        answer_reasons(opened->model, asked, query, &lists[query]);
    }
    if (opened->prior && lists[0].count > 0)
        PROMISE(isfinite(prior_rating(opened->prior, prior_offset(opened->prior, asked),
                                      lists[0].entries[0], lists[0].from_model == 0)));
}

static void run(arena *memory, span input) {
    const parts *tree = fuzz_read_tree(memory, input);
    edition opened;
    audience gathered;
    if (!tree || edition_open(memory, tree, "1", &opened) != OK ||
        gather(memory, opened.model, &gathered) != OK)
        return;
    const model *loaded = opened.model;
    queries asked = audience_queries(memory, &gathered, 0, gathered.ids->count);
    sparse pairs = some_pairs(loaded, &asked);
    ask_for_scores(&opened, &asked, &pairs);
    ask_for_lists(&opened, &asked, &pairs);
    if (loaded->kind->rank)
        ask_for_lists(&opened, &asked, NULL);
    list_rules rules = {.length = LIST_LENGTH};
    int32_t last = loaded->items->count - 1;
    if (loaded->kind->similar)
        check_list(&opened, memory, answer_similar(loaded, memory, &last, 1, &rules));
    search_find(opened.search, memory, span_of("i1"), &rules);
}

const fuzz_target model_target = {run, mutate_tensors};
