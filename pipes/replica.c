#include "pipes/replica.h"

#include "pipes/codec.h"
#include "pipes/commons.h"
#include "pipes/events.h"
#include "pipes/sharing.h"
#include "pipes/tether.h"

#include <omp.h>
#include <pthread.h>
#include <sys/param.h>

typedef struct {
    replica *owner;
    int position;
    backlog early;
    const char *commons; /* the path of this round's tree, if it is not dealt */
} input_lane;

typedef struct {
    replica *owner;
    int position;
    framer *out;
    encoder *encoder; /* NULL until the round's first rows */
} output_lane;

struct replica {
    const stage_orders *orders;
    share_kind kind;
    int number, count; /* from 0, among the replicas alone */
    tether lead;
    pthread_mutex_t sending; /* reports come from any thread */
    bool lost_frame;         /* an edge failed where that could not be returned */

    inlet **inlets;
    input_lane inputs[MOST_PORTS];
    frame *carried;
    bool all_dealt;
    output_lane outputs[MOST_PORTS];
    arena *round_memory;

    int64_t pieces; /* claimed by anyone, since the last sum */
    bool in_piece;
    bool awaits_grant;
    int64_t granted; /* its next piece */
    bool gave_empty_batch;
    table *first_batch; /* it waits behind the empty one */
};

/* Whether what it emits and reports now is not also another replica's. */
static bool is_heard(const replica *self) {
    return self->kind == SHARE_ROUNDS || self->in_piece || self->number == 0;
}

static status send_up(replica *self, const char *kind, int position, span bytes) {
    pthread_mutex_lock(&self->sending);
    status outcome = tether_send(&self->lead, kind, position, bytes);
    self->lost_frame |= outcome != OK;
    pthread_mutex_unlock(&self->sending);
    return outcome;
}

static status carry_output(void *to, span bytes) {
    const output_lane *lane = to;
    return send_up(lane->owner, "carried", lane->position, bytes);
}

static void carry_event(void *to, json_t *event) {
    replica *self = to;
    char *text = is_heard(self) ? json_dumps(event, JSON_COMPACT) : NULL;
    if (text)
        send_up(self, "event", 0, span_of(text));
    free(text);
}

/* Takes the lead's next frame of input. Gives the position -1 once all is dealt. */
static status take_dealt(replica *self, int *position, span *bytes) {
    const frame *in;
    *position = -1;
    if (self->all_dealt)
        return OK;
    TRY(receiver_next(self->lead.in, &in));
    self->all_dealt = frame_is(in, "dealt");
    return self->all_dealt ? OK : tether_unpack(in, position, bytes);
}

static status take_all_dealt(replica *self, bool keep) {
    for (;;) {
        int position;
        span bytes;
        TRY(take_dealt(self, &position, &bytes));
        if (position < 0)
            return OK;
        if (keep)
            TRY(backlog_add(&self->inputs[position].early, bytes));
    }
}

static status next_input(void *from, const frame **in) {
    input_lane *lane = from;
    replica *self = lane->owner;
    TRY(backlog_take(&lane->early, in));
    while (!*in) {
        int position;
        span bytes;
        TRY(take_dealt(self, &position, &bytes));
        if (position < 0)
            return fail("the stream ended within a round");
        if (position == lane->position) {
            *in = self->carried;
            return frame_parse(self->carried, bytes);
        }
        TRY(backlog_add(&self->inputs[position].early, bytes));
    }
    return OK;
}

