#include "filters/ingest/reader/layout.h"

#include "filters/ingest/reader/header.h"
#include "filters/ingest/reader/json_lines.h"
#include "filters/math/bytes.h"
#include "pipes/table.h"

#include <strings.h>

/* In the order that settles a tie: `1;4,5;3,5` has semicolons. */
static const struct {
    const char *text;
    const char *name;
} separators[] = {
    {"\t", "tab"}, {"::", "'::'"}, {";", "semicolon"}, {",", "comma"}, {"|", "bar"}, {" ", "space"},
};

/* The first lines, as one separator splits them. */
typedef struct {
    dialect marks;
    chunk text;
    grid cells;
    table_start start;
    int width;
    double score;
} trial;

span separator_from_option(const char *value) {
    for (int each = 0; each < COUNT_OF(separators); each++)
        if (same(value, separators[each].name))
            return span_of(separators[each].text);
    return span_of(same(value, "\\t") ? "\t" : value);
}

const char *layout_separator_name(const layout *self) {
    for (int each = 0; each < COUNT_OF(separators); each++)
        if (span_equal(self->marks.separator, span_of(separators[each].text)))
            return separators[each].name;
    return self->marks.separator.start;
}

/* Known names count most, then rows of one width, then more columns. Spaces are in much text
 * that they do not separate, so without names they come last, and only for interactions. */
static double score(const trial *self, int32_t even_rows, const reader_settings *with) {
    bool spaced = dialect_is_spaced(&self->marks);
    int start_width = grid_width(&self->cells, self->start.row);
    double evenness = (double)even_rows / (self->cells.rows - self->start.row);
    evenness = evenness < 1 ? evenness : 1;
    if (self->start.known_names >= 2 && (!spaced || start_width == self->width))
        return 10 + evenness - spaced;
    if (spaced)
        return with->as == AS_INTERACTIONS && self->width > 1 ? 0.5 : -1;
    if (self->width < 2 || start_width < 2)
        return 0.1 * (start_width > 1);
    return 1 + (self->start.known_names > 0) + evenness + 1e-6 * self->width;
}

static status try_separator(arena *memory, const chunk *sample, span separator,
                            const reader_settings *with, trial *result) {
    *result = (trial){{separator, with->quotes}, *sample, {.memory = memory}, .score = -2};
    result->text.text = arena_copy(memory, sample->text, sample->length + BYTES_PADDING);
    /* The sample may end inside quotes; a true fault is met again when the rows are read. */
    status split = grid_split(&result->cells, &result->text, &result->marks);
    if (result->cells.rows == 0)
        return split;
    int32_t even_rows = 0;
    result->width = usual_width(&result->cells, &even_rows);
    result->start = header_find(&result->cells, with);
    result->score = score(result, even_rows, with);
    return split;
}

static status choose_separator(arena *memory, const chunk *sample, const char *stated,
                               const reader_settings *with, trial *best) {
    span separator = stated ? separator_from_option(stated) : span_of(",");
    trial first;
    (void)try_separator(memory, sample, separator, with, &first);
    first.score -= 1e-9;
    *best = first;
    for (int each = 0; !stated && each < COUNT_OF(separators); each++) {
        span other = span_of(separators[each].text);
        if (!memmem(sample->text, sample->length, other.start, other.length))
            continue;
        trial next;
        (void)try_separator(memory, sample, other, with, &next);
        if (next.score > best->score && next.score > 0)
            *best = next;
    }
    /* Without rows after the header, the fault that hid them is the thing to report. */
    if (best->cells.rows <= best->start.row + (best->start.kind == START_HEADER)) {
        TRY(try_separator(memory, sample, best->marks.separator, with, best));
        return refuse(best->cells.rows ? "%s: there is a header but no rows"
                                       : "%s: the file is empty",
                      sample->file);
    }
    return OK;
}

/* Takes Excel's `sep=;` line off the sample, and gives the separator in it; or NULL. */
static const char *take_separator_line(arena *memory, chunk *sample) {
    enum { LENGTH = sizeof "sep=;" - 1 };
    if (sample->length <= LENGTH || strncasecmp(sample->text, "sep=", LENGTH - 1) != 0 ||
        !is_line_end(sample->text[LENGTH]) || is_line_end(sample->text[LENGTH - 1]))
        return NULL;
    const char *separator = text_from(memory, (span){sample->text + LENGTH - 1, 1});
    memset(sample->text, ' ', LENGTH);
    return separator;
}

