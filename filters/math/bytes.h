/* Scans of text, 64 bytes at a time. Each may read BYTES_PADDING bytes past the end. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { BYTES_PADDING = 64 };

/* Sets bit i % 64 of marks[i / 64] where text[i] is CR, LF, `one` or `other`, and clears the
 * rest. Bits past the end mean nothing. Returns at least the number of bits set. */
size_t bytes_mark(const char *text, size_t length, char one, char other, uint64_t *marks);
/* The number of line ends: LF, CR LF or CR. */
int64_t bytes_count_lines(const char *text, size_t length);
/* Whether every byte is ASCII, and none is NUL. */
bool bytes_are_plain(const char *text, size_t length);
