#include "filters/registry.h"

#include "filters/train/train.h"

/* One line per filter, in the order that data usually meets them. Models are listed in
 * models/kinds.c, and appear here as train.<model>. */
// clang-format off
#define FILTERS(X) \
    X(ingest_table) \
    X(ingest_sqlite) \
    X(ingest_items) \
    X(ingest_requests) \
    X(ingest_dialogues) \
    X(ingest_pictures) \
    X(ingest_model) \
    X(ingest_fitted) \
    X(ingest_stream) \
    X(ingest_sample) \
    X(clean_split) \
    X(clean_windows) \
    X(clean_select) \
    X(clean_recode) \
    X(clean_keep) \
    X(clean_drop) \
    X(clean_sample) \
    X(clean_duplicates) \
    X(clean_min_count) \
    X(clean_join) \
    X(clean_names) \
    X(clean_impute) \
    X(clean_scale) \
    X(clean_candidates) \
    X(clean_dialogues) \
    X(clean_grades) \
    X(clean_requests) \
    X(clean_negatives) \
    X(features_columns) \
    X(features_words) \
    X(features_tastes) \
    X(features_scale) \
    X(cluster_kmeans) \
    X(graph_bipartite) \
    X(graph_clique) \
    X(graph_star) \
    X(predict_top) \
    X(predict_pairs) \
    X(predict_sets) \
    X(predict_similar) \
    X(evaluate_ranking) \
    X(evaluate_rating) \
    X(evaluate_sets) \
    X(write_model) \
    X(write_fitted) \
    X(write_table) \
    X(write_graphml) \
    X(serve) \
    X(external_command)
// clang-format on

#define DECLARE(name) extern const filter name;
#define ADDRESS(name) &(name),
FILTERS(DECLARE)

const filter *const *filter_list(void) {
    static const filter *const listed[] = {FILTERS(ADDRESS)};
    static arena *memory;
    static const filter **all;
    if (all)
        return all;
    memory = arena_new(NULL);
    int count = 0;
    for (int at = 0; at < COUNT_OF(listed); at++) {
        if (listed[at] == &predict_top)
            for (const filter *const *each = train_filters(); *each; each++)
                PUSH(memory, all, count) = *each;
        PUSH(memory, all, count) = listed[at];
    }
    PUSH(memory, all, count) = NULL;
    return all;
}

status filter_find(const char *name, const filter **found) {
    SCRATCH(scratch);
    const char **names = NULL;
    int count = 0;
    for (const filter *const *each = filter_list(); *each; each++) {
        if (same((*each)->name, name)) {
            *found = *each;
            return OK;
        }
        PUSH(scratch, names, count) = (*each)->name;
    }
    PUSH(scratch, names, count) = NULL;
    return refuse_unknown("filter", name, names);
}
