/* write.table: write rows as CSV, TSV or JSON Lines. */

#include "filters/write/format.h"
#include "pipes/filter.h"

#include <strings.h>

enum { ROUNDS_ALL, ROUNDS_SCORED, ROUNDS_FINAL };

typedef struct {
    const char *path;
    int format;
    text_list columns;
    int rounds;
} settings;

typedef struct {
    formatter *writer; /* NULL until a round is written */
} state;

static const option options[] = {
    OPTION_OUTPUT(settings, path, NULL, .required = true,
                  .help = "the file to write, under the run's output folder; - is standard output"),
    OPTION_CHOICE(settings, format, NULL, .choices = text_form_names,
                  .help = "by default the path's ending decides, and csv if it does not"),
    OPTION_LIST(settings, columns, .help = "the columns to write, in order; by default all"),
    OPTION_CHOICE(settings, rounds, "all", .choices = NAMES("all", "scored", "final"),
                  .help = "which rounds to write; the final one goes without the column `round`"),
    {0},
};

static bool ends_in(const char *path, const char *const *endings) {
    const char *dot = strrchr(path, '.');
    for (; dot && *endings; endings++)
        if (strcasecmp(dot + 1, *endings) == 0)
            return true;
    return false;
}

static text_form form_of(const settings *with) {
    if (with->format >= 0)
        return (text_form)with->format;
    if (ends_in(with->path, NAMES("jsonl", "ndjson", "json")))
        return FORMAT_JSONL;
    return ends_in(with->path, NAMES("tsv", "tab")) ? FORMAT_TSV : FORMAT_CSV;
}

static status check(const outline *self) {
    const settings *with = self->settings;
    if (with->format < 0 && ends_in(with->path, NAMES("gz", "zst", "zip", "parquet", "xlsx")))
        return refuse("%s would hold plain text; end its name in .csv, .tsv or .jsonl", with->path);
    for (int at = 0; at < with->columns.count; at++)
        if (text_position(with->columns.values, with->columns.values[at]) != at)
            return refuse("columns lists '%s' twice", with->columns.values[at]);
    return OK;
}

static status run(stage *self) {
    const settings *with = stage_settings(self);
    state *kept = stage_state(self, sizeof *kept);
    const round_label *round = stage_round(self);
    round_role wanted = with->rounds == ROUNDS_FINAL ? ROUND_FINAL : ROUND_SCORED;
    if (*round->key && with->rounds != ROUNDS_ALL && round->role != wanted)
        return OK;
    if (!kept->writer) {
        FILE *file;
        TRY(stage_create(self, with->path, &file));
        kept->writer =
            formatter_new(stage_lasting_arena(self), file, with->path, form_of(with), true);
    }
    for (;;) {
        table *batch;
        TRY(stage_next(self, "rows", &batch));
        if (!batch)
            return OK;
        if (batch->rows == 0 && round->role == ROUND_WARM_UP)
            continue; /* its sender may not know the columns yet */
        SCRATCH(scratch);
        table *shown = table_new(scratch);
        TRY(format_arrange(with->columns.count ? with->columns.values : NULL,
                           with->rounds == ROUNDS_FINAL ? "" : round->key, batch, shown));
        TRY(formatter_write(kept->writer, shown));
    }
}

static status finish(stage *self) {
    const settings *with = stage_settings(self);
    if (with->rounds == ROUNDS_ALL || ((state *)stage_state(self, sizeof(state)))->writer)
        return OK;
    if (with->rounds == ROUNDS_SCORED)
        return refuse("no round is scored, so there is nothing to write");
    return refuse("no round is final, so there is nothing to write; set `final` on clean.windows");
}

const filter write_table = {
    .name = "write.table",
    .summary = "Write rows as CSV, TSV or JSON Lines",
    .details =
        "When the rows come in rounds, a first column `round` holds each round's key. Numbers "
        "take the fewest digits that read back the same, and times are ISO 8601 in UTC. In "
        "CSV and TSV, a cell that a spreadsheet would run (it starts with `=`, or with `+`, "
        "`-` or `@` and holds `(`, `|` or `!`) gets a leading apostrophe. JSON Lines keeps "
        "all text exactly.",
    .inputs = PORTS({"rows", "table", "the rows to write"}),
    .options = options,
    .check = check,
    .run = run,
    .finish = finish,
};
