#include "filters/models/source.h"

#include "filters/math/codes.h"

const histories *source_histories(arena *memory, const source_domain *self, sparse seen) {
    histories taken = histories_from(memory, seen, self->feedback);
    return arena_copy(memory, &taken, sizeof taken);
}

bool source_is_alike(const source_domain *left, const source_domain *right) {
    feedback_kind one = left->feedback.kind;
    feedback_kind other = right->feedback.kind;
    if (left->items->count != right->items->count ||
        (one != other && one != FEEDBACK_BINARY && other != FEEDBACK_BINARY))
        return false;
    for (int32_t item = 0; item < left->items->count; item++)
        if (!span_equal(dictionary_word(left->items, item), dictionary_word(right->items, item)))
            return false;
    return true;
}

void source_align(arena *memory, source_domain *self, const dictionary *users,
                  const dictionary *items) {
    self->user_of = codes_in(memory, users, self->users);
    self->item_of =
        codes_in(memory, items, self->shared_items ? self->items : dictionary_new(memory, ""));
}
