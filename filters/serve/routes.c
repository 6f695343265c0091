#include "filters/serve/routes.h"

#include "filters/serve/meters.h"
#include "filters/serve/paging.h"
#include "filters/serve/question.h"

// clang-format off
#define FIELDS(...) ((const field[]){__VA_ARGS__, {0}})
#define SIGNAL_FIELD {"signal", FIELD_TEXT, .most = LONGEST_ID}
#define LIST_FIELDS PAGE_FIELDS, SIGNAL_FIELD, {"reasons", FIELD_FLAG}, \
    {"companions", FIELD_INTEGER, .most = MOST_COMPANIONS}
#define PERSON_FIELDS {"profile", FIELD_OBJECT}, \
    {"source_history", FIELD_OBJECTS, .most = LONGEST_LIST, .members = history_fields}
#define CANDIDATES_FIELD(required) {"candidates", FIELD_TEXTS, required, .most = LONGEST_LIST}
#define QUESTION_FIELDS \
    {"user", FIELD_TEXT, .most = LONGEST_ID}, \
    {"history", FIELD_OBJECTS, .most = LONGEST_LIST, .members = history_fields}, \
    PERSON_FIELDS
#define SETS_FIELDS \
    {"text", FIELD_TEXT, .most = LONGEST_TEXT}, {"turns", FIELD_LIST, .most = MOST_TURNS}, \
    {"sets", FIELD_LIST, true, 1, MOST_SETS}, SIGNAL_FIELD, {"attributes", FIELD_FLAG}

static const field batch_entry[] = {QUESTION_FIELDS, CANDIDATES_FIELD(false), LIST_FIELDS, {0}};

const route model_routes[] = {
    {"GET", "/v1/users/{user}/recommendations", NEEDS_USER, handle_user_list, FIELDS(LIST_FIELDS),
     .scores = true},
    {"POST", "/v1/users/{user}/recommendations", NEEDS_USER, handle_user_list,
     FIELDS(PERSON_FIELDS, LIST_FIELDS), .scores = true},
    {"POST", "/v1/users/{user}/ranking", NEEDS_USER, handle_user_list,
     FIELDS(PERSON_FIELDS, CANDIDATES_FIELD(true), LIST_FIELDS), .scores = true},
    {"POST", "/v1/recommendations", NEEDS_KEY, handle_list, FIELDS(QUESTION_FIELDS, LIST_FIELDS),
     .scores = true},
    {"POST", "/v1/ranking", NEEDS_KEY, handle_list,
     FIELDS(QUESTION_FIELDS, CANDIDATES_FIELD(true), LIST_FIELDS), .scores = true},
    {"POST", "/v1/batch", NEEDS_KEY, handle_batch,
     FIELDS({"requests", FIELD_OBJECTS, true, .most = LARGEST_BATCH, .members = batch_entry}),
     LANE_BATCH, .scores = true},
    {"POST", "/v1/users/{user}/sets", NEEDS_USER, handle_user_sets,
     FIELDS(PERSON_FIELDS, SETS_FIELDS), .scores = true},
    {"POST", "/v1/sets", NEEDS_KEY, handle_sets, FIELDS(QUESTION_FIELDS, SETS_FIELDS),
     .scores = true},

    {"GET", "/v1/items", NEEDS_NOTHING, handle_search,
     FIELDS({"q", FIELD_TEXT, .most = LONGEST_SEARCH}, PAGE_FIELDS)},
    {"GET", "/v1/source/items", NEEDS_NOTHING, handle_source_search,
     FIELDS({"q", FIELD_TEXT, .most = LONGEST_SEARCH}, PAGE_FIELDS)},
    {"GET", "/v1/items/{item}", NEEDS_NOTHING, handle_item},
    {"GET", "/v1/items/{item}/similar", NEEDS_NOTHING, handle_similar,
     FIELDS(PAGE_FIELDS, SIGNAL_FIELD)},

    {"GET", "/v1/model", NEEDS_NOTHING, handle_model},
    {"GET", "/v1/openapi.json", NEEDS_NOTHING, handle_openapi},
    {"GET", "/health", NEEDS_NOTHING, handle_health},
    {"GET", "/ready", NEEDS_NOTHING, handle_ready},
    {"GET", "/metrics", NEEDS_KEY, handle_metrics},
    {0},
};
// clang-format on
