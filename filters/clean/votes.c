#include "filters/clean/votes.h"

typedef struct {
    int32_t item;
    int32_t name;
} naming;

votes votes_new(arena *memory) {
    return (votes){memory, dictionary_new(memory, ""), NEW(memory, int64_t, 1)};
}

void votes_add(votes *self, int32_t item, int32_t name) {
    naming pair = {item, name};
    if (item == NO_CODE || name == NO_CODE)
        return;
    int32_t known = self->pairs->count;
    int32_t code = dictionary_add(self->pairs, (span){(const char *)&pair, sizeof pair});
    if (code == known)
        self->counts = arena_reserve(self->memory, self->counts, (size_t)code + 1, sizeof(int64_t));
    self->counts[code]++;
}

verdict *votes_decide(const votes *self, int64_t items) {
    verdict *verdicts = NEW(self->memory, verdict, items);
    for (int64_t item = 0; item < items; item++)
        verdicts[item].name = NO_CODE;
    for (int32_t code = 0; code < self->pairs->count; code++) {
        naming pair;
        memcpy(&pair, dictionary_word(self->pairs, code).start, sizeof pair);
        verdict *own = &verdicts[pair.item];
        own->rows += self->counts[code];
        if (self->counts[code] > own->agreeing) {
            own->agreeing = self->counts[code];
            own->name = pair.name;
        }
    }
    return verdicts;
}
