/* sluice completion: what a shell should offer next. The shells' scripts know no command or flag:
 * they pass the words typed so far, and the answer comes from the commands' own tables. */

#include "filters/registry.h"
#include "filters/train/train.h"
#include "pipes/embed.h"
#include "tools/sluice/arguments.h"
#include "tools/sluice/plan/load.h"
#include "tools/sluice/plan/ready.h"

#include <sys/stat.h>

EMBED(bash_script, "packaging/completion/sluice.bash");
EMBED(zsh_script, "packaging/completion/sluice.zsh");
EMBED(fish_script, "packaging/completion/sluice.fish");

static const char *const shells[] = {"bash", "zsh", "fish", NULL};

typedef struct {
    arena *memory;
    text_list before;  /* the whole words, from the command's name on */
    const char *begun; /* the word under the cursor */
} line;

static void offer(const line *typed, const char *word, const char *meaning) {
    if (strncmp(word, typed->begun, strlen(typed->begun)) == 0)
        printf("%s\t%s\n", word, meaning ? meaning : "");
}

static void offer_all(const line *typed, const char *const *words, const char *meaning) {
    for (; words && *words; words++)
        offer(typed, *words, meaning);
}

/* The shell knows best how to find and quote them. */
static void offer_files(void) {
    puts(":files");
}

/* Each name goes without its first `skipped` bytes. */
static void offer_filters(const line *typed, const filter *const *filters, size_t skipped) {
    for (; *filters; filters++)
        offer(typed, (*filters)->name + skipped, (*filters)->summary);
    if (strchr(typed->begun, '/'))
        offer_files();
}

/* Nothing is offered for a program, since only starting it would tell its options. */
static void offer_options(const line *typed, const draft_stage *each) {
    const char *name = each->name->text;
    const filter *built_in;
    offer(typed, text_format(typed->memory, "%s.filter=", name), each->filter_name);
    if (!each->filter_name || filter_find(each->filter_name, &built_in) != OK)
        return;
    for (const option *known = built_in->options; known && known->name; known++)
        offer(typed, text_format(typed->memory, "%s.%s=", name, known->name), known->help);
}

/* A draft starts no program. It is read only from a plain file, which cannot keep a shell waiting.
 */
static void offer_changes(const line *typed) {
    for (int i = 1; i < typed->before.count; i++) {
        const char *path = typed->before.values[i];
        struct stat about;
        draft written;
        if (ready_stand_in(typed->memory, path, &path) != OK || stat(path, &about) != 0 ||
            !S_ISREG(about.st_mode) ||
            draft_load(typed->memory, path, (text_list){0}, &written) != OK)
            continue;
        for (int at = 0; at < written.params->count; at++)
            offer(typed, text_format(typed->memory, "%s=", written.params->keys[at]->text),
                  "a param");
        for (int at = 0; at < written.stage_count; at++)
            offer_options(typed, &written.stages[at]);
        return;
    }
}

/* `recommend` and `init` pass some flags on to these filters, which check them. */
static const char *const *choices_of(const option *flag) {
    const char *const *choices = flag->choices;
    for (const char *const *name = NAMES("ingest.table", "train.popular"); *name && !choices;
         name++) {
        const filter *taker;
        const option *passed;
        if (filter_find(*name, &taker) == OK &&
            option_find(taker->options, flag->name, &passed) == OK)
            choices = passed->choices;
    }
    return choices;
}

static void offer_values(const line *typed, const option *flag) {
    if (choices_of(flag))
        offer_all(typed, choices_of(flag), NULL);
    else if (same(flag->name, "model"))
        offer_filters(typed, train_filters(), strlen("train."));
    else if ((same(flag->name, "set") || same(flag->name, "try")) && !strchr(typed->begun, '='))
        offer_changes(typed);
    else if (!option_takes_numbers(flag))
        offer_files();
}

/* The flag that the last whole word is, if it still lacks its value. */
static const option *open_flag(const line *typed, const command *chosen) {
    const char *last = typed->before.values[typed->before.count - 1];
    for (const option *flag = chosen->options; flag && flag->name; flag++)
        if (same(last, flag_name(typed->memory, flag)) ||
            (flag->letter && same(last, (char[]){'-', flag->letter, 0})))
            return flag->kind == KIND_FLAG ? NULL : flag;
    return NULL;
}

/* The usage line says what they are. */
static void offer_operands(const line *typed, const command *chosen) {
    const char *usage = chosen->operands ? chosen->operands : "";
    offer_all(typed, chosen->words, NULL);
    if (strstr(usage, "PIPELINE") || strstr(usage, "RUN"))
        offer_all(typed, ready_names(typed->memory).values, "a ready pipeline");
    if (strstr(usage, "FILTER"))
        offer_filters(typed, filter_list(), 0);
    else if (*usage && (!chosen->words || strstr(usage, "FOLDER")))
        offer_files();
}

static void offer_within(const line *typed, const command *chosen) {
    const option *awaiting = open_flag(typed, chosen);
    if (awaiting) {
        offer_values(typed, awaiting);
    } else if (*typed->begun != '-') {
        offer_operands(typed, chosen);
    } else if (strchr(typed->begun, '=')) {
        offer_files();
    } else {
        for (const option *flag = chosen->options; flag && flag->name; flag++)
            offer(typed, flag_name(typed->memory, flag), flag->help);
        offer(typed, "--help", NULL);
    }
}

static void offer_next(const line *typed) {
    const command *chosen = NULL;
    if (!typed->before.count && *typed->begun == '-')
        offer_all(typed, NAMES("--help", "--version"), NULL);
    else if (!typed->before.count || same(typed->before.values[0], "help"))
        for (const command *const *each = command_list; *each; each++)
            offer(typed, (*each)->name, (*each)->summary);
    else if (command_find(typed->before.values[0], &chosen) == OK)
        offer_within(typed, chosen);
}

static status run(arena *memory, const void *given, text_list operands) {
    (void)given;
    const char *const scripts[] = {bash_script, zsh_script, fish_script};
    int shell = text_position(shells, operands.values[0]);
    if (shell < 0)
        return refuse_unknown("shell", operands.values[0], shells);
    if (operands.count == 1)
        fputs(scripts[shell], stdout);
    else
        offer_next(&(line){memory,
                           {operands.count - 2, operands.values + 1},
                           operands.values[operands.count - 1]});
    return OK;
}

const command command_completion = {
    .name = "completion",
    .operands = "SHELL [-- WORD...]",
    .summary = "Print the script that lets bash, zsh or fish complete commands",
    .details = "'make install' puts the scripts in place. Otherwise, in bash: "
               "source <(sluice completion bash). The scripts call this command again with the "
               "words typed so far, to hear what may come next.",
    .least_operands = 1,
    .most_operands = -1,
    .words = shells,
    .run = run,
};
