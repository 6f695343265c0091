/* sluice recommend: from a file of interactions to each user's best items. */
#include "filters/registry.h"
#include "pipes/files.h"
#include "tools/sluice/arguments.h"
#include "tools/sluice/grid.h"
#include "tools/sluice/plan/node.h"
#include "tools/sluice/recommend/request.h"

#include <math.h>
#include <regex.h>
#include <unistd.h>

/* The share of pairs taken more than once from which repeats look like part of the task. */
#define OFTEN_AGAIN 0.1

#define COLUMN(field, what) OPTION_TEXT(request, field, NULL, .help = "the column of " what)
#define READING(field, what) OPTION_TEXT(request, field, NULL, .help = (what))

static const option options[] = {
    OPTION_INT(request, k, 10, .min = 1, .help = "how many items for each user"),
    OPTION_TEXT(request, model, NULL,
                .help = "a model such as ease, or the path of your own; by default the best on a "
                        "validation split"),
    OPTION_FLAG(request, repeats, false, .help = "also offer items that the user already has"),
    OPTION_TEXT(
        request, feedback, NULL,
        .help = "what a row means: binary, count or rating; by default, as the columns suggest"),
    OPTION_REAL(request, relevant_from, UNSET, .min = -INFINITY,
                .help = "the lowest rating that means liked; by default the middle of the scale"),
    OPTION_INPUT(request, names, .help = "a file of item ids and names, to add a name column"),
    OPTION_OUTPUT(request, output, NULL,
                  .help = "a .csv, .tsv or .jsonl file to write, in place of standard output"),
    OPTION_FLAG(request, print_pipeline, false,
                .help = "print the pipeline that would run, as a start for your own"),
    COLUMN(user_column, "user ids"),
    COLUMN(item_column, "item ids"),
    COLUMN(rating_column, "ratings, or none"),
    COLUMN(count_column, "counts, such as quantities or plays, or none"),
    COLUMN(time_column, "times, or none"),
    COLUMN(name_column, "item names: in the --names file, or else in FILE"),
    COLUMN(names_item_column, "item ids in the --names file"),
    READING(encoding, "the files' encoding if it is not UTF-8, such as CP1252 or CP949"),
    READING(separator, "the text between cells, or tab, or space"),
    READING(header, "whether a row names the columns: true or false"),
    READING(quotes, "false if double quotes are plain text"),
    READING(format, "table, adjacency or jsonl"),
    READING(decimal, "the decimal mark: . or ,"),
    READING(date_order, "dmy, mdy or ymd"),
    READING(time_unit, "what a time written as a number counts, such as seconds"),
    READING(missing, "a cell that means missing, such as NA"),
    READING(returns, "keep, to use rows whose count is 0 or less"),
    OPTIONS_RUN(request),
    {0},
};

/* Choosing reads the log several times, so a pipe is first copied to a file without a name. */
static status make_rereadable(arena *memory, text_list files) {
    for (int i = 0; i < files.count; i++) {
        if (!path_is_stream(files.values[i]))
            continue;
        if (text_position(files.values, "-") >= 0 && text_position(files.values, "-") != i)
            return refuse("only one of the files may be a pipe, unless --model is given");
        int copy;
        TRY(file_without_name(memory, &copy));
        TRY(file_copy(files.values[i], copy, folder_for_temporaries()));
        dup2(copy, STDIN_FILENO);
        files.values[i] = "-";
    }
    return OK;
}

static void point_to_repeats(const request *asked, json_t *record) {
    double share = record_number(record, "fit", "repeat_share");
    if (!asked->repeats && share >= OFTEN_AGAIN)
        fprintf(stderr,
                "%.0f%% of the items that people take, they take again; these lists hold only new "
                "items, and --repeats allows the others\n",
                100 * share);
}

/* The survey has already told how the log was read. */
static void print_later_notes(json_t *record) {
    SCRATCH(scratch);
    const char *name;
    json_t *entry;
    json_object_foreach(json_object_get(record, "stages"), name, entry) {
        json_t *notes = json_object_get(entry, "notes");
        for (size_t i = 0; !same(name, "log") && !same(name, "fit") && i < json_array_size(notes);
             i++)
            fprintf(stderr, "%s: %s\n", name,
                    text_printable(scratch, json_string_value(json_array_get(notes, i))));
    }
}

static status print_pipeline(arena *memory, const request *asked, contender chosen) {
    plan *planned;
    json_t *pipeline = pipeline_to_recommend(memory, asked, chosen,
                                             asked->output ? asked->output : "recommendations.csv");
    TRY(plan_from_json(memory, pipeline, (text_list){0}, &planned));
    return pipeline_print(plan_to_json(memory, planned), stdout);
}

/* A pipeline is JSON, which can hold no other text. */
static status check_utf8(arena *memory, const request *asked) {
    for (const option *each = options; each->name; each++) {
        if (each->kind != KIND_TEXT && each->kind != KIND_INPUT && each->kind != KIND_OUTPUT)
            continue;
        const char *text = *(const char *const *)((const char *)asked + each->offset);
        if (text && !is_utf8(text))
            return refuse("%s: this is not UTF-8 text", flag_name(memory, each));
    }
    return OK;
}

