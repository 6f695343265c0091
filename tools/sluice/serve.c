/* sluice serve: answers over HTTP from a saved model. */
#include "tools/sluice/serve.h"

#include "filters/external/external.h"
#include "filters/serve/service.h"
#include "tools/sluice/arguments.h"

#include <stdlib.h>
#include <unistd.h>

static const option options[] = {
    SERVE_OPTIONS,
    OPTION_INPUT(serve_settings, program,
                 .help = "the program to run, for a model that an external filter scores"),
    {0},
};

static void add_flags(arena *memory, text_list *words, const option *flag, json_t *value) {
    for (size_t at = 0; at < json_array_size(value); at++)
        add_flags(memory, words, flag, json_array_get(value, at));
    if (value && !json_is_null(value) && !json_is_array(value))
        PUSH(memory, words->values, words->count) =
            text_format(memory, "%s=%s", flag_name(memory, flag), json_scalar_text(memory, value));
}

status serve_stage_of(const plan *planned, const planned_stage **found) {
    *found = NULL;
    for (int at = 0; at < planned->stage_count; at++) {
        const planned_stage *each = &planned->stages[at];
        if (!same(each->outline.filter->name, "serve"))
            continue;
        if (*found)
            return refuse("the stages '%s' and '%s' both serve, and a run has one server",
                          (*found)->outline.name, each->outline.name);
        *found = each;
    }
    return OK;
}

status serve_after_run(arena *memory, const planned_stage *server, const char *folder) {
    const char *path = ((const serve_settings *)server->outline.settings)->path;
    json_t *given = json_keep(memory, json_copy(server->options));
    if (external_model_program(&server->outline))
        json_object_set_new(given, "program",
                            json_string_nocheck(external_model_program(&server->outline)));
    text_list words = {0};
    PUSH(memory, words.values, words.count) = "sluice";
    PUSH(memory, words.values, words.count) = "serve";
    for (const option *each = options; each->name; each++)
        add_flags(memory, &words, each, json_object_get(given, each->name));
    PUSH(memory, words.values, words.count) = "--";
    PUSH(memory, words.values, words.count) =
        path[0] == '/' ? path : text_format(memory, "%s/%s", folder, path);
    PUSH(memory, words.values, words.count) = NULL;
    fflush(NULL);
    char *self = realpath("/proc/self/exe", NULL); /* or `ps` would call it "exe" */
    execv(self ? self : "/proc/self/exe", (char *const *)words.values);
    free(self);
    return fail("cannot start the server: %m");
}

static status run(arena *memory, const void *given, text_list operands) {
    (void)memory;
    const serve_settings *with = given;
    if (with->program)
        external_allow_scoring(with->program);
    return service_run(operands.values[0], with);
}

const command command_serve = {
    .name = "serve",
    .operands = "MODEL",
    .summary = "Answer an application over HTTP",
    .details = "MODEL is a file or a folder of versions from write.model. A version that is "
               "promoted takes over while the server runs. /v1/openapi.json describes the calls. "
               "SIGTERM or Ctrl-C stops it, once the open requests are answered.",
    .least_operands = 1,
    .most_operands = 1,
    .options = options,
    .run = run,
};
