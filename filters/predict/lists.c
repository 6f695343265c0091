#include "filters/predict/lists.h"

#include "pipes/sharing.h"

#include <omp.h>
#include <sys/param.h>

enum { ROWS_PER_BLOCK = 1 << 15, BLOCKS_PER_THREAD = 8, AMPLE_WAVES = 100 };
enum { OWNER, RANK, ITEM, SCORE, FALLBACK, SIGNAL };

static table *empty_rows(arena *memory, const list_job *job) {
    table *rows = table_new(memory);
    table_add(rows, job->owner_column, COLUMN_TEXT, job->owners);
    table_add(rows, "rank", COLUMN_INTEGER, NULL);
    table_add(rows, job->item_column, COLUMN_TEXT, job->items);
    table_add(rows, "score", COLUMN_NUMBER, NULL)->single = true;
    if (job->marks_fallbacks)
        table_add(rows, "fallback", COLUMN_INTEGER, NULL);
    if (job->signal)
        dictionary_add(table_add(rows, "signal", COLUMN_TEXT, NULL)->words, span_of(job->signal));
    return rows;
}

/* Makes some owners' lists, and copies each to its own `longest` places of `entries`. */
static void make_block(const list_job *job, int32_t first, int32_t count, ranked_list *lists,
                       scored *entries) {
    SCRATCH(scratch);
    const ranked_list *made = job->make(job->context, scratch, first, count);
    for (int32_t at = 0; at < count; at++) {
        lists[at] = made[at];
        lists[at].entries = memcpy(entries + (int64_t)at * job->longest, made[at].entries,
                                   (size_t)made[at].count * sizeof(scored));
    }
}

/* Gives the number of fallbacks. */
static int64_t tabulate(table *rows, int32_t first, int32_t count, const ranked_list *lists) {
    int64_t total = 0;
    int64_t fallbacks = 0;
    for (int32_t at = 0; at < count; at++) {
        total += lists[at].count;
        fallbacks += lists[at].count - lists[at].from_model;
    }
    table_resize(rows, total);
    int64_t row = 0;
    for (int32_t at = 0; at < count; at++) {
        for (int32_t place = 0; place < lists[at].count; place++, row++) {
            rows->columns[OWNER]->codes[row] = first + at;
            rows->columns[RANK]->integers[row] = place + 1;
            rows->columns[ITEM]->codes[row] = lists[at].entries[place].item;
            rows->columns[SCORE]->numbers[row] = lists[at].entries[place].score;
            if (rows->width > FALLBACK)
                rows->columns[FALLBACK]->integers[row] = place >= lists[at].from_model;
            if (rows->width > SIGNAL)
                rows->columns[SIGNAL]->codes[row] = 0;
        }
    }
    return fallbacks;
}

/* A wave is what a replica claims. One thread needs no spare blocks to stay busy, but every wave
 * wakes the processes downstream, so a long job has longer ones. */
static int32_t blocks_per_wave(int32_t blocks) {
    int threads = omp_get_max_threads();
    if (threads > 1)
        return BLOCKS_PER_THREAD * threads;
    return MIN(MAX(blocks / AMPLE_WAVES, 1), BLOCKS_PER_THREAD);
}

status emit_lists(stage *self, const list_job *job) {
    SCRATCH(scratch);
    int32_t owners = job->owners->count;
    int32_t per_table = MAX(1, ROWS_PER_BLOCK / MAX(1, job->longest));
    int32_t block = MIN(QUERIES_PER_BLOCK, per_table);
    int32_t wave = MIN(owners, block * blocks_per_wave(owners / block));
    ranked_list *lists = NEW(scratch, ranked_list, wave);
    scored *entries = NEW(scratch, scored, (int64_t)wave * job->longest);
    table *rows = empty_rows(scratch, job);
    if (owners == 0)
        return stage_emit(self, job->output, rows);

    int64_t fallbacks = 0;
    int64_t empty = 0;
    for (int32_t first = 0; first < owners; first += wave) {
        if (!stage_claim_if_free(self))
            continue;
        int32_t count = MIN(wave, owners - first);
#pragma omp parallel for schedule(dynamic) if (count > block)
        for (int32_t at = 0; at < count; at += block)
            make_block(job, first + at, MIN(block, count - at), lists + at,
                       entries + (int64_t)at * job->longest);
        TRY(model_health(job->model));
        for (int32_t at = 0; at < count; at++)
            empty += lists[at].count == 0;
        for (int32_t at = 0; at < count; at += per_table) {
            fallbacks += tabulate(rows, first + at, MIN(per_table, count - at), lists + at);
            TRY(stage_emit(self, job->output, rows));
        }
        report_progress(first + count, owners);
    }
    TRY(stage_add_up(self, &fallbacks, 1));
    TRY(stage_add_up(self, &empty, 1));
    report_rows("filled", fallbacks, "by popularity, marked as fallback");
    if (empty > 0)
        report_note("no list for %s of %s %ss: %s", text_count(empty).text, text_count(owners).text,
                    job->owner_column, job->why_empty);
    return OK;
}
