/* ingest.pictures: give each item its picture. */

#include "filters/ingest/pictures/album.h"
#include "filters/ingest/pictures/decode.h"
#include "filters/math/codes.h"
#include "filters/models/gallery.h"
#include "pipes/sharing.h"

#include <sys/param.h>

enum { BATCH = 128, MOST_NAMED = 5 };

typedef struct {
    const char *folder;
    const char *column;
    int64_t side;
    int64_t most_pixels;
} settings;

static const option options[] = {
    OPTION_INPUT(settings, folder, .required = true, .folder = true,
                 .help = "the folder that holds the pictures"),
    OPTION_TEXT(settings, column, NULL,
                .help = "the column of paths within the folder; by default `picture` if there is "
                        "one, and otherwise a file is named after its item"),
    OPTION_INT(settings, side, 100, .min = SMALLEST_PICTURE, .max = LARGEST_PICTURE,
               .help = "width and height to resize to"),
    OPTION_INT(settings, most_pixels, 64000000, .min = 1, .max = 1e9,
               .help = "a file with more counts as broken"),
    {0},
};

typedef struct {
    const settings *with;
    const table *rows;
    const column *ids;
    const column *paths; /* or NULL */
    const album *files;
    int64_t found;
    int64_t missing;
    int64_t broken;
} reading;

/* What became of one row. */
typedef struct {
    arena *memory;
    span sought;
    const char *file;  /* NULL if there is none */
    const char *fault; /* NULL unless it is broken */
    span text;
} outcome;

static outcome look_up(const reading *self, arena *memory, int64_t row) {
    const column *names = self->paths ? self->paths : self->ids;
    outcome found = {arena_new(memory), span_of("")};
    if (names->codes[row] == NO_CODE)
        return found;
    found.sought = dictionary_word(names->words, names->codes[row]);
    found.file = (self->paths ? album_by_path : album_by_item)(self->files, found.sought);
    return found;
}

static void decode(const settings *with, outcome *self) {
    picture_sizes sizes = {(int32_t)with->side, with->most_pixels};
    uint8_t *pixels = NEW(self->memory, uint8_t, with->side * with->side * 3);
    const char *path = text_format(self->memory, "%s/%s", with->folder, self->file);
    if (picture_read(path, sizes, pixels) == OK)
        self->text = gallery_text(self->memory, pixels, sizes.side);
    else
        self->fault = text_from(self->memory, span_of(error_message()));
}

static void count_outcome(reading *self, int64_t row, const outcome *own) {
    int32_t code = self->ids->codes[row];
    span item = code == NO_CODE ? span_of("") : dictionary_word(self->ids->words, code);
    if (own->text.start)
        self->found++;
    else if (own->fault && self->broken++ < MOST_NAMED)
        report_note("the picture %s of item '%.*s' is broken: %s", own->file, SHOW(item),
                    own->fault);
    else if (!own->fault && self->missing++ < MOST_NAMED)
        report_note("item '%.*s' has no picture%s%.*s", SHOW(item),
                    self->paths && own->sought.length ? ": the folder has no " : "",
                    SHOW(self->paths ? own->sought : span_of("")));
}

static status send_batch(stage *self, reading *work, int64_t first, int count) {
    SCRATCH(scratch);
    outcome outcomes[BATCH];
    for (int at = 0; at < count; at++)
        outcomes[at] = look_up(work, scratch, first + at);
#pragma omp parallel for schedule(dynamic)
    for (int at = 0; at < count; at++)
        if (outcomes[at].file)
            decode(work->with, &outcomes[at]);

    const table *given = table_view(scratch, work->rows, first, count);
    table *batch = table_new(scratch);
    table_resize(batch, count);
    for (int at = 0; at < given->width; at++)
        if (!same(given->columns[at]->name, PICTURE_COLUMN))
            table_share(batch, given->columns[at]->name, given->columns[at]);
    column *pictures = table_add(batch, PICTURE_COLUMN, COLUMN_TEXT, NULL);
    for (int at = 0; at < count; at++) {
        count_outcome(work, first + at, &outcomes[at]);
        span text = outcomes[at].text;
        pictures->codes[at] = text.start ? dictionary_add(pictures->words, text) : NO_CODE;
    }
    report_progress(first + count, work->rows->rows);
    return stage_emit(self, "rows", batch);
}

static status run(stage *self) {
    arena *memory = stage_arena(self);
    const settings *with = stage_settings(self);
    table *rows;
    TRY(pictures_open());
    TRY(stage_read(self, "rows", &rows));
    column *paths = table_find(rows, PICTURE_COLUMN);
    if (with->column)
        TRY(table_require(rows, with->column, &paths));
    reading work = {with, rows, table_find(rows, "item"),
                    paths ? column_as_text(memory, paths, rows->rows) : NULL,
                    album_new(memory, with->folder)};
    arena_recycle();
    for (int64_t first = 0; first == 0 || first < rows->rows; first += BATCH)
        TRY(send_batch(self, &work, first, (int)MIN(BATCH, rows->rows - first)));
    if (rows->rows && !work.found && !work.broken)
        return refuse(
            "%s has no picture of any item; %s", with->folder,
            paths ? text_format(memory, "the paths in '%s' must lead from there", paths->name)
                  : "name each file after its item, or set `column`");
    report_note("read %s pictures", text_count(work.found).text);
    report_rows("left", work.missing, "with only their text, for want of a picture");
    report_rows("left", work.broken, "with only their text, since the picture is broken");
    return OK;
}

const filter ingest_pictures = {
    .name = "ingest.pictures",
    .summary = "Give each item its JPEG or PNG picture",
    .details = "The column `picture` then holds the resized pixels, in Base64. It is empty where a "
               "file is missing or broken, which is reported. See docs/encoders.md.",
    .inputs = PORTS({"rows", "items", "the items"}),
    .outputs = PORTS({"rows", "items", "the same, with the column `picture`"}),
    .options = options,
    .run = run,
    .sharing = SHARED_BY_ROUND(),
};
