/* What to ask Slurm for, what it gave, and how srun starts a stage there. */

#include "tools/sluice/grid.h"
#include "tools/sluice/place/placement.h"

#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

/* What is asked for stages that state no needs. */
enum { USUAL_NODES = 3, USUAL_PROCESSORS = 8, USUAL_MEBIBYTES = 1024 };
enum { MEBIBYTE = 1 << 20 };

static double number_in(const char *variable) {
    const char *text = getenv(variable);
    return text ? strtod(text, NULL) : 0;
}

/* SLURM_JOB_CPUS_PER_NODE reads "4(x2),8". */
static status read_processors(pool *self) {
    char *at = getenv("SLURM_JOB_CPUS_PER_NODE");
    for (int next = 0; next < self->count;) {
        long processors = at ? strtol(at, &at, 10) : 0;
        long repeats = processors && strncmp(at, "(x", 2) == 0 ? strtol(at + 2, &at, 10) : 1;
        if (processors < 1)
            return refuse("SLURM_JOB_CPUS_PER_NODE does not match SLURM_JOB_NODELIST");
        at += strspn(at, "),");
        for (; repeats > 0 && next < self->count; repeats--)
            self->machines[next++].processors = processors;
    }
    return OK;
}

status slurm_read_allocation(arena *memory, pool *result) {
    const char *nodes = getenv("SLURM_JOB_NODELIST");
    text_list names;
    if (!nodes)
        return refuse("SLURM_JOB_ID is set, and SLURM_JOB_NODELIST is not; unset the first to ask "
                      "for a new allocation");
    TRY(helper_ask(memory, NAMES("scontrol", "show", "hostnames", nodes), &names));
    *result = (pool){.title = "the allocation"};
    for (int i = 0; i < names.count; i++)
        if (!strchr(names.values[i], ' ')) /* a warning */
            PUSH(memory, result->machines, result->count) = (machine){names.values[i]};
    if (!result->count)
        return refuse("SLURM_JOB_NODELIST names no node");
    TRY(read_processors(result));
    for (machine *each = result->machines; each < result->machines + result->count; each++)
        each->bytes = MEBIBYTE * fmax(number_in("SLURM_MEM_PER_NODE"),
                                      number_in("SLURM_MEM_PER_CPU") * (double)each->processors);
    return OK;
}

static bool is_named(demands wanted, const char *host) {
    for (const demand *each = wanted.stages; each < wanted.stages + wanted.count; each++)
        if (each->wish->hosts.count && text_position(each->wish->hosts.values, host) >= 0)
            return true;
    return false;
}

/* Those that a stage names, and then the largest. */
static int wanted_first(const void *left, const void *right, void *wanted) {
    const machine *a = left, *b = right;
    int named = is_named(*(demands *)wanted, b->name) - is_named(*(demands *)wanted, a->name);
    if (named || a->processors != b->processors)
        return named ? named : (int)(b->processors - a->processors);
    return a->bytes != b->bytes ? (a->bytes < b->bytes) - (a->bytes > b->bytes)
                                : strverscmp(a->name, b->name);
}

/* The nodes of the chosen partition, or of the default one, which sinfo marks with a star. */
static status read_partition(arena *memory, const char *partition, pool *result) {
    text_list words = {0}, lines;
    words_add(memory, &words, NAMES("sinfo", "--noheader", "--Node", "--format=%c %m %N %P"));
    if (partition)
        words_add(memory, &words, NAMES("--partition", partition));
    TRY(helper_ask(memory, words.values, &lines));
    *result = (pool){.title = partition ? text_format(memory, "the partition '%s'", partition)
                                        : "the default partition"};
    for (int i = 0; i < lines.count; i++) {
        char *at;
        machine listed = {.processors = strtol(lines.values[i], &at, 10)};
        listed.bytes = strtod(at, &at) * MEBIBYTE;
        at += strspn(at, " ");
        listed.name = text_from(memory, (span){at, strcspn(at, " ")});
        if (listed.bytes <= MEBIBYTE) /* Slurm's default, where it was never told */
            listed.bytes = 0;
        if (listed.processors > 0 && (partition || strchr(at, '*')) &&
            pool_position(result, listed.name) < 0)
            PUSH(memory, result->machines, result->count) = listed;
    }
    if (!result->count)
        return refuse(
            "Slurm lists no nodes in %s; see sinfo, and name one in the placement file as "
            "`slurm: {partition: NAME}`",
            result->title);
    return OK;
}

/* Leaves the fewest of the partition's nodes that hold all stages, or `exactly` that many. */
static status keep_enough(arena *memory, pool *nodes, demands wanted, int64_t exactly) {
    qsort_r(nodes->machines, (size_t)nodes->count, sizeof(machine), wanted_first, &wanted);
    TRY(fit_all(memory, nodes, wanted));
    if (exactly > nodes->count)
        return refuse("%d nodes are asked for, and %s has %d", (int)exactly, nodes->title,
                      nodes->count);
    if (exactly > 0) {
        nodes->count = (int)exactly;
        nodes->title = text_format(memory, "`nodes: %d`", nodes->count);
        return fit_all(memory, nodes, wanted);
    }
    int too_few = 0, enough = nodes->count;
    while (too_few + 1 < enough) {
        nodes->count = (too_few + enough) / 2;
        *(fit_all(memory, nodes, wanted) == OK ? &enough : &too_few) = nodes->count;
    }
    nodes->count = enough;
    return fit_all(memory, nodes, wanted);
}

