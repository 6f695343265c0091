#include "filters/models/saved.h"

#include <float.h>
#include <math.h>

status saved_number(const parts *tree, const char *name, double least, double most, double *value) {
    TRY(parts_get_number(tree, name, value));
    if (*value >= least && *value <= most)
        return OK;
    return refuse("the saved %s is %g, outside %g to %g", name, *value, least, most);
}

status saved_integer(const parts *tree, const char *name, int32_t least, int32_t most,
                     int32_t *value) {
    double number;
    TRY(saved_number(tree, name, least, most, &number));
    *value = (int32_t)number;
    return OK;
}

status saved_choice(const parts *tree, const char *name, const char *const *choices,
                    int *position) {
    const char *text;
    TRY(parts_get_text(tree, name, &text));
    *position = text_position(choices, text);
    return *position < 0 ? refuse_unknown(name, text, choices) : OK;
}

void gaps_put(parts *tree, const char *name, shape lengths, const float *values) {
    float *stored = parts_add(tree, name, ELEMENT_F32, lengths);
    int64_t count = tensor_count(&(tensor){.shape = lengths});
    for (int64_t at = 0; at < count; at++)
        stored[at] = isnan(values[at]) ? -FLT_MAX : values[at];
}

status gaps_get(arena *memory, const parts *tree, const char *name, shape lengths,
                const float **found) {
    const tensor *stored;
    TRY(parts_get(tree, name, ELEMENT_F32, lengths, &stored));
    float *values = arena_copy(memory, stored->data, tensor_bytes(stored));
    int64_t count = tensor_count(stored);
    for (int64_t at = 0; at < count; at++)
        values[at] = values[at] == -FLT_MAX ? NAN : values[at];
    *found = values;
    return OK;
}
