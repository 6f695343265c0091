/* features.words: a bag of words for each id. */

#include "filters/models/features/words.h"
#include "filters/features/fits.h"
#include "filters/math/codes.h"
#include "filters/models/features/terms.h"
#include "pipes/sharing.h"

static const option options[] = {
    OPTION_TEXT(words_settings, id, "item", .help = "the column that says whose text a row is"),
    OPTION_LIST(words_settings, columns,
                .help = "the columns to read; by default all text but the id, `user` and `item`"),
    OPTION_CHOICE(words_settings, weights, "tf_idf", .choices = word_weight_names,
                  .help = "what a vector holds for each word"),
    OPTION_TEXT(words_settings, separator, NULL,
                .help = "what parts a cell into terms that stay whole, such as `|` between genres; "
                        "unset means words"),
    OPTION_INT(words_settings, letters, UNSET, .min = 2, .max = LONGEST_RUN,
               .help =
                   "count the runs of 2 to this many characters within each word, and not words"),
    OPTION_LIST(words_settings, ignore, .help = "words to leave out"),
    OPTION_INT(words_settings, least_rows, 1, .min = 1,
               .help = "fewest ids that a word must occur for"),
    OPTION_INT(words_settings, most_words, UNSET, .min = 1,
               .help = "keep only the words that occur for the most ids"),
    {0},
};

static status find_ids(arena *memory, const table *rows, const char *name, dictionary **ids) {
    column *given;
    TRY(table_require(rows, name, &given));
    const column *owners = column_as_text(memory, given, rows->rows);
    int64_t ownerless = 0;
    for (int64_t row = 0; row < rows->rows; row++)
        ownerless += owners->codes[row] == NO_CODE;
    report_rows("dropped", ownerless, "without a value in '%s'", name);
    *ids = owners->words;
    return OK;
}

static status run(stage *self) {
    arena *memory = stage_arena(self);
    fit fitted;
    table *rows;
    TRY(fit_begin(self, &fitted));
    TRY(stage_read(self, "rows", &rows));
    if (!fitted.given)
        TRY(words_fit(stage_settings(self), rows, fitted.step));
    vocabulary known;
    dictionary *ids;
    sparse vectors;
    TRY(words_load(memory, fitted.step, &known));
    TRY(find_ids(memory, rows, known.settings.id, &ids));
    TRY(words_apply(&known, memory, rows, ids, &vectors));

    int32_t wordless = 0;
    for (int32_t id = 0; id < vectors.rows; id++)
        wordless += sparse_length(&vectors, id) == 0;
    report_note("made %s vectors over %s words of %s; %s are empty", text_count(vectors.rows).text,
                text_count(vectors.columns).text,
                text_join(memory, known.settings.columns.values, ", "), text_count(wordless).text);
    features found = {features_ids(memory, ids), {known.terms}, points_of_sparse(vectors)};
    TRY(features_emit(self, "rows", &found));
    return stage_emit_parts(self, "fitted", fitted.tree);
}

const filter features_words = {
    .name = "features.words",
    .summary = "Turn text into a bag of words for each id",
    .details = "An id's text is that of all its rows and columns. Case and Unicode's variant forms "
               "are folded; scripts without spaces give pairs of characters. `tf_idf` is the count "
               "times 1 + ln((1 + ids) / (1 + ids with the word)), scaled to length 1; "
               "`log_tf_idf` has 1 + ln(count) for the count. With "
               "`fitted`, the options are those of the fit. See docs/clusters.md.",
    .inputs = PORTS({"rows", "table", "ids and their text"}, FITTED_INPUT("the vocabulary")),
    .outputs =
        PORTS({"rows", "features", "a sparse vector for each id"}, FITTED_OUTPUT("the vocabulary")),
    .options = options,
    .run = run,
    .sharing = SHARED_BY_ROUND(),
};
