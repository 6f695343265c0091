#include "filters/nn/pretrained/safetensors.h"

#include "filters/math/floats.h"
#include "filters/math/halves.h"
#include "pipes/option.h"

#include <endian.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LONGEST_HEADER = 16 << 20, PIECE = 1 << 15 };
enum { F32, F16, BF16 };
static const char *const float_types[] = {"F32", "F16", "BF16", NULL};

typedef struct {
    const char *name;
    const char *type_name;
    int type;      /* among float_types, or -1 */
    json_t *shape; /* an array of lengths */
    int64_t count;
    int64_t begin; /* in bytes, from the end of the header */
    int64_t end;
} entry;

struct safetensors {
    int descriptor;
    int64_t start; /* of the numbers */
    dictionary *names;
    entry *entries; /* [names] */
};

static void close_file(void *self) {
    close(((safetensors *)self)->descriptor);
}

static status read_at(const safetensors *self, int64_t offset, void *to, size_t bytes) {
    for (size_t done = 0; done < bytes;) {
        ssize_t more =
            pread(self->descriptor, (char *)to + done, bytes - done, offset + (off_t)done);
        if (more < 0)
            return refuse("cannot read it: %m");
        if (more == 0)
            return refuse("the file is cut off");
        done += (size_t)more;
    }
    return OK;
}

static status read_header(safetensors *self, arena *memory, json_t **header) {
    SCRATCH(scratch);
    uint64_t length;
    TRY(read_at(self, 0, &length, sizeof length));
    if (memcmp(&length, "version ", sizeof length) == 0)
        return refuse("this is Git LFS's pointer to the weights; fetch them with `git lfs pull`");
    length = le64toh(length);
    if (length > LONGEST_HEADER)
        return refuse("this is not a safetensors file: its header would have %" PRIu64 " bytes",
                      length);
    char *text = NEW(scratch, char, length);
    TRY_AT(read_at(self, sizeof length, text, length), "in the header");
    self->start = (int64_t)(sizeof length + length);
    json_error_t fault;
    *header = json_keep(memory, json_loadb(text, length, JSON_REJECT_DUPLICATES, &fault));
    if (!json_is_object(*header))
        return refuse("the header is damaged: %s", *header ? "it is not an object" : fault.text);
    return OK;
}

/* -1 unless it is a list of lengths whose product, even in bytes, fits a number. */
static int64_t count_of(json_t *lengths) {
    int64_t count = 1;
    for (size_t axis = 0; axis < json_array_size(lengths); axis++) {
        json_t *length = json_array_get(lengths, axis);
        if (!json_is_integer(length) || json_integer_value(length) < 0 ||
            __builtin_mul_overflow(count, json_integer_value(length), &count))
            return -1;
    }
    return json_is_array(lengths) && count < INT64_MAX / 8 ? count : -1;
}

static int64_t size_of(int type) {
    return type == F32 ? sizeof(float) : sizeof(uint16_t);
}

static status read_entry(const char *name, json_t *stated, entry *self) {
    json_int_t begin;
    json_int_t end;
    *self = (entry){.name = name};
    if (json_unpack(stated, "{ss so s[II!]}", "dtype", &self->type_name, "shape", &self->shape,
                    "data_offsets", &begin, &end) != 0 ||
        begin < 0 || end < begin || count_of(self->shape) < 0)
        return refuse("the tensor '%.200s' has no sound dtype, shape and data_offsets", name);
    self->type = text_position(float_types, self->type_name);
    self->count = count_of(self->shape);
    self->begin = begin;
    self->end = end;
    if (self->type >= 0 && end - begin != self->count * size_of(self->type))
        return refuse("the tensor '%.200s' has %lld bytes, and its shape needs %" PRId64, name,
                      end - begin, self->count * size_of(self->type));
    return OK;
}

static int by_place(const void *first, const void *second) {
    const entry *left = first;
    const entry *right = second;
    if (left->begin != right->begin)
        return left->begin < right->begin ? -1 : 1;
    return (left->end > right->end) - (left->end < right->end);
}

