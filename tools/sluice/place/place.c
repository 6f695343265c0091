#include "tools/sluice/place/placement.h"

#include "pipes/files.h"
#include "pipes/ranks.h"

#include <stdlib.h>
#include <sys/param.h>

/* sshd turns some away when more than ten log in at once. */
enum { MOST_LOGINS = 8 };

const char *const place_engines[] = {"slurm", "mpi", NULL};

/* Planning starts Python filters too, and the cache watches what they read of the environment. So
 * this process gets the same as the stages will. */
static void set_variable(placement *self, const char *name, const char *value) {
    words_add(self->memory, &self->environment,
              NAMES(text_format(self->memory, "%s=%s", name, value)));
    setenv(name, value, true);
}

/* A relative path starts at the placement file. A link is kept: it may name a virtual environment.
 */
static const char *interpreter(const placement *self) {
    const char *path = self->run->python;
    if (!path)
        return getenv("SLUICE_PYTHON");
    if (*path == '/' || !strchr(path, '/'))
        return path;
    arena *memory = self->memory;
    const char *folder = text_format(memory, "%s/%s", path_folder(memory, self->flags.placement),
                                     path_folder(memory, path));
    return text_format(memory, "%s/%s", path_resolve(memory, folder), basename(path));
}

static void settle_environment(placement *self) {
    const text_map *given = &self->run->environment;
    for (int i = 0; i < given->count; i++)
        set_variable(self, given->keys[i], given->values[i]);
    if (interpreter(self))
        set_variable(self, "SLUICE_PYTHON", interpreter(self));
}

/* Their files may exist only on their own hosts. */
static void expect_stages_by_hand(const placement *self) {
    text_list names = {0};
    for (int i = 0; i < self->stage_count; i++)
        if (self->stages[i]->is_by_hand)
            words_add(self->memory, &names, NAMES(self->stages[i]->name->text));
    plan_expect_elsewhere(names);
}

status place_open(arena *memory, place_flags flags, placement **result) {
    *result = NULL;
    if (flags.hostfile && flags.on != ON_MPI)
        return refuse("--hostfile goes with --on mpi");
    if (flags.sbatch && flags.on != ON_SLURM)
        return refuse("--sbatch goes with --on slurm");
    if (flags.on == ON_NOTHING && !flags.placement)
        return OK;
    placement *self = *result = NEW(memory, placement, 1);
    *self = (placement){.memory = memory, .flags = flags, .allocation = arena_new(memory)};
    TRY(placement_read(self));
    settle_environment(self);
    expect_stages_by_hand(self);
    if (flags.on == ON_MPI) {
        TRY(mpi_read_hosts(memory, flags.hostfile, &self->hosts));
        return helper_require("mpirun", "openmpi-bin");
    }
    if (flags.on == ON_NOTHING)
        return OK;
    TRY(helper_require("srun", "slurm-client"));
    return getenv("SLURM_JOB_ID") && !flags.sbatch ? slurm_read_allocation(memory, &self->hosts)
                                                   : OK;
}

void place_side_by_side(placement *self, int lanes) {
    if (self)
        self->lanes = lanes;
}

const placement *place_lane(arena *memory, const placement *self, int lane) {
    placement *copy = self ? arena_copy(memory, self, sizeof *self) : NULL;
    if (copy)
        copy->lane = lane;
    return copy;
}

/* Such as standard input, which only this machine has. */
static bool reads_stream(arena *memory, const planned_stage *planned) {
    text_list paths = planned_paths(memory, planned, KIND_INPUT);
    for (int i = 0; i < paths.count; i++)
        if (path_is_stream(paths.values[i]))
            return true;
    return false;
}

static stage_start start_of(arena *memory, const placement *self, const planned_stage *planned,
                            const wish *wished) {
    if (wished->is_by_hand)
        return START_BY_HAND;
    if (self->flags.on == ON_NOTHING || wished->here || reads_stream(memory, planned))
        return START_HERE;
    return START_BY_ENGINE;
}

