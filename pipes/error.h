/* One way to fail: return a status, and leave a message for whoever reports it.
 *
 * The message belongs to the calling thread, so carry it out of a parallel region yourself. */
#pragma once

/* The values are the exit statuses of the command. */
typedef enum {
    OK = 0,
    FAILED = 1,  /* the machine or Sluice is at fault */
    REFUSED = 2, /* the user can mend it: usage, pipeline or input */
} status;

#define PRINTF_LIKE(position) __attribute__((format(printf, position, (position) + 1)))

/* Both take printf arguments, `%m` included: `return refuse("%s: %m", path);` */
#define refuse(...) (error_set(__VA_ARGS__), REFUSED)
#define fail(...) (error_set(__VA_ARGS__), FAILED)

/* Returns from the calling function unless `call` gives OK. */
#define TRY(call)                                                                                  \
    do {                                                                                           \
        status tried = (call);                                                                     \
        if (tried != OK)                                                                           \
            return tried;                                                                          \
    } while (0)

/* As TRY, and puts a place before the message: `TRY_AT(parse(row), "%s:%d", path, line);` */
#define TRY_AT(call, ...)                                                                          \
    do {                                                                                           \
        status tried = (call);                                                                     \
        if (tried != OK) {                                                                         \
            error_prefix(__VA_ARGS__);                                                             \
            return tried;                                                                          \
        }                                                                                          \
    } while (0)

void error_set(const char *format, ...) PRINTF_LIKE(1);
void error_prefix(const char *format, ...) PRINTF_LIKE(1);
const char *error_message(void);
