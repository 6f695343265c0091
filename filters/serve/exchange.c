#include "filters/serve/exchange.h"

#include "filters/serve/gate.h"
#include "filters/serve/limits.h"
#include "filters/serve/live.h"
#include "filters/serve/queue.h"
#include "filters/serve/router.h"
#include "pipes/events.h"

#include <omp.h>

/* A refused body up to this size is read and dropped, since many clients read no reply before they
 * have sent it all. */
enum { LARGEST_DROPPED = 4 * LARGEST_BODY };

struct exchange {
    service *host;
    seat *seat;
    request asked;
    reply out;
    bool answered;
    char *body;
    size_t length;
    double received;
};

exchange *exchange_new(service *host, struct MHD_Connection *connection, seat *own,
                       const char *query) {
    arena *memory = arena_new(NULL);
    exchange *self = NEW(memory, exchange, 1);
    self->host = host;
    self->seat = own;
    self->asked = (request){.memory = memory, .service = host, .connection = connection};
    self->asked.peer =
        mhd.MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CLIENT_ADDRESS)->client_addr;
    char *copy = text_from(memory, span_of(query));
    self->asked.query = copy;
    while ((copy = strchr(copy, '+')))
        *copy = ' ';
    self->out.code = 200;
    self->out.memory = memory;
    seat_enter(own, SEAT_READING);
    return self;
}

void exchange_end(exchange *self) {
    if (self->length > 0)
        self->host->bodies_held -= (long)self->length;
    seat_enter(self->seat, SEAT_IDLE);
    arena_destroy(self->asked.memory);
}

/* The cause of a failure is for the operator: it may name files. */
static void settle(exchange *self, status outcome) {
    self->answered = true;
    if (outcome == REFUSED)
        reply_error(&self->out, self->out.code >= 400 ? self->out.code : 400);
    if (outcome != FAILED)
        return;
    fprintf(stderr, "%s %s failed: %s\n", self->asked.method, self->asked.route->path,
            error_message());
    error_set("the server failed; its log says why");
    reply_error(&self->out, 500);
}

static status refuse_as_busy(reply *out) {
    reply_header(out, "Retry-After", "1");
    return reply_refuse(out, 503, "the server is busy; try again");
}

static status check_body_size(exchange *self, size_t bytes) {
    int limit = self->asked.route->needs == NEEDS_NOTHING ? LARGEST_SMALL_BODY : LARGEST_BODY;
    if (bytes > (size_t)limit)
        return reply_refuse(&self->out, 413, "this body may have at most %s bytes",
                            text_count(limit).text);
    return OK;
}

static bool is_json(const char *type) {
    const char *wanted = "application/json";
    return type && strcspn(type, "; \t") == strlen(wanted) &&
           strncasecmp(type, wanted, strlen(wanted)) == 0;
}

static status check_head(exchange *self, const char *path, int64_t declared) {
    request *asked = &self->asked;
    TRY(router_find(self->host->routes, path, asked, &self->out));
    TRY(gate_admit(asked, &self->out));
    TRY(check_body_size(self, (size_t)declared));
    if (!route_takes_body(asked->route))
        return OK;
    const char *encoding = request_header(asked, "Content-Encoding");
    if (encoding && strcasecmp(encoding, "identity") != 0)
        return reply_refuse(&self->out, 415, "send the body uncompressed");
    if (!is_json(request_header(asked, "Content-Type")))
        return reply_refuse(&self->out, 415, "send JSON, with Content-Type: application/json");
    return OK;
}

static status take_piece(exchange *self, span piece) {
    TRY(check_body_size(self, self->length + piece.length));
    if (self->length >= LARGEST_SMALL_BODY && self->host->bodies_held > MOST_BODY_BYTES)
        return refuse_as_busy(&self->out);
    self->body = arena_reserve(self->asked.memory, self->body, self->length + piece.length, 1);
    memcpy(self->body + self->length, piece.start, piece.length);
    self->length += piece.length;
    self->host->bodies_held += (long)piece.length;
    return OK;
}