/* So no header can claim more numbers than the file holds. */
static status index_entries(safetensors *self, int count, int64_t bytes) {
    qsort(self->entries, (size_t)count, sizeof(entry), by_place);
    int64_t reached = 0;
    for (const entry *each = self->entries; each < self->entries + count; each++) {
        if (each->begin != reached)
            return refuse("the tensor '%.200s' does not begin where the one before it ends",
                          each->name);
        if (each->end > bytes)
            return refuse("the file is cut off in the tensor '%.200s'; fetch it again", each->name);
        reached = each->end;
        dictionary_append(self->names, span_of(each->name));
    }
    dictionary_index(self->names);
    return reached == bytes ? OK : refuse("the file goes on after its last tensor");
}

status safetensors_open(arena *memory, const char *path, const safetensors **opened) {
    safetensors *self = NEW(memory, safetensors, 1);
    self->descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (self->descriptor < 0)
        return refuse("cannot read it: %m");
    arena_defer(memory, close_file, self);
    struct stat about;
    if (fstat(self->descriptor, &about) != 0 || !S_ISREG(about.st_mode))
        return refuse("it is not a file");
    json_t *header;
    TRY(read_header(self, memory, &header));
    self->names = dictionary_new(memory, "");
    self->entries = NEW(memory, entry, json_object_size(header));
    int count = 0;
    const char *name;
    json_t *stated;
    json_object_foreach(header, name, stated) {
        if (!same(name, "__metadata__"))
            TRY(read_entry(name, stated, &self->entries[count++]));
    }
    *opened = self;
    return index_entries(self, count, about.st_size - self->start);
}

static const entry *find(const safetensors *self, const char *name) {
    int32_t code = dictionary_find(self->names, span_of(name));
    return code == NO_CODE ? NULL : &self->entries[code];
}

static status find_floats(const safetensors *self, const char *name, const entry **found) {
    *found = find(self, name);
    if (!*found)
        return refuse("the tensor '%s' is missing", name);
    if ((*found)->type < 0)
        return refuse("the tensor '%s' is %.20s, and only F32, F16 and BF16 can be read", name,
                      (*found)->type_name);
    return OK;
}

bool safetensors_has(const safetensors *self, const char *name) {
    return find(self, name);
}

int64_t safetensors_count(const safetensors *self, const char *name) {
    const entry *found = find(self, name);
    return found ? found->count : 0;
}

static const char *shown(arena *memory, json_t *lengths) {
    char *text = json_dumps(lengths, 0);
    arena_defer(memory, free, text);
    return text;
}

status safetensors_require(const safetensors *self, const char *name, shape lengths) {
    SCRATCH(scratch);
    const entry *found;
    TRY(find_floats(self, name, &found));
    json_t *wanted = json_keep(scratch, json_array());
    for (int axis = 0; axis < lengths.axes; axis++)
        json_array_append_new(wanted, json_integer(lengths.lengths[axis]));
    if (!json_equal(wanted, found->shape))
        return refuse("the tensor '%s' has the shape %.80s, where %s is expected", name,
                      shown(scratch, found->shape), shown(scratch, wanted));
    return OK;
}

status safetensors_read(const safetensors *self, const char *name, int64_t first, int64_t count,
                        float *values) {
    SCRATCH(scratch);
    const entry *found;
    TRY(find_floats(self, name, &found));
    if (first < 0 || count > found->count - first)
        return fail("the tensor '%s' has only %" PRId64 " numbers", name, found->count);
    uint16_t *halves = found->type == F32 ? NULL : NEW(scratch, uint16_t, PIECE);
    int64_t size = size_of(found->type);
    for (int64_t done = 0; done < count; done += PIECE) {
        int64_t more = count - done < PIECE ? count - done : PIECE;
        TRY_AT(read_at(self, self->start + found->begin + (first + done) * size,
                       halves ? (void *)halves : values + done, (size_t)(more * size)),
               "in the tensor '%s'", name);
        if (halves)
            (found->type == F16 ? halves_widen : brain_halves_widen)(values + done, halves, more);
        if (!floats_finite(values + done, more))
            return refuse("the tensor '%s' holds a number that is not finite", name);
    }
    return OK;
}