static status require_ranks(const planned_stage *planned, const stage_place *place) {
    TRY(ranks_check(&planned->outline));
    if (place->start != START_BY_ENGINE)
        return refuse("an engine starts ranks; use --on mpi or --on slurm, and not `here` or "
                      "`by_hand`");
    return OK;
}

/* What `defaults` gives applies only to the stages that can take it. */
static status settle_members(arena *memory, plan *copy, int position, const wish *wished,
                             stage_place *place) {
    const planned_stage *planned = &copy->stages[position];
    const node *ranks = wish_own(wished, "ranks"), *replicas = wish_own(wished, "replicas");
    if (wished->ranks > 1 && ranks)
        TRY_NODE(require_ranks(planned, place), ranks);
    if (wished->ranks > 1 && (ranks || !replicas) && require_ranks(planned, place) == OK) {
        place->ranked = true;
        place->members = (int)wished->ranks;
        return OK;
    }
    if (place->start == START_BY_HAND && replicas && wished->replicas > 1)
        return refuse_at(replicas, "a stage that is started by hand is one process");
    status outcome = OK;
    if (replicas || (wished->replicas > 0 && planned->replicas == 1))
        outcome = plan_set_replicas(memory, copy, position, (int)wished->replicas);
    if (replicas)
        TRY_NODE(outcome, replicas);
    place->members = place->start == START_BY_HAND ? 1 : place_members(planned->replicas);
    return OK;
}

/* All but the hosts. `notes` are those that the stages' own replicas give rise to. */
static status outline_layout(arena *memory, const placement *self, const plan *planned,
                             int64_t threads, layout *result, demands *wanted, text_list *notes) {
    plan copy = *planned;
    copy.stages =
        arena_copy(memory, planned->stages, sizeof(planned_stage) * (size_t)planned->stage_count);
    *result = (layout){NEW(memory, stage_place, planned->stage_count), self->run->address,
                       self->run->patience, self->run->join_patience};
    *wanted = (demands){0};
    *notes = (text_list){0};
    for (int i = 0; i < planned->stage_count; i++) {
        const char *name = planned->stages[i].outline.name;
        const wish *wished = placement_wish(self, name);
        stage_place *place = &result->stages[i];
        place->start = start_of(memory, self, &planned->stages[i], wished);
        place->threads = threads < 1 || wish_own(wished, "threads") ? wished->threads : threads;
        place->host = wished->hand_host;
        copy.notes = (text_list){0};
        TRY(settle_members(memory, &copy, i, wished, place));
        if (copy.notes.count && wish_own(wished, "replicas"))
            words_add(memory, notes, NAMES(copy.notes.values[0]));
        if (place->start != START_BY_ENGINE)
            continue;
        place->environment = self->environment;
        for (int lane = 0; lane < MAX(1, self->lanes); lane++)
            PUSH(memory, wanted->stages, wanted->count) =
                (demand){.wish = wished,
                         .name = name,
                         .position = i,
                         .lane = lane,
                         .workers = place->ranked ? place->members : copy.stages[i].replicas,
                         .threads = place->threads,
                         .reserves = wished->threads > 0};
    }
    return OK;
}

static void add_launchers(arena *memory, const placement *self, demands wanted, layout *result) {
    bool logs_in = self->flags.hostfile;
    result->most_starting = logs_in ? MAX(1, MOST_LOGINS / MAX(1, self->lanes)) : 0;
    for (const demand *each = wanted.stages; each < wanted.stages + wanted.count; each++) {
        stage_place *place = &result->stages[each->position];
        if (each->lane != self->lane)
            continue;
        /* The lead of replicas stays with the first of them. */
        for (int worker = each->workers - place->members; worker < each->workers; worker++)
            words_add(memory, &place->hosts,
                      NAMES(self->hosts.machines[each->machines[MAX(worker, 0)]].name));
        if (place->threads < 1)
            place->threads = fit_threads(&self->hosts, each);
        /* Where the runs outnumber the logins, their first stages do not all start at once. */
        bool is_first = each->position == wanted.stages->position;
        if (self->flags.on == ON_SLURM)
            slurm_launcher(memory, each, place);
        else
            mpi_launcher(memory, each, logs_in && is_first ? each->lane / MOST_LOGINS : 0, place);
    }
}

