/* pipes/report.h, as frames. What the host no longer hears is printed, and it shows that. */
#include "tools/c/guest.h"

#include <stdatomic.h>

static framer *begin(arena *memory, const char *kind, int fields) {
    framer *out = guest_framer(memory);
    framer_begin(out, kind, fields);
    return out;
}

void report_note(const char *format, ...) {
    SCRATCH(scratch);
    va_list arguments;
    va_start(arguments, format);
    const char *text = text_format_list(scratch, format, arguments);
    va_end(arguments);
    framer *out = begin(scratch, "note", 1);
    pack_text(out, "text", text);
    if (framer_send(out) != OK)
        fprintf(stderr, "%s\n", text);
}

void report_rows(const char *verb, int64_t count, const char *why, ...) {
    SCRATCH(scratch);
    va_list arguments;
    va_start(arguments, why);
    const char *reason = text_format_list(scratch, why, arguments);
    va_end(arguments);
    framer *out = begin(scratch, "tally", 3);
    pack_text(out, "verb", verb);
    pack_integer(out, "count", count);
    pack_text(out, "why", reason);
    if (framer_send(out) != OK && count) /* replicas add up even a count of 0 */
        fprintf(stderr, "%s %s rows %s\n", verb, text_count(count).text, reason);
}

/* It is called often, so only a step that a bar could show is sent. */
void report_progress(int64_t done, int64_t total) {
    enum { STEPS = 200 };
    static _Atomic int64_t shown = -1;
    int64_t step = total > 0 ? (int64_t)(STEPS * (double)done / (double)total) : -1;
    if (atomic_exchange(&shown, step) == step)
        return;
    SCRATCH(scratch);
    framer *out = begin(scratch, "progress", 2);
    pack_integer(out, "done", done);
    pack_integer(out, "total", total);
    framer_send(out);
}

void report_point(const char *curve, double step, double value) {
    SCRATCH(scratch);
    framer *out = begin(scratch, "point", 3);
    pack_text(out, "curve", curve);
    pack_real(out, "step", step);
    pack_real(out, "value", value);
    framer_send(out);
}

void report_metric(const char *name, double value) {
    SCRATCH(scratch);
    framer *out = begin(scratch, "metric", 2);
    pack_text(out, "name", name);
    pack_real(out, "value", value);
    if (framer_send(out) != OK)
        fprintf(stderr, "%s %.6f\n", name, value);
}

/* Facts are for Sluice's own commands, which ask only its own filters. */
void report_fact(const char *name, const char *format, ...) {
    (void)name, (void)format;
}
