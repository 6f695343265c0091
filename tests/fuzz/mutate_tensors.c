/* Changes a tree of tensors as a faulty writer might: the file stays well formed. */
#include "pipes/codec.h"
#include "tests/fuzz/fuzz.h"

#include <float.h>
#include <math.h>
#include <sys/param.h>

enum { MOST_CELLS = 1 << 14 };

typedef struct {
    arena *memory;
    tensor *each; /* [count]; one without a name is left out */
    int count;
} tensors;

/* Calls `decode` on the frames that hold tensors, and gives the stream's type. */
static status decode_all(decoder *gathered, span frames, const char **type) {
    frame *in = frame_new(gathered->memory);
    for (uint32_t length; frames.length >= sizeof length;) {
        memcpy(&length, frames.start, sizeof length);
        if (length > frames.length - sizeof length)
            return REFUSED;
        TRY(frame_parse(in, (span){frames.start + sizeof length, length}));
        if (frame_is(in, "hello"))
            TRY(field_text(gathered->memory, &in->tree.data, "type", type));
        if (frame_is(in, "tensor") || frame_is(in, "data"))
            TRY(decode(gathered, in));
        frames = (span){in->bytes.start + length, frames.length - sizeof length - length};
    }
    TRY(decoder_finish(gathered));
    return parts_check_finite(gathered->tree);
}

parts *fuzz_read_tree(arena *memory, span frames) {
    decoder gathered = {.memory = memory};
    return decode_all(&gathered, frames, &(const char *){0}) == OK ? gathered.tree : NULL;
}

static double cell_at(const tensor *self, int64_t at) {
    return self->type == ELEMENT_U8    ? ((uint8_t *)self->data)[at]
           : self->type == ELEMENT_I32 ? ((int32_t *)self->data)[at]
           : self->type == ELEMENT_I64 ? (double)((int64_t *)self->data)[at]
           : self->type == ELEMENT_F32 ? ((float *)self->data)[at]
                                       : ((double *)self->data)[at];
}

static void set_cell(tensor *self, int64_t at, double value) {
    if (self->type == ELEMENT_U8)
        ((uint8_t *)self->data)[at] = (uint8_t)fmax(0, fmin(value, UINT8_MAX));
    else if (self->type == ELEMENT_I32)
        ((int32_t *)self->data)[at] = (int32_t)fmax(INT32_MIN, fmin(value, INT32_MAX));
    else if (self->type == ELEMENT_I64)
        ((int64_t *)self->data)[at] = value >= 0x1p63 ? INT64_MAX : (int64_t)fmax(-0x1p63, value);
    else if (self->type == ELEMENT_F32)
        ((float *)self->data)[at] = (float)fmax(-FLT_MAX, fmin(value, FLT_MAX));
    else
        ((double *)self->data)[at] = fmax(-DBL_MAX, fmin(value, DBL_MAX));
}

static double other_than(double value) {
    const double choices[] = {0,      1,       -1,    2,         3,         0.5,       1e-40,
                              255,    1 << 16, 1e9,   INT32_MAX, 0x1p32,    3e38,      DBL_MAX,
                              -value, -1e9,    -3e38, -DBL_MAX,  value + 1, value - 1, value * 2};
    return choices[fuzz_below(COUNT_OF(choices))];
}

static int64_t other_length(int64_t length) {
    const int64_t choices[] = {0, 1, 2, length + 1, MAX(0, length - 1), 2 * length, length / 2};
    return choices[fuzz_below(COUNT_OF(choices))];
}

/* The old values repeat as far as is needed. */
static void reshape(arena *memory, tensor *self, shape lengths) {
    double cells = 1;
    for (int axis = 0; axis < lengths.axes; axis++)
        cells *= (double)lengths.lengths[axis];
    if (cells > MOST_CELLS)
        return;
    tensor old = *self;
    self->shape = lengths;
    self->data = arena_alloc(memory, tensor_bytes(self), 1);
    for (size_t at = 0, size = tensor_bytes(&old); size && at < tensor_bytes(self); at++)
        ((char *)self->data)[at] = ((char *)old.data)[at % size];
}

/* A size is checked against the others, so it changes wherever it is a length or a setting. */
static void resize_all(tensors *self, int64_t from, int64_t to, span branch) {
    for (tensor *part = self->each; part < self->each + self->count; part++) {
        if (!part->name || strncmp(part->name, branch.start, branch.length) != 0)
            continue;
        shape lengths = part->shape;
        for (int axis = 0; axis < lengths.axes; axis++)
            lengths.lengths[axis] = lengths.lengths[axis] == from ? to : lengths.lengths[axis];
        reshape(self->memory, part, lengths);
        if (tensor_count(part) == 1 && cell_at(part, 0) == (double)from)
            set_cell(part, 0, (double)to);
    }
}

