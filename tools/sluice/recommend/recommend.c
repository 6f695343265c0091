/* sluice recommend: from a file of interactions to each user's best items. */
#include "pipes/files.h"
#include "tools/sluice/command.h"
#include "tools/sluice/grid.h"
#include "tools/sluice/recommend/request.h"

#include <unistd.h>

static const option options[] = {
    OPTIONS_LISTS,
    OPTION_OUTPUT(request, output, NULL, .letter = 'o',
                  .help = "a .csv, .tsv or .jsonl file to write, in place of standard output"),
    OPTION_FLAG(request, print_pipeline, false,
                .help = "print the pipeline that would run, as a start for your own"),
    OPTIONS_READING,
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
        TRY(file_copy(files.values[i], copy, temporary_file_name()));
        dup2(copy, STDIN_FILENO);
        files.values[i] = "-";
    }
    return OK;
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

static status answer(arena *memory, request asked) {
    const char *output = asked.output ? asked.output : "-";
    contender chosen;
    TRY(request_check(memory, options, &asked, output, &chosen));

    json_t *record;
    if (!asked.model) {
        TRY(make_rereadable(memory, asked.files));
        TRY(request_survey(memory, &asked, &record));
        TRY(choose_model(memory, &asked, record, &chosen));
    }
    if (asked.print_pipeline)
        return print_pipeline(memory, &asked, chosen);
    TRY(pipeline_run(memory, &asked, pipeline_to_recommend(memory, &asked, chosen, output),
                     asked.model ? SHOW_NOTES : SHOW_PROGRESS, &record));
    if (asked.model)
        request_point_to_repeats(&asked, record);
    else
        print_later_notes(record);
    return OK;
}

static status run(arena *memory, const void *given, text_list operands) {
    request asked = *(const request *)given;
    asked.files = operands;
    return request_explain(memory, options, &asked, answer(memory, asked));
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
