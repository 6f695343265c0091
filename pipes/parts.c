#include "pipes/parts.h"

#include <math.h>

const char *const element_names[] = {"u1", "i4", "i8", "f4", "f8", NULL};

struct parts {
    arena *memory;
    parts *root;
    const char *prefix;
    const tensor **tensors; /* in the root only */
    int count;
};

parts *parts_new(arena *memory) {
    parts *self = NEW(memory, parts, 1);
    *self = (parts){.memory = memory, .root = self, .prefix = ""};
    return self;
}

parts *parts_child(const parts *self, const char *name) {
    parts *child = NEW(self->memory, parts, 1);
    *child = (parts){.memory = self->memory,
                     .root = self->root,
                     .prefix = text_format(self->memory, "%s%s/", self->prefix, name)};
    return child;
}

arena *parts_arena(const parts *self) {
    return self->memory;
}

int64_t tensor_count(const tensor *self) {
    int64_t count = 1;
    for (int axis = 0; axis < self->shape.axes; axis++)
        count *= self->shape.lengths[axis];
    return count;
}

size_t tensor_bytes(const tensor *self) {
    static const size_t sizes[] = {1, 4, 8, 4, 8};
    return (size_t)tensor_count(self) * sizes[self->type];
}

void parts_put(parts *self, const char *name, element_type type, shape lengths, const void *data) {
    tensor *added = NEW(self->memory, tensor, 1);
    *added = (tensor){text_format(self->memory, "%s%s", self->prefix, name), type, lengths,
                      (void *)data};
    PUSH(self->memory, self->root->tensors, self->root->count) = added;
}

void parts_put_copy(parts *self, const char *name, element_type type, shape lengths,
                    const void *data) {
    size_t bytes = tensor_bytes(&(tensor){.type = type, .shape = lengths});
    parts_put(self, name, type, lengths, arena_copy(self->memory, data, bytes));
}

void parts_put_all(parts *self, const parts *from) {
    size_t skip = strlen(from->prefix);
    for (int i = 0; i < from->root->count; i++) {
        const tensor *part = from->root->tensors[i];
        if (strncmp(part->name, from->prefix, skip) == 0)
            parts_put(self, part->name + skip, part->type, part->shape, part->data);
    }
}

void *parts_add(parts *self, const char *name, element_type type, shape lengths) {
    size_t bytes = tensor_bytes(&(tensor){.type = type, .shape = lengths});
    void *data = arena_alloc(self->memory, bytes, 1);
    parts_put(self, name, type, lengths, data);
    return data;
}

void parts_put_number(parts *self, const char *name, double value) {
    *(double *)parts_add(self, name, ELEMENT_F64, (shape){0}) = value;
}

void parts_put_text(parts *self, const char *name, const char *text) {
    parts_put(self, name, ELEMENT_U8, SHAPE((int64_t)strlen(text)),
              text_from(self->memory, span_of(text)));
}

void parts_put_dictionary(parts *self, const char *name, const dictionary *words) {
    parts *branch = parts_child(self, name);
    parts_put_text(branch, "space", words->space);
    parts_put(branch, "ends", ELEMENT_I64, SHAPE(words->count), words->ends + 1);
    parts_put(branch, "bytes", ELEMENT_U8, SHAPE(words->ends[words->count]), words->bytes);
}

/* The tensor of that name or, if `branches`, one in a branch of that name. */
static const tensor *find(const parts *self, const char *name, bool branches) {
    size_t skip = strlen(self->prefix);
    size_t length = strlen(name);
    for (int i = 0; i < self->root->count; i++) {
        const char *path = self->root->tensors[i]->name;
        if (strncmp(path, self->prefix, skip) == 0 && strncmp(path + skip, name, length) == 0 &&
            (path[skip + length] == '\0' || (branches && path[skip + length] == '/')))
            return self->root->tensors[i];
    }
    return NULL;
}

bool parts_has(const parts *self, const char *name) {
    return find(self, name, true) != NULL;
}

status parts_get(const parts *self, const char *name, element_type type, shape lengths,
                 const tensor **found) {
    const tensor *part = *found = find(self, name, false);
    if (!part)
        return refuse("the model lacks its part '%s%s'", self->prefix, name);
    if (part->type != type || part->shape.axes != lengths.axes)
        return refuse("the model's part '%s' should be %s with %d axes, not %s with %d", part->name,
                      element_names[type], lengths.axes, element_names[part->type],
                      part->shape.axes);
    for (int axis = 0; axis < lengths.axes; axis++)
        if (lengths.lengths[axis] != ANY_LENGTH &&
            lengths.lengths[axis] != part->shape.lengths[axis])
            return refuse("the model's part '%s' should have length %s on axis %d, not %s",
                          part->name, text_count(lengths.lengths[axis]).text, axis,
                          text_count(part->shape.lengths[axis]).text);
    return OK;
}

status parts_get_number(const parts *self, const char *name, double *value) {
    const tensor *part;
    TRY(parts_get(self, name, ELEMENT_F64, (shape){0}, &part));
    *value = *(const double *)part->data;
    return OK;
}

status parts_get_text(const parts *self, const char *name, const char **text) {
    const tensor *part;
    TRY(parts_get(self, name, ELEMENT_U8, SHAPE(ANY_LENGTH), &part));
    *text = text_from(self->memory, (span){part->data, tensor_bytes(part)});
    return OK;
}

status parts_get_dictionary(const parts *self, const char *name, dictionary **words) {
    parts *branch = parts_child(self, name);
    const char *space;
    const tensor *ends;
    const tensor *bytes;
    TRY(parts_get_text(branch, "space", &space));
    TRY(parts_get(branch, "ends", ELEMENT_I64, SHAPE(ANY_LENGTH), &ends));
    TRY(parts_get(branch, "bytes", ELEMENT_U8, SHAPE(ANY_LENGTH), &bytes));
    *words = dictionary_new(self->memory, space);
    int64_t start = 0;
    for (int64_t i = 0; i < tensor_count(ends); i++) {
        int64_t end = ((const int64_t *)ends->data)[i];
        if (end < start || end > tensor_count(bytes) || end - start > LONGEST_WORD)
            return refuse("the model's part '%s' is damaged", ends->name);
        dictionary_append(*words, (span){(const char *)bytes->data + start, (size_t)(end - start)});
        start = end;
    }
    return OK;
}

const tensor *const *parts_list(const parts *self, int *count) {
    *count = self->root->count;
    return self->root->tensors;
}

status tensor_check_finite(const tensor *part) {
    int64_t count = tensor_count(part);
    const float *singles = part->data;
    const double *doubles = part->data;
    int faults = 0;
    if (part->type == ELEMENT_F32)
        for (int64_t i = 0; i < count; i++)
            faults |= !isfinite(singles[i]);
    if (part->type == ELEMENT_F64)
        for (int64_t i = 0; i < count; i++)
            faults |= !isfinite(doubles[i]);
    return faults ? fail("the model's part '%s' holds a number that is not finite", part->name)
                  : OK;
}

status parts_check_finite(const parts *self) {
    for (int i = 0; i < self->root->count; i++)
        TRY(tensor_check_finite(self->root->tensors[i]));
    return OK;
}
