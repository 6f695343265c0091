/* What `sluice recommend` or `sluice init` was asked, and the pipelines that answer it. */
#pragma once

#include "tools/sluice/run/runner.h"

#include <math.h>

typedef struct {
    int64_t k;
    const char *model; /* NULL to choose one; standard input is then a file that can be reread */
    bool repeats;
    const char *feedback;
    double relevant_from;
    const char *names;
    const char *output;
    bool print_pipeline;
    bool force;

    const char *user_column, *item_column, *rating_column, *count_column, *time_column;
    const char *name_column, *names_item_column, *names_encoding;
    const char *encoding, *separator, *header, *quotes, *format, *decimal, *date_order, *time_unit;
    const char *missing, *returns;

    int64_t seed;
    int64_t threads;
    bool no_cache;

    text_list files;
    bool splits_at_random; /* the log has times, but they put too few histories in order */
} request;

#define COLUMN(field, what) OPTION_TEXT(request, field, NULL, .help = "the column of " what)
#define READING(field, what) OPTION_TEXT(request, field, NULL, .help = (what))

/* The flags that both commands have. */
// clang-format off
#define OPTIONS_LISTS \
    OPTION_INT(request, k, 10, .min = 1, .help = "how many items for each user"), \
    OPTION_TEXT(request, model, NULL, \
                .help = "a model such as ease, or the path of your own; by default the best on a " \
                        "validation split"), \
    OPTION_FLAG(request, repeats, false, .help = "also offer items that the user already has"), \
    OPTION_TEXT( \
        request, feedback, NULL, \
        .help = "what a row means: binary, count or rating; by default, as the columns suggest"), \
    OPTION_REAL(request, relevant_from, UNSET, .min = -INFINITY, \
                .help = "the lowest rating that means liked; by default the middle of the scale"), \
    OPTION_INPUT(request, names, .help = "a file of item ids and names, to add a name column")

#define OPTIONS_READING \
    COLUMN(user_column, "user ids"), \
    COLUMN(item_column, "item ids"), \
    COLUMN(rating_column, "ratings, or none"), \
    COLUMN(count_column, "counts, such as quantities or plays, or none"), \
    COLUMN(time_column, "times, or none"), \
    COLUMN(name_column, "item names: in the --names file, or else in FILE"), \
    COLUMN(names_item_column, "item ids in the --names file"), \
    READING(encoding, "the files' encoding if it is not UTF-8, such as CP1252 or CP949"), \
    READING(names_encoding, "the --names file's own encoding, if it is another"), \
    READING(separator, "the text between cells, or tab, or space"), \
    READING(header, "whether a row names the columns: true or false"), \
    READING(quotes, "false if double quotes are plain text"), \
    READING(format, "table, adjacency or jsonl"), \
    READING(decimal, "the decimal mark: . or ,"), \
    READING(date_order, "dmy, mdy or ymd"), \
    READING(time_unit, "what a time written as a number counts, such as seconds"), \
    READING(missing, "a cell that means missing, such as NA"), \
    READING(returns, "keep, to use rows whose count is 0 or less")
// clang-format on

/* A model and its settings. */
typedef struct {
    const char *model;
    double l2;   /* 0 for the model's default */
    bool judged; /* on held-out rows */
} contender;

/* As ./mine.py or train.ease do, and ease does not. */
static inline bool names_whole_filter(const char *name) {
    return strpbrk(name, "./") != NULL;
}

/* request.c. `options` are the command's. */

/* Refuses a wrong flag before any work. Gives the model that was asked for, or a stand-in. */
status request_check(arena *memory, const option *options, request *asked, const char *output,
                     contender *chosen);
/* Reads the whole log, says how, and settles what its values mean. */
status request_survey(arena *memory, request *asked, json_t **record);
void request_point_to_repeats(const request *asked, json_t *record);
/* Gives `outcome` back, with a refusal reworded to speak of flags. */
status request_explain(arena *memory, const option *options, const request *asked, status outcome);

/* pipelines.c. Each pipeline reads the log in the stage `log`, and trains in the stage `fit`. */

/* Only reads and counts. */
json_t *pipeline_to_survey(arena *memory, const request *asked);
/* Contender i is judged in the stage `judge_<i>`, on this share of the users. */
json_t *pipeline_to_validate(arena *memory, const request *asked, const contender *all, int count,
                             double share);
json_t *pipeline_to_recommend(arena *memory, const request *asked, contender chosen,
                              const char *output);
/* As pipeline_to_recommend, after a round that the stage `quality` judges. */
json_t *pipeline_to_start(arena *memory, const request *asked, contender chosen,
                          const char *output);
status pipeline_run(arena *memory, const request *asked, json_t *pipeline, verbosity show,
                    json_t **record);

/* choose.c. Tries the quick models on held-out rows, and prints how they did. */
status choose_model(arena *memory, request *asked, json_t *survey, contender *chosen);
/* Whether enough users have rows to hold out. */
status choose_whether_to_judge(arena *memory, request *asked, json_t *survey, bool *judges);
