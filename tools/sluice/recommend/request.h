/* What `sluice recommend` was asked, and the pipelines that answer it. */
#pragma once

#include "tools/sluice/run/runner.h"

typedef struct {
    int64_t k;
    const char *model; /* NULL to choose one; standard input is then a file that can be reread */
    bool repeats;
    const char *feedback;
    double relevant_from;
    const char *names;
    const char *output;
    bool print_pipeline;

    const char *user_column, *item_column, *rating_column, *count_column, *time_column;
    const char *name_column, *names_item_column;
    const char *encoding, *separator, *header, *quotes, *format, *decimal, *date_order, *time_unit;
    const char *missing, *returns;

    int64_t seed;
    int64_t threads;
    bool no_cache;

    text_list files;
} request;

/* A model and its settings. */
typedef struct {
    const char *model;
    double l2; /* 0 for the model's default */
} contender;

/* As ./mine.py or train.ease do, and ease does not. */
static inline bool names_whole_filter(const char *name) {
    return strpbrk(name, "./") != NULL;
}

/* pipelines.c. Each pipeline reads the log in the stage `log`, and trains in the stage `fit`. */

/* Only reads and counts. */
json_t *pipeline_to_survey(arena *memory, const request *asked);
/* Contender i is judged in the stage `judge_<i>`. */
json_t *pipeline_to_validate(arena *memory, const request *asked, const contender *all, int count);
json_t *pipeline_to_recommend(arena *memory, const request *asked, contender chosen,
                              const char *output);
status pipeline_run(arena *memory, const request *asked, json_t *pipeline, verbosity show,
                    json_t **record);

/* choose.c. Tries the quick models on held-out rows, and prints how they did. */
status choose_model(arena *memory, const request *asked, json_t *survey, contender *chosen);
