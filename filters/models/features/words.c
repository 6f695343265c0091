#include "filters/models/features/words.h"

#include "filters/math/cells.h"
#include "filters/math/codes.h"
#include "filters/math/sort.h"
#include "filters/models/features/step.h"
#include "filters/models/features/terms.h"
#include "filters/models/saved.h"

#include <math.h>

const char *const word_weight_names[] = {"tf_idf", "counts", "binary", "log_tf_idf", NULL};

typedef struct {
    const words_settings *with;
    dictionary *terms;
    bool learning; /* new terms and ids are added, and not passed over */
} counter;

static term_list cut(const words_settings *with, arena *memory, span text) {
    term_list terms = terms_of(memory, text, with->separator);
    return with->letters > 0 ? terms_in_runs(memory, terms, (int)with->letters) : terms;
}

/* [texts, terms]: how often each text holds each term. */
static sparse count_in_texts(const counter *self, arena *memory, const dictionary *texts) {
    SCRATCH(scratch);
    cell_list found = {.memory = memory};
    for (int32_t text = 0; text < texts->count; text++, arena_clear(scratch)) {
        term_list terms = cut(self->with, scratch, dictionary_word(texts, text));
        for (int32_t at = 0; at < terms.count; at++) {
            int32_t term = self->learning ? dictionary_add(self->terms, terms.each[at])
                                          : dictionary_find(self->terms, terms.each[at]);
            if (term != NO_CODE)
                cell_list_add(&found, text, term, 1);
        }
    }
    return cell_list_finish(&found, texts->count, self->terms->count);
}

static status text_column(arena *memory, const table *rows, const char *name,
                          const column **found) {
    column *given;
    TRY(table_require(rows, name, &given));
    *found = column_as_text(memory, given, rows->rows);
    return OK;
}

/* counts: [ids, terms] */
static status count_terms(const counter *self, arena *memory, const table *rows, dictionary *ids,
                          sparse *counts) {
    SCRATCH(scratch);
    const column *owners;
    TRY(text_column(scratch, rows, self->with->id, &owners));
    int32_t *owner_of = arena_copy(scratch, owners->codes, (size_t)rows->rows * sizeof(int32_t));
    codes_translate(owner_of, rows->rows, owners->words, ids, self->learning);
    cell_list found = {.memory = memory};
    for (int at = 0; at < self->with->columns.count; at++) {
        const column *texts;
        TRY(text_column(scratch, rows, self->with->columns.values[at], &texts));
        sparse held = count_in_texts(self, scratch, texts->words);
        for (int64_t row = 0; row < rows->rows; row++)
            if (owner_of[row] != NO_CODE && texts->codes[row] != NO_CODE)
                FOR_ENTRIES (entry, &held, texts->codes[row])
                    cell_list_add(&found, owner_of[row], held.indices[entry], held.values[entry]);
    }
    *counts = cell_list_finish(&found, ids->count, self->terms->count);
    return OK;
}

static status settle_columns(arena *memory, const table *rows, words_settings *with) {
    with->id = with->id ? with->id : "item";
    if (with->columns.count)
        return OK;
    const char **names = with->columns.values = NEW(memory, const char *, rows->width + 1);
    for (int at = 0; at < rows->width; at++)
        if (rows->columns[at]->type == COLUMN_TEXT &&
            text_position(NAMES(with->id, "user", "item"), rows->columns[at]->name) < 0)
            names[with->columns.count++] = rows->columns[at]->name;
    return with->columns.count ? OK : refuse("the rows have no column of text beside their ids");
}

/* Sets to 0 the frequency [terms] of each term that is not wanted. order: [terms], by bytes */
static void strike_terms(const words_settings *with, dictionary *terms, const int32_t *order,
                         int32_t *frequencies) {
    SCRATCH(scratch);
    for (int at = 0; at < with->ignore.count; at++) {
        term_list ignored = cut(with, scratch, span_of(with->ignore.values[at]));
        for (int32_t each = 0; each < ignored.count; each++) {
            int32_t term = dictionary_find(terms, ignored.each[each]);
            if (term != NO_CODE)
                frequencies[term] = 0;
        }
    }
    keyed_row *ranked = NEW(scratch, keyed_row, 2 * (int64_t)terms->count);
    for (int32_t at = 0; at < terms->count; at++)
        ranked[at] = (keyed_row){-frequencies[order[at]], order[at]};
    sort_rows(ranked, ranked + terms->count, terms->count);
    for (int32_t at = 0; at < terms->count; at++)
        if (-ranked[at].key < with->least_rows || (with->most_words > 0 && at >= with->most_words))
            frequencies[ranked[at].row] = 0;
}

