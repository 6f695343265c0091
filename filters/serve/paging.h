/* Which items a list may hold, and which part of it a reply shows.
 *
 * A cursor names the items shown so far, by short hashes of their ids, and the next page is the
 * best of the rest. So the server keeps nothing, and no item is repeated or skipped though the
 * history or the model changes between two pages. */
#pragma once

#include "filters/models/answer.h"
#include "filters/serve/edition.h"
#include "filters/serve/limits.h"
#include "filters/serve/request.h"
#include "filters/serve/vicinity.h"

enum { USUAL_K = 10, MARK_LETTERS = 6 /* of one item in a cursor */ };

// clang-format off
#define PAGE_FIELDS \
    {"k", FIELD_INTEGER, .least = 1, .most = LARGEST_K}, \
    {"cursor", FIELD_TEXT, .most = DEEPEST_CURSOR * MARK_LETTERS}, \
    {"allow", FIELD_TEXTS, .most = LONGEST_LIST}, \
    {"deny", FIELD_TEXTS, .most = LONGEST_LIST}, \
    {"where", FIELD_TEXTS, .most = MOST_CONDITIONS}, \
    {"attributes", FIELD_FLAG}, \
    VICINITY_FIELDS
// clang-format on

typedef struct {
    const edition *edition;
    arena *memory;
    /* The ids of the items that are numbered after the model's, in their order; or NULL. */
    dictionary *others;
    bool recommends;  /* the rules are for answer_lists */
    list_rules rules; /* for a list that is sure to hold this page */
    vicinity around;
    int32_t size;
    bool attributes;
    span cursor;
    int32_t earlier;   /* how many items it names */
    dictionary *marks; /* of those; NULL if there are none */
    bool more;         /* set by page_take */
} page;

/* [1, items or more]: a list of ids. Those that the model does not know become `others`, as in
 * predict.top. numbers: [ids] */
sparse page_candidates(page *self, const json_t *ids, int32_t **numbers);
/* Reads PAGE_FIELDS into a page whose first four members are set. `size` stands in for `k`. */
status page_read(page *self, const json_t *fields, int32_t size);
/* What reading and filling it costs, in items. */
int64_t page_work(const json_t *fields);

/* Cuts a list that was made by the page's rules down to the page. */
void page_take(page *self, ranked_list *list);
/* Opens an entry's object, and writes what is known of its item. */
void page_begin_entry(const page *self, reply *out, const ranked_list *list, int32_t place);
void page_write_item(const page *self, reply *out, int32_t item);
/* Writes "next". */
void page_write_cursor(const page *self, reply *out, const ranked_list *list);
