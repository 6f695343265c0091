/* Saved parts, as a bad file might hold them. */
#pragma once

#include "pipes/parts.h"

typedef enum { INTACT, MISSING, SHORTER, LAST_HUGE, FIRST_NEGATIVE, DAMAGES } damage;

/* A copy in which the tensor at position `victim` is damaged. */
static inline parts *damaged(arena *memory, const parts *sound, int victim, damage how) {
    int count;
    const tensor *const *all = parts_list(sound, &count);
    parts *tree = parts_new(memory);
    for (int at = 0; at < count; at++) {
        tensor each = *all[at];
        damage own = at == victim ? how : INTACT;
        if (own == SHORTER && each.shape.axes > 0 && each.shape.lengths[0] > 0)
            each.shape.lengths[0]--;
        size_t bytes = tensor_bytes(&each);
        uint8_t *data = arena_copy(memory, each.data, bytes);
        size_t element = bytes ? bytes / (size_t)tensor_count(&each) : 0;
        if (own == LAST_HUGE)
            memset(data + bytes - element, 0x7E, element);
        if (own == FIRST_NEGATIVE)
            memset(data, 0xFE, element);
        if (own != MISSING)
            parts_put(tree, each.name, each.type, each.shape, data);
    }
    return tree;
}
