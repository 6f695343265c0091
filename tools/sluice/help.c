#include "tools/sluice/help.h"

#include "tools/sluice/arguments.h"

#include <math.h>
#include <stdio.h>

enum { PAGE_WIDTH = 80, MEANING_COLUMN = 26 };

/* The cursor stands at `margin`, and so does each further line. */
static void print_wrapped(const char *text, int margin) {
    int used = margin;
    while (*text) {
        int gap = (int)strspn(text, " ");
        int word = (int)strcspn(text + gap, " \n");
        if (*text == '\n' || (used > margin && used + gap + word > PAGE_WIDTH)) {
            text += *text == '\n' ? 1 : gap;
            printf("\n%*s", margin, "");
            used = margin;
        } else {
            used += printf("%.*s", gap + word, text);
            text += gap + word;
        }
    }
    putchar('\n');
}

void help_paragraph(const char *text) {
    print_wrapped(text, 0);
}

void help_entry(const char *term, const char *meaning) {
    int used = printf("  %s", term);
    if (used + 2 > MEANING_COLUMN) {
        putchar('\n');
        used = 0;
    }
    printf("%*s", MEANING_COLUMN - used, "");
    print_wrapped(meaning, MEANING_COLUMN);
}

static const char *choices_in_words(arena *memory, const char *const *choices) {
    const char *words = choices[0];
    for (int i = 1; choices[i]; i++)
        words = text_format(memory, "%s%s%s", words, choices[i + 1] ? ", " : " or ", choices[i]);
    return words;
}

const char *option_range(arena *memory, const option *self) {
    if (self->choices)
        return choices_in_words(memory, self->choices);
    if (!option_takes_numbers(self))
        return "";
    const char *from = self->above ? "above" : "at least";
    if (isinf(self->min))
        return self->max ? text_format(memory, "at most %.15g", self->max) : "";
    if (!self->max)
        return text_format(memory, "%s %.15g", from, self->min);
    if (self->above)
        return text_format(memory, "above %.15g, at most %.15g", self->min, self->max);
    return text_format(memory, "%.15g to %.15g", self->min, self->max);
}

const char *option_meaning(arena *memory, const option *self) {
    const char *remarks[3] = {0};
    int count = 0;
    const char *range = option_range(memory, self);
    const char *fallback = option_default(self);
    if (*range)
        remarks[count++] = range;
    if (self->required)
        remarks[count++] = "required";
    else if (fallback && *fallback && !(self->kind == KIND_FLAG && same(fallback, "false")))
        remarks[count++] = text_format(memory, "default: %s", fallback);
    const char *help = self->help ? self->help : "";
    return count ? text_format(memory, "%s (%s)", help, text_join(memory, remarks, "; ")) : help;
}

static const char *placeholder(const option *flag) {
    switch (flag->kind) {
    case KIND_FLAG:
        return "";
    case KIND_INT:
    case KIND_INTS:
    case KIND_REAL:
        return " N";
    case KIND_INPUT:
    case KIND_INPUTS:
    case KIND_OUTPUT:
        return " PATH";
    case KIND_MAP:
        return " KEY=VALUE";
    default:
        return " VALUE";
    }
}

const char *help_flag(arena *memory, const option *flag) {
    const char *letter = flag->letter ? text_format(memory, "-%c, ", flag->letter) : "";
    return text_format(memory, "%s%s%s", letter, flag_name(memory, flag), placeholder(flag));
}

const char *help_usage(arena *memory, const command *chosen) {
    const char *operands = chosen->operands ? chosen->operands : "";
    return text_format(memory, "sluice %s %s%s[FLAGS]", chosen->name, operands,
                       *operands ? " " : "");
}

void help_command(arena *memory, const command *chosen) {
    printf("Usage: %s\n\n", help_usage(memory, chosen));
    help_paragraph(text_format(memory, "%s.", chosen->summary));
    if (chosen->details) {
        putchar('\n');
        help_paragraph(chosen->details);
    }
    puts("\nFlags:");
    for (const option *flag = chosen->options; flag && flag->name; flag++)
        help_entry(help_flag(memory, flag), option_meaning(memory, flag));
    help_entry("-h, --help", "show this help");
}

void help_overview(const command *const *commands) {
    puts("Sluice " HELP_PURPOSE ".\n\n"
         "Usage: sluice COMMAND [ARGUMENTS]\n\n"
         "Commands:");
    for (; *commands; commands++)
        help_entry((*commands)->name, (*commands)->summary);
    puts("\nFlags:");
    help_entry("-h, --help", "show this help, or after a command, its own");
    help_entry("--version", "show the version");
    puts("\nExit status: " HELP_EXIT_STATUS);
}
