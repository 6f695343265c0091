/* What one request may ask. docs/serving.md and schemas/openapi.json state the same figures. */
#pragma once

enum {
    LARGEST_BODY = 4 << 20,
    LARGEST_HEAD = 32 << 10, /* the request line and headers together */
    DEEPEST_NESTING = 8,
    LONGEST_ID = 4096,
    LARGEST_K = 1000,
    DEEPEST_PAGE = 10000,    /* the last rank that paging reaches */
    LONGEST_LIST = 50000,    /* of allowed, denied or candidate items, or of a history */
    MOST_CONDITIONS = 16,
    LONGEST_CONDITION = 4096,
    LONGEST_SEARCH = 256,
    LARGEST_BATCH = 1000,
    MOST_BATCH_ITEMS = 100000, /* ranked for one batch, in all */
    IDLE_SECONDS = 75,
};
