/* clean.recode: cut a part out of a column's values, or give them labels. */

#include "filters/conditions/condition.h"
#include "filters/math/codes.h"
#include "pipes/sharing.h"

typedef struct {
    const char *column;
    const char *into;
    const char *pattern;
    text_map labels;
} settings;

static const option options[] = {
    OPTION_TEXT(settings, column, NULL, .required = true, .help = "the column to read"),
    OPTION_TEXT(settings, into, NULL, .help = "a new column to write; by default `column` itself"),
    OPTION_TEXT(settings, pattern, NULL,
                .help = "a POSIX extended regular expression; a value becomes what its first "
                        "group matches, or the whole match if it has none"),
    OPTION_MAP(settings, labels, .help = "what each value becomes, as `old: new`"),
    {0},
};

typedef struct {
    const settings *with;
    regex_t *pattern;
    dictionary *words; /* of the result */
    alignment met;     /* the values so far */
    int32_t *codes;    /* what each of them becomes */
    int64_t unknown;
} recoder;

static status prepare(arena *memory, recoder *self) {
    if (!self->with->pattern == !self->with->labels.count)
        return refuse("give either `pattern` or `labels`");
    if (self->with->into && !*self->with->into)
        return refuse("`into` is empty");
    return self->with->pattern ? pattern_compile(memory, self->with->pattern, 0, &self->pattern)
                               : OK;
}

static status check(const outline *self) {
    SCRATCH(scratch);
    return prepare(scratch, &(recoder){self->settings});
}

static int32_t new_code(recoder *self, const char *value) {
    span found = {0};
    regmatch_t matches[2];
    if (!self->pattern) {
        const char *label = text_map_get(&self->with->labels, value);
        found = span_of(label ? label : "");
    } else if (regexec(self->pattern, value, COUNT_OF(matches), matches, 0) == 0) {
        regmatch_t part = matches[self->pattern->re_nsub > 0];
        if (part.rm_so >= 0)
            found = (span){value + part.rm_so, (size_t)(part.rm_eo - part.rm_so)};
    }
    return found.length > 0 && span_is_utf8(found) ? dictionary_add(self->words, found) : NO_CODE;
}

/* Each distinct value is worked out once. */
static void recode(recoder *self, const column *source, column *target, int64_t rows) {
    SCRATCH(scratch);
    const column *text = column_as_text(scratch, source, rows);
    int32_t known = self->met.to->count;
    alignment_update(&self->met, text->words);
    while (known < self->met.to->count) {
        int32_t code = new_code(self, text_from(scratch, dictionary_word(self->met.to, known)));
        PUSH(self->met.memory, self->codes, known) = code;
    }
    for (int64_t row = 0; row < rows; row++) {
        int32_t code = aligned_code(&self->met, text->codes[row]);
        target->codes[row] = code == NO_CODE ? NO_CODE : self->codes[code];
        self->unknown += code != NO_CODE && target->codes[row] == NO_CODE;
    }
}

static status emit_recoded(stage *self, recoder *job, const table *batch) {
    SCRATCH(scratch);
    const char *name = job->with->into ? job->with->into : job->with->column;
    column *source;
    TRY(table_require(batch, job->with->column, &source));
    if (!same(name, source->name) && table_find(batch, name))
        return refuse("the rows already have a column '%s'", name);
    if (!job->words) {
        bool stays_id = same(name, source->name) && source->words;
        const char *space = same(name, "user") || same(name, "item") ? name : "";
        job->words = dictionary_new(stage_arena(self), stays_id ? source->words->space : space);
    }
    table *result = table_new(scratch);
    table_resize(result, batch->rows);
    for (int at = 0; at < batch->width; at++) {
        const column *each = batch->columns[at];
        if (same(each->name, name))
            table_add(result, name, COLUMN_TEXT, job->words);
        else
            table_share(result, each->name, each);
    }
    column *target = table_find(result, name);
    recode(job, source, target ? target : table_add(result, name, COLUMN_TEXT, job->words),
           batch->rows);
    return stage_emit(self, "rows", result);
}

static status run(stage *self) {
    arena *memory = stage_arena(self);
    recoder job = {stage_settings(self),
                   .met = {.memory = memory, .to = dictionary_new(memory, ""), .add = true}};
    TRY(prepare(memory, &job));
    for (;;) {
        table *batch;
        TRY(stage_next(self, "rows", &batch));
        if (!batch)
            break;
        TRY(emit_recoded(self, &job, batch));
    }
    TRY(stage_add_up(self, &job.unknown, 1));
    report_rows("kept", job.unknown, "with a missing value, for their %s %s", job.with->column,
                job.pattern ? "does not match" : "has no label");
    return OK;
}

const filter clean_recode = {
    .name = "clean.recode",
    .summary = "Cut a part out of a column's values, or give them labels",
    .details = "Values are read as text, and the result is text. One that has no label, or does "
               "not match, becomes missing and is counted. A pattern matches bytes, and one that "
               "would cut a character in two does not match.",
    .inputs = PORTS({"rows", "table", "any rows"}),
    .outputs = PORTS({"rows", "table", "the same rows, with the column changed or added"}),
    .options = options,
    .check = check,
    .run = run,
    .sharing = SHARED_BY_BATCH(),
};