static void answer(exchange *self) {
    request *asked = &self->asked;
    omp_set_num_threads(1); /* requests are what runs in parallel */
    status outcome = router_read_fields(asked, (span){self->body, self->length});
    if (outcome == OK) {
        asked->edition = live_hold(self->host->live);
        outcome = asked->route->handle(asked, &self->out);
        live_release(asked->edition);
        if (outcome == REFUSED && self->out.code < 400)
            self->out.code = 422;
    }
    settle(self, outcome);
}

void exchange_answer_aside(void *context) {
    exchange *self = context;
    answer(self);
    mhd.MHD_resume_connection(self->asked.connection);
}

static enum MHD_Result send_reply(exchange *self) {
    reply *out = &self->out;
    struct MHD_Response *response =
        mhd.MHD_create_response_from_buffer(out->length, out->bytes, MHD_RESPMEM_PERSISTENT);
    if (!response)
        return MHD_NO;
    if (out->length > 0)
        mhd.MHD_add_response_header(response, "Content-Type",
                                    out->type ? out->type : "application/json");
    mhd.MHD_add_response_header(response, "Cache-Control", "no-store");
    mhd.MHD_add_response_header(response, "X-Content-Type-Options", "nosniff");
    mhd.MHD_add_response_header(response, "Cross-Origin-Resource-Policy", "same-origin");
    if (self->host->closing)
        mhd.MHD_add_response_header(response, "Connection", "close");
    for (int at = 0; at < out->header_count; at++)
        mhd.MHD_add_response_header(response, out->headers[at][0], out->headers[at][1]);
    meters_count(self->host->meters, self->asked.route, out->code,
                 self->received > 0 ? clock_seconds() - self->received : 0);
    seat_enter(self->seat, SEAT_WRITING);
    enum MHD_Result queued =
        mhd.MHD_queue_response(self->asked.connection, (unsigned)out->code, response);
    mhd.MHD_destroy_response(response);
    return queued;
}

/* A reply that is sent now ends the connection, so most wait for the request's end. */
static enum MHD_Result after_head(exchange *self, const char *path) {
    const char *length = request_header(&self->asked, "Content-Length");
    int64_t declared = 0;
    if (length && !text_to_integer(span_of(length), &declared))
        declared = INT64_MAX;
    status outcome = check_head(self, path, declared);
    if (outcome == OK)
        return MHD_YES;
    settle(self, outcome);
    bool at_once = declared > LARGEST_DROPPED || request_header(&self->asked, "Expect");
    return at_once ? send_reply(self) : MHD_YES;
}

static lane choose_lane(const exchange *self) {
    const route *taken = self->asked.route;
    if (taken->scores && live_is_slow(self->host->live))
        return LANE_SLOW;
    return taken->lane == LANE_QUICK && self->length > LARGEST_SMALL_BODY ? LANE_BATCH
                                                                          : taken->lane;
}

static enum MHD_Result after_body(exchange *self) {
    if (self->answered)
        return send_reply(self);
    self->received = clock_seconds();
    seat_enter(self->seat, SEAT_WORKING);
    lane chosen = choose_lane(self);
    if (chosen == LANE_QUICK) {
        answer(self);
    } else if (queue_reserve(self->host->lanes[chosen])) {
        mhd.MHD_suspend_connection(self->asked.connection);
        queue_add(self->host->lanes[chosen], self);
        return MHD_YES;
    } else {
        settle(self, refuse_as_busy(&self->out));
    }
    return send_reply(self);
}

enum MHD_Result exchange_advance(exchange *self, const char *method, const char *path, span piece) {
    if (!self->asked.method) {
        self->asked.method = method;
        return after_head(self, path);
    }
    if (piece.length == 0)
        return after_body(self);
    if (!self->answered && take_piece(self, piece) != OK)
        settle(self, REFUSED);
    return MHD_YES;
}
