#include "filters/models/hidden.h"

#include <sys/param.h>

status hidden_check(const integer_list *widths) {
    if (widths->count < 1 || widths->count > MOST_HIDDEN)
        return refuse("hidden must list the widths of 1 to %d layers", MOST_HIDDEN);
    for (int at = 0; at < widths->count; at++)
        if (widths->values[at] < 1 || widths->values[at] > WIDEST_HIDDEN)
            return refuse("a hidden layer is %lld wide, outside 1 to %d",
                          (long long)widths->values[at], WIDEST_HIDDEN);
    return OK;
}

double hidden_weights(const integer_list *widths) {
    double count = 0;
    for (int at = 1; at < widths->count; at++)
        count += (double)((widths->values[at - 1] + 1) * widths->values[at]);
    return count;
}

double hidden_units(const integer_list *widths) {
    double count = 0;
    for (int at = 0; at < widths->count; at++)
        count += (double)widths->values[at];
    return count;
}

void hidden_put(parts *weights, const integer_list *widths) {
    parts_put(weights, "hidden", ELEMENT_I64, SHAPE(widths->count), widths->values);
}

status hidden_get(const parts *weights, integer_list *widths) {
    const tensor *found;
    TRY(parts_get(weights, "hidden", ELEMENT_I64, SHAPE(ANY_LENGTH), &found));
    *widths = (integer_list){(int)MIN(tensor_count(found), MOST_HIDDEN + 1), found->data};
    return hidden_check(widths);
}
