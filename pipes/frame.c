#include "pipes/frame.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "columns travel as they lie in memory");

enum { MOST_VALUES = 1 << 18 };

static void release_frame(void *thing) {
    msgpack_unpacked_destroy(&((frame *)thing)->tree);
}

frame *frame_new(arena *memory) {
    frame *self = NEW(memory, frame, 1);
    arena_defer(memory, release_frame, self);
    return self;
}

/* What follows a type byte: a big-endian length of `width` bytes, then `fixed` bytes, then
 * `length * bytes` bytes or `length * values` values. */
typedef struct {
    uint8_t width, fixed, bytes, values;
} layout;

static layout layout_of(uint8_t type, uint64_t *length) {
    static const layout from_0xc0[32] = {
        [0x04] = {1, 0, 1},
        {2, 0, 1},
        {4, 0, 1}, /* bin */
        {1, 1, 1},
        {2, 1, 1},
        {4, 1, 1}, /* ext */
        {0, 4},
        {0, 8}, /* float */
        {0, 1},
        {0, 2},
        {0, 4},
        {0, 8}, /* uint */
        {0, 1},
        {0, 2},
        {0, 4},
        {0, 8}, /* int */
        {0, 2},
        {0, 3},
        {0, 5},
        {0, 9},
        {0, 17}, /* fixext */
        {1, 0, 1},
        {2, 0, 1},
        {4, 0, 1}, /* str */
        {2, 0, 0, 1},
        {4, 0, 0, 1}, /* array */
        {2, 0, 0, 2},
        {4, 0, 0, 2}, /* map */
    };
    *length = 0;
    if (type < 0x80 || type >= 0xe0)
        return (layout){0};
    if (type >= 0xc0)
        return from_0xc0[type - 0xc0];
    *length = type & (type >= 0xa0 ? 0x1f : 0x0f);
    return type >= 0xa0 ? (layout){.bytes = 1} : (layout){.values = type >= 0x90 ? 1 : 2};
}

/* The unpacker reserves memory for a list as soon as it reads its length, so five bytes could ask
 * for gigabytes. This walks the frame first, to see that it holds all it announces. */
static bool is_bounded(span bytes) {
    const uint8_t *data = (const uint8_t *)bytes.start;
    uint64_t at = 0;
    uint64_t announced = 1;
    for (uint64_t seen = 0; seen < announced; seen++) {
        if (at >= bytes.length || announced > MOST_VALUES)
            return false;
        uint64_t length;
        layout next = layout_of(data[at++], &length);
        if (at + next.width > bytes.length)
            return false;
        for (int i = 0; i < next.width; i++)
            length = length << 8 | data[at++];
        at += next.fixed + length * next.bytes;
        announced += length * next.values;
    }
    return at == bytes.length;
}

status frame_parse(frame *self, span bytes) {
    self->bytes = bytes;
    self->kind = span_of("");
    if (bytes.length > LARGEST_FRAME)
        return fail("a frame is larger than %d MiB", LARGEST_FRAME >> 20);
    if (!is_bounded(bytes) ||
        msgpack_unpack_next(&self->tree, bytes.start, bytes.length, NULL) !=
            MSGPACK_UNPACK_SUCCESS ||
        self->tree.data.type != MSGPACK_OBJECT_MAP)
        return fail("a frame is not one whole MessagePack map of at most %d values", MOST_VALUES);
    return field_bytes(&self->tree.data, "frame", &self->kind);
}

bool frame_is(const frame *self, const char *kind) {
    return span_equal(self->kind, span_of(kind));
}

status frame_unexpected(const frame *self) {
    return fail("unexpected '%.*s' frame", SHOW(self->kind));
}

bool object_bytes(const msgpack_object *object, span *value) {
    if (object->type == MSGPACK_OBJECT_STR)
        *value = (span){object->via.str.ptr, object->via.str.size};
    else if (object->type == MSGPACK_OBJECT_BIN)
        *value = (span){object->via.bin.ptr, object->via.bin.size};
    else
        return false;
    if (!value->length)
        value->start = "";
    return true;
}

const msgpack_object *field_find(const msgpack_object *map, const char *key) {
    for (uint32_t i = 0; map->type == MSGPACK_OBJECT_MAP && i < map->via.map.size; i++) {
        const msgpack_object_kv *field = &map->via.map.ptr[i];
        span name;
        if (object_bytes(&field->key, &name) && span_equal(name, span_of(key)))
            return field->val.type == MSGPACK_OBJECT_NIL ? NULL : &field->val;
    }
    return NULL;
}

