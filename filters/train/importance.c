#include "filters/train/importance.h"

#include "filters/math/shortlist.h"

enum { REPORTED = 12 };

/* shares: [rows->rows], by input; order: the input of each row */
static void add_shares(table *rows, const char *name, const float *shares, const int32_t *order) {
    column *added = table_add(rows, name, COLUMN_NUMBER, NULL);
    added->single = true;
    for (int64_t row = 0; row < rows->rows; row++)
        added->numbers[row] = shares[order[row]];
}

status importance_emit(stage *self, text_list inputs, text_list learners, learner *const *fitted) {
    arena *memory = stage_arena(self);
    float *mean = NEW(memory, float, inputs.count);
    for (int at = 0; at < learners.count; at++)
        for (int input = 0; input < inputs.count; input++)
            mean[input] += fitted[at]->importance[input] / (float)learners.count;
    const int32_t *order = best_first(memory, mean, inputs.count);

    table *rows = table_new(memory);
    table_resize(rows, inputs.count);
    column *names = table_add(rows, "input", COLUMN_TEXT, NULL);
    for (int row = 0; row < inputs.count; row++) {
        const char *name = inputs.values[order[row]];
        names->codes[row] = dictionary_add(names->words, span_of(name));
        if (row < REPORTED && mean[order[row]] > 0)
            report_fact(text_format(memory, "importance of %s", name), "%.4f", mean[order[row]]);
    }
    add_shares(rows, "importance", mean, order);
    for (int at = 0; learners.count > 1 && at < learners.count; at++)
        add_shares(rows, learners.values[at], fitted ? fitted[at]->importance : mean, order);
    return stage_emit(self, "importance", rows);
}