/* One of the branches that a tensor lies in, which may be the whole tree. */
static span any_branch(const char *name) {
    span branch = {name, 0};
    for (size_t at = 0, seen = 2; name[at]; at++)
        if (name[at] == '/' && fuzz_below(seen++) <= 1)
            branch.length = at + 1;
    return branch;
}

static void change_shape(tensors *self, tensor *part) {
    shape lengths = part->shape;
    int64_t *length = &lengths.lengths[fuzz_below((size_t)MAX(1, lengths.axes))];
    if (lengths.axes > 0 && fuzz_below(2)) {
        resize_all(self, *length, other_length(*length), any_branch(part->name));
        return;
    }
    *length = other_length(*length);
    if (lengths.axes > 1 && fuzz_below(4) == 0) { /* no cells, and a length beyond 32 bits */
        lengths.lengths[fuzz_below((size_t)lengths.axes)] += INT64_C(1) << (30 + fuzz_below(3));
        *length = 0;
    }
    reshape(self->memory, part, lengths);
}

static void change_values(tensor *part) {
    int64_t count = tensor_count(part);
    if (count == 0)
        return;
    int64_t first =
        fuzz_below(3) ? (int64_t)fuzz_below((size_t)count) : (count - 1) * (int64_t)fuzz_below(2);
    int64_t end = first == 0 && fuzz_below(2) ? count : first + 1;
    double value = other_than(cell_at(part, first));
    for (int64_t at = first; at < end; at++)
        set_cell(part, at, value);
}

static void change_text(tensors *self, tensor *part) {
    size_t size = tensor_bytes(part);
    uint8_t *text = memcpy(NEW(self->memory, uint8_t, size + 32), part->data, size);
    part->shape = SHAPE((int64_t)mutate_text(text, size, size + 32));
    part->data = text;
}

static void drop_branch(tensors *self, span branch) {
    for (tensor *part = self->each; branch.length && part < self->each + self->count; part++)
        if (part->name && strncmp(part->name, branch.start, branch.length) == 0)
            part->name = NULL;
}

static void change(tensors *self) {
    tensor *part = &self->each[fuzz_below((size_t)self->count)];
    const tensor *other = &self->each[fuzz_below((size_t)self->count)];
    size_t way = fuzz_below(16);
    if (way == 0)
        part->name = NULL;
    else if (way == 1)
        drop_branch(self, any_branch(part->name));
    else if (way == 2)
        *part = (tensor){part->name, other->type, other->shape, other->data};
    else if (way < 8)
        change_shape(self, part);
    else if (part->type == ELEMENT_U8 && part->shape.axes == 1 && fuzz_below(2))
        change_text(self, part);
    else
        change_values(part);
}

static status append_frame(void *to, span bytes) {
    uint32_t length = (uint32_t)bytes.length;
    fwrite(&length, sizeof length, 1, to);
    return fwrite(bytes.start, 1, length, to) == length ? OK : FAILED;
}

static status encode_all(const tensors *self, const char *type, FILE *file) {
    parts *tree = parts_new(self->memory);
    for (const tensor *part = self->each; part < self->each + self->count; part++)
        if (part->name)
            parts_put(tree, part->name, part->type, part->shape, part->data);
    framer *out = framer_new(self->memory, append_frame, file);
    framer_begin(out, "hello", 2);
    pack_integer(out, "protocol", PROTOCOL);
    pack_text(out, "type", type);
    TRY(framer_send(out));
    round_label plain = round_named("");
    TRY(encode_round(out, &plain));
    TRY(encode_parts(out, tree));
    framer_begin(out, "close", 0);
    TRY(framer_send(out));
    framer_begin(out, "end", 1);
    pack_integer(out, "bytes", out->bytes);
    return framer_send(out);
}

size_t mutate_tensors(uint8_t *data, size_t size, size_t most) {
    SCRATCH(scratch);
    decoder gathered = {.memory = scratch};
    const char *type = "";
    if (decode_all(&gathered, (span){(const char *)data, size}, &type) != OK)
        return size;
    tensors all = {.memory = scratch};
    const tensor *const *listed = parts_list(gathered.tree, &all.count);
    all.each = NEW(scratch, tensor, all.count);
    for (int at = 0; at < all.count; at++)
        all.each[at] = *listed[at];
    change(&all);
    char *changed = NEW(scratch, char, most);
    FILE *file = fmemopen(changed, most, "w");
    bool fits = encode_all(&all, type, file) == OK && fflush(file) == 0;
    size = fits ? (size_t)ftell(file) : size;
    fclose(file);
    if (fits)
        memcpy(data, changed, size);
    return size;
}
