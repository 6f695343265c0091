#include "filters/ingest/reader/account.h"

#include "filters/ingest/reader/roles.h"
#include "pipes/report.h"

enum { MANY_COLUMNS = 50 };

typedef struct {
    arena *memory;
    const char **each;
    int count;
} phrases;

#define SAY(list, ...)                                                                             \
    (PUSH((list)->memory, (list)->each, (list)->count) = text_format((list)->memory, __VA_ARGS__))

static const char *joined(phrases *self) {
    PUSH(self->memory, self->each, self->count) = NULL;
    return text_join(self->memory, self->each, ", ");
}

static const char *time_kind(const recipe *how, const field *source) {
    static const char *const dates[] = {"dates", "day-first dates", "month-first dates",
                                        "year-first dates"};
    static const char *const units[] = {
        [UNIT_AUTO] = "all missing",
        [UNIT_SECONDS] = "seconds since 1970",
        [UNIT_MILLISECONDS] = "milliseconds since 1970",
        [UNIT_MICROSECONDS] = "microseconds since 1970",
        [UNIT_NANOSECONDS] = "nanoseconds since 1970",
        [UNIT_SPREADSHEET] = "spreadsheet days",
    };
    return source->unit == UNIT_DATES ? dates[how->order] : units[source->unit];
}

static void say_columns(phrases *list, const recipe *how) {
    int carried = 0;
    for (int each = 0; each < how->fields.count; each++) {
        const field *source = &how->fields.each[each];
        if (source->type == COLUMN_TIME)
            SAY(list, "%s from %s (%s)", source->name, source->label, time_kind(how, source));
        else if (!source->carried)
            SAY(list, "%s from %s", source->name, source->label);
        else
            carried++;
    }
    if (carried > 0)
        SAY(list, "%d%s column%s", carried, carried < how->fields.count ? " more" : "",
            carried > 1 ? "s" : "");
}

static void say_layout(phrases *list, const recipe *how) {
    const layout *form = &how->form;
    if (form->format == FORMAT_JSON_LINES)
        SAY(list, "JSON Lines");
    else if (form->format == FORMAT_ADJACENCY)
        SAY(list, "adjacency list");
    else if (form->width > 1)
        SAY(list, "%s-separated", layout_separator_name(form));
    if (how->with->encodings.count > 0 && how->with->encoding)
        SAY(list, "%s", how->with->encoding);
    if (form->format == FORMAT_TABLE && !form->names)
        SAY(list, "no header");
    if (form->lines_above > 0)
        SAY(list, "%lld line%s above the table skipped", (long long)form->lines_above,
            form->lines_above > 1 ? "s" : "");
    if (how->decimal != NO_DECIMAL)
        SAY(list, "decimal %s", how->decimal == ',' ? "comma" : "point");
}

/* How the option `columns` would name the field, or NULL if that could be misread. */
static const char *name_for_option(arena *memory, const layout *form, const field *source) {
    enum { LONGEST = 200 };
    if (!form->names)
        return text_format(memory, "%d", source->position + 1);
    span name = name_untyped(form->names[source->position]);
    for (int each = 0; each < form->width; each++)
        if (each != source->position && names_alike(name, form->names[each]))
            return NULL;
    const char *text = text_from(memory, name);
    bool whole = name.length <= LONGEST && strlen(text) == name.length && span_is_utf8(name);
    return whole && text_position(NAMES("", "none", "auto"), text) < 0 ? text : NULL;
}

/* For `sluice init`, which writes them down. */
static void record_roles(arena *memory, const recipe *how) {
    for (int each = 0; each < how->fields.count; each++) {
        const field *source = &how->fields.each[each];
        if (source->carried || text_position(role_names, source->name) < 0)
            continue;
        const char *name = name_for_option(memory, &how->form, source);
        if (name)
            report_fact(text_format(memory, "%s column", source->name), "%s", name);
    }
}

static int numbers_read_as_text(const recipe *how) {
    int count = 0;
    double number = 0;
    for (const field *each = how->fields.each; each < how->fields.each + how->fields.count; each++)
        count += each->carried && each->type == COLUMN_TEXT &&
                 value_any_number(how->form.examples[each->position], &number);
    return count;
}

static bool lacks(const recipe *how, const char *part) {
    return !fields_find(&how->fields, part) && !text_map_get(&how->with->columns, part);
}

static bool is_read(const recipe *how, int position) {
    for (int each = 0; each < how->fields.count; each++)
        if (how->fields.each[each].position == position)
            return true;
    return false;
}

/* A rating or a time under a name that is not known would otherwise go unnoticed. */
static void point_to_unused(const recipe *how) {
    enum { MOST_NAMED = 5 };
    SCRATCH(scratch);
    const layout *form = &how->form;
    if (how->with->as != AS_INTERACTIONS || !form->names || form->discreet)
        return;
    bool lacks_value = lacks(how, "rating") && lacks(how, "count");
    phrases unused = {scratch};
    for (int each = 0; each < form->width && unused.count <= MOST_NAMED; each++) {
        span example = form->examples[each];
        span name = form->names[each];
        double number = 0;
        bool is_value = value_any_number(example, &number) || value_yes_or_no(example, &number);
        bool may_serve = value_is_time(example) ? lacks(how, "time") : is_value && lacks_value;
        if (!may_serve || name.length == 0 || is_read(how, each))
            continue;
        if (unused.count < MOST_NAMED)
            SAY(&unused, "'%.*s'", SHOW(name));
        else
            SAY(&unused, "and more");
    }
    if (unused.count > 0)
        report_note("left out %s; to use a column as the rating, count or time, name it",
                    joined(&unused));
}

void account_for_file(const recipe *how, dictionary *told) {
    SCRATCH(scratch);
    phrases form = {scratch};
    phrases columns = {scratch};
    say_layout(&form, how);
    if (how->form.format == FORMAT_ADJACENCY)
        SAY(&columns, "a line is a user and then their items");
    else
        say_columns(&columns, how);
    if (how->form.format != FORMAT_ADJACENCY)
        record_roles(scratch, how);
    const char *name = basename(tape_name(how->source));
    if (form.count > 0)
        name = text_format(scratch, "%s (%s)", name, joined(&form));
    const char *said = joined(&columns);
    bool is_first = told->count == 0;
    bool repeats = dictionary_add(told, span_of(said)) == 0 && !is_first;
    report_note("%s: %s", name, repeats ? "the same columns as the first" : said);
    if (is_first)
        point_to_unused(how);
    if (is_first && numbers_read_as_text(how) > MANY_COLUMNS)
        report_note("%d columns look like numbers but are read as text, which is slow; see the "
                    "option 'types', as in {\"*\": number}",
                    numbers_read_as_text(how));
}

void account_for_rows(const row_tally *tally, const reader_settings *with) {
    for (int each = 0; each < with->drop.count; each++)
        report_rows("dropped", tally->excluded[each], "where `%s`", with->drop.values[each]);
    report_rows("dropped", tally->repeated_headers, "repeating the header");
    report_rows("dropped", tally->totals, "of totals at the end of a file");
    report_rows("dropped", tally->without_user, "without a user");
    report_rows("dropped", tally->without_item, "without an item");
    report_rows("dropped", tally->returns, "with a count of 0 or less (returns)");
    report_rows("left keys out of", tally->with_new_keys, "because the first lines lack them");
}
