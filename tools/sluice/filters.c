/* sluice filters: lists the filters, or describes one. */

#include "filters/external/external.h"
#include "filters/registry.h"
#include "tools/sluice/help.h"
#include "tools/sluice/plan/replicas.h"
#include "tools/sluice/programs.h"
#include "tools/sluice/reference.h"
#include "tools/sluice/run/runner.h"

typedef enum { FORMAT_TEXT, FORMAT_MARKDOWN, FORMAT_JSON, FORMAT_SCHEMA } reference_format;

typedef struct {
    reference_format format;
} settings;

static const option options[] = {
    OPTION_CHOICE(settings, format, "text", .choices = NAMES("text", "markdown", "json", "schema"),
                  .help = "what to print; schema is a JSON Schema of pipelines, for editors"),
    {0},
};

/* Lists the filters that `wanted` names, or all if it is NULL, with each family together. */
static status select_filters(arena *memory, const char *wanted, const filter ***chosen) {
    const filter *const *all = filter_list();
    const char **names = NULL;
    int name_count = 0;
    int count = 0;
    for (int first = 0; all[first]; first++) {
        const char *family = text_from(memory, filter_family(all[first]));
        if (text_position(names, family) >= 0)
            continue;
        names = arena_reserve(memory, (void *)names, (size_t)name_count + 2, sizeof family);
        names[name_count++] = family;
        for (const filter *const *each = all + first; *each; each++)
            if (span_equal(filter_family(*each), span_of(family)) &&
                (!wanted || same(wanted, family) || same(wanted, (*each)->name)))
                PUSH(memory, *chosen, count) = *each;
    }
    PUSH(memory, *chosen, count) = NULL;
    if (**chosen || !wanted)
        return OK;
    for (; *all; all++)
        PUSH(memory, names, name_count) = (*all)->name;
    PUSH(memory, names, name_count) = NULL;
    return refuse_unknown("filter", wanted, names);
}

static void print_list(const filter *const *filters) {
    for (int i = 0; filters[i]; i++) {
        if (starts_family(filters, i))
            printf("%s%.*s\n", i ? "\n" : "", SHOW(filter_family(filters[i])));
        help_entry(filters[i]->name, filters[i]->summary);
    }
    puts("\n'sluice filters NAME' shows a filter's ports and options.");
}

static void print_ports(arena *memory, const char *title, const port *ports) {
    if (ports)
        printf("\n%s:\n", title);
    for (; ports && ports->name; ports++)
        help_entry(ports->name,
                   text_format(memory, "%s%s%s%s", ports->type, ports->optional ? ", optional" : "",
                               ports->help ? ": " : "", ports->help ? ports->help : ""));
}

static void print_filter(arena *memory, const filter *self) {
    help_paragraph(text_format(memory, "%s: %s.", self->name, self->summary));
    if (self->details)
        help_paragraph(text_format(memory, "\n%s", self->details));
    help_paragraph(text_format(memory, "\nReplicas: %s.", sharing_in_words(memory, self)));
    print_ports(memory, "Inputs", self->inputs);
    print_ports(memory, "Outputs", self->outputs);
    if (self->options && self->options->name)
        puts("\nOptions:");
    for (const option *each = self->options; each && each->name; each++)
        help_entry(text_format(memory, "%s (%s)", each->name, option_kind_names[each->kind]),
                   option_meaning(memory, each));
}

static status run(arena *memory, const void *given, text_list operands) {
    const settings *with = given;
    const char *wanted = operands.values[0];
    const filter **chosen = NULL;
    if (wanted && external_is_path(wanted)) {
        chosen = NEW(memory, const filter *, 2);
        TRY(program_describe(wanted, chosen));
    } else {
        TRY(select_filters(memory, wanted, &chosen));
    }
    if (with->format == FORMAT_MARKDOWN)
        reference_print_markdown(memory, chosen);
    else if (with->format == FORMAT_JSON)
        run_print_json(reference_to_json(memory, chosen), stdout);
    else if (with->format == FORMAT_SCHEMA)
        run_print_json(reference_to_schema(memory, chosen), stdout);
    else if (wanted && same(wanted, chosen[0]->name))
        print_filter(memory, chosen[0]);
    else
        print_list(chosen);
    return OK;
}

const command command_filters = {
    .name = "filters",
    .operands = "[FILTER]",
    .summary = "List the filters, or describe one",
    .details = "FILTER is a name such as train.ease, a path such as ./my_model.py, or a family "
               "such as train.",
    .most_operands = 1,
    .options = options,
    .run = run,
};
