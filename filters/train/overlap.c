#include "filters/train/overlap.h"

/* numbers: [count] */
static int32_t count_shared(const int32_t *numbers, int32_t count) {
    int32_t shared = 0;
    for (int32_t at = 0; at < count; at++)
        shared += numbers[at] != NO_CODE;
    return shared;
}

static void explain_none(const model *shell) {
    if (shell->kind->predicts_ratings)
        report_note("with nothing in common, only how generously someone rates can be "
                    "transferred; nothing shows which tastes go together");
    else
        report_note("with nothing in common, %s cannot transfer taste: someone known only in the "
                    "source gets popular items; ktcdr can still carry how generously they rate",
                    shell->kind->name);
    report_note("are the user ids written alike in both? If an item id names one thing in both, "
                "set shared_items");
}

void overlap_report(const model *shell) {
    static const char *const names[2][2] = {{"neither", "items"}, {"users", "both"}};
    const source_domain *source = shell->source;
    int32_t users = count_shared(source->user_of, shell->users->count);
    int32_t items = count_shared(source->item_of, shell->items->count);
    const char *overlap = names[users > 0][items > 0];
    report_note("overlap: %s; %s users and %s items are in both%s", overlap, text_count(users).text,
                text_count(items).text, source->shared_items ? "" : " (item ids are kept apart)");
    if (users == 0 && items == 0)
        explain_none(shell);
    report_fact("overlap", "%s", overlap);
    report_fact("shared_users", "%d", users);
    report_fact("shared_items", "%d", items);
    report_fact("source_users", "%d", source->users->count);
    report_fact("source_items", "%d", source->items->count);
}
