/* sluice pipelines: lists the ready pipelines, or prints one. */

#include "pipes/files.h"
#include "tools/sluice/help.h"
#include "tools/sluice/plan/draft.h"
#include "tools/sluice/plan/ready.h"

static status read_ready(arena *memory, const char *name, span *text) {
    const char *path = NULL;
    TRY(ready_find(memory, name, &path));
    return file_read(memory, path, LARGEST_FILE, text);
}

/* The first paragraph of the comment that opens it, on one line. */
static const char *summary_of(arena *memory, span text) {
    const char *summary = "";
    char *rest = text_from(memory, text);
    for (char *line; (line = strsep(&rest, "\n")) && strncmp(line, "# ", 2) == 0;)
        summary = text_format(memory, "%s%s", summary, line + (*summary ? 1 : 2));
    return summary;
}

static status list(arena *memory) {
    text_list names = ready_names(memory);
    if (!names.count)
        return refuse("no ready pipelines are installed with this binary");
    printf("In %s:\n", ready_folder(memory));
    for (int i = 0; i < names.count; i++) {
        span text;
        TRY(read_ready(memory, names.values[i], &text));
        help_entry(names.values[i], summary_of(memory, text));
    }
    puts("\n'sluice pipelines NAME' shows what one needs, and 'sluice run NAME' runs it.");
    return OK;
}

static status run(arena *memory, const void *given, text_list operands) {
    (void)given;
    if (!operands.count)
        return list(memory);
    span text;
    TRY(read_ready(memory, operands.values[0], &text));
    fwrite(text.start, 1, text.length, stdout);
    return OK;
}

const command command_pipelines = {
    .name = "pipelines",
    .operands = "[PIPELINE]",
    .summary = "List the ready pipelines, or print one",
    .details = "Wherever a pipeline is asked for, the bare name of a ready one will do, as in "
               "'sluice run tour'. To change one, start a file of your own with `extends: NAME`.",
    .most_operands = 1,
    .run = run,
};
