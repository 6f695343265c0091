/* clean.dialogues: make a training example of each point at which a dialogue shows items. */

#include "filters/ingest/talk/forms.h"
#include "filters/math/groups.h"
#include "pipes/sharing.h"

typedef struct {
    text_list drop;
    int verdict;
    int partial;
    int speakers;
} settings;

enum { VERDICT_AS_LABEL, VERDICT_IN_TEXT };
enum { PARTIAL_SKIP, PARTIAL_SUITS, PARTIAL_UNSUITED };
enum { MOST_TURNS = 1000 };

static const option options[] = {
    OPTION(KIND_LIST, settings, drop, "[\"WAIT\", \"CLOSING\", \"CONFIRM_SHOW\"]",
           .help = "a turn with one of these tags is left out of the text"),
    OPTION_CHOICE(settings, verdict, "label", .choices = NAMES("label", "text"),
                  .help = "the user's reply to what was shown only gives the rating, or its words "
                          "end the text too"),
    OPTION_CHOICE(settings, partial, "skip", .choices = NAMES("skip", "suits", "unsuited"),
                  .help = "what USER_SUCCESS_PART makes of the items shown"),
    SPEAKERS_OPTION(settings),
    {0},
};

typedef enum { BY_USER, BY_SYSTEM, SHOWN } speaker;
typedef enum { NO_VERDICT = -1, SUCCESS, PARTIAL, FAILURE } verdict;

typedef struct {
    speaker by;
    span text;
    bool kept; /* whether it belongs in a request's text */
    verdict says;
} turn;

typedef struct {
    const settings *with;
    table *requests;
    table *rows;
    int64_t unanswered;
    int64_t partial;
    int64_t textless;
} cutter;

static span cell(const table *rows, const char *name, int32_t row) {
    const column *found = table_find(rows, name);
    return found->codes[row] == NO_CODE ? span_of("")
                                        : dictionary_word(found->words, found->codes[row]);
}

static status read_turn(arena *memory, const settings *with, const table *rows, int32_t row,
                        turn *found) {
    static const char *const speakers[] = {"user", "system", "shown", NULL};
    static const char *const verdicts[] = {"USER_SUCCESS", "USER_SUCCESS_PART", "USER_FAIL", NULL};
    const char *name = text_from(memory, cell(rows, "speaker", row));
    int by = text_position(speakers, name);
    if (by < 0)
        return refuse_unknown("speaker", name, speakers);
    bool heard = by == BY_USER || (by == BY_SYSTEM && with->speakers == SPEAKERS_ALL);
    *found = (turn){by, cell(rows, "text", row), heard, NO_VERDICT};
    for (span tags = cell(rows, "tags", row); tags.length > 0;) {
        const char *tag = text_from(memory, span_cut(&tags, "; "));
        found->kept &= text_position(with->drop.values, tag) < 0;
        verdict says = text_position(verdicts, tag);
        if (by == BY_USER && says != NO_VERDICT)
            found->says = found->says == NO_VERDICT || found->says == says ? says : PARTIAL;
    }
    return OK;
}

/* The turn that judges what turns[shown] shows, or NULL. Items that are shown after the user has
 * spoken again take over any later verdict. */
static const turn *find_verdict(const turn *turns, int32_t count, int32_t shown) {
    bool replied = false;
    for (const turn *each = turns + shown + 1; each < turns + count; each++) {
        if (each->says != NO_VERDICT)
            return each;
        if (each->by == SHOWN && replied)
            break;
        replied |= each->by == BY_USER;
    }
    return NULL;
}

static status add_rows(cutter *self, span request, span dialogue, span shown, bool suits) {
    SCRATCH(scratch);
    dictionary *items = dictionary_new(scratch, "item");
    while (shown.length > 0) {
        span item = span_cut(&shown, " \t");
        int32_t known = items->count;
        if (item.length == 0 || dictionary_add(items, item) < known)
            continue;
        TRY(texts_add(self->rows, (span[]){request, item, dialogue}, 3));
        table_find(self->rows, "rating")->numbers[self->rows->rows - 1] = suits;
    }
    return OK;
}

