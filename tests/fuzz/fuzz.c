#include "tests/fuzz/fuzz.h"

#include "filters/math/random.h"
#include "filters/registry.h"
#include "pipes/files.h"

#include <omp.h>
#include <stdlib.h>

// clang-format off
#define TARGETS(X) \
    X(stream) \
    X(model) \
    X(fitted) \
    X(checkpoint) \
    X(pipeline) \
    X(placement) \
    X(ticket) \
    X(table) \
    X(date) \
    X(condition) \
    X(dialogue) \
    X(picture) \
    X(encoder) \
    X(request)
// clang-format on

#define DECLARE(name) extern const fuzz_target name##_target;
#define ADDRESS(name) &name##_target,
#define NAME(name) #name,
TARGETS(DECLARE)

static const fuzz_target *chosen;
static generator draws;

// NOLINTNEXTLINE(readability-non-const-parameter)
int LLVMFuzzerInitialize(int *count, char ***words) {
    (void)count, (void)words;
    static const fuzz_target *const targets[] = {TARGETS(ADDRESS)};
    static const char *const names[] = {TARGETS(NAME) NULL};
    const char *name = getenv("SLUICE_FUZZ_TARGET");
    int position = text_position(names, name ? name : "");
    PROMISE(position >= 0);
    chosen = targets[position];
    omp_set_num_threads(1);
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    SCRATCH(memory);
    chosen->run(memory, (span){(const char *)data, size});
    return 0;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed) {
    draws = random_stream(seed, 0);
    return chosen->mutate(data, size, most);
}

size_t fuzz_below(size_t count) {
    return (size_t)random_below(&draws, count);
}

void fuzz_broken(const char *promise, const char *file, int line) {
    /* libFuzzer silences standard error, but not this. */
    extern void __sanitizer_report_error_summary(const char *); // NOLINT(bugprone-reserved-*)
    __sanitizer_report_error_summary(text_format(arena_new(NULL),
                                                 "SUMMARY: %s:%d: broken: %s; last message: %s",
                                                 file, line, promise, error_message()));
    abort();
}

span fuzz_cut(span *rest, const char *mark) {
    const char *found = memmem(rest->start, rest->length, mark, strlen(mark));
    span first = {rest->start, found ? (size_t)(found - rest->start) : rest->length};
    size_t taken = first.length + (found ? strlen(mark) : 0);
    *rest = (span){rest->start + taken, rest->length - taken};
    return first;
}

void fuzz_write(const char *path, span bytes) {
    FILE *file = fopen(path, "we");
    PROMISE(file && fwrite(bytes.start, 1, bytes.length, file) == bytes.length);
    PROMISE(fclose(file) == 0);
}

void fuzz_write_stream(const char *path, span frames) {
    SCRATCH(scratch);
    span magic = span_of("sluice\n");
    size_t length = magic.length + frames.length;
    char *whole = NEW(scratch, char, length + sizeof(checksum));
    memcpy(mempcpy(whole, magic.start, magic.length), frames.start, frames.length);
    *(checksum *)(whole + length) = checksum_of((span){whole, length});
    fuzz_write(path, (span){whole, length + sizeof(checksum) - 1});
}

static void connect_to(arena *memory, text_list *addresses, const char *start, const char *end) {
    PUSH(memory, addresses->values, addresses->count) =
        text_format(memory, "file:%s%s", start, end);
}

status fuzz_stage(const char *name, json_t *options, const char *const *inputs,
                  checkpoint_places checkpoints) {
    SCRATCH(scratch);
    stage_orders orders = {.options = options, .checkpoints = checkpoints};
    PROMISE(filter_find(name, &orders.filter) == OK);
    for (int at = 0; inputs && inputs[at]; at++)
        connect_to(scratch, &orders.inputs[at], "", inputs[at]);
    for (int at = 0; at < port_count(orders.filter->outputs); at++)
        connect_to(scratch, &orders.outputs[at], "output-", orders.filter->outputs[at].name);
    return host_run(&orders);
}
