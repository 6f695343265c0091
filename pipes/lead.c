#include "pipes/lead.h"

#include "pipes/codec.h"
#include "pipes/commons.h"
#include "pipes/merger.h"
#include "pipes/schema.h"
#include "pipes/sharing.h"
#include "pipes/tether.h"

enum { EVERYONE = -1, BATCHES_AHEAD = 4 };

typedef struct {
    tether line;
    tether_receipt done;
    bool busy;     /* with a round of its own */
    backlog early; /* of rounds or pieces whose turn has not come */
} follower;

typedef struct {
    round_label label;
    int replica;
} dealt_round;

struct lead {
    stage *host;
    const stage_orders *orders;
    share_kind kind;
    inlet *const *inlets;
    glimpse *seen;
    merger *merger;
    switchboard *board;
    follower *replicas;
    int count;

    int64_t batches_dealt;
    int64_t pieces_merged; /* since the last sum */
    int *grantees;         /* [grants]: who has each piece from number `count` on */
    int grants;

    dealt_round *rounds;
    int rounds_dealt, rounds_merged;
    arena *dealing_memory;
    bool no_more_rounds;
    status fault; /* in the input, after the rounds dealt */
    const char *fault_message;
};

status lead_open(stage *host, const stage_orders *orders, switchboard *board, inlet *const *inlets,
                 glimpse *seen, lead **result) {
    arena *memory = stage_lasting_arena(host);
    int count = orders->members - 1;
    if (filter_shares(orders->filter) == SHARE_NOTHING)
        return refuse("%s cannot have replicas", orders->filter->name);
    if (orders->to_members.count != count || orders->from_members.count != count)
        return refuse("a lead needs an address to each of its replicas, and one from each");
    lead *self = *result = NEW(memory, lead, 1);
    *self = (lead){.host = host,
                   .orders = orders,
                   .kind = filter_shares(orders->filter),
                   .inlets = inlets,
                   .seen = seen,
                   .merger = merger_new(host, count),
                   .board = switchboard_beside(memory, board),
                   .replicas = NEW(memory, follower, count),
                   .count = count,
                   .dealing_memory = arena_new(memory)};
    switchboard_spool_while_sending(self->board);
    for (int i = 0; i < count; i++) {
        self->replicas[i].early.memory = memory;
        TRY(tether_open(memory, self->board, orders->to_members.values[i],
                        orders->from_members.values[i], &self->replicas[i].line));
    }
    return OK;
}

static status note_done(follower *from, const frame *done) {
    span counts;
    TRY(tether_unpack(done, &(int){0}, &counts));
    if (!frame_is(done, "done") || counts.length != sizeof from->done)
        return fail(OUT_OF_STEP);
    memcpy(&from->done, counts.start, counts.length);
    return OK;
}

/* The next frame of any replica. */
static status hear_any(lead *self, follower **from, const frame **in) {
    edge *ready;
    TRY(receiver_any(self->board, &ready));
    for (*from = self->replicas; (*from)->line.in != ready;)
        ++*from;
    return receiver_next(ready, in);
}

/* Sharing within a round. */

static status grant(lead *self, follower *to) {
    framer_begin(to->line.out, "grant", 1);
    pack_integer(to->line.out, "piece", (int64_t)self->count + self->grants);
    PUSH(stage_lasting_arena(self->host), self->grantees, self->grants) =
        (int)(to - self->replicas);
    return framer_send(to->line.out);
}

/* Once replicas ask for pieces, each is heard at once, and what comes before its turn is put by. */
static status await_piece(lead *self, follower *awaited, const frame **in) {
    TRY(backlog_take(&awaited->early, in));
    while (!*in) {
        follower *from = awaited;
        TRY(self->grants ? hear_any(self, &from, in) : receiver_next(from->line.in, in));
        bool wants = frame_is(*in, "want");
        if (!wants && from == awaited)
            break;
        TRY(wants ? grant(self, from) : backlog_add(&from->early, (*in)->bytes));
        *in = NULL;
    }
    return OK;
}

static status merge_to_mark(lead *self, int replica, const frame **mark) {
    for (bool is_mark = false; !is_mark;) {
        TRY(await_piece(self, &self->replicas[replica], mark));
        TRY(merger_take(self->merger, replica, *mark, &is_mark));
    }
    return OK;
}

/* Each piece that was merged began with a `want`, if any did, so the next one has been granted. */
static int next_turn(lead *self) {
    int64_t piece = self->pieces_merged++;
    if (piece >= self->count && piece - self->count < self->grants)
        return self->grantees[piece - self->count];
    return (int)(piece % self->count);
}

static status merge_batch(lead *self) {
    const frame *mark;
    TRY(merge_to_mark(self, next_turn(self), &mark));
    return frame_is(mark, "piece") ? OK : fail(STOPPED_EARLY);
}

