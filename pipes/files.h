/* Files that appear whole or not at all, and the folders around them. */
#pragma once

#include "pipes/option.h"

#include <stdio.h>

/* Written under a temporary name beside `path`. It goes with the arena unless committed.
 * "-" is standard output; that, a device or a named pipe is written directly. */
typedef struct {
    FILE *file;
    const char *path;
    char *temporary;
} pending_file;

status pending_open(arena *memory, const char *path, pending_file **result);
/* Does all that a full disk can fail, so that several files can then appear together. */
status pending_close(pending_file *self);
/* Closes it if need be, and gives it its name. */
status pending_commit(pending_file *self);

/* Starts the name of every file and folder that holds unfinished work. */
#define HIDDEN_PREFIX ".sluice-"

/* Reports errno's cause, and the place without any hidden name. It refuses a place that the user
 * may not write in, and fails for a disk that is full or broken. */
status cannot_write(const char *path);
/* Waits until a file, or a folder's list of names, is on the disk. */
status path_sync(const char *path);

/* Whether `path` exists as something that can be read only once, or written only in place. */
bool path_is_stream(const char *path);
/* All of `path` before its last name; "." if there is nothing. */
char *path_folder(arena *memory, const char *path);
/* As `realpath -m`: the one spelling of a path, which need not exist yet. */
const char *path_resolve(arena *memory, const char *path);
/* As `mkdir -p`. */
status folder_make(const char *path);
/* As `rm -rf`. */
void folder_remove(const char *path);
/* The files in a folder and below it, as paths from there, in order of name. Links are followed,
 * and names that begin with a dot are passed over. */
text_list folder_files(arena *memory, const char *path);
/* TMPDIR, or /tmp. */
const char *folder_for_temporaries(void);
/* What cannot_write calls a file there. */
const char *temporary_file_name(void);

/* Lets the arena close the descriptor, and returns it. It may be -1, and errno stays as it is. */
int descriptor_keep(arena *memory, int descriptor);

/* A temporary file, open to read and write, that goes with the arena or the process. */
status file_without_name(arena *memory, int *descriptor);
/* The same, for stdio. */
status stream_without_name(arena *memory, FILE **file);
/* All of a small file, which may be "-". `largest` is a whole number of MiB, in bytes. */
status file_read(arena *memory, const char *path, size_t largest, span *text);
/* Appends all of `path`, which may be "-". `name` is what a message calls the descriptor. */
status file_copy(const char *path, int descriptor, const char *name);
/* The same, as the whole of a pending file. */
status file_clone(const char *path, const char *target);

/* A file's XXH3-128 checksum in hexadecimal, as `xxhsum -H2` prints it. */
typedef struct {
    char text[33];
} checksum;

checksum checksum_of(span bytes);
/* Of the first `length` bytes, or of all if that is negative. */
status checksum_of_file(const char *path, int64_t length, checksum *result);
