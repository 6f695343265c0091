/* Gets `sluice join` started for each stage that is not the runner's child: writes its ticket,
 * and calls its engine or tells the user what to type. */
#include "pipes/cut.h"
#include "pipes/events.h"
#include "pipes/files.h"
#include "tools/sluice/grid.h"
#include "tools/sluice/run/job.h"
#include "tools/sluice/shell.h"

#include <sys/wait.h>

enum { MOST_QUOTED_LINES = 30 };

static const char own_mark[] = "sluice: ";

static const char *this_program(arena *memory) {
    return path_resolve(memory, "/proc/self/exe");
}

/* Or it would be taken for a flag. */
static bool needs_guard(const task *each) {
    return *task_name(each) == '-';
}

static status call_engine(job *self, task *each, const char *ticket) {
    arena *memory = self->memory;
    text_list words = {0};
    words_add(memory, &words, each->place->launcher.values);
    words_add(memory, &words, NAMES(this_program(memory), "join"));
    words_add(memory, &words, needs_guard(each) ? NAMES("--") : NULL);
    words_add(memory, &words, NAMES(ticket, task_name(each)));
    return process_start_engine(memory, self->janitor, words, &each->engine);
}

static member *first_awaited(const task *whole) {
    for (int i = 0; i < whole->place->members; i++)
        if (whole->members[i].state == MEMBER_AWAITED)
            return &whole->members[i];
    return NULL;
}

status invite_call_engines(job *self) {
    int most = self->layout.most_starting;
    int starting = 0;
    for (task *each = self->tasks; each < self->tasks + self->plan->stage_count; each++) {
        if (each->to_call && (!most || starting < most)) {
            TRY(call_engine(self, each, each->to_call));
            each->to_call = NULL;
        }
        starting += each->engine && first_awaited(each);
    }
    return OK;
}

static void ask_user(job *self, const task *each, const char *ticket) {
    const char *source = text_format(self->memory, "%s:%s", self->layout.address, ticket);
    display_wipe(self);
    fprintf(stderr,
            "%s: waiting up to %g s for you to start this stage. On %s, type:\n"
            "    scp -p %s .\n"
            "    sluice join %s%s %s\n",
            task_name(each), self->layout.join_patience,
            each->place->host ? each->place->host : "its host", shell_word(self->memory, source),
            needs_guard(each) ? "-- " : "", basename(ticket), task_name(each));
}

status invite_members(job *self, curve_key runner, int port_number) {
    arena *memory = self->memory;
    self->invited = clock_seconds();
    for (task *each = self->tasks; each < self->tasks + self->plan->stage_count; each++) {
        if (!task_joins(each))
            continue;
        bool by_hand = each->place->start == START_BY_HAND;
        const char *ticket = text_format(memory, "%s/%s.ticket",
                                         by_hand ? self->sockets : self->workshop, task_name(each));
        json_t *content =
            json_pack("{ss si ss ss sf sb}", "address", self->layout.address, "port", port_number,
                      "runner", runner.text, "key", each->ticket.secret.text, "patience",
                      self->layout.patience, "by_hand", by_hand);
        TRY(secret_file_write(ticket, json_keep(memory, content)));
        if (by_hand)
            ask_user(self, each, ticket);
        else
            each->to_call = ticket;
    }
    return invite_call_engines(self);
}

void invite_quote_engine(job *self, task *each) {
    for (int i = 0; i < each->engine_lines.count; i++)
        display_output(self, each, each->engine_lines.values[i]);
    each->engine_lines.count = 0;
}

/* mpirun follows the one line that matters with a page of guesses. */
static const char *likely_cause(const job *self, const task *each) {
    const char *program = this_program(self->memory);
    text_list lines = each->engine_lines;
    for (int i = 0; i < lines.count; i++)
        if (text_starts_with(lines.values[i], program)) /* as the loader does, of a library */
            return text_format(self->memory, "it said: %s",
                               text_printable(self->memory, lines.values[i]));
    for (int i = 0; i < lines.count; i++)
        if (strstr(lines.values[i], program))
            return text_format(self->memory, "%s must be at that path on every host", program);
    for (int i = 0; i < lines.count; i++) {
        char *line = text_from(self->memory, span_of(lines.values[i]));
        line[strcspn(line, "\r")] = '\0'; /* as ssh ends its lines */
        if (line[strspn(line, "- ")])
            return text_format(self->memory, "it said: %s", text_printable(self->memory, line));
    }
    return "it gave no reason";
}

static status explain_early_end(job *self, task *each, const char *ending) {
    int how = 0;
    json_unpack(json_keep(self->memory, json_loads(ending, 0, NULL)), "{si}", "status", &how);
    const char *cause = likely_cause(self, each);
    invite_quote_engine(self, each);
    return fail("%s ended with status %d before the stage joined; %s", each->place->engine,
                WIFEXITED(how) ? WEXITSTATUS(how) : 128 + WTERMSIG(how), cause);
}

/* An engine says much about any failure, so it is quoted only where nothing else tells why. Once
 * its members have joined, their own connections show how they fare. */
void invite_take_news(void *context, news kind, const char *text) {
    task *each = context;
    job *self = each->members->job;
    member *awaited = first_awaited(each);
    if (kind == NEWS_ENDED) {
        each->engine = NULL;
        if (awaited && self->outcome == OK)
            member_fails(awaited, explain_early_end(self, each, text));
    } else if (awaited && text_starts_with(text, own_mark)) {
        stage_fails(each, refuse("%s", text + strlen(own_mark)));
    } else if (each->engine_lines.count < MOST_QUOTED_LINES) {
        PUSH(self->memory, each->engine_lines.values, each->engine_lines.count) =
            text_from(self->memory, span_of(text));
    }
}

status invite_check(member *own) {
    job *self = own->job;
    if (own->state != MEMBER_AWAITED ||
        clock_seconds() - self->invited < self->layout.join_patience)
        return OK;
    invite_quote_engine(self, own->task);
    return fail("it did not join within %g s; the placement file's join_patience gives it longer",
                self->layout.join_patience);
}
