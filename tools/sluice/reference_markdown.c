/* The filter reference as a page. */

#include "pipes/schema.h"
#include "tools/sluice/help.h"
#include "tools/sluice/plan/replicas.h"
#include "tools/sluice/reference.h"

/* Descriptors are plain text, apart from `code`. */
static void print_escaped(const char *text, bool in_cell) {
    bool in_code = false;
    for (; text && *text; text++) {
        in_code ^= *text == '`';
        if ((in_cell && *text == '|') || (!in_code && strchr("*<\\", *text)))
            putchar('\\');
        putchar(in_cell && *text == '\n' ? ' ' : *text);
    }
}

static void print_row(const char *const *cells) {
    for (; *cells; cells++) {
        fputs("| ", stdout);
        print_escaped(*cells, true);
        putchar(' ');
    }
    puts("|");
}

static void print_header(const char *const *titles) {
    putchar('\n');
    print_row(titles);
    for (; *titles; titles++)
        fputs("|---", stdout);
    puts("|");
}

static const char *code(arena *memory, const char *text) {
    return text && *text ? text_format(memory, "`%s`", text) : "";
}

static void print_ports(arena *memory, const port *ports, const char *direction) {
    for (; ports && ports->name; ports++)
        print_row(NAMES(code(memory, ports->name), ports->optional ? "optional input" : direction,
                        ports->type, ports->help ? ports->help : ""));
}

static void print_options(arena *memory, const option *options) {
    print_header(NAMES("option", "kind", "default", "values", "meaning"));
    for (; options->name; options++)
        print_row(NAMES(code(memory, options->name), option_kind_names[options->kind],
                        options->required ? "required" : code(memory, option_default(options)),
                        option_range(memory, options), options->help ? options->help : ""));
}

static void print_filter(arena *memory, const filter *self) {
    printf("\n### %s\n\n", self->name);
    print_escaped(text_format(memory, "%s.\n", self->summary), false);
    if (self->details)
        print_escaped(text_format(memory, "\n%s\n", self->details), false);
    printf("\n[Replicas](replicas.md): %s.\n", sharing_in_words(memory, self));
    print_header(NAMES("port", "direction", "type", "meaning"));
    print_ports(memory, self->inputs, "input");
    print_ports(memory, self->outputs, "output");
    if (self->options && self->options->name)
        print_options(memory, self->options);
}

static void print_index(arena *memory, const filter *const *filters) {
    print_header(NAMES("filter", "what it does"));
    for (; *filters; filters++) {
        const char *name = (*filters)->name;
        span family = filter_family(*filters);
        const char *member = name + family.length + (name[family.length] == '.');
        print_row(NAMES(text_format(memory, "[%s](#%.*s%s)", name, SHOW(family), member),
                        (*filters)->summary));
    }
}

static const char *columns_in_words(arena *memory, json_t *columns) {
    const char *words = "";
    const char *name = NULL;
    json_t *type = NULL;
    json_object_foreach(columns, name, type) {
        words = text_format(memory, "%s%s`%s` (%s)", words, *words ? ", " : "", name,
                            json_string_value(type));
    }
    return words;
}

static void print_stream_types(arena *memory) {
    puts("\n## Stream types\n\nRows may hold further columns.");
    print_header(NAMES("type", "what it holds", "columns", "optional columns"));
    const char *name = NULL;
    json_t *type = NULL;
    json_object_foreach(schema_all(), name, type) {
        print_row(NAMES(name, json_string_value(json_object_get(type, "summary")),
                        columns_in_words(memory, json_object_get(type, "columns")),
                        columns_in_words(memory, json_object_get(type, "optional"))));
    }
}

void reference_print_markdown(arena *memory, const filter *const *filters) {
    puts("<!-- Generated from the filters' descriptors by `make docs`. -->\n\n"
         "# Filters\n\n"
         "`sluice filters NAME` prints any of these in the terminal. "
         "[Pipelines](pipelines.md) shows how to wire them:\n"
         "`from: STAGE` joins that stage's first output to this filter's first input.");
    print_index(memory, filters);
    for (int i = 0; filters[i]; i++) {
        if (starts_family(filters, i))
            printf("\n## %.*s\n", SHOW(filter_family(filters[i])));
        print_filter(memory, filters[i]);
    }
    print_stream_types(memory);
}
