/* The option `hidden`: the widths of a model's hidden layers, which it saves with its weights. */
#pragma once

#include "pipes/option.h"
#include "pipes/parts.h"

enum { MOST_HIDDEN = 8, WIDEST_HIDDEN = 8192 };

#define OPTION_HIDDEN(type, widths, text)                                                          \
    OPTION(KIND_INTS, type, hidden, widths, .min = 1, .max = WIDEST_HIDDEN, .help = (text))

/* Refuses no layer at all, too many, or a width out of bounds. */
status hidden_check(const integer_list *widths);
/* How many weights and biases lie between the layers. */
double hidden_weights(const integer_list *widths);
/* The sum of the widths. */
double hidden_units(const integer_list *widths);

void hidden_put(parts *weights, const integer_list *widths);
/* Reads and checks them. */
status hidden_get(const parts *weights, integer_list *widths);
