/* Taking text apart: how it starts and ends, and its pieces. */
#pragma once

#include "pipes/text.h"

static inline bool text_starts_with(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

static inline bool span_starts_with(span text, span start) {
    return text.length >= start.length && span_equal((span){text.start, start.length}, start);
}

static inline bool span_ends_with(span text, span end) {
    return text.length >= end.length &&
           span_equal((span){text.start + text.length - end.length, end.length}, end);
}

/* Without spaces and tabs at either end. */
span span_trimmed(span text);
/* Takes from `rest` all before the first of `marks`, and that mark. The piece is trimmed. */
span span_cut(span *rest, const char *marks);
