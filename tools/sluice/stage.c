/* sluice stage: runs one filter in this process. The runner starts every stage this way. */

#include "filters/external/external.h"
#include "filters/registry.h"
#include "pipes/events.h"
#include "pipes/host.h"
#include "tools/sluice/command.h"

#include <fcntl.h>
#include <malloc.h>
#include <sys/prctl.h>
#include <unistd.h>

enum { KEPT_HEAP = 16 << 20 };

typedef struct {
    text_list input;
    text_list output;
    text_list sender;
    text_list names;
    text_list set;
    const char *options;
    const char *program;
    const char *checkpoints;
    const char *draft;
    const char *rescue;
    const char *key;
    int64_t seed;
    double patience;
    int64_t member;
    int64_t members;
    bool ranked;
    text_list to_member;
    text_list from_member;
    int64_t events;
    int64_t secrets;
} settings;

static const option options[] = {
    OPTION_LIST(settings, input, .help = "PORT=ADDRESS to listen at; may be repeated"),
    OPTION_LIST(settings, output, .help = "PORT=ADDRESS to send to; may be repeated"),
    OPTION_LIST(settings, sender,
                .help = "PORT=NAME for each model that feeds a stack, in order, for its reports"),
    OPTION_LIST(settings, names, .help = "spare:PATH to save item names in, for a run's report"),
    OPTION_LIST(settings, set, .help = "OPTION=VALUE, with a list or map as JSON; may be repeated"),
    OPTION_INPUT(settings, options, .help = "a JSON file of options"),
    OPTION_INPUT(settings, program,
                 .help = "the program to run for a model that needs one to score"),
    OPTION_TEXT(settings, checkpoints, NULL,
                .help = "the start of the paths where training keeps checkpoints and resumes from"),
    OPTION_TEXT(settings, draft, NULL, .help = "a file to write each checkpoint to first"),
    OPTION_TEXT(settings, rescue, NULL,
                .help = "the file for the last good weights, if training diverges"),
    OPTION_INPUT(settings, key,
                 .help = "the file from 'sluice key' that both ends of a tcp edge hold"),
    OPTION_INT(settings, seed, 0, .help = "the seed of every random choice"),
    OPTION_REAL(settings, patience, 60, .above = true, .max = 86400,
                .help = "seconds to wait for the other end of each edge to appear, or a silent "
                        "link to recover"),
    OPTION_INT(settings, members, 1, .min = 1, .max = 1 << 20,
               .help = "how many processes share the stage's work"),
    OPTION_INT(settings, member, 0, .max = 1 << 20,
               .help = "which of them this is; number 0, the lead, has the ports"),
    OPTION_FLAG(settings, ranked, false, .help = "the members are MPI ranks, not replicas"),
    OPTION_LIST(settings, to_member,
                .help =
                    "ADDRESS to send to: for the lead, each other replica; for those, the lead"),
    OPTION_LIST(settings, from_member, .help = "likewise, ADDRESS to listen at"),
    OPTION_INT(settings, secrets, UNSET, .min = 3, .max = 1 << 20,
               .help = "a descriptor from which to read the runner's options and keys"),
    OPTION_INT(settings, events, UNSET, .min = 3, .max = 1 << 20,
               .help = "a descriptor for reports as JSON lines; its reader then watches for "
                       "stages that die or never start"),
    {0},
};

static status split_pair(arena *memory, const char *pair, const char **name, const char **value) {
    const char *equals = strchr(pair, '=');
    if (!equals)
        return refuse("expected NAME=VALUE, not '%s'", pair);
    *name = text_from(memory, (span){pair, (size_t)(equals - pair)});
    *value = equals + 1;
    return OK;
}

static status assign_to_ports(arena *memory, const port *ports, text_list pairs,
                              text_list *assigned) {
    const char *names[MOST_PORTS + 1] = {0};
    for (int i = 0; i < port_count(ports); i++)
        names[i] = ports[i].name;
    for (int i = 0; i < pairs.count; i++) {
        const char *name;
        const char *value;
        TRY(split_pair(memory, pairs.values[i], &name, &value));
        int position = text_position(names, name);
        if (position < 0)
            return refuse_unknown("port", name, names);
        PUSH(memory, assigned[position].values, assigned[position].count) = value;
    }
    return OK;
}

/* Closes the descriptor, so that no program that the stage runs can read it. */
static status read_secrets(arena *memory, int descriptor, json_t **secrets) {
    FILE *file = fdopen(descriptor, "r");
    if (!file)
        return refuse("--secrets: %m");
    *secrets = json_keep(memory, json_loadf(file, 0, NULL));
    fclose(file);
    return *secrets ? OK : refuse("--secrets: expected a JSON object");
}