status words_fit(const words_settings *given, const table *rows, parts *saved) {
    SCRATCH(scratch);
    words_settings with = *given;
    TRY(settle_columns(scratch, rows, &with));
    TRY(step_put_columns(saved, &with.columns));
    counter counting = {&with, dictionary_new(scratch, ""), .learning = true};
    dictionary *seen = counting.terms;
    sparse counts;
    TRY(count_terms(&counting, scratch, rows, dictionary_new(scratch, ""), &counts));
    int32_t *frequencies = sparse_column_lengths(scratch, &counts);
    const int32_t *order = dictionary_order(scratch, seen);
    strike_terms(&with, seen, order, frequencies);

    dictionary *terms = dictionary_new(parts_arena(saved), "");
    float *idf = NEW(scratch, float, seen->count);
    for (int32_t at = 0; at < seen->count; at++)
        if (frequencies[order[at]])
            idf[dictionary_append(terms, dictionary_word(seen, order[at]))] =
                (float)(log((1.0 + counts.rows) / (1.0 + frequencies[order[at]])) + 1);
    if (terms->count == 0)
        return refuse(seen->count ? "no word of %s is left; lower `least_rows` or shorten `ignore`"
                                  : "there are no words in %s",
                      text_join(scratch, with.columns.values, ", "));
    parts_put_dictionary(saved, "terms", terms);
    parts_put_copy(saved, "idf", ELEMENT_F32, SHAPE(terms->count), idf);
    parts_put_text(saved, "id", with.id);
    parts_put_text(saved, "weights", word_weight_names[with.weights]);
    parts_put_text(saved, "separator", with.separator ? with.separator : "");
    if (with.letters > 0)
        parts_put_number(saved, "letters", (double)with.letters);
    return OK;
}

status words_load(arena *memory, const parts *saved, vocabulary *self) {
    *self = (vocabulary){0};
    int weights;
    const tensor *idf;
    TRY(step_get_columns(memory, saved, &self->settings.columns));
    TRY(parts_get_text(saved, "id", &self->settings.id));
    TRY(parts_get_text(saved, "separator", &self->settings.separator));
    TRY(saved_choice(saved, "weights", word_weight_names, &weights));
    TRY(parts_get_dictionary(saved, "terms", &self->terms));
    TRY(parts_get(saved, "idf", ELEMENT_F32, SHAPE(self->terms->count), &idf));
    self->settings.weights = (word_weights)weights;
    int32_t letters = 0;
    if (parts_has(saved, "letters"))
        TRY(saved_integer(saved, "letters", 0, LONGEST_RUN, &letters));
    self->settings.letters = letters;
    self->idf = idf->data;
    dictionary_index(self->terms);
    return OK;
}

static void weigh(const vocabulary *self, sparse *counts) {
    word_weights weights = self->settings.weights;
    for (int64_t at = 0; weights != WEIGH_COUNTS && at < sparse_entries(counts); at++) {
        float count =
            weights == WEIGH_LOG_TF_IDF ? 1 + logf(counts->values[at]) : counts->values[at];
        counts->values[at] = weights == WEIGH_BINARY ? 1 : count * self->idf[counts->indices[at]];
    }
    if (weights == WEIGH_TF_IDF || weights == WEIGH_LOG_TF_IDF)
        sparse_normalize(counts);
}

status words_apply(const vocabulary *self, arena *memory, const table *rows, dictionary *ids,
                   sparse *vectors) {
    TRY(count_terms(&(counter){&self->settings, self->terms}, memory, rows, ids, vectors));
    weigh(self, vectors);
    return OK;
}

sparse words_of_texts(const vocabulary *self, arena *memory, const dictionary *texts) {
    sparse vectors = count_in_texts(&(counter){&self->settings, self->terms}, memory, texts);
    weigh(self, &vectors);
    return vectors;
}
