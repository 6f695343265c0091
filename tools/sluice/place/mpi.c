/* Open MPI's hostfile, and how mpirun starts a stage over ssh. */

#include "filters/math/processor.h"
#include "pipes/cut.h"
#include "pipes/files.h"
#include "tools/sluice/place/placement.h"
#include "tools/sluice/run/channel.h"

#include <ctype.h>
#include <inttypes.h>
#include <sodium.h>
#include <sys/param.h>
#include <unistd.h>

enum { LARGEST_FILE = 1 << 20, MOST_SLOTS = 1 << 16 };

static bool is_host_name(const char *word) {
    for (const char *at = word; *at; at++)
        if (!isalnum((unsigned char)*at) && !strchr("-_.@", *at))
            return false;
    return *word != '-' && !strstr(word, "@-");
}

static status read_setting(char *word, machine *host) {
    const char *key = strsep(&word, "=");
    const char *const *keys = NAMES("slots", "max_slots", "max-slots");
    int64_t count;
    if (text_position(keys, key) < 0)
        return refuse_unknown("setting", key, keys);
    if (!word || !text_to_integer(span_of(word), &count) || count < 1 || count > MOST_SLOTS)
        return refuse("expected %s=N, with N from 1 to %d", key, MOST_SLOTS);
    if (same(key, "slots") || !host->processors)
        host->processors = count;
    return OK;
}

/* As for mpirun, each further line for a host is one more slot. */
static status read_line(arena *memory, char *line, pool *self) {
    static const char *const space = " \t\r";
    char *rest;
    line[strcspn(line, "#")] = '\0';
    machine host = {.name = strtok_r(line, space, &rest)};
    if (!host.name)
        return OK;
    if (!is_host_name(host.name))
        return refuse("expected a host such as node1 or me@node1, and then perhaps slots=N");
    for (char *word; (word = strtok_r(NULL, space, &rest));)
        TRY(read_setting(word, &host));
    int at = pool_position(self, host.name);
    if (at < 0)
        PUSH(memory, self->machines, self->count) = host;
    else
        self->machines[at].processors =
            MAX(1, self->machines[at].processors) + MAX(1, host.processors);
    return OK;
}

static pool this_machine(arena *memory) {
    machine *only = NEW(memory, machine, 1);
    *only = (machine){this_host(memory), processor_count(), (double)memory_available()};
    return (pool){.title = "this machine", .machines = only, .count = 1, .crowdable = true};
}

status mpi_read_hosts(arena *memory, const char *hostfile, pool *result) {
    if (!hostfile) {
        *result = this_machine(memory);
        return OK;
    }
    span text;
    TRY(file_read(memory, hostfile, LARGEST_FILE, &text));
    if (memchr(text.start, '\0', text.length))
        return refuse("%s is not a text file", hostfile);
    if (text.length >= 3 && memcmp(text.start, "\xef\xbb\xbf", 3) == 0) /* a byte order mark */
        text = (span){text.start + 3, text.length - 3};
    *result = (pool){.title = text_format(memory, "the hosts of %s", hostfile)};
    char *rest = text_from(memory, text);
    for (int number = 1; rest; number++)
        TRY_AT(read_line(memory, strsep(&rest, "\n"), result), "%s:%d", hostfile, number);
    return result->count ? OK : refuse("%s names no host", hostfile);
}

/* "node2:2,node1:1". Members on one host are neighbours, as mpirun numbers them. */
static const char *slots_in_words(arena *memory, text_list hosts) {
    text_list slots = {0};
    for (int first = 0, end = 1; end <= hosts.count; end++)
        if (end == hosts.count || !same(hosts.values[first], hosts.values[end])) {
            words_add(memory, &slots,
                      NAMES(text_format(memory, "%s:%d", hosts.values[first], end - first)));
            first = end;
        }
    return text_join(memory, slots.values, ",");
}

/* Several mpiruns that start at once may remove the folder that they would share. */
static const char *own_session_folder(arena *memory) {
    uint64_t number = 0;
    randombytes_buf(&number, sizeof number);
    return text_format(memory, "/dev/shm/sluice-mpi-%016" PRIx64, number);
}

/* These choose the kernels as a process loads, and so decide a result's last bits and its cache
 * key. The orders would bring them too late for the key. */
static void pass_kernel_settings(arena *memory, text_list *words) {
    for (char **pair = environ; *pair; pair++)
        if (text_starts_with(*pair, "OPENBLAS_") || text_starts_with(*pair, "GLIBC_TUNABLES="))
            words_add(memory, words,
                      NAMES("-x", text_from(memory, (span){*pair, strcspn(*pair, "=")})));
}

/* Each stage has an mpirun of its own, so binding would put all on the same cores. */
void mpi_launcher(arena *memory, const demand *placed, int delay, stage_place *place) {
    place->engine = "mpirun";
    text_list *words = &place->launcher;
    if (delay)
        words_add(
            memory, words,
            NAMES("sh", "-c", "sleep \"$0\" && exec \"$@\"", text_format(memory, "%d", delay)));
    words_add(memory, words,
              NAMES("mpirun", "--bind-to", "none", "--stdin", "none", "--host",
                    slots_in_words(memory, place->hosts), "-n",
                    text_format(memory, "%d", place->members)));
    pass_kernel_settings(memory, words);
    const char *parameters[][2] = {
        /* Only this machine need log in to the others, and be reached by them. */
        {"plm_rsh_no_tree_spawn", "1"},
        {"routed", "direct"},
        /* Inside a job it would use srun, and wait for the other stages to end. */
        {"plm", "^slurm"},
        {"ras", "^slurm"},
        {"orte_top_session_dir", own_session_folder(memory)},
    };
    text_list own = placed->wish->mpirun_flags;
    for (int i = 0; i < COUNT_OF(parameters); i++)
        if (!own.count || text_position(own.values, parameters[i][0]) < 0) /* none may come twice */
            words_add(memory, words, NAMES("--mca", parameters[i][0], parameters[i][1]));
    words_add(memory, words, own.values);
}
