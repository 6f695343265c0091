/* clean.scale: bring numbers to a common scale. */

#include "filters/clean/fitted.h"
#include "pipes/sharing.h"

static const option options[] = {
    OPTION_LIST(scaler_settings, columns, .required = true, .help = "the columns to scale"),
    OPTION_CHOICE(scaler_settings, method, "standard",
                  .choices = NAMES("standard", "min_max", "robust", "log"),
                  .help = "how to scale them"),
    {0},
};

const filter clean_scale = {
    .name = "clean.scale",
    .summary = "Bring numbers to a common scale",
    .details =
        "`standard` is (x - mean) / deviation, `min_max` is (x - min) / (max - min), `robust` "
        "is (x - median) / interquartile range, and `log` is log(1 + x). A divisor of 0 "
        "counts as 1, and missing values stay missing. The figures are learned from `rows` "
        "alone, so put this after the split and pass the held-out rows through `test` and "
        "`validation`; those may fall outside 0 to 1.",
    .inputs = fitted_inputs,
    .outputs = fitted_outputs,
    .options = options,
    .check = fitted_check,
    .run = fitted_run,
    .data = &scaler_step,
    .sharing = SHARED_BY_ROUND(),
};
