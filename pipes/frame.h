/* One MessagePack map, whose key "frame" names its kind. docs/wire.md lists the kinds. */
#pragma once

#include "pipes/text.h"

#include <msgpack.h>

enum {
    PROTOCOL = 1, /* of pipes and of saved streams alike */
    LARGEST_FRAME = 64 << 20,
    USUAL_FRAME = 512 << 10, /* small enough to stay in cache between copies */
};

/* A frame that was read. Its values point into the bytes it was parsed from. */
typedef struct {
    span bytes;
    span kind;
    msgpack_unpacked tree;
} frame;

frame *frame_new(arena *memory);
status frame_parse(frame *self, span bytes);
bool frame_is(const frame *self, const char *kind);
/* Fails with "unexpected 'x' frame". */
status frame_unexpected(const frame *self);

/* These read a field of any map, such as `&frame->tree.data`, and fail if it is missing or of
 * another type. Text and binary stand for each other. */
const msgpack_object *field_find(const msgpack_object *map, const char *key);
status field_integer(const msgpack_object *map, const char *key, int64_t *value);
status field_real(const msgpack_object *map, const char *key, double *value); /* or an integer */
status field_bytes(const msgpack_object *map, const char *key, span *value);
status field_text(arena *memory, const msgpack_object *map, const char *key, const char **value);
status field_choice(const msgpack_object *map, const char *key, const char *const *names,
                    int *position);
status field_list(const msgpack_object *map, const char *key, msgpack_object_array *value);
bool field_is_true(const msgpack_object *map, const char *key);
bool object_bytes(const msgpack_object *object, span *value);

/* Writes numbered frames, one at a time, and hands each to `deliver`. */
typedef struct {
    status (*deliver)(void *to, span bytes);
    void *to;
    int64_t frames; /* sent so far */
    int64_t bytes;
    msgpack_sbuffer buffer;
    msgpack_packer packer;
} framer;

framer *framer_new(arena *memory, status (*deliver)(void *to, span bytes), void *to);
/* Starts a frame; exactly `fields` keys and values must follow. */
void framer_begin(framer *self, const char *kind, int fields);
status framer_send(framer *self);

/* A NULL key packs a bare value, for lists. */
void pack_integer(framer *self, const char *key, int64_t value);
void pack_real(framer *self, const char *key, double value);
void pack_flag(framer *self, const char *key, bool value);
void pack_text(framer *self, const char *key, const char *value);
void pack_bytes(framer *self, const char *key, const void *data, size_t size);
void pack_list(framer *self, const char *key, int count);
void pack_map(framer *self, const char *key, int fields);