status replica_open(arena *memory, switchboard *board, const stage_orders *orders, inlet **inlets,
                    replica **result) {
    if (orders->to_members.count != 1 || orders->from_members.count != 1)
        return refuse("a replica needs one address to its lead, and one from it");
    replica *self = *result = NEW(memory, replica, 1);
    *self = (replica){.orders = orders,
                      .kind = filter_shares(orders->filter),
                      .number = orders->member - 1,
                      .count = orders->members - 1,
                      .sending = PTHREAD_MUTEX_INITIALIZER,
                      .inlets = inlets,
                      .all_dealt = true,
                      .carried = frame_new(memory),
                      .round_memory = arena_new(memory)};
    for (int i = 0; i < MOST_PORTS; i++) {
        self->inputs[i] = (input_lane){self, i, {.memory = memory}};
        self->outputs[i] =
            (output_lane){self, i, framer_new(memory, carry_output, &self->outputs[i])};
        if (orders->inputs[i].count)
            inlets[i] = inlet_dealt(memory, orders->filter->inputs[i].type, orders->inputs[i].count,
                                    (frame_supply){next_input, &self->inputs[i]});
    }
    TRY(tether_open(memory, board, orders->to_members.values[0], orders->from_members.values[0],
                    &self->lead));
    events_divert(memory, carry_event, self);
    return OK;
}

static void forget_outputs(replica *self) {
    arena_clear(self->round_memory);
    for (int i = 0; i < MOST_PORTS; i++)
        self->outputs[i].encoder = NULL;
}

static status begin_inlet(replica *self, arena *memory, int position) {
    int count = self->orders->inputs[position].count;
    round_label *labels = NEW(memory, round_label, count);
    for (int i = 0; i < count; i++) {
        const frame *in;
        TRY(tether_expect(&self->lead, "round", &in));
        TRY(decode_round(memory, in, &labels[i]));
    }
    backlog_clear(&self->inputs[position].early);
    inlet_begin_round(self->inlets[position], memory, labels);
    return OK;
}

/* Gives the first frame after them. */
static status take_commons(replica *self, arena *memory, const frame **in) {
    for (;;) {
        TRY(receiver_next(self->lead.in, in));
        if (!frame_is(*in, "commons"))
            return OK;
        int position;
        span path;
        TRY(tether_unpack(*in, &position, &path));
        self->inputs[position].commons = text_from(memory, path);
    }
}

status replica_next_round(replica *self, arena *memory, const round_label **label) {
    const frame *in;
    *label = NULL;
    TRY(take_commons(self, memory, &in));
    if (frame_is(in, "finish"))
        return OK;
    round_label *dealt = NEW(memory, round_label, 1);
    TRY(frame_is(in, "round") ? decode_round(memory, in, dealt) : frame_unexpected(in));
    for (int i = 0; i < MOST_PORTS; i++)
        if (self->inlets[i])
            TRY(begin_inlet(self, memory, i));
    *label = dealt;
    self->all_dealt = self->gave_empty_batch = false;
    /* The lead must get past this round to deal the next to another replica. */
    return self->kind == SHARE_ROUNDS ? take_all_dealt(self, true) : OK;
}

static void end_piece(replica *self) {
    if (self->in_piece)
        send_up(self, "piece", 0, span_of(""));
    self->in_piece = false;
}

static status read_grant(replica *self) {
    const frame *in;
    TRY(take_all_dealt(self, true));
    TRY(tether_expect(&self->lead, "grant", &in));
    return field_integer(&in->tree.data, "piece", &self->granted);
}

static void take_grant(replica *self) {
    if (self->awaits_grant && read_grant(self) != OK)
        self->lost_frame = true;
    self->awaits_grant = false;
}

static void end_pieces(replica *self) {
    end_piece(self);
    take_grant(self);
    self->pieces = 0;
}

static status report_failure(replica *self, status outcome) {
    SCRATCH(scratch);
    const char *message = text_from(scratch, span_of(error_message()));
    TRY(send_up(self, outcome == REFUSED ? "refused" : "failed", 0, span_of(message)));
    const frame *in;
    while (receiver_next(self->lead.in, &in) == OK)
        continue;
    error_set("%s", message);
    return outcome;
}

status replica_conclude(replica *self, status outcome) {
    if (outcome == OK && self->kind == SHARE_BATCHES && (self->in_piece || self->first_batch))
        outcome = fail(STOPPED_EARLY);
    if (outcome != OK)
        return report_failure(self, outcome);
    end_pieces(self);
    forget_outputs(self);
    if (self->lost_frame)
        return fail("cannot reach the lead of the stage");
    tether_receipt done = {.threads = omp_get_max_threads()};
    for (int i = 0; i < MOST_PORTS; i++)
        done.rows_read[i] = self->inlets[i] ? inlet_row_count(self->inlets[i]) : 0;
    TRY(send_up(self, "done", 0, (span){(const char *)&done, sizeof done}));
    return take_all_dealt(self, false);
}