/* Its workers, and those of the runs beside it, are all busy at once, even if they reserve nothing.
 */
static int64_t busy_processors(const demand *each, int lanes, int node_count) {
    int workers = each->workers * MAX(1, lanes);
    return each->threads * ((workers + node_count - 1) / node_count);
}

/* Slurm gives each node of a job the same, so this is the most that any must hold. `most` is from
 * most_nodes. */
static machine node_size(const pool *nodes, demands wanted, int lanes, int most) {
    machine size = {0}, smallest = nodes->machines[0];
    for (int at = 0; at < nodes->count; at++) {
        machine load = fit_load(wanted, at);
        size.processors = MAX(size.processors, load.processors);
        size.bytes = fmax(size.bytes, load.bytes);
        smallest.processors = MIN(smallest.processors, nodes->machines[at].processors);
        smallest.bytes = fmin(smallest.bytes, nodes->machines[at].bytes);
    }
    bool all_state_memory = true;
    for (const demand *each = wanted.stages; each < wanted.stages + wanted.count; each++) {
        int64_t usual = MIN(USUAL_PROCESSORS, smallest.processors);
        size.processors = MAX(size.processors, each->threads > 0 ? each->threads : usual);
        int64_t busy = busy_processors(each, lanes, MAX(most, nodes->count));
        size.processors = MAX(size.processors, MIN(busy, smallest.processors));
        all_state_memory &= each->wish->bytes > 0;
    }
    if (size.bytes && !all_state_memory)
        size.bytes += (double)USUAL_MEBIBYTES * MEBIBYTE;
    size.bytes = fmin(size.bytes, smallest.bytes);
    return size;
}

/* Stages that reserve nothing would fit on one node. They take a few more if those are free. */
static int most_nodes(demands wanted) {
    int most = MIN(wanted.count, USUAL_NODES);
    for (const demand *each = wanted.stages; each < wanted.stages + wanted.count; each++) {
        if (each->reserves || each->wish->bytes)
            return 0;
        most = MAX(most, each->workers);
    }
    return most;
}

static void add_setting(arena *memory, text_list *flags, const char *name, const char *value) {
    if (value && *value)
        words_add(memory, flags, NAMES(text_format(memory, "--%s=%s", name, value)));
}

status slurm_request(arena *memory, const placement *self, const char *job_name, demands wanted,
                     text_list *flags) {
    const slurm_wish *with = self->slurm;
    pool nodes;
    TRY(read_partition(memory, with->partition, &nodes));
    int most = with->nodes > 0 ? 0 : MIN(most_nodes(wanted), nodes.count);
    TRY(keep_enough(memory, &nodes, wanted, with->nodes));
    machine size = node_size(&nodes, wanted, self->lanes, most);
    text_list named = {0};
    for (int at = 0; at < nodes.count && is_named(wanted, nodes.machines[at].name); at++)
        words_add(memory, &named, NAMES(nodes.machines[at].name));

    *flags = (text_list){0};
    add_setting(memory, flags, "job-name", text_printable(memory, job_name));
    add_setting(memory, flags, "nodes",
                text_format(memory, most > nodes.count ? "%d-%d" : "%d", nodes.count, most));
    add_setting(memory, flags, "nodelist", named.count ? text_join(memory, named.values, ",") : "");
    add_setting(memory, flags, "mincpus", text_format(memory, "%d", (int)MAX(1, size.processors)));
    add_setting(memory, flags, "mem",
                size.bytes ? text_format(memory, "%.0fM", ceil(size.bytes / MEBIBYTE)) : "");
    add_setting(memory, flags, "partition", with->partition);
    add_setting(memory, flags, "account", with->account);
    add_setting(memory, flags, "time", with->time);
    add_setting(memory, flags, "gpus-per-node", with->gpus);
    words_add(memory, flags, with->flags.values);
    return OK;
}

/* Each step is given all that the job has on its nodes, so none ever waits for another to end.
 * The shape of the job is hidden from srun, which would take it for the step's. */
void slurm_launcher(arena *memory, const demand *placed, stage_place *place) {
    place->engine = "srun";
    text_list *words = &place->launcher;
    words_add(memory, words,
              NAMES("env", "-u", "SLURM_NNODES", "-u", "SLURM_JOB_NUM_NODES", "-u",
                    "SLURM_NTASKS_PER_NODE", "-u", "SLURM_CPUS_PER_TASK", "-u",
                    "SLURM_TRES_PER_TASK", "-u", "SLURM_MEM_PER_CPU", "srun", "--quiet",
                    "--overlap", "--whole", "--overcommit", "--mem=0", "--cpu-bind=none",
                    "--kill-on-bad-exit=1", "--input=none", "--export=ALL",
                    "--distribution=arbitrary"));
    add_setting(memory, words, "job-name", placed->name);
    add_setting(memory, words, "ntasks", text_format(memory, "%d", place->members));
    add_setting(memory, words, "nodelist", text_join(memory, place->hosts.values, ","));
    add_setting(memory, words, "mpi", place->ranked ? "pmix" : "none");
    words_add(memory, words, placed->wish->srun_flags.values);
}
