/* Runs the engines' own programs, such as sinfo, and reads what they say. */

#include "tools/sluice/place/placement.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { FINISH_TRIES = 3000, FINISH_PAUSE_MICROSECONDS = 1000 };

void words_add(arena *memory, text_list *words, const char *const *more) {
    for (; more && *more; more++)
        PUSH(memory, words->values, words->count) = *more;
    PUSH(memory, words->values, words->count) = NULL;
    words->count--;
}

status helper_require(const char *program, const char *package) {
    SCRATCH(scratch);
    const char *path = getenv("PATH");
    char *folders = text_from(scratch, span_of(path ? path : ""));
    for (char *folder; (folder = strsep(&folders, ":"));)
        if (access(text_format(scratch, "%s/%s", *folder ? folder : ".", program), X_OK) == 0)
            return OK;
    return refuse("%s is not on the PATH; load its module, install it (%s on Debian), or leave out "
                  "--on to run on this machine",
                  program, package);
}

/* In a session of its own, so that Ctrl-C reaches only this process, which then tidies up. */
static _Noreturn void become(const char *const *words, pid_t parent, int input, int output) {
    setsid();
    signal(SIGHUP, SIG_DFL);
    prctl(PR_SET_PDEATHSIG, SIGHUP);
    dup2(input, STDIN_FILENO);
    dup2(output, STDOUT_FILENO);
    dup2(output, STDERR_FILENO);
    if (getppid() == parent)
        execvp(words[0], (char *const *)words);
    perror(words[0]);
    _exit(FAILED);
}

status helper_start(const char *const *words, helper *result) {
    int input[2], output[2];
    if (pipe2(input, O_CLOEXEC) != 0 || pipe2(output, O_CLOEXEC) != 0)
        return fail("cannot make a pipe: %m");
    signal(SIGCHLD, SIG_DFL); /* inherited as ignored, it would hide how the program ends */
    pid_t parent = getpid();
    pid_t process = fork();
    if (process < 0)
        return fail("cannot start %s: %m", words[0]);
    if (process == 0)
        become(words, parent, input[0], output[1]);
    close(input[0]);
    close(output[1]);
    *result = (helper){process, input[1], fdopen(output[0], "r")};
    return OK;
}

const char *helper_line(arena *memory, helper *self) {
    char *line = NULL;
    const char *kept = getline(&line, &(size_t){0}, self->output) > 0
                           ? text_from(memory, (span){line, strcspn(line, "\n")})
                           : NULL;
    free(line);
    return kept;
}

bool helper_finish(helper *self) {
    int how = -1;
    close(self->input);
    for (int i = 0; i < FINISH_TRIES && waitpid(self->process, &how, WNOHANG) == 0; i++)
        usleep(FINISH_PAUSE_MICROSECONDS);
    fclose(self->output);
    return how == 0;
}

status helper_ask(arena *memory, const char *const *words, text_list *lines) {
    helper asked;
    TRY(helper_start(words, &asked));
    *lines = (text_list){0};
    for (const char *line; (line = helper_line(memory, &asked));)
        words_add(memory, lines, NAMES(line));
    if (helper_finish(&asked))
        return OK;
    return fail("%s failed: %s", words[0], lines->count ? lines->values[lines->count - 1] : "");
}