static status add_example(cutter *self, span dialogue, int32_t number, span before,
                          const turn *shown, const turn *reply) {
    SCRATCH(scratch);
    const settings *with = self->with;
    if (!reply || (reply->says == PARTIAL && with->partial == PARTIAL_SKIP)) {
        *(reply ? &self->partial : &self->unanswered) += 1;
        return OK;
    }
    passage text = {scratch};
    TRY(passage_add(&text, before));
    if (with->verdict == VERDICT_IN_TEXT && reply->kept)
        TRY(passage_add(&text, reply->text));
    if (text.length == 0 || shown->text.length == 0) {
        self->textless++;
        return OK;
    }
    span id = span_of(text_format(scratch, "%s/%d", text_from(scratch, dialogue), number));
    TRY(texts_add(self->requests, (span[]){id, passage_text(&text)}, 2));
    return add_rows(self, id, dialogue, shown->text,
                    reply->says == SUCCESS ||
                        (reply->says == PARTIAL && with->partial == PARTIAL_SUITS));
}

static status cut_dialogue(cutter *self, span id, const table *given, const int32_t *rows,
                           int32_t count) {
    SCRATCH(scratch);
    if (count > MOST_TURNS)
        return refuse("it has %s turns; the most is %s", text_count(count).text,
                      text_count(MOST_TURNS).text);
    turn *turns = NEW(scratch, turn, count);
    for (int32_t at = 0; at < count; at++)
        TRY(read_turn(scratch, self->with, given, rows[at], &turns[at]));
    passage before = {scratch};
    for (int32_t at = 0, cuts = 0; at < count; at++) {
        if (turns[at].kept)
            TRY(passage_add(&before, turns[at].text));
        if (turns[at].by == SHOWN)
            TRY(add_example(self, id, ++cuts, passage_text(&before), &turns[at],
                            find_verdict(turns, count, at)));
    }
    return OK;
}

static status run(stage *self) {
    arena *memory = stage_arena(self);
    table *given;
    TRY(stage_read(self, "turns", &given));
    TRY(groups_require(given));
    cutter job = {stage_settings(self), texts_new(memory, NAMES("user", "text")),
                  texts_new(memory, NAMES("user", "item", "dialogue"))};
    table_add(job.rows, "rating", COLUMN_NUMBER, NULL);
    const column *ids = table_find(given, "dialogue");
    groups turns = groups_by_code(memory, ids->codes, given->rows, ids->words->count);
    report_rows("dropped", given->rows - turns.starts[turns.count], "without a dialogue");
    for (int32_t at = 0; at < turns.count; at++) {
        span id = dictionary_word(ids->words, at);
        TRY_AT(cut_dialogue(&job, id, given, turns.rows + turns.starts[at],
                            turns.starts[at + 1] - turns.starts[at]),
               "dialogue '%.*s'", SHOW(id));
    }
    report_rows("skipped", job.unanswered, "of shown items that got no verdict");
    report_rows("skipped", job.partial, "of shown items that the user liked in part");
    report_rows("skipped", job.textless, "of shown items with no text before them, or no id");
    if (job.rows->rows == 0)
        return refuse("no shown item is followed by a user's turn with the tag USER_SUCCESS or "
                      "USER_FAIL");
    TRY(stage_emit(self, "rows", job.rows));
    return stage_emit(self, "requests", job.requests);
}

const filter clean_dialogues = {
    .name = "clean.dialogues",
    .summary = "Cut dialogues where items are shown, and label them with the user's verdict",
    .details =
        "Each turn that shows items gives a request, named <dialogue>/<number>. Its text is the "
        "turns before it, joined by line breaks, without tags, dropped turns and earlier shown "
        "items. The shown items are rated 1 or 0 by the user's next turn that has the tag "
        "USER_SUCCESS or USER_FAIL. That turn's words stay out of the text unless `verdict` is "
        "text: they give the rating away, and a model in use never has them. A dialogue may have "
        "1,000 turns.",
    .inputs = PORTS({"turns", "turns", "from ingest.dialogues, or any table of such turns"}),
    .outputs = PORTS({"rows", "interactions", "user (the request), item, dialogue and rating"},
                     {"requests", "users", "user and text"}),
    .options = options,
    .run = run,
    .sharing = SHARED_BY_ROUND(),
};
