/* ingest.table: read tables, adjacency lists and JSON Lines as people save them. */
#include "filters/ingest/table.h"

#include "filters/ingest/reader/account.h"
#include "filters/ingest/reader/relay.h"
#include "filters/ingest/reader/roles.h"
#include "filters/ingest/reader/survey.h"
#include "pipes/files.h"
#include "pipes/sharing.h"

#include <fnmatch.h>

typedef reader_settings settings;

static const option options[] = {
    OPTION_INPUTS(settings, path, .required = true,
                  .help = "one or more files, plain, gzip or zstd; - is standard input"),
    READER_OPTIONS("interactions"),
    OPTION_MAP(settings, encodings,
               .help = "for files that differ from `encoding`: a pattern for the end of the path, "
                       "and their encoding, as in `_B.csv: CP949`"),
    {0},
};

status ingest_check(const reader_settings *with) {
    if (with->decimal && !same(with->decimal, ".") && !same(with->decimal, ","))
        return refuse("decimal must be '.' or ',', not '%s'", with->decimal);
    if (with->separator && (!*with->separator || strpbrk(with->separator, "\"\r\n")))
        return refuse("separator cannot be empty, or hold a quote or a line end");
    int from_input = 0;
    for (int each = 0; each < with->path.count; each++)
        from_input += same(with->path.values[each], "-");
    if (from_input > 1)
        return refuse("path names standard input twice");
    return fields_check_options(with);
}

static status check(const outline *self) {
    return ingest_check(self->settings);
}

/* The column that a field is known to stand for, or NULL. */
static const column *known_column(const settings *with, const char *name) {
    return with->like && !text_map_get(&with->types, name) ? table_find(with->like, name) : NULL;
}

static void take_known_types(recipe *how) {
    int known = 0;
    for (int each = 0; each < how->fields.count; each++) {
        field *source = &how->fields.each[each];
        const column *like = known_column(how->with, source->name);
        int part = text_position(role_names, source->name);
        if (like)
            source->type = like->type;
        else if (part >= 0 && !text_map_get(&how->with->types, source->name))
            source->type = role_type((role)part);
        known += table_find(how->with->like, source->name) != NULL;
    }
    if (known == 0)
        report_note("no column came back under its name; the first line is taken as the header");
}

/* Gives `pattern` the first file's columns. */
static void add_columns(table *pattern, const recipe *how) {
    const char **names = NEW(pattern->memory, const char *, how->fields.count + 1);
    for (int each = 0; each < how->fields.count; each++) {
        const field *source = &how->fields.each[each];
        const char *name = names[each] = text_from(pattern->memory, span_of(source->name));
        const char *space = same(name, "user")   ? "user"
                            : same(name, "item") ? how->with->catalogue
                                                 : "";
        const column *like = known_column(how->with, name);
        space = like && like->words ? like->words->space : space;
        table_add(pattern, name, source->type,
                  source->type == COLUMN_TEXT ? dictionary_new(pattern->memory, space) : NULL);
    }
    report_fact("columns", "%s", text_join(pattern->memory, names, ","));
}

/* The position of the first pattern in `encodings` that fits the end of the path, or -1. */
static int encoding_of(const settings *with, const char *path) {
    SCRATCH(scratch);
    for (int each = 0; each < with->encodings.count; each++)
        if (fnmatch(text_format(scratch, "*%s", with->encodings.keys[each]), path, 0) == 0)
            return each;
    return -1;
}

/* Over all the files. Replicas add these up as one array of counts. */
typedef struct {
    row_tally tally;
    int64_t emitted;
} progress;

static status settle_file(arena *memory, const settings *given, const char *path, table *pattern,
                          dictionary *told, recipe *how) {
    settings *with = arena_copy(memory, given, sizeof *given);
    int listed = encoding_of(with, path);
    if (listed >= 0)
        with->encoding = with->encodings.values[listed];
    if (with->encoding && !*with->encoding)
        with->encoding = NULL;
    *how = (recipe){with};
    TRY(tape_open(memory, path, with->label, &how->source));
    const char *name = tape_name(how->source);
    TRY(layout_find(memory, how->source, how->with, &how->form));
    how->form.discreet = with->drop.count > 0;
    TRY_AT(fields_choose(memory, &how->form, how->with, &how->fields), "%s", name);
    if (with->like)
        take_known_types(how);
    if (pattern->width == 0)
        add_columns(pattern, how);
    TRY_AT(fields_match(memory, &how->fields, pattern), "%s", name);
    TRY(survey_values(how));
    if (!with->like)
        account_for_file(how, told);
    return OK;
}

