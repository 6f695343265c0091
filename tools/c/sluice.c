#include "tools/c/sluice.h"

#include "tools/c/guest.h"

#include <errno.h>

static status converse(arena *memory, const filter *described) {
    TRY(guest_open(memory));
    TRY(describe_filter(described));
    stage *self = rounds_start(memory, described);
    for (const frame *in;;) {
        TRY(guest_next(&in));
        if (frame_is(in, "finish"))
            break;
        TRY(frame_is(in, "run") ? rounds_run(self, in) : frame_unexpected(in));
    }
    TRY(rounds_finish(self));
    return describe_uses();
}

/* Leaving at once could lose the frame, so this waits for the host to end the program. */
static void tell_host(arena *memory, status outcome) {
    framer *out = guest_framer(memory);
    framer_begin(out, "error", 2);
    pack_text(out, "text", error_message());
    pack_flag(out, "refused", outcome == REFUSED);
    const frame *unread;
    for (status heard = framer_send(out); heard == OK;)
        heard = guest_next(&unread);
}

int filter_main(const filter *described) {
    SCRATCH(memory);
    setvbuf(stdout, NULL, _IOLBF, 0);
    status outcome = converse(memory, described);
    if (outcome != OK && guest_is_heard())
        tell_host(memory, outcome);
    else if (outcome != OK)
        fprintf(stderr, "%s: %s\n", program_invocation_short_name, error_message());
    return (int)outcome;
}