static status answer_sums(lead *self, const frame *const *marks) {
    SCRATCH(scratch);
    span first;
    TRY(tether_unpack(marks[0], &(int){0}, &first));
    size_t words = first.length / sizeof(uint64_t) + 1;
    uint64_t *total = NEW(scratch, uint64_t, words);
    uint64_t *aligned = NEW(scratch, uint64_t, words);
    for (int i = 0; i < self->count; i++) {
        span own;
        TRY(tether_unpack(marks[i], &(int){0}, &own));
        if (!frame_is(marks[i], "sum") || own.length != first.length)
            return fail(OUT_OF_STEP);
        if (own.length)
            memcpy(aligned, own.start, own.length);
        for (size_t at = 0; at < words; at++)
            total[at] += aligned[at];
    }
    for (int i = 0; i < self->count; i++)
        TRY(tether_send(&self->replicas[i].line, "sum", 0, (span){(char *)total, first.length}));
    return OK;
}

/* Takes the pieces in order, until the replicas have all come to one mark. marks: [count] */
static status merge_pieces(lead *self, const frame **marks) {
    int turn;
    do {
        turn = next_turn(self);
        TRY(merge_to_mark(self, turn, &marks[turn]));
    } while (frame_is(marks[turn], "piece"));
    self->pieces_merged = self->grants = 0;
    for (int i = 0; i < self->count; i++)
        if (i != turn)
            TRY(merge_to_mark(self, i, &marks[i]));
    return OK;
}

static status merge_everyone(lead *self) {
    SCRATCH(scratch);
    const frame **marks = NEW(scratch, const frame *, self->count);
    for (;;) {
        TRY(merge_pieces(self, marks));
        if (!frame_is(marks[0], "sum"))
            break;
        TRY(answer_sums(self, marks));
    }
    for (int i = 0; i < self->count; i++) {
        TRY(note_done(&self->replicas[i], marks[i]));
        if (self->replicas[i].done.threads != self->replicas[0].done.threads)
            return refuse("every replica needs the same number of threads; set OMP_NUM_THREADS");
    }
    return OK;
}

/* Dealing. */

static bool is_among(int replica, int receivers) {
    return receivers == EVERYONE || receivers == replica;
}

static status glimpse_columns(lead *self, const frame *columns) {
    SCRATCH(scratch);
    decoder layout = {.memory = scratch};
    TRY(decode(&layout, columns));
    glimpse_input(self->seen, layout.rows);
    return OK;
}

/* Every replica gets all the words, so a batch looks to it as it would to one process. */
static status deal_input(lead *self, int position, int receivers) {
    for (;;) {
        const frame *in;
        int64_t rows;
        TRY_AT(inlet_next_frame(self->inlets[position], &in, &rows), "input '%s'",
               self->orders->filter->inputs[position].name);
        if (!in)
            return OK;
        if (frame_is(in, "columns"))
            TRY(glimpse_columns(self, in));
        bool is_batch = self->kind == SHARE_BATCHES && position == 0 && rows > 0;
        int to = is_batch ? (int)(self->batches_dealt++ % self->count) : receivers;
        for (int i = 0; i < self->count; i++)
            if (is_among(i, to))
                TRY(tether_send(&self->replicas[i].line, "carried", position, in->bytes));
        if (self->batches_dealt - self->pieces_merged > (int64_t)BATCHES_AHEAD * self->count)
            TRY(merge_batch(self));
    }
}

static status announce(lead *self, const round_label *label, framer *out) {
    TRY(encode_round(out, label));
    for (int i = 0; i < MOST_PORTS; i++)
        for (int source = 0; source < self->orders->inputs[i].count; source++)
            TRY(encode_round(out, inlet_source_round(self->inlets[i], source)));
    return OK;
}

/* Whether one runner has started the lead and all the replicas on its own machine. */
static bool are_together(const stage_orders *orders) {
    bool together = orders->patience == 0;
    for (int i = 0; i < orders->to_members.count; i++)
        together &= strncmp(orders->to_members.values[i], "ipc://", strlen("ipc://")) == 0;
    return together;
}

/* Nothing is then left of these inputs to be dealt. */
static status share_trees(lead *self) {
    for (int position = 0; position < MOST_PORTS; position++) {
        if (!self->inlets[position])
            continue;
        const port *input = &self->orders->filter->inputs[position];
        if (!schema_is_parts(input->type) || input->several)
            continue;
        const char *path;
        TRY_AT(commons_fill(stage_arena(self->host), self->inlets[position], &path), "input '%s'",
               input->name);
        for (int i = 0; i < self->count; i++)
            TRY(tether_send(&self->replicas[i].line, "commons", position, span_of(path)));
    }
    return OK;
}