status field_integer(const msgpack_object *map, const char *key, int64_t *value) {
    const msgpack_object *field = field_find(map, key);
    if (!field || !(field->type == MSGPACK_OBJECT_NEGATIVE_INTEGER ||
                    (field->type == MSGPACK_OBJECT_POSITIVE_INTEGER && field->via.i64 >= 0)))
        return fail("a frame lacks the integer '%s'", key);
    *value = field->via.i64;
    return OK;
}

status field_real(const msgpack_object *map, const char *key, double *value) {
    const msgpack_object *field = field_find(map, key);
    int64_t whole;
    if (field && (field->type == MSGPACK_OBJECT_FLOAT64 || field->type == MSGPACK_OBJECT_FLOAT32))
        *value = field->via.f64;
    else if (field_integer(map, key, &whole) == OK)
        *value = (double)whole;
    else
        return fail("a frame lacks the number '%s'", key);
    return OK;
}

status field_bytes(const msgpack_object *map, const char *key, span *value) {
    const msgpack_object *field = field_find(map, key);
    if (!field || !object_bytes(field, value))
        return fail("a frame lacks the text or bytes '%s'", key);
    return OK;
}

status field_text(arena *memory, const msgpack_object *map, const char *key, const char **value) {
    span text;
    TRY(field_bytes(map, key, &text));
    *value = text_from(memory, text);
    return OK;
}

status field_choice(const msgpack_object *map, const char *key, const char *const *names,
                    int *position) {
    SCRATCH(scratch);
    const char *name;
    TRY(field_text(scratch, map, key, &name));
    *position = text_position(names, name);
    if (*position < 0)
        return fail("a frame's '%s' is '%.80s', not one of %s", key, name,
                    text_join(scratch, names, ", "));
    return OK;
}

status field_list(const msgpack_object *map, const char *key, msgpack_object_array *value) {
    const msgpack_object *field = field_find(map, key);
    if (!field || field->type != MSGPACK_OBJECT_ARRAY)
        return fail("a frame lacks the list '%s'", key);
    *value = field->via.array;
    return OK;
}

bool field_is_true(const msgpack_object *map, const char *key) {
    const msgpack_object *field = field_find(map, key);
    return field && field->type == MSGPACK_OBJECT_BOOLEAN && field->via.boolean;
}

static void release_framer(void *thing) {
    msgpack_sbuffer_destroy(&((framer *)thing)->buffer);
}

framer *framer_new(arena *memory, status (*deliver)(void *to, span bytes), void *to) {
    framer *self = NEW(memory, framer, 1);
    self->deliver = deliver;
    self->to = to;
    msgpack_packer_init(&self->packer, &self->buffer, msgpack_sbuffer_write);
    arena_defer(memory, release_framer, self);
    return self;
}

void framer_begin(framer *self, const char *kind, int fields) {
    msgpack_sbuffer_clear(&self->buffer);
    pack_map(self, NULL, fields + 2);
    pack_text(self, "frame", kind);
    pack_integer(self, "number", self->frames);
}

status framer_send(framer *self) {
    self->frames++;
    self->bytes += (int64_t)self->buffer.size;
    return self->deliver(self->to, (span){self->buffer.data, self->buffer.size});
}

static msgpack_packer *after_key(framer *self, const char *key) {
    if (key)
        msgpack_pack_str_with_body(&self->packer, key, strlen(key));
    return &self->packer;
}

void pack_integer(framer *self, const char *key, int64_t value) {
    msgpack_pack_int64(after_key(self, key), value);
}

void pack_real(framer *self, const char *key, double value) {
    msgpack_pack_double(after_key(self, key), value);
}

void pack_flag(framer *self, const char *key, bool value) {
    (value ? msgpack_pack_true : msgpack_pack_false)(after_key(self, key));
}

void pack_text(framer *self, const char *key, const char *value) {
    msgpack_pack_str_with_body(after_key(self, key), value, strlen(value));
}

void pack_bytes(framer *self, const char *key, const void *data, size_t size) {
    msgpack_pack_bin_with_body(after_key(self, key), size ? data : "", size);
}

void pack_list(framer *self, const char *key, int count) {
    msgpack_pack_array(after_key(self, key), (size_t)count);
}

void pack_map(framer *self, const char *key, int fields) {
    msgpack_pack_map(after_key(self, key), (size_t)fields);
}
