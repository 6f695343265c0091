/* sluice tap: shows the rows on an edge of a pipeline, or in a saved stream. */

#include "filters/write/format.h"
#include "pipes/files.h"
#include "pipes/inlet.h"
#include "pipes/schema.h"
#include "tools/sluice/command.h"
#include "tools/sluice/programs.h"
#include "tools/sluice/run/runner.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio_ext.h>
#include <sys/param.h>

typedef struct {
    text_form format;
    int64_t rows;
    text_list set;
    int64_t seed;
    int64_t threads;
    bool no_cache;
} settings;

static const option options[] = {
    OPTION_CHOICE(settings, format, "csv", .choices = text_form_names, .help = "how to write rows"),
    OPTION_INT(settings, rows, UNSET, .letter = 'n',
               .help = "the most rows to show; by default all"),
    OPTION_SET(settings),
    OPTIONS_RUN(settings),
    {0},
};

typedef struct {
    formatter *writer;
    int64_t rows_left;
    bool reader_left; /* as `head` does, which is no fault */
} viewer;

static status show_rows(viewer *self, const char *round, const table *rows) {
    SCRATCH(scratch);
    table *shown = table_new(scratch);
    TRY(format_arrange(NULL, round, table_view(scratch, rows, 0, MIN(rows->rows, self->rows_left)),
                       shown));
    self->rows_left -= shown->rows;
    errno = 0;
    status outcome = formatter_write(self->writer, shown);
    if (outcome == OK && fflush(stdout) != 0)
        outcome = fail("cannot write to standard output: %m");
    self->reader_left = outcome != OK && errno == EPIPE;
    return outcome;
}

static const char *shape_text(arena *memory, shape of) {
    const char *text = "";
    for (int axis = 0; axis < of.axes; axis++)
        text = text_format(memory, "%s%s%" PRId64, text, axis ? " x " : "", of.lengths[axis]);
    return of.axes ? text : "scalar";
}

static table *describe_parts(arena *memory, const parts *tree) {
    static const char *const element_words[] = {"uint8", "int32", "int64", "float32", "float64"};
    int count;
    const tensor *const *tensors = parts_list(tree, &count);
    table *rows = table_new(memory);
    table_resize(rows, count);
    column *names = table_add(rows, "part", COLUMN_TEXT, NULL);
    column *types = table_add(rows, "type", COLUMN_TEXT, NULL);
    column *shapes = table_add(rows, "shape", COLUMN_TEXT, NULL);
    column *sizes = table_add(rows, "bytes", COLUMN_INTEGER, NULL);
    for (int row = 0; row < count; row++) {
        const tensor *part = tensors[row];
        names->codes[row] = dictionary_add(names->words, span_of(part->name));
        types->codes[row] = dictionary_add(types->words, span_of(element_words[part->type]));
        shapes->codes[row] =
            dictionary_add(shapes->words, span_of(shape_text(memory, part->shape)));
        sizes->integers[row] = (int64_t)tensor_bytes(part);
    }
    return rows;
}

static status show_round(viewer *self, arena *memory, inlet *stream, const char *round) {
    if (schema_is_parts(inlet_sent_type(stream))) {
        parts *tree;
        TRY(inlet_read_parts(stream, &tree));
        return show_rows(self, round, describe_parts(memory, tree));
    }
    do {
        table *batch;
        TRY(inlet_next(stream, &batch));
        if (!batch)
            break;
        TRY(show_rows(self, round, batch));
    } while (self->rows_left);
    return OK;
}

/* Even with no rows to show it reads one batch, for the header. */
static status show_rounds(viewer *self, inlet *stream) {
    do {
        SCRATCH(scratch);
        const round_label *round;
        TRY(inlets_next_round(scratch, &stream, 1, &round));
        if (!round)
            break;
        TRY(show_round(self, scratch, stream, round->key));
    } while (self->rows_left);
    return OK;
}

/* `name` is what messages call the stream. */
static status show_stream(arena *memory, const settings *with, inlet *stream, const char *name) {
    signal(SIGPIPE, SIG_IGN);
    viewer self = {.writer =
                       formatter_new(memory, stdout, "to standard output", with->format, true),
                   .rows_left = with->rows < 0 ? INT64_MAX : with->rows};
    if (show_rounds(&self, stream) == OK)
        return OK;
    if (!self.reader_left)
        return ferror(stdout) ? FAILED : refuse("%s: %s", name, error_message());
    __fpurge(stdout);
    clearerr(stdout);
    return OK;
}

static status open_edge(arena *memory, const settings *with, const char *path, const char *source,
                        inlet **stream) {
    plan *planned;
    run_tap tap = {.memory = memory};
    programs_ignore_cache(with->no_cache);
    TRY(plan_load(memory, path, with->set, &planned));
    plan_print_notes(planned);
    TRY(plan_find_output(planned, source, &tap.stage, &tap.output));
    TRY(plan_keep_upstream(planned, &tap.stage, tap.output));
    run_settings how = {.seed = with->seed,
                        .threads = with->threads,
                        .no_cache = with->no_cache,
                        .no_folder = true,
                        .show = SHOW_NOTES,
                        .tap = &tap};
    json_t *record;
    TRY(run_plan(memory, planned, &how, &record));
    *stream = tap.stream;
    return OK;
}

static status open_file(arena *memory, const settings *with, const char *path, inlet **stream) {
    status outcome = inlet_open_file(memory, NULL, path, stream);
    const char *why = text_format(memory, "%s", error_message());
    plan *sketch;
    if (outcome == OK)
        return with->set.count ? refuse("--set changes a pipeline, not a saved stream") : OK;
    if (path_is_stream(path) || plan_sketch(memory, path, with->set, &sketch) != OK)
        return refuse("%s", why);
    return refuse("%s is a pipeline; name the stage to tap, as in: sluice tap %s %s", path, path,
                  sketch->stages[0].outline.name);
}

static status run(arena *memory, const void *given, text_list operands) {
    const char *path = operands.values[0];
    const char *source = operands.values[1];
    inlet *stream;
    TRY(source ? open_edge(memory, given, path, source, &stream)
               : open_file(memory, given, path, &stream));
    return show_stream(memory, given, stream, source ? source : path);
}

const command command_tap = {
    .name = "tap",
    .operands = "(PIPELINE STAGE[.PORT] | FILE)",
    .summary = "Show the rows on an edge, or in a saved stream",
    .details = "Runs only the stages that the output needs, through the cache, and writes no "
               "files. Rows are written as by write.table, with a first column `round` if they "
               "come in rounds. For a model, each row describes one of its parts.",
    .least_operands = 1,
    .most_operands = 2,
    .options = options,
    .run = run,
};
