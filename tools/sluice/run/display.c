/* Notes and progress on standard error: redrawn in place on a terminal, plain lines elsewhere. */
#include "pipes/events.h"
#include "tools/sluice/grid.h"
#include "tools/sluice/run/job.h"

#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { BAR_WIDTH = 20, PLAIN_INTERVAL_SECONDS = 10 };

static bool on_terminal(void) {
    const char *kind = getenv("TERM");
    return isatty(STDERR_FILENO) && kind && !same(kind, "dumb");
}

/* Deletes lines: tmux takes erasing from the top row as a reason to add the screen to its history.
 */
void display_wipe(job *self) {
    if (self->lines_shown)
        fprintf(stderr, "\033[%dA\r\033[%dM", self->lines_shown, self->lines_shown);
    self->lines_shown = 0;
}

static void say(job *self, const task *from, const char *mark, const char *text) {
    SCRATCH(scratch);
    display_wipe(self);
    fprintf(stderr, "%s%s %s\n", task_name(from), mark, text_printable(scratch, text));
}

void display_note(job *self, const task *from, const char *text) {
    if (self->with.show >= SHOW_NOTES)
        say(self, from, ":", text);
}

void display_output(job *self, task *from, const char *text) {
    say(self, from, " |", text);
}

void display_finished(job *self, const task *finished) {
    SCRATCH(scratch);
    double seconds = json_number_value(json_object_get(finished->record, "seconds"));
    if (self->with.show == SHOW_ALL && !on_terminal())
        say(self, finished, ":", text_format(scratch, "done in %s", text_seconds(seconds).text));
}

static double share_done(const task *each) {
    double share = (double)each->work_done / (double)each->work_total;
    return share < 0 ? 0 : share > 1 ? 1 : share;
}

static const char *state_of(arena *memory, const task *each, bool with_bar) {
    if (each->reused || task_is_done(each))
        return each->reused ? "cached" : "done";
    if (!task_is_running(each))
        return each->members->state == MEMBER_AWAITED ? "has not joined" : "waiting";
    if (each->work_total <= 0)
        return each->rows ? text_format(memory, "%s rows", text_count(each->rows).text) : "waiting";
    if (!with_bar)
        return text_format(memory, "%.0f%%", 100 * share_done(each));
    char bar[BAR_WIDTH + 1] = {0};
    memset(bar, '.', BAR_WIDTH);
    memset(bar, '#', (size_t)(share_done(each) * BAR_WIDTH));
    return text_format(memory, "[%s] %.0f%%", bar, 100 * share_done(each));
}

static void draw(job *self) {
    SCRATCH(scratch);
    struct winsize window = {0};
    ioctl(STDERR_FILENO, TIOCGWINSZ, &window);
    int room = window.ws_row > 1 ? window.ws_row - 1 : self->plan->stage_count;
    grid *lines = grid_new(scratch, 3);
    int count = 0;
    for (int i = 0; i < self->plan->stage_count && count < room; i++) {
        const task *each = &self->tasks[i];
        if (!task_is_running(each) && self->plan->stage_count > room)
            continue;
        grid_left(lines, task_name(each));
        grid_left(lines, task_filter(each)->name);
        grid_left(lines, state_of(scratch, each, true));
        count++;
    }
    /* Wrapping is off meanwhile, so that each line takes one row. */
    const char *text = grid_text(lines);
    display_wipe(self);
    fprintf(stderr, "\033[?7l%s\033[?7h", text);
    self->lines_shown = count;
}

void display_progress(job *self) {
    if (self->with.show == SHOW_NOTHING)
        return;
    if (on_terminal()) {
        draw(self);
        return;
    }
    if (clock_seconds() - self->last_shown < PLAIN_INTERVAL_SECONDS)
        return;
    SCRATCH(scratch);
    self->last_shown = clock_seconds();
    for (int i = 0; i < self->plan->stage_count; i++) {
        const task *each = &self->tasks[i];
        if (task_is_running(each) && !task_is_done(each) && (each->work_total || each->rows))
            say(self, each, ":", state_of(scratch, each, false));
    }
}