status replica_end(replica *self) {
    const frame *in;
    TRY(outlet_end(self->lead.outlet));
    TRY(tether_expect(&self->lead, "end", &in));
    return outlet_wait(self->lead.outlet);
}

status replica_next(replica *self, int input, table **batch) {
    if (self->kind != SHARE_BATCHES || input != 0)
        return inlet_next(self->inlets[input], batch);
    end_piece(self);
    *batch = self->first_batch;
    self->first_batch = NULL;
    if (!*batch)
        TRY(inlet_next(self->inlets[input], batch));
    self->in_piece = *batch && self->gave_empty_batch;
    if (*batch && !self->gave_empty_batch && (*batch)->rows) {
        self->first_batch = *batch;
        *batch = table_view(self->round_memory, *batch, 0, 0);
    }
    self->gave_empty_batch = true;
    return OK;
}

status replica_read_parts(replica *self, arena *memory, int input, parts **tree) {
    const char *commons = self->inputs[input].commons;
    return commons ? commons_open(memory, commons, tree)
                   : inlet_read_parts(self->inlets[input], tree);
}

status replica_emit(replica *self, int output, const table *rows) {
    output_lane *lane = &self->outputs[output];
    if (!is_heard(self))
        return OK;
    if (!lane->encoder)
        lane->encoder = encoder_new(self->round_memory, lane->out);
    return encode_rows(lane->encoder, rows);
}

status replica_emit_parts(replica *self, int output, const parts *tree) {
    if (!is_heard(self))
        return OK;
    TRY(encode_parts(self->outputs[output].out, tree));
    return send_up(self, "tree", output, span_of(""));
}

status replica_begin_round(replica *self, const round_label *label) {
    if (self->kind != SHARE_ROUNDS)
        return fail("a filter that makes rounds can be shared only by round");
    forget_outputs(self);
    return encode_round(self->lead.out, label);
}

status replica_await_turn(void *waiter) {
    replica *self = waiter;
    if (self->kind != SHARE_ROUNDS)
        return OK;
    TRY(send_up(self, "turn", 0, span_of("")));
    return tether_expect(&self->lead, "turn", &(const frame *){NULL});
}

bool replica_owns(const replica *self, int64_t piece) {
    return self->kind != SHARE_PIECES || piece % self->count == self->number;
}

bool replica_claim(replica *self) {
    if (self->kind != SHARE_PIECES)
        return true;
    end_piece(self);
    return self->in_piece = replica_owns(self, self->pieces++);
}

/* It asks for its next piece as it begins one, so that the answer has come by then. */
bool replica_claim_if_free(replica *self) {
    if (self->kind != SHARE_PIECES)
        return true;
    end_piece(self);
    take_grant(self);
    if (self->pieces == 0)
        self->granted = self->number;
    self->awaits_grant = self->in_piece = self->pieces++ == self->granted;
    if (self->in_piece)
        send_up(self, "want", 0, span_of(""));
    return self->in_piece;
}

status replica_add_up(replica *self, void *array, size_t bytes) {
    if (self->kind == SHARE_ROUNDS)
        return OK;
    end_pieces(self);
    TRY(take_all_dealt(self, true));
    size_t at = 0;
    do {
        span own = {(const char *)array + at, MIN(bytes - at, USUAL_FRAME)};
        const frame *in;
        span total;
        TRY(send_up(self, "sum", 0, own));
        TRY(tether_expect(&self->lead, "sum", &in));
        TRY(tether_unpack(in, &(int){0}, &total));
        if (total.length != own.length)
            return frame_unexpected(in);
        if (total.length)
            memcpy((char *)array + at, total.start, total.length);
        at += total.length;
    } while (at < bytes);
    return OK;
}
