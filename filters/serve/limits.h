/* What requests may ask. docs/serving.md and schemas/openapi.json state the same figures. */
#pragma once

enum {
    LARGEST_HEAD = 32 << 10, /* the request line and headers together */
    LARGEST_BODY = 4 << 20,
    LARGEST_SMALL_BODY = 64 << 10, /* needs no key or token, and is not worth a lane */
    MOST_BODY_BYTES = 256 << 20,   /* of all the open requests */
    DEEPEST_NESTING = 8,
    LONGEST_ID = 4096,
    LARGEST_K = 1000,
    DEEPEST_CURSOR = 2000, /* the items that it remembers */
    LONGEST_LIST = 50000,  /* of allowed, denied or candidate items, or of a history */
    MOST_CONDITIONS = 16,
    MOST_CONDITION_VALUES = 256, /* in all of them */
    LONGEST_SEARCH = 256,
    LARGEST_RADIUS = 40000, /* in kilometres; half of it reaches everywhere */
    MOST_COMPANIONS = 1000,
    MOST_CHOICES = 50, /* of a text in a profile, for /v1/model to list them */
    LARGEST_BATCH = 1000,
    MOST_BATCH_WORK = 200000, /* items that it names or asks for */
    CONDITION_WORK = 100,     /* what a radius, or one value in a condition, counts as */
    LONGEST_QUEUE = 256,      /* requests that wait for one lane */
    LONGEST_TEXT = 20000,     /* characters of a request's text, or of any text in a profile */
    MOST_TURNS = 1000,
    MOST_SETS = 1000,
    MOST_SLOW_PAIRS = 64, /* that one request, or one batch, asks of a slow model */
    SLOW_QUEUE_PER_THREAD = 8,
    IDLE_PATIENCES = 8, /* between two requests; by default longer than a proxy waits */
};
