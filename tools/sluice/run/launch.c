/* Starts each stage as `sluice stage ...`, in a session of its own. */
#include "filters/external/external.h"
#include "filters/math/processor.h"
#include "pipes/checkpoint.h"
#include "pipes/files.h"
#include "tools/sluice/run/job.h"

#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static void add_flag(arena *memory, text_list *words, const char *flag, const char *value) {
    PUSH(memory, words->values, words->count) = flag;
    PUSH(memory, words->values, words->count) = value;
}

static const char *address_of(const job *self, int edge) {
    const planned_edge *link = &self->plan->edges[edge];
    const task *source = &self->tasks[link->from_stage];
    if (source->reused)
        return text_format(self->memory, "file:%s", reuse_stream(self, source, link->from_port));
    return text_format(self->memory, "ipc://%s/%d", self->workshop, edge);
}

const char *captured_stream(const job *self, const task *source, int output) {
    if (source->reused)
        return reuse_stream(self, source, output);
    return text_format(self->memory, "%s/%d.%d", self->workshop, (int)(source - self->tasks),
                       output);
}

static void add_ports(const job *self, int position, text_list *words) {
    arena *memory = self->memory;
    const task *own = &self->tasks[position];
    const filter *runs = task_filter(own);
    for (int i = 0; i < port_count(runs->outputs); i++) {
        const char *name = runs->outputs[i].name;
        if (own->batch && task_uses(own, i))
            add_flag(memory, words, "--output",
                     text_format(memory, "%s=spare:%s", name, reuse_stream(self, own, i)));
        if (own->captured[i])
            add_flag(memory, words, "--output",
                     text_format(memory, "%s=file:%s", name, captured_stream(self, own, i)));
    }
    if (own->batch)
        add_flag(memory, words, "--names",
                 text_format(memory, "spare:%s", reuse_stream(self, own, NAMES_OUTPUT)));
    if (!self->with.no_folder)
        add_flag(memory, words, "--names",
                 text_format(memory, "spare:%s", captured_stream(self, own, NAMES_OUTPUT)));
    for (int i = 0; i < self->plan->edge_count; i++) {
        const planned_edge *link = &self->plan->edges[i];
        if (link->to_stage == position)
            add_flag(memory, words, "--input",
                     text_format(memory, "%s=%s", runs->inputs[link->to_port].name,
                                 address_of(self, i)));
        if (link->to_stage == position && runs->inputs[link->to_port].several)
            add_flag(memory, words, "--sender",
                     text_format(memory, "%s=%s", runs->inputs[link->to_port].name,
                                 task_name(&self->tasks[link->from_stage])));
        if (link->from_stage == position && !self->tasks[link->to_stage].reused)
            add_flag(memory, words, "--output",
                     text_format(memory, "%s=%s", runs->outputs[link->from_port].name,
                                 address_of(self, i)));
    }
}

/* A failed run makes no fresh folder, so there the file lies beside where that would be. */
static const char *rescue_path(const job *self, const task *own) {
    if (self->with.no_folder)
        return own->batch ? text_format(self->memory, "%s/%s.diverged" CHECKPOINT_SUFFIX,
                                        self->cache, own->key)
                          : NULL;
    if (self->with.out)
        return text_format(self->memory, "%s/%s" CHECKPOINT_SUFFIX, self->with.out, task_name(own));
    return text_format(self->memory, "runs/%s" CHECKPOINT_SUFFIX, task_name(own));
}

static void add_checkpoints(const job *self, const task *own, text_list *words) {
    arena *memory = self->memory;
    if (own->batch) {
        add_flag(memory, words, "--checkpoints",
                 text_format(memory, "%s/%s", self->cache, own->key));
        add_flag(memory, words, "--draft",
                 text_format(memory, "%s/%s.draft", self->incoming, task_name(own)));
    }
    if (rescue_path(self, own))
        add_flag(memory, words, "--rescue", rescue_path(self, own));
}

