/* The files of a run across machines. They are only read: no engine starts and no host is called.
 */
#include "tests/fuzz/fuzz.h"
#include "tools/sluice/place/placement.h"
#include "tools/sluice/run/caller.h"

#include <sys/stat.h>

/* A placement; then, after a form feed, a hostfile. run.py leaves the pipeline. */
static void run_placement(arena *memory, span input) {
    static plan *planned;
    static arena *lasting;
    if (!planned) {
        lasting = arena_new(NULL);
        PROMISE(plan_load(lasting, "pipeline.yaml", (text_list){0}, &planned) == OK);
    }
    fuzz_write("placement", fuzz_cut(&input, "\f"));
    fuzz_write("hosts", input);
    placement wishes = {memory, {ON_MPI, .hostfile = "hosts", .placement = "placement"}};
    if (placement_read(&wishes) == OK && mpi_read_hosts(memory, "hosts", &wishes.hosts) == OK &&
        place_check(&wishes, planned, 0) == OK)
        PROMISE(place_plan(memory, &wishes, planned, 0, &(layout){0}) == OK);
}

const fuzz_target placement_target = {run_placement, mutate_text};

static void run_ticket(arena *memory, span input) {
    fuzz_write("ticket", input);
    chmod("ticket", S_IRUSR | S_IWUSR);
    caller line = {0};
    if (caller_read_ticket(memory, "ticket", &line) == OK)
        curve_pair_of(line.own_key);
}

const fuzz_target ticket_target = {run_ticket, mutate_text};