static status check_model(arena *memory, const char *model) {
    const char **names = NULL;
    int count = 0;
    for (const filter *const *each = filter_list(); *each; each++)
        if (strncmp((*each)->name, "train.", strlen("train.")) == 0)
            PUSH(memory, names, count) = (*each)->name + strlen("train.");
    PUSH(memory, names, count) = NULL;
    if (names_whole_filter(model) || text_position(names, model) >= 0)
        return OK;
    return refuse_unknown("model", model, names);
}

/* So that a wrong flag is refused before any work. */
static status check_request(arena *memory, const request *asked, contender chosen,
                            const char *output) {
    plan *planned;
    bool use_stdout;
    if (asked->names_item_column && !asked->names)
        return refuse("--names-item-column needs --names");
    TRY(check_utf8(memory, asked));
    TRY(check_model(memory, chosen.model));
    TRY(plan_from_json(memory, pipeline_to_recommend(memory, asked, chosen, output), (text_list){0},
                       &planned));
    return run_check_outputs(planned, &(run_settings){.no_folder = true}, &use_stdout);
}

static status answer(arena *memory, const void *given, text_list operands) {
    request asked = *(const request *)given;
    asked.files = operands;
    asked.model = asked.model && same(asked.model, "auto") ? NULL : asked.model;
    const char *output = asked.output ? asked.output : "-";
    contender chosen = {asked.model ? asked.model : "popular"};
    TRY(check_request(memory, &asked, chosen, output));

    json_t *record;
    if (!asked.model) {
        TRY(make_rereadable(memory, asked.files));
        TRY(pipeline_run(memory, &asked, pipeline_to_survey(memory, &asked), SHOW_NOTES, &record));
        /* A part of the log might suggest another reading than the whole. */
        asked.feedback = record_fact(record, "fit", "feedback");
        asked.relevant_from = record_number(record, "fit", "relevant_from");
        point_to_repeats(&asked, record);
        TRY(choose_model(memory, &asked, record, &chosen));
    }
    if (asked.print_pipeline)
        return print_pipeline(memory, &asked, chosen);
    TRY(pipeline_run(memory, &asked, pipeline_to_recommend(memory, &asked, chosen, output),
                     asked.model ? SHOW_NOTES : SHOW_PROGRESS, &record));
    if (asked.model)
        point_to_repeats(&asked, record);
    else
        print_later_notes(record);
    return OK;
}

static const char *matched(arena *memory, const char *text, regmatch_t group) {
    return text_from(memory, (span){text + group.rm_so, (size_t)(group.rm_eo - group.rm_so)});
}

/* The reader's messages name its options, which here are flags. */
static void speak_of_flags(arena *memory) {
    enum { WHOLE, OPTION, EXAMPLE, ROLE, VALUE, GROUPS };
    regex_t pattern;
    regmatch_t found[GROUPS];
    regcomp(&pattern, "the option '([a-z_]+)'(, as in [{]([a-z]+): ([^}]*)[}])?", REG_EXTENDED);
    const char *said = "";
    const char *rest = text_from(memory, span_of(error_message()));
    for (; regexec(&pattern, rest, GROUPS, found, 0) == 0; rest += found[WHOLE].rm_eo) {
        bool is_role = found[ROLE].rm_so >= 0;
        bool is_none = is_role && same(matched(memory, rest, found[VALUE]), "none");
        const char *name = text_format(memory, is_role ? "%s_column" : "%s",
                                       matched(memory, rest, found[is_role ? ROLE : OPTION]));
        const option *flag;
        if (option_find(options, name, &flag) == OK)
            said = text_format(memory, "%s%.*s%s%s", said, found[WHOLE].rm_so, rest,
                               flag_name(memory, flag), is_none ? " none" : "");
        else
            said = text_format(memory, "%s%.*s", said, found[WHOLE].rm_eo, rest);
    }
    error_set("%s%s", said, rest);
    regfree(&pattern);
}

static status run(arena *memory, const void *given, text_list operands) {
    status outcome = answer(memory, given, operands);
    const char *names = ((const request *)given)->names;
    if (outcome == REFUSED && names && strstr(error_message(), "unknown column 'name'"))
        return refuse("%s: found no column of names; give it with --name-column", names);
    if (outcome == REFUSED)
        speak_of_flags(memory);
    return outcome;
}

const command command_recommend = {
    .name = "recommend",
    .operands = "FILE...",
    .summary = "Recommend items to each user in a file of interactions",
    .details = "Prints CSV: user, rank, item, score, and fallback, which is 1 where popularity "
               "filled the place. FILE may be compressed; - is standard input. Columns with the "
               "usual names are found unaided; give others by name, or by position from 1.",
    .least_operands = 1,
    .most_operands = -1,
    .options = options,
    .run = run,
};
