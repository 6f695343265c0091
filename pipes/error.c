#include "pipes/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum { LONGEST_MESSAGE = 8192 };

static _Thread_local char message[LONGEST_MESSAGE];

void error_set(const char *format, ...) {
    char text[LONGEST_MESSAGE]; /* an argument may be the old message */
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    memcpy(message, text, strlen(text) + 1);
}

void error_prefix(const char *format, ...) {
    char place[LONGEST_MESSAGE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(place, sizeof place, format, arguments);
    va_end(arguments);
    error_set("%s: %s", place, message);
}

const char *error_message(void) {
    return message;
}
