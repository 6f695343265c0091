#include "tools/sluice/recommend/request.h"

#include "filters/registry.h"
#include "pipes/cut.h"
#include "tools/sluice/arguments.h"
#include "tools/sluice/plan/node.h"

#include <regex.h>

/* The share of pairs taken more than once from which repeats look like part of the task. */
#define OFTEN_AGAIN 0.1

/* A pipeline is JSON, which can hold no other text. */
static status check_utf8(arena *memory, const option *options, const request *asked) {
    for (const option *each = options; each->name; each++) {
        if (each->kind != KIND_TEXT && each->kind != KIND_INPUT && each->kind != KIND_OUTPUT)
            continue;
        const char *text = *(const char *const *)((const char *)asked + each->offset);
        if (text && !span_is_utf8(span_of(text)))
            return refuse("%s: this is not UTF-8 text", flag_name(memory, each));
    }
    return OK;
}

static status check_model(arena *memory, const char *model) {
    const char **names = NULL;
    int count = 0;
    for (const filter *const *each = filter_list(); *each; each++)
        if (text_starts_with((*each)->name, "train."))
            PUSH(memory, names, count) = (*each)->name + strlen("train.");
    PUSH(memory, names, count) = NULL;
    if (names_whole_filter(model) || text_position(names, model) >= 0)
        return OK;
    return refuse_unknown("model", model, names);
}

status request_check(arena *memory, const option *options, request *asked, const char *output,
                     contender *chosen) {
    asked->model = asked->model && same(asked->model, "auto") ? NULL : asked->model;
    *chosen = (contender){asked->model ? asked->model : "popular"};
    plan *planned;
    bool use_stdout;
    if ((asked->names_item_column || asked->names_encoding) && !asked->names)
        return refuse("--names-%s needs --names",
                      asked->names_encoding ? "encoding" : "item-column");
    TRY(check_utf8(memory, options, asked));
    TRY(check_model(memory, chosen->model));
    TRY(plan_from_json(memory, pipeline_to_recommend(memory, asked, *chosen, output),
                       (text_list){0}, &planned));
    return run_check_outputs(planned, &(run_settings){.no_folder = true}, &use_stdout);
}

void request_point_to_repeats(const request *asked, json_t *record) {
    double share = record_number(record, "fit", "repeat_share");
    if (!asked->repeats && share >= OFTEN_AGAIN)
        fprintf(stderr,
                "%.0f%% of the items that people take, they take again; these lists hold only new "
                "items, and --repeats allows the others\n",
                100 * share);
}

status request_survey(arena *memory, request *asked, json_t **record) {
    TRY(pipeline_run(memory, asked, pipeline_to_survey(memory, asked), SHOW_NOTES, record));
    /* A part of the log might suggest another reading than the whole. */
    asked->feedback = record_fact(*record, "fit", "feedback");
    asked->relevant_from = record_number(*record, "fit", "relevant_from");
    request_point_to_repeats(asked, *record);
    return OK;
}

static const char *matched(arena *memory, const char *text, regmatch_t group) {
    return text_from(memory, (span){text + group.rm_so, (size_t)(group.rm_eo - group.rm_so)});
}

/* The reader's messages name its options, which here are flags. */
static void speak_of_flags(arena *memory, const option *options, bool in_names) {
    enum { WHOLE, OPTION, EXAMPLE, ROLE, VALUE, GROUPS };
    regex_t pattern;
    regmatch_t found[GROUPS];
    regcomp(&pattern, "the option '([a-z_]+)'(, as in [{]([a-z]+): ([^}]*)[}])?", REG_EXTENDED);
    const char *said = "";
    const char *rest = text_from(memory, span_of(error_message()));
    for (; regexec(&pattern, rest, GROUPS, found, 0) == 0; rest += found[WHOLE].rm_eo) {
        bool is_role = found[ROLE].rm_so >= 0;
        bool is_none = is_role && same(matched(memory, rest, found[VALUE]), "none");
        const char *name = text_format(memory, is_role ? "%s_column" : "%s",
                                       matched(memory, rest, found[is_role ? ROLE : OPTION]));
        if (in_names && !same(name, "name_column")) /* the log's flags do not reach that file */
            name = text_format(memory, "names_%s", name);
        const option *flag;
        if (option_find(options, name, &flag) == OK)
            said = text_format(memory, "%s%.*s%s%s", said, found[WHOLE].rm_so, rest,
                               flag_name(memory, flag), is_none ? " none" : "");
        else
            said = text_format(memory, "%s%.*s", said, found[WHOLE].rm_eo, rest);
    }
    error_set("%s%s", said, rest);
    regfree(&pattern);
}

status request_explain(arena *memory, const option *options, const request *asked, status outcome) {
    if (outcome == REFUSED && asked->names && strstr(error_message(), "unknown column 'name'"))
        return refuse("%s: found no column of names; give it with --name-column", asked->names);
    bool in_names = outcome == REFUSED && text_starts_with(error_message(), "stage 'catalogue'");
    if (outcome == REFUSED)
        speak_of_flags(memory, options, in_names);
    if (in_names && asked->encoding && !asked->names_encoding &&
        !strstr(error_message(), "--names-encoding"))
        return refuse("%s; if the file is not in %s, set --names-encoding",
                      text_from(memory, span_of(error_message())), asked->encoding);
    if (outcome == REFUSED && asked->files.count > 1 && !asked->names &&
        strstr(error_message(), "found no user column"))
        return refuse("%s, or give a file of item names with --names",
                      text_from(memory, span_of(error_message())));
    return outcome;
}
