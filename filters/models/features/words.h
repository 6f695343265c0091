/* A bag of words, as a fitted step: a vocabulary is learned from some rows of text, and turns any
 * rows into one sparse vector for each id. An id's text is that of all its rows and columns. */
#pragma once

#include "filters/math/sparse.h"
#include "pipes/option.h"
#include "pipes/table.h"

typedef enum { WEIGH_TF_IDF, WEIGH_COUNTS, WEIGH_BINARY, WEIGH_LOG_TF_IDF } word_weights;

/* "tf_idf", "counts", "binary", "log_tf_idf", NULL */
extern const char *const word_weight_names[];

/* All zeros gives TF-IDF over every word of every text column. */
typedef struct {
    const char *id;    /* the column that says whose text a row is; NULL for `item` */
    text_list columns; /* none for every text column but the id, `user` and `item` */
    word_weights weights;
    const char *separator; /* NULL for words; or what parts a cell into terms that stay whole */
    int64_t letters;       /* above 0, the terms are runs of 2 to this many characters of a word */
    text_list ignore;      /* terms to leave out */
    int64_t least_rows;    /* a term must occur for this many ids */
    int64_t most_words;    /* keeps the terms that occur for the most ids; 0 or less for all */
} words_settings;

typedef struct {
    dictionary *terms; /* in the order of their bytes; they are the vectors' columns */
    const float *idf;  /* [terms] */
    words_settings settings;
} vocabulary;

/* Refuses rows that leave no term. The names in `saved` are a stored format. */
status words_fit(const words_settings *given, const table *rows, parts *saved);
/* The parts may come from any file, and must last as long as `memory`. */
status words_load(arena *memory, const parts *saved, vocabulary *self);
/* vectors: [ids->count, terms]. Rows of other ids are passed over, as are unknown terms, and an id
 * without text gets an empty vector. TF-IDF vectors have length 1. */
status words_apply(const vocabulary *self, arena *memory, const table *rows, dictionary *ids,
                   sparse *vectors);
/* The same for each of some texts, [texts->count, terms]. Any thread may call it. */
sparse words_of_texts(const vocabulary *self, arena *memory, const dictionary *texts);
