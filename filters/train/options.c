#include "filters/train/options.h"

#include "filters/models/meaning.h"

#include <math.h>

static const option shared_options[] = {
    OPTION_CHOICE(train_settings, feedback, "binary", .choices = feedback_names,
                  .help = "what a row means: binary (taken), count (summed, then damped), rows "
                          "(a count of 1 each), rating (liked or not), or auto (as the columns and "
                          "values suggest)"),
    OPTION_REAL(train_settings, relevant_from, UNSET, .min = -INFINITY,
                .help = "lowest rating that counts as liked; unset means the middle of the scale"),
    OPTION_FLAG(train_settings, repeats, false,
                .help = "let users be offered items they already have"),
};

static const option source_option =
    OPTION_FLAG(train_settings, shared_items, false,
                .help = "an item id names the same thing in `source` as in `rows`");

status train_check(const outline *self) {
    const train_settings *with = self->settings;
    const model_kind *kind = self->filter->data;
    if (kind->check)
        TRY(kind->check(train_own_settings(with)));
    if (kind->check_wiring && self->sources[0])
        TRY(kind->check_wiring(train_own_settings(with), self));
    if (with->feedback == FEEDBACK_RATING || with->feedback == FEEDBACK_AUTO)
        return OK;
    if (kind->predicts_ratings)
        return refuse("%s predicts ratings, so its feedback cannot be %s", kind->name,
                      feedback_names[with->feedback]);
    if (kind->reads_grades)
        return refuse("%s learns from ratings, so its feedback cannot be %s", kind->name,
                      feedback_names[with->feedback]);
    return feedback_check((feedback){with->feedback, with->relevant_from});
}

const void *train_own_settings(const void *all) {
    return (const train_settings *)all + 1;
}

const option *train_options(arena *memory, const option *own, shared_defaults defaults) {
    option *all = NULL;
    int count = 0;
    size_t size = sizeof(train_settings) + (own ? own->settings_size : 0);
    for (const option *each = own; each && each->name; each++) {
        PUSH(memory, all, count) = *each;
        all[count - 1].offset += sizeof(train_settings);
    }
    for (int at = 0; at < COUNT_OF(shared_options); at++) {
        PUSH(memory, all, count) = shared_options[at];
        if (defaults.feedback && same(shared_options[at].name, "feedback"))
            all[count - 1].fallback = defaults.feedback;
        if (defaults.repeats && same(shared_options[at].name, "repeats"))
            all[count - 1].fallback = defaults.repeats;
    }
    if (defaults.has_source)
        PUSH(memory, all, count) = source_option;
    for (int at = 0; at < count; at++)
        all[at].settings_size = size;
    PUSH(memory, all, count) = (option){0};
    return all;
}
