#include "filters/models/text/shelf.h"

#include "pipes/files.h"
#include "pipes/report.h"

#include <math.h>

struct shelf {
    arena *memory; /* of all below */
    double room;
    double used;
    const char *maker;   /* stands for the frozen weights */
    dictionary *pairs;   /* each one's tokens, as bytes */
    float **activations; /* [pairs] */
    int32_t count;
};

shelf *shelf_new(arena *memory, double room) {
    return arena_copy(memory, &(shelf){arena_new(memory), room, .maker = ""}, sizeof(shelf));
}

static size_t bytes_of(const judge *network, const judged_pair *pair) {
    return (size_t)judge_length(network, pair) * network->design.sizes.hidden * sizeof(float);
}

static void work_out(const judge *network, nn_tape *tape, const judged_pair *pair, float *result) {
    nn_tape_reset(tape, 0);
    judge_batch batch = judge_batch_of(network, tape, pair, 1);
    memcpy(result, judge_lower(network, tape, &batch)->values, bytes_of(network, pair));
}

static void drop_if_stale(shelf *self, const nn_network *network) {
    SCRATCH(scratch);
    const char *maker = "";
    for (int at = 0; at < network->count; at++) {
        const nn_parameter *each = network->parameters[at];
        span values = {(const char *)each->values, sizeof(float) * each->rows * each->width};
        if (each->frozen)
            maker = text_format(scratch, "%s%s", maker, checksum_of(values).text);
    }
    if (same(maker, self->maker))
        return;
    arena_clear(self->memory);
    *self = (shelf){self->memory, self->room, .maker = text_format(self->memory, "%s", maker),
                    .pairs = dictionary_new(self->memory, "")};
}

static span key_of(arena *memory, const judge *network, const judged_pair *pair) {
    int32_t length = judge_length(network, pair);
    int32_t *tokens = NEW(memory, int32_t, 2 * length);
    wordpiece_pair(network->design.tokenizer, pair->request, pair->description,
                   network->design.most_tokens, tokens, tokens + length);
    return (span){(const char *)tokens, 2 * sizeof(int32_t) * length};
}

/* Finds or makes a place for each pair, and lists in `fresh` those whose place is still empty. */
static void make_places(shelf *self, const judge *network, const judged_pair *pairs, int64_t count,
                        const float **kept, int64_t *fresh) {
    SCRATCH(scratch);
    /* Half of what is free stays so, for training and for the other stages. */
    double room = fmin(self->room, self->used + (double)memory_available() / 2);
    double wanted = 0;
    int64_t left_out = 0;
    for (int64_t at = 0; at < count; at++, arena_clear(scratch)) {
        span key = key_of(scratch, network, &pairs[at]);
        size_t bytes = bytes_of(network, &pairs[at]);
        int32_t place = dictionary_find(self->pairs, key);
        if (place == NO_CODE && self->used + (double)bytes <= room) {
            place = dictionary_add(self->pairs, key);
            PUSH(self->memory, self->activations, self->count) =
                arena_alloc(self->memory, bytes, 1);
            self->used += (double)bytes;
            *fresh++ = at;
        }
        kept[at] = place == NO_CODE ? NULL : self->activations[place];
        left_out += place == NO_CODE;
        wanted += (double)bytes;
    }
    if (left_out)
        report_note(
            "the frozen layers' activations take %s, and there is room for %s (see `cache`), "
            "so %s pairs go through them in every epoch",
            text_bytes(wanted).text, text_bytes(room).text, text_count(left_out).text);
    else
        report_note("the frozen layers' activations take %s", text_bytes(wanted).text);
}

void shelf_stock(shelf *self, const judge *network, const judged_pair *pairs, int64_t count,
                 const float **kept) {
    SCRATCH(scratch);
    drop_if_stale(self, network->network);
    int32_t before = self->count;
    int64_t *fresh = NEW(scratch, int64_t, count);
    make_places(self, network, pairs, count, kept, fresh);
    int32_t added = self->count - before;
    report_note("%s pairs are new to the cache", text_count(added).text);
#pragma omp parallel
    {
        SCRATCH(own);
        nn_tape *tape = nn_tape_new(own, network->network, NN_SCORING, 1);
#pragma omp for schedule(dynamic)
        for (int32_t at = 0; at < added; at++) {
            work_out(network, tape, &pairs[fresh[at]], self->activations[before + at]);
            report_progress(at + 1, added);
        }
    }
}

nn_value *shelf_lower(const judge *network, nn_tape *tape, const judged_pair *pairs,
                      const float *const *kept, int32_t count) {
    SCRATCH(scratch);
    int32_t width = network->design.sizes.hidden;
    int32_t tokens = 0;
    for (int32_t at = 0; at < count; at++)
        tokens += judge_length(network, &pairs[at]);
    float *values = NN_NEW(tape, float, (int64_t)tokens *width);
    float *next = values;
    nn_tape *own = NULL;
    for (int32_t at = 0; at < count; at++) {
        if (kept[at]) {
            memcpy(next, kept[at], bytes_of(network, &pairs[at]));
        } else {
            own = own ? own : nn_tape_new(scratch, network->network, NN_SCORING, 1);
            work_out(network, own, &pairs[at], next);
        }
        next += (int64_t)judge_length(network, &pairs[at]) * width;
    }
    return nn_input(tape, values, tokens, width);
}
