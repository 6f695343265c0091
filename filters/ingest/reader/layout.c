#include "filters/ingest/reader/layout.h"

#include "filters/ingest/reader/adjacency.h"
#include "filters/ingest/reader/header.h"
#include "filters/ingest/reader/json_lines.h"
#include "pipes/table.h"

#include <math.h>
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

/* Such as a tab for "tab". */
static span separator_from_option(const char *value) {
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

static bool is_row_of_numbers(const grid *cells, int32_t row) {
    int64_t whole = 0;
    double number = 0;
    bool numbers = text_to_integer(*grid_row(cells, row), &whole);
    for (int each = 1; each < grid_width(cells, row); each++)
        numbers &= value_any_number(grid_row(cells, row)[each], &number);
    return numbers;
}

/* Known names count most, then rows of one width, then more columns. Spaces are in much text
 * that they do not separate, so they come last, and only for interactions, unless they part
 * names or nothing but numbers, as in `1 10 4,5`. */
static double score(const trial *self, int32_t even_rows, const reader_settings *with) {
    bool spaced = dialect_is_spaced(&self->marks);
    int start_width = grid_width(&self->cells, self->start.row);
    double evenness = fmin(1, (double)even_rows / (self->cells.rows - self->start.row));
    if (self->start.known_names >= 2 && (!spaced || start_width == self->width))
        return 10 + evenness - spaced;
    if (spaced && start_width > 2 && !memchr(self->text.text, '\t', self->text.length) &&
        is_row_of_numbers(&self->cells, self->start.row))
        return 2.5;
    if (spaced)
        return with->as == AS_INTERACTIONS && self->width > 1 ? 0.5 : -1;
    if (self->width < 2 || start_width < 2)
        return 0.1 * (start_width > 1);
    return 1 + (self->start.known_names > 0) + evenness + 1e-6 * self->width;
}

static status try_separator(arena *memory, const chunk *sample, span separator,
                            const reader_settings *with, trial *result) {
    *result = (trial){
        {separator, with->quotes, with->like != NULL}, *sample, {.memory = memory}, .score = -2};
    result->text.text = NULL;
    result->text.length = 0;
    chunk_append(&result->text, sample);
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
    *best = (trial){.score = -INFINITY};
    for (int each = 0; each < (stated ? 1 : COUNT_OF(separators)); each++) {
        span separator = stated ? separator_from_option(stated) : span_of(separators[each].text);
        bool fallback = stated || span_equal(separator, span_of(","));
        if (!fallback && !memmem(sample->text, sample->length, separator.start, separator.length))
            continue;
        trial next;
        (void)try_separator(memory, sample, separator, with, &next);
        if (next.score > best->score && (fallback || next.score > 0))
            *best = next;
    }
    /* Without rows after the header, the fault that hid them is the thing to report. */
    if (best->cells.rows <= best->start.row + (best->start.kind == START_HEADER)) {
        TRY(try_separator(memory, sample, best->marks.separator, with, best));
        if (with->like && best->cells.rows)
            return OK;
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

static const char *line_start(const trial *self, int32_t row) {
    const char *at = grid_row(&self->cells, row)->start;
    while (at > self->text.text && !is_line_end(at[-1]))
        at--;
    return at;
}

/* A number or date if the column's first cells are mostly such, so that one bad cell is refused
 * later and does not change what the column is taken for. */
static span typical_cell(const grid *cells, int32_t first, int position) {
    enum { ENOUGH = 20 };
    span examples[2] = {0}; /* of text, and of values */
    int counts[2] = {0};
    for (int32_t row = first; row < cells->rows && counts[0] + counts[1] < ENOUGH; row++) {
        if (position >= grid_width(cells, row) || grid_row(cells, row)[position].length == 0)
            continue;
        span cell = grid_row(cells, row)[position];
        bool is_value = value_is_number_or_date(cell);
        if (counts[is_value]++ == 0)
            examples[is_value] = cell;
    }
    return examples[counts[1] > 0 && counts[1] * 3 >= counts[0]];
}

static status describe_table(arena *memory, const trial *self, layout *found) {
    const grid *cells = &self->cells;
    int32_t first = self->start.row;
    if (self->start.kind == START_UNCLEAR)
        return refuse_at(&self->text, line_start(self, first),
                         "cannot tell whether this line names the columns or holds ids; set the "
                         "option 'header' to true or false");
    int width = grid_width(cells, first);
    if (width > MOST_COLUMNS)
        return refuse("%s: there are %d columns, and the limit is %d", self->text.file, width,
                      MOST_COLUMNS);
    found->lines_above = first > 0 ? chunk_line(&self->text, line_start(self, first)) - 1 : 0;
    found->width = grid_used_width(cells, first);
    if (self->start.kind == START_HEADER)
        found->names = cells->cells + cells->starts[first++];
    found->skip = first < cells->rows ? (size_t)(line_start(self, first) - self->text.text)
                                      : self->text.length;
    found->examples = NEW(memory, span, width);
    for (int each = 0; each < width; each++) {
        found->examples[each] = typical_cell(cells, first, each);
        if (found->examples[each].length > 0 && each >= found->width)
            found->width = each + 1;
    }
    return OK;
}

/* Reads the first chunk, and more where long rows leave it with few lines. */
static status read_sample(arena *memory, tape *source, const char *encoding, chunk *sample) {
    enum { ENOUGH_LINES = 64, ENOUGH_BYTES = 2 << 20 };
    chunker *lines = NULL;
    chunk more = {.memory = memory};
    *sample = (chunk){.memory = memory, .file = tape_name(source), .line = 1};
    TRY(chunker_open(memory, source, encoding, (dialect){0}, 0, &lines));
    do {
        TRY(chunker_next(lines, &more));
        chunk_append(sample, &more);
    } while (more.length > 0 && sample->length < ENOUGH_BYTES &&
             chunk_line(sample, sample->text + sample->length) < ENOUGH_LINES);
    TRY(chunk_check_text(sample));
    if (strspn(sample->text, " \t\r\n") >= sample->length)
        return refuse("%s: the file is empty", sample->file);
    return OK;
}

/* Blanks part the ids, unless the sample has commas in their place. */
static status describe_list(arena *memory, const chunk *sample, const reader_settings *with,
                            layout *found) {
    bool commas = memchr(sample->text, ',', sample->length) && !strpbrk(sample->text, " \t");
    const char *separator = with->separator ? with->separator : commas ? "," : " ";
    trial lines;
    (void)try_separator(memory, sample, separator_from_option(separator), with, &lines);
    *found = (layout){FORMAT_ADJACENCY, lines.marks, .width = 2, .examples = NEW(memory, span, 2)};
    int32_t first = adjacency_first_row(&lines.cells, with);
    if (first > 0 && first == lines.cells.rows)
        return refuse("%s: there is a header but no rows", sample->file);
    if (first > 0) {
        found->skip = (size_t)(line_start(&lines, first) - lines.text.text);
        found->lines_above = chunk_line(&lines.text, line_start(&lines, first)) - 1;
    }
    return OK;
}

status layout_find(arena *memory, tape *source, const reader_settings *with, layout *found) {
    chunk sample;
    TRY(read_sample(memory, source, with->encoding, &sample));
    if (with->format == FORMAT_JSON_LINES ||
        (with->format == FORMAT_AUTO && json_lines_begin(&sample)))
        return json_lines_describe(memory, &sample, found);
    if (with->format == FORMAT_ADJACENCY)
        return describe_list(memory, &sample, with, found);

    const char *stated = take_separator_line(memory, &sample);
    trial best;
    TRY(choose_separator(memory, &sample, with->separator ? with->separator : stated, with, &best));
    file_format format = FORMAT_TABLE;
    if (with->format == FORMAT_AUTO && with->as == AS_INTERACTIONS &&
        !text_map_get(&with->columns, "item") && with->header != HEADER_PRESENT &&
        best.start.known_names < 2)
        format = adjacency_or_table(&best.cells, best.start, dialect_is_spaced(&best.marks));
    if (format == FORMAT_AUTO)
        return refuse("%s: this may be a table or an adjacency list (a user, then their items); "
                      "set the option 'format' to table or adjacency",
                      sample.file);
    if (format == FORMAT_ADJACENCY)
        return describe_list(memory, &sample, with, found);
    *found = (layout){FORMAT_TABLE, best.marks};
    return describe_table(memory, &best, found);
}
