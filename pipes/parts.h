/* A tree of named tensors: how a model or a fitted step travels and is saved.
 *
 * What is read may come from any file, so the getters check type and shape. */
#pragma once

#include "pipes/dictionary.h"

typedef enum { ELEMENT_U8, ELEMENT_I32, ELEMENT_I64, ELEMENT_F32, ELEMENT_F64 } element_type;
enum { MOST_AXES = 4, ANY_LENGTH = -1 };

/* NumPy's names: "u1", "i4", "i8", "f4", "f8", NULL */
extern const char *const element_names[];

typedef struct {
    int axes;
    int64_t lengths[MOST_AXES];
} shape;

#define SHAPE(...) ((shape){COUNT_OF(((int64_t[]){__VA_ARGS__})), {__VA_ARGS__}})

typedef struct {
    const char *name; /* the whole path, such as "base/items/ends" */
    element_type type;
    shape shape;
    void *data; /* row-major */
} tensor;

typedef struct parts parts;

parts *parts_new(arena *memory);
/* A view of the branch `name`, for reading or writing. */
parts *parts_child(const parts *self, const char *name);

/* For data that is to last as long as the tree. */
arena *parts_arena(const parts *self);

/* Names the caller's data, without copying. */
void parts_put(parts *self, const char *name, element_type type, shape lengths, const void *data);
/* The same with a copy, which the tree owns. */
void parts_put_copy(parts *self, const char *name, element_type type, shape lengths,
                    const void *data);
/* Names every tensor in the branch `from` of another tree, without copying. */
void parts_put_all(parts *self, const parts *from);
/* Adds a tensor of zeros for the caller to fill. */
void *parts_add(parts *self, const char *name, element_type type, shape lengths);
void parts_put_number(parts *self, const char *name, double value);
void parts_put_text(parts *self, const char *name, const char *text);
void parts_put_dictionary(parts *self, const char *name, const dictionary *words);

bool parts_has(const parts *self, const char *name);
/* Refuses a missing part, or another type or shape. ANY_LENGTH matches any length. */
status parts_get(const parts *self, const char *name, element_type type, shape lengths,
                 const tensor **found);
status parts_get_number(const parts *self, const char *name, double *value);
status parts_get_text(const parts *self, const char *name, const char **text);
status parts_get_dictionary(const parts *self, const char *name, dictionary **words);

/* Every tensor of the whole tree, in the order added. */
const tensor *const *parts_list(const parts *self, int *count);
/* Fails, naming the part, on NaN or infinity. */
status parts_check_finite(const parts *self);
status tensor_check_finite(const tensor *part);

int64_t tensor_count(const tensor *self);
size_t tensor_bytes(const tensor *self);
