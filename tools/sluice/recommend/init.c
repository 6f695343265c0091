/* sluice init: what `sluice recommend` would do with a file, written down as a pipeline. */
#include "pipes/files.h"
#include "tools/sluice/command.h"
#include "tools/sluice/grid.h"
#include "tools/sluice/recommend/request.h"
#include "tools/sluice/recommend/starter.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#define LISTS_FILE "recommendations.csv"

static const option options[] = {
    OPTION_OUTPUT(request, output, "pipeline.yaml", .letter = 'o',
                  .help = "the pipeline to write; - is standard output"),
    OPTION_FLAG(request, force, false, .help = "replace it if it exists"),
    OPTIONS_LISTS,
    OPTIONS_READING,
    OPTIONS_RUN(request),
    {0},
};

static status refuse_existing(const char *path) {
    return refuse("%s exists; name another with --output, or replace it with --force", path);
}

static status check_files(arena *memory, const request *asked) {
    const char *target = path_resolve(memory, asked->output);
    for (int i = 0; i <= asked->files.count; i++) {
        const char *path = i < asked->files.count ? asked->files.values[i] : asked->names;
        if (path && path_is_stream(path))
            return refuse("%s can be read only once, and a pipeline must find its file again",
                          path);
        if (path && same(path_resolve(memory, path), target))
            return refuse("%s is an input, so the pipeline cannot take its place", path);
    }
    struct stat about;
    bool exists = !path_is_stream(asked->output) && lstat(asked->output, &about) == 0;
    return exists && !asked->force ? refuse_existing(asked->output) : OK;
}

static const char *absolute(arena *memory, const char *path) {
    return *path == '/' ? path : text_format(memory, "%s/%s", path_resolve(memory, "."), path);
}

/* A pipeline's relative paths start from its own folder. */
static void anchor_paths(arena *memory, request *asked) {
    if (same(path_resolve(memory, path_folder(memory, asked->output)), path_resolve(memory, ".")))
        return;
    for (int i = 0; i < asked->files.count; i++)
        asked->files.values[i] = absolute(memory, asked->files.values[i]);
    if (asked->names)
        asked->names = absolute(memory, asked->names);
    if (asked->model && names_whole_filter(asked->model) && access(asked->model, F_OK) == 0)
        asked->model = absolute(memory, asked->model);
}

/* Several files may each have their own names for them, so those are left to be found. */
static void name_columns(arena *memory, request *asked, json_t *survey) {
    json_t *paths = NULL;
    json_unpack(survey, "{s{s{s{so}}}}", "pipeline", "stages", "log", "path", &paths);
    const char *const roles[] = {"user", "item", "rating", "count", "time"};
    const char **columns[] = {&asked->user_column, &asked->item_column, &asked->rating_column,
                              &asked->count_column, &asked->time_column};
    for (int i = 0; json_array_size(paths) == 1 && i < COUNT_OF(roles); i++)
        if (!*columns[i])
            *columns[i] = record_fact(survey, "log", text_format(memory, "%s column", roles[i]));
}

/* The name is claimed at the last moment too, as the survey may have taken a while. */
static status save(arena *memory, const request *asked, json_t *pipeline, starter_basis basis) {
    pending_file *written;
    TRY(pending_open(memory, asked->output, &written));
    TRY(starter_print(pipeline, basis, asked->output, written->file));
    if (fflush(written->file) != 0)
        return fail("cannot write %s: %m", asked->output);
    if (!asked->force && !path_is_stream(asked->output)) {
        int claimed = open(asked->output, O_WRONLY | O_CREAT | O_EXCL, 0666);
        if (claimed < 0)
            return errno == EEXIST ? refuse_existing(asked->output)
                                   : fail("cannot write %s: %m", asked->output);
        close(claimed);
    }
    return pending_commit(written);
}

static status start(arena *memory, request asked) {
    contender chosen;
    json_t *survey;
    TRY(check_files(memory, &asked));
    anchor_paths(memory, &asked);
    TRY(request_check(memory, options, &asked, "-", &chosen));
    TRY(request_survey(memory, &asked, &survey));
    TRY(asked.model ? choose_whether_to_judge(memory, &asked, survey, &chosen.judged)
                    : choose_model(memory, &asked, survey, &chosen));
    starter_basis basis = !chosen.judged ? MODEL_UNJUDGED : asked.model ? MODEL_NAMED : MODEL_WON;
    name_columns(memory, &asked, survey);
    json_t *pipeline = basis == MODEL_UNJUDGED
                           ? pipeline_to_recommend(memory, &asked, chosen, LISTS_FILE)
                           : pipeline_to_start(memory, &asked, chosen, LISTS_FILE);
    TRY(save(memory, &asked, pipeline, basis));
    if (!path_is_stream(asked.output))
        fprintf(stderr, "wrote %s; read it, then: sluice run %s\n",
                text_printable(memory, asked.output), starter_as_typed(asked.output));
    return OK;
}

static status run(arena *memory, const void *given, text_list operands) {
    request asked = *(const request *)given;
    asked.files = operands;
    return request_explain(memory, options, &asked, start(memory, asked));
}

const command command_init = {
    .name = "init",
    .operands = "FILE...",
    .summary = "Write a commented pipeline for your own file, to edit and run",
    .details = "It finds the columns and chooses a model as 'sluice recommend' does. The pipeline "
               "judges that model on held-out rows, refits it on all, and writes each user's list.",
    .least_operands = 1,
    .most_operands = -1,
    .options = options,
    .run = run,
};
