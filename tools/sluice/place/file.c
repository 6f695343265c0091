/* Reads the placement file; docs/machines.md describes it. */

#include "pipes/files.h"
#include "tools/sluice/place/placement.h"
#include "tools/sluice/plan/read.h"
#include "tools/sluice/size.h"

enum { LARGEST_FILE = 1 << 20, MOST_RANKS = 4096, MOST_NODES = 4096, DAY = 86400 };

static const option run_options[] = {
    OPTION_TEXT(run_wish, address, NULL),
    OPTION_REAL(run_wish, patience, 30, .min = 1, .max = DAY),
    OPTION_REAL(run_wish, join_patience, 300, .min = 1, .max = 30 * DAY),
    OPTION_TEXT(run_wish, python, NULL),
    OPTION_MAP(run_wish, environment),
    {0},
};

static const option slurm_options[] = {
    OPTION_TEXT(slurm_wish, partition, NULL),
    OPTION_TEXT(slurm_wish, account, NULL),
    OPTION_TEXT(slurm_wish, time, NULL),
    OPTION_TEXT(slurm_wish, gpus, NULL),
    OPTION_INT(slurm_wish, nodes, UNSET, .min = 1, .max = MOST_NODES),
    OPTION_LIST(slurm_wish, flags),
    {0},
};

static const option wish_options[] = {
    OPTION_INT(wish, threads, UNSET, .min = 1, .max = 1024),
    OPTION_TEXT(wish, memory, NULL),
    OPTION_LIST(wish, hosts),
    OPTION_INT(wish, replicas, UNSET, .min = 1, .max = MOST_REPLICAS),
    OPTION_INT(wish, ranks, UNSET, .min = 1, .max = MOST_RANKS),
    OPTION_TEXT(wish, by_hand, "false"),
    OPTION_FLAG(wish, here, false),
    OPTION_LIST(wish, srun_flags),
    OPTION_LIST(wish, mpirun_flags),
    {0},
};

/* Values end up in command lines and in the comments of a batch script. */
static status require_single_lines(const node *value) {
    for (const char *at = value->text; at && *at; at++)
        if ((unsigned char)*at < ' ')
            return refuse_at(value, "a line break or control character cannot stand here");
    for (int i = 0; i < value->count; i++)
        TRY(require_single_lines(value->values[i]));
    return OK;
}

/* An absent section is an empty one. */
static status section_of(arena *memory, const node *parent, const char *key, node **section) {
    *section = node_get(parent, key);
    if (!*section)
        *section = node_new(memory, NODE_MAP, NULL, parent->origin);
    return node_require(*section, NODE_MAP, text_format(memory, "'%s'", key));
}

static void read_by_hand(arena *memory, wish *self) {
    json_t *flag;
    bool is_flag = option_check(memory, &(option){.kind = KIND_FLAG},
                                json_keep(memory, json_string_nocheck(self->by_hand)), &flag) == OK;
    self->is_by_hand = !is_flag || json_is_true(flag);
    self->hand_host = is_flag ? NULL : self->by_hand;
}

static status read_wish(arena *memory, const node *map, wish **result) {
    void *settings;
    TRY(node_read_options(memory, map, wish_options, NULL, &settings));
    wish *self = *result = settings;
    self->host_place = node_get(map, "hosts");
    read_by_hand(memory, self);
    /* Slurm reads a bare number as megabytes, and a reader might as bytes. */
    int64_t bytes = 0;
    if (self->memory && (!size_read(self->memory, &bytes) || bytes < 1000000))
        return refuse_at(node_get(map, "memory"), "memory: write a size such as 500MB or 20GB");
    self->bytes = (double)bytes;
    return OK;
}

static status check_own_keys(const wish *self) {
    if (wish_own(self, "ranks") && self->ranks > 1 && wish_own(self, "replicas") &&
        self->replicas > 1)
        return refuse_at(wish_own(self, "ranks"), "a stage has replicas or ranks, not both");
    if (wish_own(self, "here") && self->here && self->is_by_hand)
        return refuse_at(wish_own(self, "here"), "a stage starts here or by hand, not both");
    if (wish_own(self, "hosts") && self->hosts.count && (self->here || self->is_by_hand))
        return refuse_at(self->host_place,
                         "`hosts` is for a stage that an engine starts, not one "
                         "with `%s`",
                         self->here ? "here" : "by_hand");
    return OK;
}

static status read_stage(placement *self, const node *defaults, const node *stages, int position) {
    const char *name = stages->keys[position]->text;
    node *own;
    wish *read;
    TRY(section_of(self->memory, stages, name, &own));
    node *merged = node_copy(self->memory, defaults);
    for (int i = 0; i < own->count; i++)
        node_set(self->memory, merged, own->keys[i], own->values[i]);
    TRY(read_wish(self->memory, merged, &read));
    read->name = stages->keys[position];
    read->written = own;
    PUSH(self->memory, self->stages, self->stage_count) = read;
    return check_own_keys(read);
}

static status read_top(placement *self, node **top) {
    const char *path = self->flags.placement;
    span text = {"", 0};
    if (path)
        TRY(file_read(self->memory, path, LARGEST_FILE, &text));
    origin from = {.place = path ? path : "", .folder = "/", .literal = true};
    TRY(node_read(self->memory, text, from, top));
    if ((*top)->kind == NODE_NULL)
        *top = node_new(self->memory, NODE_MAP, NULL, from);
    TRY(node_require(*top, NODE_MAP, "a placement"));
    return require_single_lines(*top);
}

status placement_read(placement *self) {
    arena *memory = self->memory;
    node *top, *slurm, *defaults, *stages;
    void *settings;
    wish *usual;
    TRY(read_top(self, &top));
    TRY(node_read_options(memory, top, run_options, NAMES("slurm", "defaults", "stages"),
                          &settings));
    self->run = settings;
    const char *address = self->run->address;
    if (address &&
        (!*address || *address == '-' || strpbrk(address, ":/@ ") || same(address, "0.0.0.0")))
        return refuse_at(node_get(top, "address"),
                         "address: write a host name or an IPv4 address "
                         "by which the other hosts reach this one, with no port");
    for (int i = 0; i < self->run->environment.count; i++)
        if (!*self->run->environment.keys[i] || strchr(self->run->environment.keys[i], '='))
            return refuse_at(node_get(top, "environment"), "'%s' is no name for a variable",
                             self->run->environment.keys[i]);
    TRY(section_of(memory, top, "slurm", &slurm));
    TRY(node_read_options(memory, slurm, slurm_options, NULL, &settings));
    self->slurm = settings;
    TRY(section_of(memory, top, "defaults", &defaults));
    TRY(read_wish(memory, defaults, &usual));
    if (node_get(defaults, "by_hand"))
        return refuse_at(node_get(defaults, "by_hand"), "name each stage that is started by hand");
    self->defaults = usual;
    TRY(section_of(memory, top, "stages", &stages));
    for (int i = 0; i < stages->count; i++)
        TRY(read_stage(self, defaults, stages, i));
    return OK;
}

const wish *placement_wish(const placement *self, const char *stage_name) {
    for (int i = 0; i < self->stage_count; i++)
        if (same(self->stages[i]->name->text, stage_name))
            return self->stages[i];
    return self->defaults;
}

const node *wish_own(const wish *self, const char *key) {
    return self->written ? node_get(self->written, key) : NULL;
}
