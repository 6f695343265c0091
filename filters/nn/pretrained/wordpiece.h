/* BERT's WordPiece, with the ids that Transformers gives. As there, "[SEP]" and the other special
 * tokens stand for themselves in a text. Any number of threads may share one. */
#pragma once

#include "pipes/parts.h"

typedef struct {
    bool lower_case;
    bool strip_accents;   /* this also takes Hangul syllables apart */
    bool split_ideograms; /* each Chinese character is a word */
} wordpiece_rules;

typedef struct wordpiece wordpiece;

/* The special tokens; ends in NULL. */
extern const char *const wordpiece_marks[];

/* `vocabulary` is the text of vocab.txt, a token on each line, and must last as long as `memory`.
 * Refuses one without [UNK], [CLS] and [SEP]. */
status wordpiece_new(arena *memory, span vocabulary, wordpiece_rules rules, const wordpiece **made);
/* Every id is below this. */
int32_t wordpiece_size(const wordpiece *self);

/* Stores a copy. */
void wordpiece_put(const wordpiece *self, parts *tree);
status wordpiece_get(arena *memory, const parts *tree, const wordpiece **found);

typedef struct {
    int32_t count;
    const int32_t *ids; /* [count] */
} token_list;

/* Without [CLS] and [SEP]. Bytes that are not UTF-8 are passed over. */
token_list wordpiece_encode(const wordpiece *self, arena *memory, span text);

/* [CLS] request [SEP] item [SEP] has this many tokens more than its two texts. */
enum { PAIR_MARKS = 3 };

/* A pair's length when it may have `most` tokens, which is at least PAIR_MARKS. */
static inline int32_t pair_length(token_list request, token_list item, int32_t most) {
    int64_t whole = (int64_t)request.count + item.count + PAIR_MARKS;
    return whole < most ? (int32_t)whole : most;
}

/* Writes [CLS] request [SEP] item [SEP], in segment 0 up to the first [SEP] and 1 after it, and
 * says whether it was cut. The longer text is cut first, and each may have half the room. An item
 * loses its end. A request loses its middle: a quarter of what is kept is its start, where a
 * dialogue says what is wanted, and the rest is its latest words.
 * ids, segments: [pair_length] */
bool wordpiece_pair(const wordpiece *self, token_list request, token_list item, int32_t most,
                    int32_t *ids, int32_t *segments);
