/* ingest.dialogues: the tagged turns of FASCODE's training dialogues. */

#include "filters/ingest/talk/forms.h"

typedef struct {
    const char *path;
    const char *encoding;
} settings;

static const option options[] = {
    OPTION_INPUT(settings, path, .required = true, .help = "ddata.txt: plain, gzip or zstd"),
    OPTION_TEXT(settings, encoding, FASCODE_ENCODING, .help = "the file's encoding"),
    {0},
};

typedef struct {
    table *turns;
    int64_t dialogues;
    int64_t last_turn;
} reader;

static status follow_numbering(reader *self, span field) {
    int64_t turn;
    if (!text_to_integer(field, &turn) || turn < 0)
        return refuse("the turn is '%.*s'; expected a number from 0", SHOW(field));
    if (turn > 0 && self->dialogues == 0)
        return refuse("the file opens with turn %lld; a dialogue opens with 0", (long long)turn);
    if (turn > 0 && turn < self->last_turn)
        return refuse("turn %lld follows turn %lld; a dialogue opens with 0", (long long)turn,
                      (long long)self->last_turn);
    self->dialogues += turn == 0;
    self->last_turn = turn;
    return OK;
}

/* As in the publisher's loader, an id is what follows the last ; or _ of its word. */
static span shown_ids(arena *memory, span words) {
    char *ids = NEW(memory, char, words.length + 1);
    size_t length = 0;
    while (words.length > 0) {
        span word = span_cut(&words, " ");
        span id = {0};
        while (word.length > 0)
            id = span_cut(&word, ";_");
        if (id.length == 0)
            continue;
        memcpy(ids + length, id.start, id.length);
        length += id.length;
        ids[length++] = ' ';
    }
    return span_trimmed((span){ids, length});
}

static status take_turn(void *context, span line) {
    static const char *const marks[] = {"<US>", "<CO>", "<AC>", NULL};
    static const char *const speakers[] = {"user", "system", "shown"};
    enum { TURN, SPEAKER, TEXT, TAGS, FIELDS };
    reader *self = context;
    SCRATCH(scratch);
    span fields[FIELDS];
    int count = line_fields(line, fields, FIELDS);
    if (count <= SPEAKER || count > FIELDS)
        return refuse("expected 3 or 4 fields between tabs (turn, speaker, text, tags), not %d",
                      count);
    TRY(follow_numbering(self, fields[TURN]));
    int speaker = text_position(marks, text_from(scratch, fields[SPEAKER]));
    if (speaker < 0)
        return refuse("the speaker is '%.*s'; expected <US>, <CO> or <AC>", SHOW(fields[SPEAKER]));
    bool shows = same(speakers[speaker], "shown");
    span cells[] = {span_of(text_format(scratch, "d%lld", (long long)self->dialogues)),
                    span_of(speakers[speaker]),
                    shows ? shown_ids(scratch, fields[TEXT]) : fields[TEXT], fields[TAGS]};
    return texts_add(self->turns, cells, COUNT_OF(cells));
}

static status run(stage *self) {
    const settings *with = stage_settings(self);
    reader job = {texts_new(stage_arena(self), NAMES("dialogue", "speaker", "text", "tags"))};
    TRY(lines_read(with->path, form_encoding(FORM_FASCODE, with->encoding), take_turn, &job));
    if (job.dialogues == 0)
        return refuse("%s: there are no dialogues", with->path);
    return stage_emit(self, "turns", job.turns);
}

const filter ingest_dialogues = {
    .name = "ingest.dialogues",
    .summary = "Read FASCODE's training dialogues, a row for each turn",
    .details = "A line has a turn's number, its speaker, its text and perhaps its tags, between "
               "tabs. Turn 0 opens a dialogue; they are named d1, d2 and so on. The layout follows "
               "the publisher's codebook, and is tested on invented files only. Other logs of "
               "turns can be read by ingest.table.",
    .outputs = PORTS({"turns", "turns", "in the order of the file"}),
    .options = options,
    .run = run,
};
