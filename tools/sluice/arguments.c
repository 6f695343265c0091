/* Mind the names: `option` is a command's, and `struct option` is getopt's. */

#include "tools/sluice/arguments.h"

#include "pipes/cut.h"

#include <getopt.h>

/* What getopt_long returns. A long flag gives FIRST_FLAG plus its position in the table. */
enum { OPERAND = 1, HELP = 'h', NO_VALUE = ':', UNKNOWN = '?', FIRST_FLAG = 256 };

typedef struct {
    arena *memory;
    const option *options;
    const char *letters;       /* getopt's short flags */
    struct option *flags;      /* getopt's long flags */
    const char **names;        /* each option's flag as it is typed, then "--help" and NULL */
    int positions[FIRST_FLAG]; /* in the table, by short flag */
    json_t *given;
} parser;

char *flag_name(arena *memory, const option *self) {
    char *name = text_format(memory, "%s%s", self->name[1] ? "--" : "-", self->name);
    for (char *gap = name; (gap = strchr(gap, '_'));)
        *gap = '-';
    return name;
}

static parser parser_new(arena *memory, const option *options) {
    int count = 0;
    while (options[count].name)
        count++;
    parser self = {
        .memory = memory,
        .options = options,
        .letters = "-:h", /* operands come in order, and getopt prints nothing */
        .flags = NEW(memory, struct option, count + 2),
        .names = NEW(memory, const char *, count + 2),
        .given = json_keep(memory, json_object()),
    };
    for (int i = 0; i < count; i++) {
        bool bare = options[i].kind == KIND_FLAG;
        self.names[i] = flag_name(memory, &options[i]);
        const char *name = self.names[i] + strspn(self.names[i], "-");
        self.flags[i] =
            (struct option){name, bare ? optional_argument : required_argument, 0, FIRST_FLAG + i};
        unsigned char letter = (unsigned char)(name[1] ? options[i].letter : name[0]);
        self.positions[letter] = i;
        if (letter)
            self.letters = text_format(memory, "%s%c%s", self.letters, letter, bare ? "" : ":");
    }
    self.names[count] = "--help";
    self.flags[count] = (struct option){"help", no_argument, 0, HELP};
    return self;
}

/* The list or map in which a repeated flag's values gather. */
static json_t *gathered(parser *self, const option *flag) {
    if (!json_object_get(self->given, flag->name))
        json_object_set_new(self->given, flag->name,
                            flag->kind == KIND_MAP ? json_object() : json_array());
    return json_object_get(self->given, flag->name);
}

static status take_value(parser *self, const option *flag, const char *value) {
    if (flag->kind == KIND_MAP) {
        const char *sign = strchr(value, '=');
        if (!sign)
            return refuse("expected KEY=VALUE, not '%s'", value);
        json_object_setn_new_nocheck(gathered(self, flag), value, (size_t)(sign - value),
                                     json_string_nocheck(sign + 1));
    } else if (option_takes_list(flag)) {
        json_array_append_new(gathered(self, flag), json_string_nocheck(value));
    } else {
        json_object_set_new(self->given, flag->name, json_string_nocheck(value));
    }
    json_t *typed = NULL;
    return option_check(self->memory, flag, json_object_get(self->given, flag->name), &typed);
}

/* getopt would take the start of a flag for the flag: `--count 5` for `--count-column 5`. */
static status check_spelling(const parser *self, int code, const char *word) {
    const char *name = text_from(self->memory, (span){word, strcspn(word, "=")});
    bool is_long = text_starts_with(name, "--");
    if (code != UNKNOWN && !is_long)
        return OK;
    const char **completions = NULL;
    int count = 0;
    for (int i = 0; is_long && self->names[i]; i++) {
        if (code != UNKNOWN && same(self->flags[i].name, name + 2))
            return OK;
        if (text_starts_with(self->names[i], name))
            PUSH(self->memory, completions, count) = self->names[i];
    }
    PUSH(self->memory, completions, count) = NULL;
    if (!completions[0])
        return refuse_unknown("flag", name, self->names);
    return refuse("unknown flag '%s'; did you mean '%s'?", name,
                  text_join(self->memory, completions, "' or '"));
}

static status take_flag(parser *self, int code, const char *word) {
    if (code == NO_VALUE)
        return refuse("%s needs a value", word);
    int position = code >= FIRST_FLAG ? code - FIRST_FLAG : self->positions[code];
    TRY_AT(take_value(self, &self->options[position], optarg ? optarg : "true"), "%s",
           self->names[position]);
    return OK;
}

static status check_operands(const command *chosen, const char *const *flags, text_list operands) {
    if (operands.count < chosen->least_operands)
        return refuse("'%s' needs %s; see 'sluice %s --help'", chosen->name, chosen->operands,
                      chosen->name);
    if (chosen->most_operands < 0 || operands.count <= chosen->most_operands)
        return OK;
    const char *extra = operands.values[chosen->most_operands];
    if (text_position(flags, "--set") >= 0)
        return refuse(
            "unexpected argument '%s'; to give a file or a setting, write --set NAME=VALUE", extra);
    return refuse("unexpected argument '%s'; see 'sluice %s --help'", extra, chosen->name);
}

status arguments_read(arena *memory, const command *chosen, int count, char **words,
                      arguments *result) {
    static const option none[] = {{0}};
    parser self = parser_new(memory, chosen->options ? chosen->options : none);
    *result = (arguments){.operands.values = NEW(memory, const char *, count)};
    text_list *operands = &result->operands;
    for (;;) {
        const char *word = words[optind];
        int code = getopt_long(count, words, self.letters, self.flags, NULL);
        if (code == -1)
            break;
        if (code != OPERAND)
            TRY(check_spelling(&self, code, word));
        if (code == HELP) {
            result->help = true;
            return OK;
        }
        if (code == OPERAND)
            operands->values[operands->count++] = optarg;
        else
            TRY(take_flag(&self, code, word));
    }
    while (optind < count)
        operands->values[operands->count++] = words[optind++];
    TRY(check_operands(chosen, self.names, *operands));
    return options_read(memory, chosen->options, self.given, &result->settings, NULL);
}