static status deal_round(lead *self, const round_label *label, int receivers) {
    if (self->kind == SHARE_PIECES && are_together(self->orders) && commons_possible())
        TRY(share_trees(self));
    for (int i = 0; i < self->count; i++)
        if (is_among(i, receivers))
            TRY(announce(self, label, self->replicas[i].line.out));
    self->batches_dealt = 0;
    /* Batches come last: a replica may need all the rest before it can work on one. */
    int first = self->kind == SHARE_BATCHES;
    for (int i = first; i < first + MOST_PORTS; i++)
        if (self->inlets[i % MOST_PORTS])
            TRY(deal_input(self, i % MOST_PORTS, receivers));
    for (int i = 0; i < self->count; i++)
        if (is_among(i, receivers))
            TRY(tether_say(&self->replicas[i].line, "dealt"));
    return OK;
}

/* Sharing by round: a replica gets the next as soon as it is idle. */

static status deal_next_round(lead *self, int replica) {
    arena *lasting = stage_lasting_arena(self->host);
    const round_label *label;
    arena_clear(self->dealing_memory);
    TRY(inlets_next_round(self->dealing_memory, self->inlets, MOST_PORTS, &label));
    self->no_more_rounds = !label;
    if (!label)
        return OK;
    TRY(deal_round(self, label, replica));
    self->replicas[replica].busy = true;
    dealt_round dealt = {*label, replica};
    dealt.label.key = text_from(lasting, span_of(label->key));
    PUSH(lasting, self->rounds, self->rounds_dealt) = dealt;
    return OK;
}

/* A fault in the input waits until the rounds before it are merged: they may hold an earlier one.
 */
static void deal_to_idle(lead *self) {
    for (int i = 0; i < self->count && !self->no_more_rounds && self->fault == OK; i++)
        if (!self->replicas[i].busy && (self->fault = deal_next_round(self, i)) != OK)
            self->fault_message =
                text_from(stage_lasting_arena(self->host), span_of(error_message()));
}

status lead_next_round(lead *self, const round_label **label) {
    deal_to_idle(self);
    *label = NULL;
    if (self->rounds_merged < self->rounds_dealt)
        *label = &self->rounds[self->rounds_merged].label;
    else if (self->fault != OK)
        error_set("%s", self->fault_message);
    return *label ? OK : self->fault;
}

/* The next frame of the replica whose turn it is. What the others send meanwhile is put by. */
static status await_replica(lead *self, follower *awaited, const frame **in) {
    TRY(backlog_take(&awaited->early, in));
    while (!*in) {
        follower *from;
        deal_to_idle(self);
        TRY(hear_any(self, &from, in));
        from->busy = !frame_is(*in, "done");
        if (from != awaited) {
            TRY(backlog_add(&from->early, (*in)->bytes));
            *in = NULL;
        }
    }
    return OK;
}

static status merge_oldest_round(lead *self) {
    int replica = self->rounds[self->rounds_merged++].replica;
    follower *own = &self->replicas[replica];
    for (;;) {
        const frame *in;
        bool is_mark;
        TRY(await_replica(self, own, &in));
        TRY(merger_take(self->merger, replica, in, &is_mark));
        if (frame_is(in, "turn"))
            TRY(tether_say(&own->line, "turn"));
        else if (is_mark)
            return note_done(own, in);
    }
}

status lead_run(lead *self) {
    if (self->kind == SHARE_ROUNDS) {
        TRY(merge_oldest_round(self));
    } else {
        TRY(deal_round(self, stage_round(self->host), EVERYONE));
        TRY(merge_everyone(self));
    }
    merger_clear(self->merger);
    return OK;
}

status lead_finish(lead *self) {
    /* It is printed, not noted: the record of a stage does not depend on its replicas. */
    if (self->kind == SHARE_ROUNDS && self->rounds_dealt == 1)
        fprintf(stderr, "replicas share this stage by round, and there was only one\n");
    for (int i = 0; i < self->count; i++) {
        TRY(tether_say(&self->replicas[i].line, "finish"));
        TRY(outlet_end(self->replicas[i].line.outlet));
    }
    TRY(merge_everyone(self));
    for (int i = 0; i < self->count; i++)
        TRY(tether_expect(&self->replicas[i].line, "end", &(const frame *){NULL}));
    for (int i = 0; i < self->count; i++)
        TRY(outlet_wait(self->replicas[i].line.outlet));
    return OK;
}

int64_t lead_rows_read(const lead *self, int input) {
    bool divided = self->kind == SHARE_ROUNDS || (self->kind == SHARE_BATCHES && input == 0);
    int64_t rows = 0;
    for (int i = 0; i < (divided ? self->count : 1); i++)
        rows += self->replicas[i].done.rows_read[input];
    return rows;
}
