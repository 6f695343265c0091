/* No text from the user's data goes into a comment, where a line break would end it. */
#include "tools/sluice/recommend/starter.h"

#include "tools/sluice/plan.h"

#include <ctype.h>
#include <stdlib.h>

static const char *const comments[][2] = {
    {"log", "Reads the log; a relative path starts from this file's folder. `columns` gives a\n"
            "role (user, item, rating, count or time) its column, by name or by position from 1.\n"
            "A role that is left out is found by its usual names, and `none` does without it."},
    {"split", "Holds out the end of each user's history, or a random part if no times order it.\n"
              "`final` adds a last round in which the model learns from every row."},
    {"fit", "The model; `sluice filters train` lists the others. `feedback` says what a row\n"
            "means: binary, count, or rating, where `relevant_from` is the lowest that is liked."},
    {"top", "Each user's best k items."},
    {"quality", "Judges the lists on the held-out rows, for metrics.json and report.html."},
    {"catalogue", "Reads the items' names."},
    {"names", "Takes each item's most frequent name."},
    {"named", "Puts the names beside the lists."},
    {"save", "Writes the lists, learned from every row, into the run's folder."},
};

static const char *const caveats[] = {
    [MODEL_WON] = "This one won on the rows that `quality` judges, which flatters it a little.",
    [MODEL_NAMED] = NULL,
    [MODEL_UNJUDGED] = "The log had too few users to judge it on, so no rows are held out.",
};

const char *starter_as_typed(const char *path) {
    for (const char *at = path; *at; at++)
        if (!isalnum((unsigned char)*at) && !strchr("_./-", *at))
            return "FILE";
    return *path == '-' ? "FILE" : path;
}

static void print_comment(const char *text, FILE *file) {
    for (int length; text && *text; text += length + (text[length] != 0)) {
        length = (int)strcspn(text, "\n");
        fprintf(file, "  # %.*s\n", length, text);
    }
}

/* As a pipeline of one stage, less the line "stages:". */
static status print_stage(const char *name, json_t *keys, FILE *file) {
    SCRATCH(scratch);
    char *text = NULL;
    size_t length = 0;
    FILE *buffer = open_memstream(&text, &length);
    if (!buffer)
        return fail("cannot write the pipeline: %m");
    status outcome =
        pipeline_print(json_keep(scratch, json_pack("{s{sO}}", "stages", name, keys)), buffer);
    fclose(buffer);
    if (outcome == OK)
        fputs(strchr(text, '\n') + 1, file);
    free(text);
    return outcome;
}

static void print_opening(starter_basis basis, const char *typed, FILE *file) {
    fprintf(file,
            "# A first pipeline, from `sluice init`. Each stage is a filter, and `from` says what "
            "feeds it.\n#\n#   sluice run %s\n#   sluice run %s --set top.k=20\n",
            typed, typed);
    if (basis != MODEL_UNJUDGED)
        fprintf(file, "#   sluice compare %s --try fit.filter=train.popular\n", typed);
    fputs("#\n# `sluice filters NAME` shows all the options of a filter.\nstages:", file);
}

status starter_print(json_t *pipeline, starter_basis basis, const char *path, FILE *file) {
    const char *name;
    json_t *keys;
    print_opening(basis, starter_as_typed(path), file);
    json_object_foreach(json_object_get(pipeline, "stages"), name, keys) {
        fputc('\n', file);
        for (int i = 0; i < COUNT_OF(comments); i++)
            if (same(comments[i][0], name))
                print_comment(comments[i][1], file);
        if (same(name, "fit"))
            print_comment(caveats[basis], file);
        TRY(print_stage(name, keys, file));
    }
    return OK;
}
