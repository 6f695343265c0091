#include "filters/ingest/id_list.h"

#include "filters/ingest/lines.h"

static status add_id(void *ids, span line) {
    span id = span_trimmed(line);
    if (id.length > 1 && id.start[0] == '"' && id.start[id.length - 1] == '"')
        id = (span){id.start + 1, id.length - 2};
    if (id.length > LONGEST_WORD)
        return refuse("the line is too long to be an id");
    if (id.length > 0)
        dictionary_add(ids, id);
    return OK;
}

status id_list_read(const char *path, const char *encoding, dictionary *ids) {
    return lines_read(path, encoding, add_id, ids);
}
