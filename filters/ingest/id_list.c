#include "filters/ingest/id_list.h"

#include "filters/ingest/reader/chunks.h"

static span bare(span line) {
    while (line.length > 0 && strchr(" \t", line.start[0]))
        line = (span){line.start + 1, line.length - 1};
    while (line.length > 0 && strchr(" \t", line.start[line.length - 1]))
        line.length--;
    bool quoted = line.length > 1 && line.start[0] == '"' && line.start[line.length - 1] == '"';
    return quoted ? (span){line.start + 1, line.length - 2} : line;
}

static status add_lines(const chunk *lines, dictionary *ids) {
    TRY(chunk_check_text(lines));
    const char *start = lines->text;
    for (const char *at = start; at < lines->text + lines->length; at++) {
        if (*at != '\n' && *at != '\r')
            continue;
        span id = bare((span){start, (size_t)(at - start)});
        if (id.length > LONGEST_WORD)
            return refuse_at(lines, start, "the line is too long to be an id");
        if (id.length > 0)
            dictionary_add(ids, id);
        start = at + 1;
    }
    return OK;
}

status id_list_read(const char *path, const char *encoding, dictionary *ids) {
    SCRATCH(scratch);
    tape *source;
    chunker *reader;
    chunk lines = {.memory = scratch};
    TRY(tape_open(scratch, path, NULL, &source));
    TRY(chunker_open(scratch, source, encoding, (dialect){0}, 0, &reader));
    for (;;) {
        TRY(chunker_next(reader, &lines));
        if (lines.length == 0)
            return OK;
        TRY(add_lines(&lines, ids));
    }
}
