#include "pipes/cut.h"

#include <ctype.h>

span span_trimmed(span text) {
    while (text.length > 0 && isblank((unsigned char)text.start[0]))
        text = (span){text.start + 1, text.length - 1};
    while (text.length > 0 && isblank((unsigned char)text.start[text.length - 1]))
        text.length--;
    return text;
}

span span_cut(span *rest, const char *marks) {
    span piece = {rest->start, 0};
    while (piece.length < rest->length && !strchr(marks, piece.start[piece.length]))
        piece.length++;
    size_t taken = piece.length + (piece.length < rest->length);
    *rest = (span){rest->start + taken, rest->length - taken};
    return span_trimmed(piece);
}
