#include "filters/nn/pretrained/wordpiece.h"

#include "filters/nn/pretrained/letters.h"
#include "pipes/cut.h"

#include <utf8proc.h>

enum { MOST_WORD_LETTERS = 100, LONGEST_LETTER = 4 };
enum { UNKNOWN, FIRST, SEPARATOR, NEEDED_MARKS, MARKS = NEEDED_MARKS + 2 };
const char *const wordpiece_marks[] = {"[UNK]", "[CLS]", "[SEP]", "[PAD]", "[MASK]", NULL};

typedef struct {
    dictionary *texts;
    int32_t *ids; /* [texts] */
    size_t longest;
} pieces;

struct wordpiece {
    span vocabulary;
    wordpiece_rules rules;
    int32_t size;
    pieces starts;
    pieces continuations; /* without their ## */
    int32_t marks[MARKS]; /* ids, or NO_CODE */
};

/* Of two equal lines the later counts, as in Transformers. */
static void pieces_add(pieces *self, span text, int32_t id) {
    int32_t code = dictionary_add(self->texts, text);
    self->ids = arena_reserve(self->texts->memory, self->ids, (size_t)code + 1, sizeof(int32_t));
    self->ids[code] = id;
    self->longest = text.length > self->longest ? text.length : self->longest;
}

static int32_t pieces_find(const pieces *self, span text) {
    int32_t code = text.length > self->longest ? NO_CODE : dictionary_find(self->texts, text);
    return code == NO_CODE ? NO_CODE : self->ids[code];
}

static span without_trailing_space(span text) {
    while (text.length && strchr(" \t\r\n", text.start[text.length - 1]))
        text.length--;
    return text;
}

static status add_line(wordpiece *self, span line) {
    if (!span_is_utf8(line))
        return refuse("line %d of the vocabulary is not UTF-8", self->size + 1);
    if (line.length > 2 && line.start[0] == '#' && line.start[1] == '#')
        pieces_add(&self->continuations, (span){line.start + 2, line.length - 2}, self->size++);
    else
        pieces_add(&self->starts, line, self->size++);
    return OK;
}

status wordpiece_new(arena *memory, span vocabulary, wordpiece_rules rules,
                     const wordpiece **made) {
    vocabulary = without_trailing_space(vocabulary);
    wordpiece *self = NEW(memory, wordpiece, 1);
    *self = (wordpiece){.vocabulary = vocabulary,
                        .rules = rules,
                        .starts.texts = dictionary_new(memory, ""),
                        .continuations.texts = dictionary_new(memory, "")};
    if (vocabulary.length > INT32_MAX)
        return refuse("the vocabulary is too large");
    for (size_t at = 0; at < vocabulary.length;) {
        const char *line = vocabulary.start + at;
        const char *end = memchr(line, '\n', vocabulary.length - at);
        size_t length = end ? (size_t)(end - line) : vocabulary.length - at;
        TRY(add_line(self, without_trailing_space((span){line, length})));
        at += length + 1;
    }
    dictionary_index(self->starts.texts);
    dictionary_index(self->continuations.texts);
    for (int mark = 0; mark < MARKS; mark++) {
        self->marks[mark] = pieces_find(&self->starts, span_of(wordpiece_marks[mark]));
        if (mark < NEEDED_MARKS && self->marks[mark] == NO_CODE)
            return refuse("the vocabulary has no %s", wordpiece_marks[mark]);
    }
    *made = self;
    return OK;
}

int32_t wordpiece_size(const wordpiece *self) {
    return self->size;
}

void wordpiece_put(const wordpiece *self, parts *tree) {
    uint8_t rules[] = {self->rules.lower_case, self->rules.strip_accents,
                       self->rules.split_ideograms};
    parts_put_copy(tree, "rules", ELEMENT_U8, SHAPE(COUNT_OF(rules)), rules);
    parts_put_copy(tree, "vocabulary", ELEMENT_U8, SHAPE((int64_t)self->vocabulary.length),
                   self->vocabulary.start);
}

status wordpiece_get(arena *memory, const parts *tree, const wordpiece **found) {
    const tensor *rules;
    const tensor *vocabulary;
    TRY(parts_get(tree, "rules", ELEMENT_U8, SHAPE(3), &rules));
    TRY(parts_get(tree, "vocabulary", ELEMENT_U8, SHAPE(ANY_LENGTH), &vocabulary));
    const uint8_t *flags = rules->data;
    return wordpiece_new(memory, (span){vocabulary->data, tensor_bytes(vocabulary)},
                         (wordpiece_rules){flags[0], flags[1], flags[2]}, found);
}

