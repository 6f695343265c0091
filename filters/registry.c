#include "filters/registry.h"

/* One line per filter, in the order that data usually meets them. Models are listed in
 * models/kinds.c, and appear here as train.<model>. */
// clang-format off
#define FILTERS(X) \
    X(ingest_model) \
    X(ingest_sample) \
    X(clean_split) \
    X(evaluate_ranking) \
    X(write_model) \
    X(write_table)
// clang-format on

#define DECLARE(name) extern const filter name;
#define ADDRESS(name) &(name),
FILTERS(DECLARE)

const filter *const *filter_list(void) {
    static const filter *const all[] = {FILTERS(ADDRESS) NULL};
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
