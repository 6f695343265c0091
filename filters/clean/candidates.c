/* clean.candidates: hide each user's held-out items among sampled ones. */

#include "filters/evaluate/truth.h"
#include "filters/math/codes.h"
#include "filters/math/random.h"
#include "filters/math/sort.h"
#include "pipes/sharing.h"

#include <math.h>

typedef struct {
    int64_t negatives;
} settings;

enum { BATCH_ROWS = 1 << 16 };

static const option options[] = {
    OPTION_INT(settings, negatives, 99, .min = 1,
               .help = "how many unseen items to add for each user"),
    {0},
};

/* Items are drawn and listed by their places in id order, so no file's order has any effect. */
typedef struct {
    pair_rows truth;
    pair_rows train;
    int32_t items;
    int32_t *by_place; /* [items]: the codes, in id order */
    int32_t *place_of; /* [items] */
    int32_t *known_to; /* [items]: the latest user, from 1, who has the item or drew it */
    keyed_row *list;   /* [2 * items]: one user's candidates, as place and code */
    int32_t length;
} sampler;

static void add_candidate(sampler *self, int32_t user, int32_t item) {
    if (self->known_to[item] == user + 1)
        return;
    self->known_to[item] = user + 1;
    self->list[self->length++] = (keyed_row){self->place_of[item], item};
}

static void add_rows(sampler *self, int32_t user, const pair_rows *pairs) {
    for (int32_t at = pairs->by_user.starts[user]; at < pairs->by_user.starts[user + 1]; at++)
        add_candidate(self, user, pairs->items->codes[pairs->by_user.rows[at]]);
}

/* Fills the list, and returns how many negatives it holds. */
static int64_t draw_candidates(sampler *self, int32_t user, int64_t wanted, generator draws) {
    self->length = 0;
    add_rows(self, user, &self->truth);
    int32_t true_items = self->length;
    /* The training items are listed only to mark them as known. */
    add_rows(self, user, &self->train);
    int64_t unseen = self->items - self->length;
    self->length = true_items;

    for (int32_t item = 0; unseen <= wanted && item < self->items; item++)
        add_candidate(self, user, item);
    while (unseen > wanted && self->length - true_items < wanted)
        add_candidate(self, user, self->by_place[random_below(&draws, (uint64_t)self->items)]);
    sort_rows(self->list, self->list + self->length, self->length);
    return self->length - true_items;
}

static status prepare(stage *self, sampler *job) {
    arena *memory = stage_arena(self);
    TRY(truth_read(self, NAN, &job->truth));
    TRY(truth_read_answers(self, "train", NULL, &job->truth, &job->train));
    job->items = job->train.items->words->count;
    job->by_place = dictionary_order(memory, job->train.items->words);
    job->place_of = NEW(memory, int32_t, job->items);
    for (int32_t place = 0; place < job->items; place++)
        job->place_of[job->by_place[place]] = place;
    job->known_to = NEW(memory, int32_t, job->items);
    job->list = NEW(memory, keyed_row, 2 * (int64_t)job->items);
    return OK;
}

static status run(stage *self) {
    const settings *with = stage_settings(self);
    arena *memory = stage_arena(self);
    sampler job = {0};
    TRY(prepare(self, &job));
    const table *judged = truth_users(memory, &job.truth);
    const uint64_t *seeds = dictionary_hashes(memory, job.truth.users->words, stage_seed(self));
    table *batch = table_new(memory);
    column *users = table_add(batch, "user", COLUMN_TEXT, job.truth.users->words);
    column *items = table_add(batch, "item", COLUMN_TEXT, job.train.items->words);
    int64_t short_lists = 0;
    for (int64_t row = 0; row < judged->rows; row++) {
        int32_t user = judged->columns[0]->codes[row];
        generator draws = random_stream(seeds[user], 0);
        short_lists += draw_candidates(&job, user, with->negatives, draws) < with->negatives;
        if (batch->rows >= BATCH_ROWS) {
            TRY(stage_emit(self, "rows", batch));
            table_resize(batch, 0);
        }
        int64_t first = batch->rows;
        table_resize(batch, first + job.length);
        for (int32_t at = 0; at < job.length; at++) {
            users->codes[first + at] = user;
            items->codes[first + at] = job.list[at].row;
        }
    }
    if (short_lists > 0)
        report_note("%s of %s users have fewer than %s unseen items, and get them all",
                    text_count(short_lists).text, text_count(judged->rows).text,
                    text_count(with->negatives).text);
    return stage_emit(self, "rows", batch);
}

const filter clean_candidates = {
    .name = "clean.candidates",
    .summary = "Hide each user's held-out items among sampled ones",
    .details =
        "Negatives are drawn evenly, without repeats, from the items of both inputs that the "
        "user has in neither. A user's candidates come in id order, which says nothing of "
        "which are true. Score them with predict.pairs and judge the scores with "
        "evaluate.ranking. Such figures are higher than those against all items, and can "
        "order models differently.",
    .inputs = PORTS({"truth", "interactions", "the held-out rows"},
                    {"train", "interactions", "what the users have seen"}),
    .outputs = PORTS({"rows", "interactions", "user and item, for each candidate"}),
    .options = options,
    .run = run,
    .sharing = SHARED_BY_ROUND(),
};
