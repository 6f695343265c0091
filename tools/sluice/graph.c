/* sluice graph: draws a pipeline for Mermaid or Graphviz. */

#include "tools/sluice/command.h"
#include "tools/sluice/plan.h"

#include <ctype.h>

typedef enum { FORMAT_MERMAID, FORMAT_DOT } graph_format;

typedef struct {
    graph_format format;
    text_list set;
} settings;

static const option options[] = {
    OPTION_CHOICE(settings, format, "mermaid", .choices = NAMES("mermaid", "dot"),
                  .help = "the language to draw in"),
    OPTION_SET(settings),
    {0},
};

static bool takes_only_its_first_input(const plan *drawn, int receiver) {
    for (int i = 0; i < drawn->edge_count; i++)
        if (drawn->edges[i].to_stage == receiver && drawn->edges[i].to_port != 0)
            return false;
    return true;
}

/* Names a port only where it could be another. */
static const char *edge_label(arena *memory, const plan *drawn, const planned_edge *edge) {
    const port *outputs = drawn->stages[edge->from_stage].outline.filter->outputs;
    const port *inputs = drawn->stages[edge->to_stage].outline.filter->inputs;
    const char *output = outputs[edge->from_port].name;
    const char *input = inputs[edge->to_port].name;
    if (takes_only_its_first_input(drawn, edge->to_stage))
        return port_count(outputs) == 1 ? "" : output;
    if (port_count(outputs) == 1 || same(output, input))
        return input;
    return text_format(memory, "%s as %s", output, input);
}

/* Mermaid reads HTML and Markdown in a label, so punctuation goes by number. An underscore
 * inside a word starts no emphasis. */
static void print_mermaid_text(const char *text) {
    for (const unsigned char *each = (const unsigned char *)text; *each; each++) {
        bool inner = *each == '_' && each != (const unsigned char *)text && isalnum(each[-1]);
        if (!isascii(*each) || isalnum(*each) || strchr(" .-/", *each) || inner)
            putchar(*each);
        else
            printf("#%d;", *each);
    }
}

/* Nodes go by number, since a stage may be called `end` or `graph`. */
static void print_mermaid(arena *memory, const plan *drawn) {
    puts("flowchart LR");
    for (int i = 0; i < drawn->stage_count; i++) {
        printf("    s%d[\"", i);
        print_mermaid_text(drawn->stages[i].outline.name);
        fputs("<br/>", stdout);
        print_mermaid_text(drawn->stages[i].outline.filter->name);
        puts("\"]");
    }
    for (int i = 0; i < drawn->edge_count; i++) {
        const char *label = edge_label(memory, drawn, &drawn->edges[i]);
        printf("    s%d -->", drawn->edges[i].from_stage);
        if (*label) {
            fputs("|\"", stdout);
            print_mermaid_text(label);
            fputs("\"|", stdout);
        }
        printf(" s%d\n", drawn->edges[i].to_stage);
    }
}

static void print_dot_text(const char *text) {
    for (; *text; text++) {
        if (*text == '"' || *text == '\\')
            putchar('\\');
        putchar(iscntrl((unsigned char)*text) ? ' ' : *text);
    }
}

/* A stage's name holds nothing that needs escaping. */
static void print_dot(arena *memory, const plan *drawn) {
    fputs("digraph \"", stdout);
    print_dot_text(drawn->name);
    puts("\" {\n    rankdir=LR;\n    node [shape=box, style=rounded];");
    for (int i = 0; i < drawn->stage_count; i++) {
        const outline *each = &drawn->stages[i].outline;
        printf("    \"%s\" [label=\"%s\\n", each->name, each->name);
        print_dot_text(each->filter->name);
        puts("\"];");
    }
    for (int i = 0; i < drawn->edge_count; i++) {
        const planned_edge *edge = &drawn->edges[i];
        printf("    \"%s\" -> \"%s\" [label=\"", drawn->stages[edge->from_stage].outline.name,
               drawn->stages[edge->to_stage].outline.name);
        print_dot_text(edge_label(memory, drawn, edge));
        puts("\"];");
    }
    puts("}");
}

static status run(arena *memory, const void *given, text_list operands) {
    const settings *with = given;
    plan *drawn = NULL;
    TRY(plan_sketch(memory, operands.values[0], with->set, &drawn));
    plan_print_notes(drawn);
    if (with->format == FORMAT_DOT)
        print_dot(memory, drawn);
    else
        print_mermaid(memory, drawn);
    return OK;
}

const command command_graph = {
    .name = "graph",
    .operands = "PIPELINE",
    .summary = "Draw a pipeline for Mermaid or Graphviz",
    .details = "The pipeline's data need not be there. For a picture:\n"
               "  sluice graph PIPELINE --format dot | dot -Tsvg > pipeline.svg",
    .least_operands = 1,
    .most_operands = 1,
    .options = options,
    .run = run,
};