static status read_files(stage *self, const settings *with, table *pattern, progress *so_far) {
    dictionary *told = dictionary_new(stage_arena(self), "");
    for (int each = 0; each < with->path.count; each++) {
        SCRATCH(scratch);
        const char *path = with->path.values[each];
        recipe how;
        if (each == 0) /* every replica needs its columns */
            TRY(settle_file(scratch, with, path, pattern, told, &how));
        if (!stage_claim(self))
            continue;
        if (each > 0)
            TRY(settle_file(scratch, with, path, pattern, told, &how));
        TRY(relay_rows(self, &how, pattern, &so_far->tally, &so_far->emitted));
    }
    return stage_add_up(self, (int64_t *)so_far, sizeof *so_far / sizeof(int64_t));
}

/* Asking for a role's column by `auto` is the same as not asking. So is an empty name, which is how
 * a param says "as found". */
static const settings *without_open_columns(arena *memory, const settings *given) {
    settings *with = arena_copy(memory, given, sizeof *given);
    const text_map *asked = &given->columns;
    text_map *kept = &with->columns;
    *kept = (text_map){0, NEW(memory, const char *, asked->count + 1),
                       NEW(memory, const char *, asked->count + 1)};
    for (int each = 0; each < asked->count; each++) {
        bool is_role = text_position(role_names, asked->keys[each]) >= 0;
        if (!*asked->values[each] || (is_role && same(asked->values[each], "auto")))
            continue;
        kept->keys[kept->count] = asked->keys[each];
        kept->values[kept->count++] = asked->values[each];
    }
    return with;
}

status ingest_read(stage *self, const reader_settings *given) {
    const settings *with = without_open_columns(stage_arena(self), given);
    table *pattern = table_new(stage_arena(self));
    progress so_far = {0};
    TRY(read_files(self, with, pattern, &so_far));
    account_for_rows(&so_far.tally, with);
    if (so_far.emitted == 0 && with->like)
        return stage_emit(self, "rows", pattern);
    if (so_far.emitted == 0)
        return refuse("%s: no row is left, for each lacks an id or is a return%s",
                      with->label ? with->label
                                  : text_join(stage_arena(self), with->path.values, ", "),
                      with->drop.count ? ", or meets a condition of 'drop'" : "");
    return OK;
}

static status run(stage *self) {
    return ingest_read(self, stage_settings(self));
}

static status check_shared(const void *given) {
    const text_list *paths = &((const settings *)given)->path;
    for (int each = 0; each < paths->count; each++)
        if (path_is_stream(paths->values[each]))
            return refuse("%s can be read only once",
                          same(paths->values[each], "-") ? "standard input" : paths->values[each]);
    return OK;
}

static int count_files(const void *given) {
    return ((const settings *)given)->path.count;
}

const filter ingest_table = {
    .name = "ingest.table",
    .summary = "Read CSV, TSV and the like, adjacency lists or JSON Lines",
    .details = "The columns for the roles user, item, rating, count and time (and an item's name) "
               "are found from their usual names, or by position where there is no header, and "
               "are emitted under the role's name. The separator, decimal mark and date order are "
               "settled once per file and reported; where a file has two readings it is refused, "
               "with the option that decides. Ids are text: 007 and 7 differ. Rows without an id "
               "are dropped and counted. Several files are read in turn and matched by column "
               "name. See docs/reading.md.",
    .outputs = PORTS({"rows", "table", "the rows of all the files, in order"}),
    .options = options,
    .check = check,
    .run = run,
    .sharing = SHARED_BY("file", .check = check_shared, .units = count_files),
};
