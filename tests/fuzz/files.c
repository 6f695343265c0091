/* Files that other programs made: pictures, and pretrained encoders. */
#include "filters/ingest/pictures/decode.h"
#include "filters/nn/encoder.h"
#include "tests/fuzz/fuzz.h"

#include <unistd.h>

static void run_picture(arena *memory, span input) {
    enum { SIDE = 8, COLOURS = 3 };
    PROMISE(pictures_open() == OK);
    fuzz_write("picture", input);
    picture_read("picture", (picture_sizes){SIDE, 1 << 18},
                 NEW(memory, uint8_t, SIDE * SIDE * COLOURS));
}

const fuzz_target picture_target = {run_picture, LLVMFuzzerMutate};

#define NEXT_FILE "\n\f\f\n"

/* The header gets its right length, unless the numbers do not follow it as a file of their own. */
static void write_weights(arena *memory, span rest) {
    span header = fuzz_cut(&rest, NEXT_FILE);
    uint64_t length = header.length;
    char *whole = NEW(memory, char, sizeof length + header.length + rest.length);
    char *end = mempcpy(whole, &length, rest.length ? sizeof length : 0);
    end = mempcpy(mempcpy(end, header.start, header.length), rest.start, rest.length);
    fuzz_write("model.safetensors", (span){whole, (size_t)(end - whole)});
}

static void encode(arena *memory, const pretrained *opened, span text) {
    nn_network *network = nn_network_new(memory, 0);
    nn_encoder *encoder = nn_encoder_new(network, &opened->sizes);
    if (nn_encoder_load(encoder, opened) != OK)
        return;
    token_list tokens = wordpiece_encode(opened->tokenizer, memory, text);
    int32_t length = pair_length(tokens, tokens, opened->sizes.positions);
    int32_t *words = NEW(memory, int32_t, length);
    int32_t *segments = NEW(memory, int32_t, length);
    wordpiece_pair(opened->tokenizer, tokens, tokens, opened->sizes.positions, words, segments);
    nn_tokens pair = {{1, (int32_t[]){0, length}}, words, segments};
    nn_tape *tape = nn_tape_new(memory, network, NN_SCORING, 1);
    nn_encoder_firsts(encoder, nn_encoder_embed(encoder, tape, &pair), pair.packed, 0,
                      opened->sizes.layers);
}

/* A text to encode, and then the folder's files, of which an empty one is left out. */
static void run_encoder(arena *memory, span input) {
    span text = fuzz_cut(&input, NEXT_FILE);
    for (const char *const *name =
             NAMES("config.json", "tokenizer_config.json", "tokenizer.json", "vocab.txt");
         *name; name++) {
        span content = fuzz_cut(&input, NEXT_FILE);
        unlink(*name);
        if (content.length > 0)
            fuzz_write(*name, content);
    }
    write_weights(memory, input);
    const pretrained *opened;
    if (pretrained_open(memory, ".", &opened) == OK)
        encode(memory, opened, text);
}

const fuzz_target encoder_target = {run_encoder, mutate_text};
