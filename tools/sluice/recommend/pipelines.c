/* The pipelines that `sluice recommend` builds and runs. */
#include "tools/sluice/recommend/request.h"

#include <math.h>
#include <unistd.h>

static json_t *reading(const request *asked) {
    json_t *paths = json_array();
    for (int i = 0; i < asked->files.count; i++)
        json_array_append_new(paths, json_string_nocheck(asked->files.values[i]));
    json_t *keys =
        json_pack("{ss so ss* ss* ss* ss* ss* ss* ss* ss* ss* ss*}", "filter", "ingest.table",
                  "path", paths, "format", asked->format, "encoding", asked->encoding, "separator",
                  asked->separator, "header", asked->header, "quotes", asked->quotes, "decimal",
                  asked->decimal, "date_order", asked->date_order, "time_unit", asked->time_unit,
                  "missing", asked->missing, "returns", asked->returns);
    json_t *columns =
        json_pack("{ss* ss* ss* ss* ss* ss*}", "user", asked->user_column, "item",
                  asked->item_column, "rating", asked->rating_column, "count", asked->count_column,
                  "time", asked->time_column, "name", asked->names ? NULL : asked->name_column);
    if (json_object_size(columns))
        json_object_set(keys, "columns", columns);
    json_decref(columns);
    return keys;
}

/* A column that the user names as counts is what they want used, even beside ratings. */
static const char *feedback_of(const request *asked) {
    if (asked->feedback)
        return asked->feedback;
    if (!isnan(asked->relevant_from) ||
        (asked->rating_column && !same(asked->rating_column, "none")))
        return "rating";
    return asked->count_column && !same(asked->count_column, "none") ? "count" : "auto";
}

static json_t *training(arena *memory, const request *asked, contender with, const char *from) {
    const char *name =
        names_whole_filter(with.model) ? with.model : text_format(memory, "train.%s", with.model);
    json_t *keys =
        json_pack("{ss ss ss}", "filter", name, "from", from, "feedback", feedback_of(asked));
    if (!isnan(asked->relevant_from))
        json_object_set_new(keys, "relevant_from", json_real(asked->relevant_from));
    if (asked->repeats)
        json_object_set_new(keys, "repeats", json_true());
    if (with.l2)
        json_object_set_new(keys, "l2", json_real(with.l2));
    return keys;
}

static json_t *pipeline_new(arena *memory, const request *asked, json_t **stages) {
    *stages = json_object();
    json_object_set_new(*stages, "log", reading(asked));
    return json_keep(memory, json_pack("{ss so}", "name", "recommend", "stages", *stages));
}

json_t *pipeline_to_survey(arena *memory, const request *asked) {
    json_t *stages;
    json_t *pipeline = pipeline_new(memory, asked, &stages);
    json_object_set_new(stages, "fit", training(memory, asked, (contender){"popular"}, "log"));
    return pipeline;
}

static json_t *splitting(const request *asked) {
    return json_pack("{ss ss ss* sf sb}", "filter", "clean.split", "from", "log", "by",
                     asked->splits_at_random ? "random" : NULL, "test", 0.2, "repeats",
                     asked->repeats);
}

static json_t *listing(const char *fit, int64_t k) {
    return json_pack("{ss s{ssss} sI}", "filter", "predict.top", "from", "model", fit, "users",
                     "split.test", "k", (json_int_t)k);
}

static json_t *judging(const request *asked, const char *top, int64_t k) {
    return json_pack("{ss s{ssss} sI so*}", "filter", "evaluate.ranking", "from", "ranked", top,
                     "truth", "split.test", "k", (json_int_t)k, "relevant_from",
                     json_real(asked->relevant_from));
}