static status gather_options(arena *memory, const settings *with, json_t **values) {
    json_error_t fault;
    if (!json_is_object(*values))
        *values = json_keep(memory, with->options ? json_load_file(with->options, 0, &fault)
                                                  : json_object());
    if (!json_is_object(*values))
        return refuse("%s: %s", with->options, *values ? "expected a JSON object" : fault.text);
    for (int i = 0; i < with->set.count; i++) {
        const char *name;
        const char *text;
        TRY(split_pair(memory, with->set.values[i], &name, &text));
        json_t *collection = json_loads(text, 0, NULL);
        json_object_set_new_nocheck(*values, name,
                                    collection ? collection : json_string_nocheck(text));
    }
    return OK;
}

/* The watcher prints the message. */
static _Noreturn void tell_watcher(status outcome) {
    events_send("error", json_pack("{sosb}", "text", json_of_text(error_message()), "cut_off",
                                   link_has_failed()));
    _exit((int)outcome);
}

static void give_up(void) {
    tell_watcher(FAILED);
}

static status read_pass(json_t *given, edge_pass *pass) {
    const char *peer = NULL;
    json_unpack(given, "{ss si ss ss}", "address", &pass->address, "listener", &pass->listener,
                "name", &pass->name, "peer", &peer);
    TRY(curve_key_read(peer, &pass->peer));
    if (pass->listener >= 0)
        fcntl(pass->listener, F_SETFD, FD_CLOEXEC);
    return OK;
}

/* `given` is the runner's, or NULL. */
static status gather_keys(arena *memory, const settings *with, json_t *given,
                          const keyring **result) {
    if (!given && !with->key)
        return OK;
    keyring *keys = NEW(memory, keyring, 1);
    *result = keys;
    keys->silence = with->patience;
    if (!given)
        return key_file_read(with->key, &keys->own);
    const char *secret = NULL;
    json_t *passes = NULL;
    json_unpack(given, "{sssFso}", "key", &secret, "silence", &keys->silence, "passes", &passes);
    TRY(curve_key_read(secret, &keys->own.secret));
    keys->own = curve_pair_of(keys->own.secret);
    keys->give_up = give_up;
    for (size_t i = 0; i < json_array_size(passes); i++)
        TRY(read_pass(json_array_get(passes, i), &PUSH(memory, keys->passes, keys->count)));
    return OK;
}

static status host(const settings *with, const char *name, stage_orders *orders) {
    SCRATCH(memory);
    json_t *secrets = NULL;
    if (with->member >= with->members)
        return refuse("--member must be below --members");
    if (with->secrets > 0)
        TRY(read_secrets(memory, (int)with->secrets, &secrets));
    orders->options = json_object_get(secrets, "options");
    TRY(gather_keys(memory, with, json_object_get(secrets, "keys"), &orders->keys));
    TRY(external_is_path(name) ? external_open(memory, name, &orders->filter)
                               : filter_find(name, &orders->filter));
    TRY(gather_options(memory, with, &orders->options));
    TRY(assign_to_ports(memory, orders->filter->inputs, with->input, orders->inputs));
    TRY(assign_to_ports(memory, orders->filter->inputs, with->sender, orders->senders));
    TRY(assign_to_ports(memory, orders->filter->outputs, with->output, orders->outputs));
    return host_run(orders);
}

static status run(arena *memory, const void *given, text_list operands) {
    (void)memory;
    const settings *with = given;
    bool watched = with->events > 0;
    stage_orders orders = {.names = with->names,
                           .checkpoints = {with->checkpoints, with->draft, with->rescue},
                           .member = (int)with->member,
                           .members = (int)with->members,
                           .ranked = with->ranked,
                           .to_members = with->to_member,
                           .from_members = with->from_member,
                           .seed = (uint64_t)with->seed,
                           .patience = watched ? 0 : with->patience};
    prctl(PR_SET_NAME, "sluice");
    /* Frames come and go by the thousand; fresh pages for each would cost more than the copy. */
    mallopt(M_MMAP_THRESHOLD, KEPT_HEAP / 4);
    mallopt(M_TRIM_THRESHOLD, KEPT_HEAP);
    if (watched) {
        fcntl((int)with->events, F_SETFD, FD_CLOEXEC);
        events_start((int)with->events);
    }
    if (with->program)
        external_allow_scoring(with->program);
    status outcome = host(with, operands.values[0], &orders);
    if (watched && outcome != OK)
        tell_watcher(outcome);
    return outcome;
}

const command command_stage = {
    .name = "stage",
    .operands = "FILTER",
    .summary = "Run one filter by hand",
    .details = "An address is ZeroMQ's (ipc:///tmp/rows, tcp://127.0.0.1:5555), or file:PATH for "
               "a saved stream. Stages may start in any order. A tcp edge is encrypted, and needs "
               "--key. An input at tcp://*:0 takes a free port, and prints it.",
    .least_operands = 1,
    .most_operands = 1,
    .options = options,
    .run = run,
};
