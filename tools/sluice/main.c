/* The `sluice` command: picks a subcommand, and turns its status into the exit status. */

#include "tools/sluice/arguments.h"
#include "tools/sluice/help.h"
#include "tools/sluice/version.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

static bool asks_for_help(const char *word) {
    return text_position(NAMES("help", "--help", "-h"), word) >= 0;
}

/* `topic` may be NULL. */
static status show_help(arena *memory, const char *topic) {
    if (!topic || asks_for_help(topic)) {
        help_overview(command_list);
        return OK;
    }
    const command *chosen = NULL;
    TRY(command_find(topic, &chosen));
    help_command(memory, chosen);
    return OK;
}

/* words: [count], then NULL; without the program's name. */
static status dispatch(arena *memory, int count, char **words) {
    if (count < 1)
        return refuse("give a command: %s; see 'sluice --help'",
                      text_join(memory, command_names, ", "));
    if (asks_for_help(words[0]))
        return show_help(memory, words[1]);
    if (same(words[0], "--version")) {
        puts("sluice " SLUICE_VERSION);
        return OK;
    }
    const command *chosen = NULL;
    TRY(command_find(words[0], &chosen));
    arguments given;
    TRY(arguments_read(memory, chosen, count, words, &given));
    if (given.help)
        return show_help(memory, chosen->name);
    return chosen->run(memory, given.settings, given.operands);
}

static status flush_results(void) {
    if (fflush(stdout) != 0)
        return fail("cannot write to standard output: %m");
    return ferror(stdout) ? fail("cannot write to standard output") : OK;
}

/* A closed standard stream gets a stand-in that fails as it would, so that no file or pipe takes
 * its number. Each edge needs descriptors, and ZeroMQ aborts when they run out. */
static void prepare_descriptors(void) {
    for (int number = STDIN_FILENO; number <= STDERR_FILENO; number++)
        if (fcntl(number, F_GETFD) < 0)
            open("/dev/null", number == STDIN_FILENO ? O_WRONLY : O_RDONLY);
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
}

int main(int argc, char **argv) {
    prepare_descriptors();
    signal(SIGXFSZ, SIG_IGN); /* a write beyond `ulimit -f` then fails, and can be reported */
    SCRATCH(memory);
    status result = dispatch(memory, argc - 1, argv + 1);
    if (result == OK)
        result = flush_results();
    if (result != OK)
        fprintf(stderr, "sluice: %s\n", error_message());
    return (int)result;
}
