#include "filters/models/source.h"

#include "filters/math/codes.h"

const histories *source_histories(arena *memory, const source_domain *self, sparse seen) {
    histories taken = histories_from(memory, seen, self->feedback);
    return arena_copy(memory, &taken, sizeof taken);
}

void source_align(arena *memory, source_domain *self, const dictionary *users,
                  const dictionary *items) {
    self->user_of = codes_in(memory, users, self->users);
    self->item_of =
        codes_in(memory, items, self->shared_items ? self->items : dictionary_new(memory, ""));
}