status place_plan(arena *memory, const placement *self, const plan *planned, int64_t threads,
                  layout *result) {
    placement nowhere = {.memory = memory, .flags.on = ON_NOTHING};
    if (!self) {
        TRY(placement_read(&nowhere));
        self = &nowhere;
    }
    demands wanted;
    TRY(outline_layout(memory, self, planned, threads, result, &wanted, &(text_list){0}));
    if (!self->hosts.count) /* nothing is to be started, as in a dry run */
        return OK;
    TRY(fit_all(memory, &self->hosts, wanted));
    add_launchers(memory, self, wanted, result);
    return OK;
}

status place_expect(placement *self, const plan *planned, int64_t threads) {
    SCRATCH(scratch);
    demands wanted;
    TRY(outline_layout(scratch, self, planned, threads, &(layout){0}, &wanted, &(text_list){0}));
    fit_cover(self->memory, &self->expected, wanted);
    return self->hosts.count ? fit_all(scratch, &self->hosts, wanted) : OK;
}

static status require_known_stages(const placement *self, const plan *planned) {
    SCRATCH(scratch);
    text_list names = {0};
    for (int i = 0; i < planned->stage_count; i++)
        words_add(scratch, &names, NAMES(planned->stages[i].outline.name));
    for (int i = 0; i < planned->omitted.count; i++)
        words_add(scratch, &names, NAMES(planned->omitted.values[i]));
    for (int i = 0; i < self->stage_count; i++)
        TRY(node_require_known(self->stages[i]->name, "stage", names.values));
    return OK;
}

/* `request` stays empty if there is nothing to ask Slurm for. */
static status examine(const placement *self, const plan *planned, int64_t threads,
                      text_list *request) {
    layout unused;
    demands wanted;
    text_list notes;
    *request = (text_list){0};
    TRY(require_known_stages(self, planned));
    TRY(outline_layout(self->memory, self, planned, threads, &unused, &wanted, &notes));
    for (int i = 0; i < notes.count; i++)
        fprintf(stderr, "note: %s\n", notes.values[i]);
    if (self->hosts.count)
        return fit_all(self->memory, &self->hosts, wanted);
    fit_cover(self->memory, &wanted, self->expected);
    if (self->flags.on == ON_SLURM && (wanted.count || self->flags.sbatch))
        return slurm_request(self->memory, self, planned->name, wanted, request);
    return OK;
}

status place_check(const placement *self, const plan *planned, int64_t threads) {
    return self ? examine(self, planned, threads, &(text_list){0}) : OK;
}

status place_print_script(const placement *self, const plan *planned, int64_t threads) {
    text_list request;
    TRY(examine(self, planned, threads, &request));
    return sbatch_print(self->memory, request);
}

status place_acquire(placement *self, const plan *planned, int64_t threads) {
    if (!self)
        return OK;
    text_list request;
    TRY(examine(self, planned, threads, &request));
    if (!request.count)
        return OK;
    TRY(allocation_hold(self->allocation, request));
    return slurm_read_allocation(self->memory, &self->hosts);
}

void place_release(placement *self) {
    if (self)
        arena_clear(self->allocation);
}

int place_member_number(void) {
    /* An mpirun may itself run in a job of Slurm's. */
    const char *number = getenv("OMPI_COMM_WORLD_RANK");
    if (!number)
        number = getenv("SLURM_PROCID");
    return number ? (int)strtol(number, NULL, 10) : 0;
}
