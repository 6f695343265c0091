#include "tools/sluice/command.h"

/* One line per command, in the order of `sluice --help`. */
// clang-format off
#define COMMANDS(X) \
    X(recommend) \
    X(init) \
    X(run) \
    X(serve) \
    X(sweep) \
    X(compare) \
    X(models) \
    X(accounts) \
    X(check) \
    X(graph) \
    X(tap) \
    X(filters) \
    X(pipelines) \
    X(cache) \
    X(key) \
    X(manual) \
    X(completion) \
    X(join) \
    X(stage)
// clang-format on

#define DECLARE(name) extern const command command_##name;
#define ADDRESS(name) &command_##name,
#define NAME(name) #name,
COMMANDS(DECLARE)

const command *const command_list[] = {COMMANDS(ADDRESS) NULL};
const char *const command_names[] = {COMMANDS(NAME) NULL};

status command_find(const char *name, const command **found) {
    int position = text_position(command_names, name);
    if (position < 0 && name[0] == '-')
        return refuse_unknown("flag", name, NAMES("--help", "--version"));
    if (position < 0)
        return refuse_unknown("command", name, command_names);
    *found = command_list[position];
    return OK;
}