static bool repeats_first_cell(const grid *cells) {
    SCRATCH(scratch);
    dictionary *seen = dictionary_new(scratch, "");
    for (int32_t row = 0; row < cells->rows; row++)
        if (grid_row(cells, row)->length <= LONGEST_WORD &&
            dictionary_add(seen, *grid_row(cells, row)) < row)
            return true;
    return false;
}

/* Rows of spaced ids without a header are an adjacency list if their lengths vary widely, and a
 * table if they are even and a user comes twice. `1 10 4` alone could be either. */
static status tell_list_from_table(const trial *self, file_format *format) {
    int32_t even_rows = 0;
    int width = usual_width(&self->cells, &even_rows);
    int32_t rows = self->cells.rows - self->start.row;
    bool repeats = repeats_first_cell(&self->cells);
    if (even_rows >= rows ? width == 2 || repeats : repeats && even_rows * 2 > rows)
        *format = FORMAT_TABLE;
    else if (even_rows * 2 <= rows && rows > 2)
        *format = FORMAT_ADJACENCY;
    else
        return refuse("%s: this may be a table or an adjacency list (a user, then their items); "
                      "set the option 'format' to table or adjacency",
                      self->text.file);
    return OK;
}

static const char *line_start(const trial *self, int32_t row) {
    const char *at = grid_row(&self->cells, row)->start;
    while (at > self->text.text && !is_line_end(at[-1]))
        at--;
    return at;
}

static status describe_table(arena *memory, const trial *self, layout *found) {
    const grid *cells = &self->cells;
    int32_t first = self->start.row;
    if (self->start.kind == START_UNCLEAR)
        return refuse_at(&self->text, line_start(self, first),
                         "cannot tell whether '%.*s' is a column's name or an id; set the option "
                         "'header' to true or false",
                         SHOW(*grid_row(cells, first)));
    int width = grid_width(cells, first);
    if (width > MOST_COLUMNS)
        return refuse("%s: there are %d columns, and the limit is %d", self->text.file, width,
                      MOST_COLUMNS);
    found->lines_above = first > 0 ? chunk_line(&self->text, line_start(self, first)) - 1 : 0;
    found->width = grid_used_width(cells, first);
    if (self->start.kind == START_HEADER)
        found->names = cells->cells + cells->starts[first++];
    found->skip = (size_t)(line_start(self, first) - self->text.text);
    found->examples = NEW(memory, span, width);
    for (int32_t row = first; row < cells->rows; row++)
        for (int each = 0; each < width && each < grid_width(cells, row); each++)
            if (found->examples[each].length == 0 && grid_row(cells, row)[each].length > 0) {
                found->examples[each] = grid_row(cells, row)[each];
                found->width = each < found->width ? found->width : each + 1;
            }
    return OK;
}

static void describe_list(arena *memory, const char *separator, layout *found) {
    *found = (layout){FORMAT_ADJACENCY,
                      {separator_from_option(separator ? separator : " ")},
                      .skip = found->skip,
                      .width = 2,
                      .examples = NEW(memory, span, 2)};
}

status layout_find(arena *memory, tape *source, const reader_settings *with, layout *found) {
    chunker *lines = NULL;
    chunk sample = {.memory = memory};
    TRY(chunker_open(memory, source, with->encoding, (dialect){0}, 0, &lines));
    TRY(chunker_next(lines, &sample));
    TRY(chunk_check_text(&sample));
    size_t blanks = 0;
    while (blanks < sample.length &&
           (is_blank(sample.text[blanks]) || is_line_end(sample.text[blanks])))
        blanks++;
    if (blanks == sample.length)
        return refuse("%s: the file is empty", sample.file);

    *found = (layout){with->format};
    if (with->format == FORMAT_JSONL ||
        (with->format == FORMAT_AUTO && json_lines_begin(sample.text + blanks)))
        return json_lines_describe(memory, &sample, found);
    if (with->format == FORMAT_ADJACENCY) {
        describe_list(memory, with->separator, found);
        return OK;
    }
    const char *stated = take_separator_line(memory, &sample);
    trial best;
    TRY(choose_separator(memory, &sample, with->separator ? with->separator : stated, with, &best));
    *found = (layout){FORMAT_TABLE, best.marks};
    if (with->format == FORMAT_AUTO && with->columns.count == 0 && with->as == AS_INTERACTIONS &&
        with->header != HEADER_PRESENT && best.start.known_names < 2 &&
        dialect_is_spaced(&best.marks))
        TRY(tell_list_from_table(&best, &found->format));
    if (found->format == FORMAT_TABLE)
        return describe_table(memory, &best, found);
    found->skip = (size_t)(line_start(&best, best.start.row) - best.text.text);
    describe_list(memory, NULL, found);
    return OK;
}
