#include "filters/ingest/lines.h"

#include "filters/ingest/reader/chunks.h"

int line_fields(span line, span *fields, int room) {
    int count = 0;
    for (int at = 0; at < room || line.length > 0; at++) {
        span field = span_cut(&line, "\t");
        if (at < room)
            fields[at] = field;
        if (field.length > 0)
            count = at + 1;
    }
    return count;
}

static status take_lines(const chunk *lines, line_taker *take, void *context) {
    TRY(chunk_check_text(lines));
    const char *start = lines->text;
    for (const char *at = start; at < lines->text + lines->length; at++) {
        if (!is_line_end(*at))
            continue;
        span line = {start, (size_t)(at - start)};
        if (span_trimmed(line).length > 0)
            TRY_AT(take(context, line), "%s:%lld", lines->file,
                   (long long)chunk_line(lines, start));
        start = at + 1;
    }
    return OK;
}

status lines_read(const char *path, const char *encoding, line_taker *take, void *context) {
    SCRATCH(scratch);
    tape *source;
    chunker *reader;
    chunk lines = {.memory = scratch};
    TRY(tape_open(scratch, path, NULL, &source));
    TRY(chunker_open(scratch, source, encoding && *encoding ? encoding : NULL, (dialect){0}, 0,
                     &reader));
    for (;;) {
        TRY(chunker_next(reader, &lines));
        if (lines.length == 0)
            return OK;
        TRY(take_lines(&lines, take, context));
    }
}