json_t *pipeline_to_validate(arena *memory, const request *asked, const contender *all, int count,
                             double share) {
    enum { JUDGED_PLACES = 10 };
    json_t *stages;
    json_t *pipeline = pipeline_new(memory, asked, &stages);
    json_t *split = splitting(asked);
    if (share < 1) {
        json_object_set_new(
            stages, "some",
            json_pack("{ss ss sf}", "filter", "clean.sample", "from", "log", "share", share));
        json_object_set_new(split, "from", json_string("some"));
    }
    json_object_set_new(stages, "split", split);
    for (int i = 0; i < count; i++) {
        const char *fit = text_format(memory, "fit_%d", i);
        const char *top = text_format(memory, "top_%d", i);
        json_object_set_new(stages, fit, training(memory, asked, all[i], "split.train"));
        json_object_set_new(stages, top, listing(fit, JUDGED_PLACES));
        json_object_set_new(stages, text_format(memory, "judge_%d", i),
                            judging(asked, top, JUDGED_PLACES));
    }
    return pipeline;
}

static void add_names(const request *asked, json_t *stages) {
    if (asked->names)
        json_object_set_new(
            stages, "catalogue",
            json_pack("{ss ss ss ss ss* s{ss* ss*}}", "filter", "ingest.table", "path",
                      asked->names, "as", "items", "keep", "none", "encoding",
                      asked->names_encoding ? asked->names_encoding : asked->encoding, "columns",
                      "item", asked->names_item_column, "name", asked->name_column));
    json_object_set_new(stages, "names",
                        json_pack("{ss ss s[s] s{ss}}", "filter", "clean.duplicates", "from",
                                  asked->names ? "catalogue" : "log", "by", "item", "merge", "name",
                                  "mode"));
    json_object_set_new(stages, "named",
                        json_pack("{ss s{ssss} s[s] s[s]}", "filter", "clean.join", "from", "rows",
                                  "top", "with", "names", "on", "item", "columns", "name"));
}

json_t *pipeline_to_recommend(arena *memory, const request *asked, contender chosen,
                              const char *output) {
    json_t *stages;
    json_t *pipeline = pipeline_new(memory, asked, &stages);
    json_object_set_new(stages, "fit", training(memory, asked, chosen, "log"));
    json_object_set_new(
        stages, "top",
        json_pack("{ss ss sI}", "filter", "predict.top", "from", "fit", "k", (json_int_t)asked->k));
    bool named = asked->names || asked->name_column;
    if (named)
        add_names(asked, stages);
    json_object_set_new(stages, "save",
                        json_pack("{ss ss ss}", "filter", "write.table", "from",
                                  named ? "named" : "top", "path", output));
    return pipeline;
}

json_t *pipeline_to_start(arena *memory, const request *asked, contender chosen,
                          const char *output) {
    json_t *stages;
    json_t *pipeline = pipeline_new(memory, asked, &stages);
    json_object_set_new(stages, "split", splitting(asked));
    json_object_set_new(stages, "fit", training(memory, asked, chosen, "split.train"));
    json_object_set_new(stages, "top", listing("fit", asked->k));
    json_object_set_new(stages, "quality", judging(asked, "top", asked->k));
    json_object_update_missing(
        stages, json_object_get(pipeline_to_recommend(memory, asked, chosen, output), "stages"));
    json_object_set_new(json_object_get(stages, "split"), "final", json_true());
    json_object_set_new(json_object_get(stages, "save"), "rounds", json_string("final"));
    return pipeline;
}

status pipeline_run(arena *memory, const request *asked, json_t *pipeline, verbosity show,
                    json_t **record) {
    plan *planned;
    TRY(plan_from_json(memory, pipeline, (text_list){0}, &planned));
    if (text_position(asked->files.values, "-") >= 0 && !asked->model)
        lseek(STDIN_FILENO, 0, SEEK_SET);
    run_settings how = {.seed = asked->seed,
                        .threads = asked->threads,
                        .no_cache = asked->no_cache,
                        .no_folder = true,
                        .show = show};
    return run_plan(memory, planned, &how, record);
}
