#include "filters/clean/fitted.h"

#include <sys/param.h>

enum { BLOCK_ROWS = 1 << 16 };

const port fitted_inputs[] = {
    {"rows", "table", "the rows to learn from"},
    {"test", "table", "rows to change in the same way, without learning from them", true},
    {"validation", "table", "likewise", true},
    {0},
};

const port fitted_outputs[] = {
    {"rows", "table", "the input `rows`, changed"},
    {"test", "table", "the input `test`, changed"},
    {"validation", "table", "the input `validation`, changed"},
    {0},
};

status fitted_check(const outline *self) {
    for (int at = 1; fitted_inputs[at].name; at++)
        if (self->used[at] && !self->sources[at])
            return refuse("the output `%s` is read, but nothing feeds the input of that name",
                          fitted_inputs[at].name);
    return OK;
}

static status emit_changed(stage *self, void *step, const char *name, const table *rows,
                           int64_t *filled) {
    const step_kind *kind = stage_filter(self)->data;
    int64_t first = 0;
    do {
        SCRATCH(scratch);
        int64_t count = MIN(rows->rows - first, BLOCK_ROWS);
        table *block = table_view(scratch, rows, first, count);
        TRY_AT(kind->apply(step, block, filled), "input `%s`", name);
        TRY(stage_emit(self, name, block));
        first += count;
    } while (first < rows->rows);
    return OK;
}

static status change_stream(stage *self, void *step, const char *name) {
    int64_t filled = 0;
    for (;;) {
        table *batch;
        TRY(stage_next(self, name, &batch));
        if (!batch)
            break;
        TRY(emit_changed(self, step, name, batch, &filled));
    }
    report_rows("filled", filled, "of `%s` that had missing values", name);
    return OK;
}

status fitted_run(stage *self) {
    const step_kind *kind = stage_filter(self)->data;
    table *rows;
    TRY(stage_read(self, "rows", &rows));
    parts *saved = parts_new(stage_arena(self));
    TRY(kind->fit(stage_settings(self), rows, saved));
    void *step;
    TRY(kind->load(stage_arena(self), saved, &step));

    int64_t filled = 0;
    TRY(emit_changed(self, step, "rows", rows, &filled));
    report_rows("filled", filled, "that had missing values");
    for (const port *other = fitted_inputs + 1; other->name; other++)
        if (stage_has_input(self, other->name))
            TRY(change_stream(self, step, other->name));
    return OK;
}