/* A text's tokens so far, and the word that is being gathered. */
typedef struct {
    const wordpiece *tokenizer;
    arena *memory;
    int32_t *ids;
    int32_t count;
    int letters; /* above MOST_WORD_LETTERS once the word is too long */
    int ends[MOST_WORD_LETTERS + 1];
    char bytes[MOST_WORD_LETTERS * LONGEST_LETTER];
} encoding;

static void add_letter(encoding *self, int32_t code) {
    if (self->letters >= MOST_WORD_LETTERS) {
        self->letters = MOST_WORD_LETTERS + 1;
        return;
    }
    int start = self->ends[self->letters++];
    self->ends[self->letters] =
        start + (int)utf8proc_encode_char(code, (uint8_t *)self->bytes + start);
}

/* Takes the longest piece again and again; false if at some point there is none. */
static bool split_word(encoding *self) {
    const pieces *among = &self->tokenizer->starts;
    for (int first = 0, end; first < self->letters; first = end) {
        int32_t id = NO_CODE;
        for (end = self->letters; end > first; end--) {
            id = pieces_find(among, (span){self->bytes + self->ends[first],
                                           (size_t)(self->ends[end] - self->ends[first])});
            if (id != NO_CODE)
                break;
        }
        if (id == NO_CODE)
            return false;
        PUSH(self->memory, self->ids, self->count) = id;
        among = &self->tokenizer->continuations;
    }
    return true;
}

static void end_word(encoding *self) {
    int32_t before = self->count;
    if (self->letters > MOST_WORD_LETTERS || !split_word(self)) {
        self->count = before;
        PUSH(self->memory, self->ids, self->count) = self->tokenizer->marks[UNKNOWN];
    }
    self->letters = 0;
}

/* Both take something from the start of `rest`, and give its length in bytes. This one may give 0.
 */
static size_t take_mark(encoding *self, span rest) {
    for (int mark = 0; *rest.start == '[' && mark < MARKS; mark++) {
        span name = span_of(wordpiece_marks[mark]);
        int32_t id = self->tokenizer->marks[mark];
        if (id != NO_CODE && span_starts_with(rest, name)) {
            end_word(self);
            PUSH(self->memory, self->ids, self->count) = id;
            return name.length;
        }
    }
    return 0;
}

static size_t take_character(encoding *self, span rest) {
    int32_t code;
    ssize_t length = utf8proc_iterate((const uint8_t *)rest.start, (ssize_t)rest.length, &code);
    if (length < 1)
        return 1;
    letter letters[MOST_LETTERS];
    int count = letters_of(code, self->tokenizer->rules, letters);
    for (const letter *each = letters; each < letters + count; each++) {
        if (each->role != LETTER_OF_WORD)
            end_word(self);
        if (each->role != LETTER_SPACE)
            add_letter(self, each->code);
        if (each->role == LETTER_ALONE)
            end_word(self);
    }
    return (size_t)length;
}

token_list wordpiece_encode(const wordpiece *self, arena *memory, span text) {
    encoding work = {self, memory, NEW(memory, int32_t, text.length / 4 + 1)};
    for (size_t at = 0; at < text.length;) {
        span rest = {text.start + at, text.length - at};
        size_t taken = take_mark(&work, rest);
        at += taken ? taken : take_character(&work, rest);
    }
    end_word(&work);
    return (token_list){work.count, work.ids};
}

static int32_t *append(int32_t *to, token_list from, int32_t first, int32_t count) {
    for (int32_t at = 0; at < count; at++)
        *to++ = from.ids[first + at];
    return to;
}

bool wordpiece_pair(const wordpiece *self, token_list request, token_list item, int32_t most,
                    int32_t *ids, int32_t *segments) {
    int32_t length = pair_length(request, item, most);
    int32_t room = length - PAIR_MARKS;
    int32_t allowed = room - request.count > room / 2 ? room - request.count : room / 2;
    int32_t of_item = item.count < allowed ? item.count : allowed;
    int32_t of_request = room - of_item;
    int32_t opening = of_request / 4;
    int32_t latest = of_request - opening;

    *ids++ = self->marks[FIRST];
    ids = append(ids, request, 0, opening);
    ids = append(ids, request, request.count - latest, latest);
    *ids++ = self->marks[SEPARATOR];
    ids = append(ids, item, 0, of_item);
    *ids = self->marks[SEPARATOR];
    for (int32_t at = 0; at < length; at++)
        segments[at] = at >= of_request + 2;
    return of_request < request.count || of_item < item.count;
}
