#include "filters/train/shell.h"

#include "filters/models/meaning.h"
#include "filters/train/extent.h"
#include "filters/train/intake.h"
#include "filters/train/options.h"
#include "filters/train/overlap.h"

#include <math.h>

/* Gives the ids in use and any in `also`, in order, and changes the codes to match. */
static dictionary *renumber(arena *memory, team holders, dictionary *words, const dictionary *also,
                            int32_t *codes, int64_t count) {
    SCRATCH(scratch);
    bool *used = NEW(scratch, bool, words->count + (also ? also->count : 0));
    for (int64_t row = 0; row < count; row++)
        if (codes[row] != NO_CODE)
            used[codes[row]] = true;
    team_most(holders, ELEMENT_U8, used, words->count);
    for (int32_t code = 0; also && code < also->count; code++)
        used[dictionary_add(words, dictionary_word(also, code))] = true;
    dictionary *ids = dictionary_new(memory, words->space);
    const int32_t *order = dictionary_order(scratch, words);
    int32_t *renamed = NEW(scratch, int32_t, words->count);
    for (int32_t at = 0; at < words->count; at++)
        if (used[order[at]])
            renamed[order[at]] = dictionary_append(ids, dictionary_word(words, order[at]));
    for (int64_t row = 0; row < count; row++)
        if (codes[row] != NO_CODE)
            codes[row] = renamed[codes[row]];
    return ids;
}

static int32_t count_active(const sparse *seen) {
    int32_t active = 0;
    for (int32_t user = 0; user < seen->rows; user++)
        active += sparse_length(seen, user) > 0;
    return active;
}

static void report_reading(const model *shell, const events *rows, int64_t repeated) {
    const sparse *seen = &shell->taken.seen;
    int64_t pairs = team_count(shell->holders, sparse_entries(seen));
    int64_t liked = team_count(shell->holders, sparse_entries(&shell->taken.liked));
    int64_t merged = events_used(rows) - pairs;

    const char *rule = "a pair counts once";
    if (shell->feedback.kind == FEEDBACK_BINARY) {
        report_note("read every row as one interaction, whatever its value");
    } else if (feedback_counts(shell->feedback.kind)) {
        report_note("read %s, damped as log2(1 + total)",
                    rows->values ? "values as counts" : "each row as a count of 1");
        rule = "counts add up";
    } else {
        if (shell->kind->reads_grades)
            report_note("read values as grades: the lowest does not suit, and the highest does");
        else if (shell->kind->predicts_ratings)
            report_note("read values as ratings to predict");
        else
            report_note("read values as ratings: %g or more is liked; %s lower ones are only seen",
                        shell->feedback.relevant_from, text_count(pairs - liked).text);
        rule = rows->times ? "the latest rating stands" : "the highest rating stands";
    }
    report_rows("merged", merged, "with another of the same user and item: %s", rule);
    int64_t active = team_count(shell->holders, count_active(seen));
    if (active < seen->rows)
        report_note("%s of %s users have no interactions", text_count(seen->rows - active).text,
                    text_count(seen->rows).text);
    if (pairs == active && !shell->kind->reads_grades)
        report_note("no user has a second item, so only popularity can be learned; "
                    "is the user column a row number, an order number or a time?");
    report_fact("feedback", "%s", feedback_names[shell->feedback.kind]);
    report_fact("users", "%d", shell->users->count);
    report_fact("items", "%d", shell->items->count);
    report_fact("liked_pairs", "%lld", (long long)liked);
    if (shell->feedback.kind == FEEDBACK_RATING)
        report_fact("relevant_from", "%.17g", shell->feedback.relevant_from);
    report_fact("repeat_share", "%.3f", (double)repeated / (double)pairs);
}

/* Fills the shell as far as `taken.seen`. Any ids that it has already are kept, beside those of the
 * rows. Without `room` for a copy, the events take over the codes of `given`. */
