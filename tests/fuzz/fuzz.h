/* What the fuzz targets share. All are in one program, which run.py starts in a scratch folder
 * with SLUICE_FUZZ_TARGET set. A refusal is a right answer; a finding is a crash, a sanitizer's
 * report, a hang, or a broken promise. */
#pragma once

#include "pipes/host.h"

/* Changes the first `size` bytes, within `most`, and gives the new size. */
typedef size_t mutator(uint8_t *data, size_t size, size_t most);

typedef struct {
    void (*run)(arena *memory, span input);
    mutator *mutate;
} fuzz_target;

void fuzz_broken(const char *promise, const char *file, int line) __attribute__((noreturn));
#define PROMISE(holds) ((holds) ? (void)0 : fuzz_broken(#holds, __FILE__, __LINE__))

/* What comes before the first `mark`, or all; `rest` keeps what follows it. */
span fuzz_cut(span *rest, const char *mark);
void fuzz_write(const char *path, span bytes);
/* Saves frames, each after its length, as a stream with a right checksum. */
void fuzz_write_stream(const char *path, span frames);
/* Runs a filter in this process. `inputs` are the saved streams for its first ports, then NULL.
 * Every output is saved as output-NAME. */
status fuzz_stage(const char *name, json_t *options, const char *const *inputs,
                  checkpoint_places checkpoints);

/* Below `count`, which is at least 1. It follows the seed that libFuzzer gives a mutator. */
size_t fuzz_below(size_t count);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t most);

/* Also puts extreme values in place of whole numbers, words and quoted texts. */
mutator mutate_text;
/* Changes one frame of a stream, and keeps its length right. */
mutator mutate_frames;
/* Changes the shapes and values of a stream's tensors. */
mutator mutate_tensors;
/* The tensors in a stream's frames. NULL if there are none, or one is not finite. */
parts *fuzz_read_tree(arena *memory, span frames);
