/* Saved streams other than models, read by the filters that take them. */
#include "tests/fuzz/fuzz.h"

#include <unistd.h>

static json_t *options_from(arena *memory, const char *text) {
    return json_keep(memory, json_loads(text, 0, NULL));
}

/* Rows from another program may hold any number or time, and a word twice. */
static void run_stream(arena *memory, span input) {
    static const char *const readers[][2] = {
        {"write.table", "{\"path\": \"output.csv\"}"},
        {"write.table", "{\"path\": \"output.jsonl\"}"},
        {"clean.split", "{\"by\": \"time\"}"},
        {"clean.duplicates", "{}"},
        {"clean.windows", "{}"},
        {"train.item_knn", "{}"},
    };
    fuzz_write_stream("stream", input);
    if (fuzz_stage("ingest.stream", options_from(memory, "{\"path\": \"stream\"}"), NULL,
                   (checkpoint_places){0}) != OK)
        return;
    for (int at = 0; at < COUNT_OF(readers); at++)
        fuzz_stage(readers[at][0], options_from(memory, readers[at][1]), NAMES("stream"),
                   (checkpoint_places){0});
}

const fuzz_target stream_target = {run_stream, mutate_frames};

/* run.py leaves the rows for each filter that applies a fit, under the filter's name. */
static void run_fitted(arena *memory, span input) {
    const parts *tree = fuzz_read_tree(memory, input);
    const char *name;
    if (!tree || parts_get_text(tree, "filter", &name) != OK || strchr(name, '/') ||
        access(text_format(memory, "%s.rows", name), F_OK) != 0)
        return;
    fuzz_write_stream("stream", input);
    fuzz_stage(name, NULL, NAMES(text_format(memory, "%s.rows", name), "stream"),
               (checkpoint_places){0});
}

const fuzz_target fitted_target = {run_fitted, mutate_tensors};

/* run.py leaves the rows and the options, and the checkpoint's place as a link. */
static void run_checkpoint(arena *memory, span input) {
    const parts *tree = fuzz_read_tree(memory, input);
    if (!tree)
        return;
    json_t *options = json_keep(memory, json_load_file("training.json", 0, NULL));
    if (parts_has(tree, "subject"))
        json_object_set_new(options, "resume", json_string("checkpoint"));
    fuzz_write_stream("checkpoint", input);
    fuzz_stage("train.neumf", options, NAMES("training.rows"),
               (checkpoint_places){.prefix = "kept"});
}

const fuzz_target checkpoint_target = {run_checkpoint, mutate_tensors};
