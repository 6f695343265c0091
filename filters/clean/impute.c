/* clean.impute: fill missing values. */

#include "filters/clean/fitted.h"
#include "pipes/sharing.h"

static const option options[] = {
    OPTION_LIST(imputer_settings, columns, .required = true, .help = "the columns to fill"),
    OPTION_CHOICE(imputer_settings, method, "median",
                  .choices = NAMES("median", "mean", "mode", "constant"),
                  .help = "what to fill them with"),
    OPTION_TEXT(imputer_settings, value, NULL, .help = "with `method: constant`, the value"),
    {0},
};

static status check(const outline *self) {
    const imputer_settings *with = self->settings;
    if (with->method == IMPUTE_CONSTANT && !with->value)
        return refuse("`method: constant` needs a `value`");
    if (with->method != IMPUTE_CONSTANT && with->value)
        return refuse("`value` needs `method: constant`");
    return fitted_check(self);
}

const filter clean_impute = {
    .name = "clean.impute",
    .summary = "Fill missing values with the median, mean, mode or a constant",
    .details = "The fill is learned from `rows` alone, so put this after the split and pass the "
               "held-out rows through `test` and `validation`. `median` and `mean` read text as "
               "numbers. `mode` is the most frequent value, or the first of several. Times are "
               "never filled.",
    .inputs = fitted_inputs,
    .outputs = fitted_outputs,
    .options = options,
    .check = check,
    .run = fitted_run,
    .data = &imputer_step,
    .sharing = SHARED_BY_ROUND(),
};
