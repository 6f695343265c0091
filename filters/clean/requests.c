/* clean.requests: generate requests from the items' own descriptions. */

#include "filters/math/codes.h"
#include "filters/math/random.h"
#include "filters/models/described.h"
#include "filters/models/features/terms.h"
#include "pipes/sharing.h"

typedef struct {
    text_list columns;
    const char *separator;
    text_list templates;
    int64_t count;
} settings;

static const char blank[] = "{}";

static const option options[] = {
    OPTION(KIND_LIST, settings, columns, "text",
           .help = "the columns to quote; name one twice to quote it twice as often"),
    OPTION_TEXT(settings, separator, NULL,
                .help = "what parts a cell into phrases; unset means the end of a line"),
    OPTION(KIND_LIST, settings, templates, "[\"{} {}\"]",
           .help = "the forms of a request, with {} for each phrase"),
    OPTION_INT(settings, count, UNSET, .min = 1, .max = 1e7,
               .help = "requests to make; unset means one for each item"),
    {0},
};

static status check(const outline *self) {
    const settings *with = self->settings;
    if (with->columns.count == 0 || with->templates.count == 0)
        return refuse("neither `columns` nor `templates` may be empty");
    for (int at = 0; at < with->templates.count; at++)
        if (!strstr(with->templates.values[at], blank))
            return refuse("the template '%s' has no {} for a phrase", with->templates.values[at]);
    return OK;
}

/* columns: [with->columns.count] */
static term_list phrases_of(arena *memory, const settings *with, const column *const *columns,
                            int32_t item) {
    const char *separator = with->separator && *with->separator ? with->separator : "\n";
    term_list all = {0};
    for (int at = 0; at < with->columns.count; at++) {
        int32_t code = columns[at]->codes[item];
        if (code == NO_CODE)
            continue;
        term_list own = pieces_of(memory, dictionary_word(columns[at]->words, code), separator);
        for (int32_t each = 0; each < own.count; each++)
            PUSH(memory, all.each, all.count) = own.each[each];
    }
    return all;
}

static span filled(arena *memory, const char *form, term_list phrases, generator *draws) {
    random_shuffle(draws, phrases.each, (size_t)phrases.count, sizeof *phrases.each);
    const char *text = "";
    int32_t used = 0;
    for (const char *next; (next = strstr(form, blank)); form = next + strlen(blank)) {
        span phrase = phrases.each[used++ % phrases.count];
        text = text_format(memory, "%s%.*s%.*s", text, (int)(next - form), form, (int)phrase.length,
                           phrase.start);
    }
    return span_of(text_format(memory, "%s%s", text, form));
}

static status read_items(stage *self, dictionary **ids, const column **columns) {
    const settings *with = stage_settings(self);
    arena *memory = stage_arena(self);
    table *items;
    described aligned;
    TRY(stage_read(self, "items", &items));
    *ids = ids_in_order(memory, table_find(items, "item")->words);
    TRY(described_align(memory, items, "item", *ids, &aligned));
    for (int at = 0; at < with->columns.count; at++) {
        column *given;
        TRY(table_require(aligned.values, with->columns.values[at], &given));
        columns[at] = column_as_text(memory, given, (*ids)->count);
    }
    return OK;
}

static status run(stage *self) {
    SCRATCH(scratch);
    const settings *with = stage_settings(self);
    arena *memory = stage_arena(self);
    dictionary *ids;
    const column **columns = NEW(memory, const column *, with->columns.count);
    TRY(read_items(self, &ids, columns));
    int32_t *quotable = NEW(memory, int32_t, ids->count);
    int32_t choice = 0;
    for (int32_t item = 0; item < ids->count; item++, arena_clear(scratch))
        if (phrases_of(scratch, with, columns, item).count > 0)
            quotable[choice++] = item;
    if (choice == 0)
        return refuse("no item has a phrase in %s", text_join(memory, with->columns.values, ", "));
    report_rows("skipped", ids->count - choice, "without a phrase");

    table *requests = table_new(memory);
    table *rows = table_new(memory);
    table_resize(requests, with->count > 0 ? with->count : choice);
    table_resize(rows, requests->rows);
    column *users = table_add(requests, "user", COLUMN_TEXT, dictionary_new(memory, "user"));
    column *texts = table_add(requests, "text", COLUMN_TEXT, NULL);
    table_share(rows, "user", users);
    column *items = table_add(rows, "item", COLUMN_TEXT, ids);
    generator draws = random_stream(stage_seed(self), 0);
    random_shuffle(&draws, quotable, (size_t)choice, sizeof *quotable);
    for (int32_t row = 0; row < rows->rows; row++, arena_clear(scratch)) {
        int32_t item = items->codes[row] = quotable[row % choice];
        const char *form = with->templates.values[random_below(&draws, with->templates.count)];
        span text = filled(scratch, form, phrases_of(scratch, with, columns, item), &draws);
        if (text.length > LONGEST_WORD)
            return refuse("a request would be longer than %s", text_bytes(LONGEST_WORD).text);
        texts->codes[row] = dictionary_add(texts->words, text);
        users->codes[row] =
            dictionary_append(users->words, span_of(text_format(scratch, "generated-%d", row + 1)));
    }
    report_note("generated %s requests from the items' descriptions", text_count(rows->rows).text);
    TRY(stage_emit(self, "requests", requests));
    return stage_emit(self, "rows", rows);
}

const filter clean_requests = {
    .name = "clean.requests",
    .summary = "Generate requests that quote the items' descriptions, to train on first",
    .details = "The items take turns, in an order drawn from the seed. Each request is a drawn "
               "template, filled with drawn phrases of its item, and its user is generated-N. Add "
               "items that do not suit with clean.negatives.",
    .inputs = PORTS({"items", "items", "with their descriptions"}),
    .outputs = PORTS({"rows", "interactions", "each request's user, and the item that it quotes"},
                     {"requests", "users", "user and text"}),
    .options = options,
    .check = check,
    .run = run,
    .sharing = SHARED_BY_ROUND(),
};