/* Options go by file: they may be long, or hold what `ps` should not show. */
static status command_line(const job *self, int position, int events, text_list *words) {
    arena *memory = self->memory;
    const task *own = &self->tasks[position];
    const char *options = text_format(memory, "%s/%d.json", self->workshop, position);
    if (json_dump_file(own->options, options, JSON_COMPACT) != 0)
        return fail("cannot write %s; are all paths UTF-8, and is there room on the disk?",
                    options);
    *words = (text_list){0};
    add_flag(memory, words, "sluice", "stage");
    PUSH(memory, words->values, words->count) = task_filter(own)->name;
    add_flag(memory, words, "--options", options);
    for (int i = 0; i < own->staged.count; i++)
        add_flag(memory, words, "--set", own->staged.values[i]);
    add_flag(memory, words, "--seed", text_format(memory, "%" PRId64, self->with.seed));
    add_flag(memory, words, "--events", text_format(memory, "%d", events));
    if (external_model_program(&own->planned->outline))
        add_flag(memory, words, "--program", external_model_program(&own->planned->outline));
    add_ports(self, position, words);
    add_checkpoints(self, own, words);
    PUSH(memory, words->values, words->count) = NULL;
    return OK;
}

/* Libraries read these as they load, so a stage cannot set them for itself. */
static void set_environment(const job *self) {
    setenv("OMP_NUM_THREADS", text_format(self->memory, "%" PRId64, self->with.threads), true);
    setenv("OMP_DYNAMIC", "false", true); /* or results would depend on the machine's load */
    /* Stages share cores, so a thread spins only through the gap between two short loops. */
    if (!getenv("OMP_WAIT_POLICY"))
        setenv("GOMP_SPINCOUNT", "3000", false);
    setenv("OMP_WAIT_POLICY", "passive", false);
    setenv("OPENBLAS_THREAD_TIMEOUT", "20", false); /* and NumPy's, for 2^20 cycles */
    if (processor_better_blas_kernel())
        setenv("OPENBLAS_CORETYPE", processor_better_blas_kernel(), false);
}

static _Noreturn void become_stage(const job *self, pid_t runner, text_list words, int events,
                                   int output) {
    setsid();
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != runner)
        _exit(FAILED);
    fcntl(events, F_SETFD, 0);
    dup2(output, STDOUT_FILENO);
    dup2(output, STDERR_FILENO);
    set_environment(self);
    execv("/proc/self/exe", (char *const *)words.values);
    perror("cannot start the stage");
    _exit(FAILED);
}

static status open_feed(feed *self, int *far_end) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return fail("cannot make a pipe: %m");
    fcntl(ends[0], F_SETFL, O_NONBLOCK);
    self->descriptor = ends[0];
    *far_end = ends[1];
    return OK;
}

static status launch(job *self, int position) {
    task *own = &self->tasks[position];
    int events;
    int output;
    text_list words;
    TRY(open_feed(&own->events, &events));
    TRY(open_feed(&own->output, &output));
    TRY(command_line(self, position, events, &words));
    pid_t runner = getpid();
    pid_t process = fork();
    if (process == 0)
        become_stage(self, runner, words, events, output);
    status outcome = process < 0 ? fail("cannot start a process: %m") : OK;
    close(events);
    close(output);
    TRY(outcome);
    own->process = process;
    janitor_watch(self->janitor, process);
    return OK;
}

static void stop_stages(void *thing) {
    job *self = thing;
    for (int i = 0; i < self->plan->stage_count; i++)
        if (self->tasks[i].process) {
            kill(self->tasks[i].process, SIGKILL);
            kill(-self->tasks[i].process, SIGKILL);
        }
    for (int i = 0; i < self->plan->stage_count; i++) {
        task *each = &self->tasks[i];
        if (each->process) {
            janitor_forget(self->janitor, each->process);
            waitpid(each->process, NULL, 0);
        }
        close(each->events.descriptor);
        close(each->output.descriptor);
    }
}

status launch_stages(job *self) {
    signal(SIGCHLD, SIG_DFL); /* inherited as ignored, it would hide how stages end */
    arena_defer(self->memory, stop_stages, self);
    for (int i = 0; i < self->plan->stage_count; i++)
        if (!self->tasks[i].reused)
            TRY(launch(self, i));
    return OK;
}