static status number_rows(model *shell, const table *given, feedback asked, arena *room,
                          events *rows, int64_t *repeated) {
    bool rated_only = kind_needs_ratings(shell->kind);
    feedback meaning = shell->feedback = feedback_settle_among(shell->holders, given, asked);
    if (meaning.kind == FEEDBACK_RATING && !table_find(given, "rating"))
        return refuse("%s needs a rating column, and the rows have none",
                      rated_only ? shell->kind->name : "feedback: rating");
    *rows = events_over(given, meaning.kind, shell->holders);
    if (room)
        events_detach(room, rows);
    TRY(events_screen(rows, meaning.kind, rated_only));

    arena *memory = shell->memory;
    shell->users = renumber(memory, shell->holders, table_find(given, "user")->words, shell->users,
                            rows->users, rows->count);
    shell->items = renumber(memory, shell->holders, table_find(given, "item")->words, shell->items,
                            rows->items, rows->count);
    if (events_used(rows) == 0)
        return refuse("there are no usable rows to train on");
    shell->taken.seen = events_merge_counting(memory, rows, meaning, shell->users->count,
                                              shell->items->count, repeated);
    return OK;
}

static status find_liked(model *shell) {
    shell->taken = histories_from(shell->memory, shell->taken.seen, shell->feedback);
    if (team_count(shell->holders, sparse_entries(&shell->taken.liked)) > 0 ||
        kind_needs_ratings(shell->kind))
        return OK;
    return refuse("no rating reaches relevant_from (%g), so there is nothing to learn from",
                  shell->feedback.relevant_from);
}

static status read_rows(model *shell, const table *given, feedback asked, arena *room,
                        events *used) {
    int64_t repeated;
    TRY(number_rows(shell, given, asked, room, used, &repeated));
    TRY(find_liked(shell));
    shell->unrecorded =
        unrecorded_find(shell->memory, given, used, shell->feedback, &shell->taken.seen);
    shell->period = events_period(used);
    report_reading(shell, used, repeated);
    extent_report(given, used, shell->period);
    return OK;
}

static model empty_shell(stage *self, arena *memory) {
    const train_settings *with = stage_settings(self);
    const model_kind *kind = stage_filter(self)->data;
    return (model){.memory = memory,
                   .kind = kind,
                   .repeats = with->repeats,
                   .holders = kind->divides == DIVIDES_USERS ? ranks_team() : ALONE};
}

/* `known` applies where the options leave everything open. It may be NULL. */
static feedback feedback_asked(stage *self, const model *known) {
    const train_settings *with = stage_settings(self);
    feedback asked = {with->feedback, with->relevant_from};
    if (known && asked.kind == FEEDBACK_AUTO && isnan(asked.relevant_from))
        asked = known->feedback;
    if (kind_needs_ratings(stage_filter(self)->data))
        asked.kind = FEEDBACK_RATING;
    return asked;
}

status train_read_events(stage *self, const table *rows, arena *memory, model *shell,
                         arena *scratch, events *used) {
    *shell = empty_shell(self, memory);
    return read_rows(shell, rows, feedback_asked(self, NULL), scratch, used);
}

status train_read(stage *self, model *shell) {
    return train_read_knowing(self, &(model){.feedback = {FEEDBACK_AUTO, NAN}}, shell);
}

status train_read_keeping(stage *self, const model *known, model *shell, const table **kept) {
    SCRATCH(scratch);
    *shell = empty_shell(self, stage_arena(self));
    shell->users = known->users;
    shell->items = known->items;
    feedback asked = feedback_asked(self, known);
    events used;
    table *rows;
    if (!shell->kind->reads_rows) {
        TRY(intake_read(self, "rows", scratch, asked.kind, shell->holders, &rows));
        return read_rows(shell, rows, asked, NULL, &used);
    }
    TRY(stage_read(self, "rows", &rows));
    *kept = rows;
    return read_rows(shell, rows, asked, scratch, &used);
}

status train_read_knowing(stage *self, const model *known, model *shell) {
    const table *unused;
    return train_read_keeping(self, known, shell, &unused);
}

static status number_source(model *other, const table *rows, feedback asked) {
    TRY(number_rows(other, rows, asked, NULL, &(events){0}, NULL));
    return find_liked(other);
}

status train_read_source(stage *self, model *shell) {
    SCRATCH(scratch);
    const train_settings *with = stage_settings(self);
    model other = {.memory = shell->memory, .kind = shell->kind, .holders = shell->holders};
    feedback asked = feedback_asked(self, NULL);
    table *rows;
    TRY(intake_read(self, "source", scratch, asked.kind, other.holders, &rows));
    TRY_AT(number_source(&other, rows, asked), "the source domain (input 'source')");
    model_set_source(shell, &other, with->shared_items);
    overlap_report(shell);
    return OK;
}
