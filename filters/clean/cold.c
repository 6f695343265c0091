#include "filters/clean/cold.h"

#include "filters/ingest/id_list.h"
#include "filters/math/codes.h"

status cold_narrow(stage *self, const column *users, int64_t rows, int32_t *pool) {
    SCRATCH(scratch);
    bool *named = NEW(scratch, bool, users->words->count);
    alignment across = {.memory = scratch, .to = users->words};
    int32_t shared = 0;
    table *batch;
    TRY(stage_next(self, "among", &batch));
    while (batch) {
        const column *others = table_find(batch, "user");
        alignment_update(&across, others->words);
        for (int64_t row = 0; row < batch->rows; row++) {
            int32_t user = aligned_code(&across, others->codes[row]);
            if (user != NO_CODE && !named[user]) {
                named[user] = true;
                shared++;
            }
        }
        TRY(stage_next(self, "among", &batch));
    }
    if (shared < 2) {
        report_note("`among` names %s of the %s users, too few to draw from; any may be held out, "
                    "and nothing else will be known of them",
                    text_count(shared).text, text_count(users->words->count).text);
        return OK;
    }
    report_note("%s of the %s users are also in `among`", text_count(shared).text,
                text_count(users->words->count).text);
    for (int64_t row = 0; row < rows; row++)
        if (pool[row] != NO_CODE && !named[users->codes[row]])
            pool[row] = NO_CODE;
    return OK;
}

status cold_hold_out(const char *path, const char *encoding, const column *users, int64_t rows,
                     uint8_t *marks) {
    SCRATCH(scratch);
    dictionary *listed = dictionary_new(scratch, "user");
    TRY(id_list_read(path, encoding, listed));
    if (listed->count == 0)
        return refuse("%s lists no user; write one id a line", path);
    const int32_t *places = codes_in(scratch, users->words, listed);
    const int32_t *codes = codes_in(scratch, listed, users->words);
    int32_t absent = 0;
    span example = {0};
    for (int32_t at = 0; at < listed->count; at++)
        if (codes[at] == NO_CODE && absent++ == 0)
            example = dictionary_word(listed, at);
    if (absent == listed->count)
        return refuse(
            "no user whom %s lists, such as '%.*s', has any rows; write one id a line, as "
            "the rows have it",
            path, SHOW(example));
    if (absent > 0)
        report_note("%s of the %s listed users, such as '%.*s', have no rows to hold out",
                    text_count(absent).text, text_count(listed->count).text, SHOW(example));
    int64_t left = 0;
    for (int64_t row = 0; row < rows; row++) {
        if (marks[row] == PART_TRAIN && places[users->codes[row]] != NO_CODE)
            marks[row] = PART_TEST;
        left += marks[row] == PART_TRAIN;
    }
    return left > 0 ? OK : refuse("%s lists every user, which leaves no rows to train on", path);
}
