#include "filters/features/fits.h"

status fit_begin(stage *self, fit *found) {
    const char *name = stage_filter(self)->name;
    found->given = stage_has_input(self, "fitted");
    if (found->given) {
        const char *maker;
        TRY(stage_read_parts(self, "fitted", &found->tree));
        TRY(parts_get_text(found->tree, "filter", &maker));
        if (!same(maker, name))
            return refuse("the input `fitted` comes from %s, and only that filter can apply it",
                          maker);
    } else {
        found->tree = parts_new(stage_arena(self));
        parts_put_text(found->tree, "filter", name);
    }
    found->step = parts_child(found->tree, "step");
    return OK;
}

static status get_layout(const parts *tree, feature_layout *layout) {
    *layout = (feature_layout){0};
    TRY(parts_get_dictionary(tree, "features", &layout->names));
    if (!parts_has(tree, "origin"))
        return OK;
    const tensor *origin;
    TRY(parts_get(tree, "origin", ELEMENT_F64, SHAPE(layout->names->count), &origin));
    layout->origin = origin->data;
    return OK;
}

status fit_begin_with_vectors(stage *self, fit *found, features *rows) {
    TRY(fit_begin(self, found));
    feature_layout layout;
    if (found->given) {
        TRY(get_layout(found->tree, &layout));
        return features_read(self, "rows",
                             (feature_reading){.known = &layout, .holders = ranks_team()}, rows);
    }
    TRY(features_read(self, "rows", (feature_reading){.shift = true, .holders = ranks_team()},
                      rows));
    if (rows->count == 0)
        return refuse("there are no rows to learn from");
    layout = rows->layout;
    parts_put_dictionary(found->tree, "features", layout.names);
    if (layout.origin)
        parts_put(found->tree, "origin", ELEMENT_F64, SHAPE(layout.names->count), layout.origin);
    return OK;
}
