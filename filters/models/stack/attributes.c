#include "filters/models/stack/attributes.h"

#include "filters/math/calendar.h"
#include "filters/math/codes.h"
#include "filters/models/saved.h"

#include <float.h>
#include <math.h>

typedef struct attribute {
    const float *values; /* [users or items]; NaN is missing */
    /* For a category: */
    const int32_t *codes; /* [users or items], below `categories`; NULL for a number */
    int32_t categories;
    /* For a user's attribute: */
    float *hashes;      /* [categories]: the value of each */
    const float *means; /* [items], of a number */
    sparse shares;      /* [categories, items] */
} attribute;

static float finite_or_missing(double value) {
    return fabs(value) <= FLT_MAX ? (float)value : NAN;
}

static float *column_values(arena *memory, const column *source, int64_t rows, int64_t cutoff) {
    float *values = NEW(memory, float, rows);
    const uint64_t *hashes =
        source->type == COLUMN_TEXT ? dictionary_hashes(memory, source->words, 0) : NULL;
    for (int64_t row = 0; row < rows; row++) {
        if (column_missing(source, row) ||
            (source->type == COLUMN_TIME && source->integers[row] >= cutoff))
            values[row] = NAN;
        else if (hashes)
            values[row] = (float)(hashes[source->codes[row]] >> 40) * 0x1p-24F;
        else if (source->type == COLUMN_NUMBER)
            values[row] = finite_or_missing(source->numbers[row]);
        else if (source->type == COLUMN_INTEGER)
            values[row] = (float)source->integers[row];
        else
            values[row] =
                (float)(((double)cutoff - (double)source->integers[row]) / MICROSECONDS_PER_DAY);
    }
    return values;
}

/* Numbers the categories in order of first use, so that words that no row uses leave no trace. */
static int32_t number_categories(const column *source, int64_t rows, int32_t *codes) {
    SCRATCH(scratch);
    int32_t *numbers = NEW(scratch, int32_t, source->words->count); /* from 1 */
    int32_t count = 0;
    for (int64_t row = 0; row < rows; row++) {
        int32_t word = source->codes[row];
        if (word != NO_CODE && numbers[word] == 0)
            numbers[word] = ++count;
        codes[row] = word == NO_CODE ? NO_CODE : numbers[word] - 1;
    }
    return count;
}

static void put_means(const float *values, const diaries *taken, int32_t items, parts *saved) {
    SCRATCH(scratch);
    double *sums = NEW(scratch, double, items);
    double *counts = NEW(scratch, double, items);
    for (int32_t user = 0; user < taken->users; user++) {
        if (isnan(values[user]))
            continue;
        FOR_ENTRIES (at, taken, user) {
            sums[taken->items[at]] += values[user];
            counts[taken->items[at]]++;
        }
    }
    float *means = NEW(scratch, float, items);
    for (int32_t item = 0; item < items; item++)
        means[item] = counts[item] > 0 ? (float)(sums[item] / counts[item]) : NAN;
    gaps_put(saved, "means", SHAPE(items), means);
}

static void put_shares(const int32_t *codes, int32_t categories, const diaries *taken,
                       int32_t items, parts *saved) {
    SCRATCH(scratch);
    events purchases = {.count = taken->starts[taken->users], .items = taken->items};
    purchases.users = NEW(scratch, int32_t, purchases.count);
    for (int32_t user = 0; user < taken->users; user++)
        FOR_ENTRIES (at, taken, user)
            purchases.users[at] = codes[user];
    sparse shares =
        events_merge(scratch, &purchases, (feedback){FEEDBACK_COUNT}, categories, items);
    for (int32_t category = 0; category < categories; category++) {
        double total = sparse_row_sum(&shares, category);
        FOR_ENTRIES (at, &shares, category)
            shares.values[at] /= (float)total;
    }
    parts *branch = parts_child(saved, "shares");
    shape entries = SHAPE(sparse_entries(&shares));
    parts_put_copy(branch, "starts", ELEMENT_I64, SHAPE((int64_t)categories + 1), shares.starts);
    parts_put_copy(branch, "indices", ELEMENT_I32, entries, shares.indices);
    parts_put_copy(branch, "values", ELEMENT_F32, entries, shares.values);
}

void attributes_fit(const table *described, attribute_side side, const diaries *taken,
                    int32_t items, int64_t cutoff, parts *saved) {
    SCRATCH(scratch);
    parts_put_number(saved, "count", described ? described->width : 0);
    for (int at = 0; described && at < described->width; at++) {
        const column *source = described->columns[at];
        parts *branch = parts_child(saved, text_format(scratch, "%d", at));
        const float *values = column_values(scratch, source, described->rows, cutoff);
        parts_put_text(branch, "name", source->name);
        gaps_put(branch, "values", SHAPE(described->rows), values);
        if (source->type == COLUMN_TIME)
            parts_put_number(branch, "dated", 1);
        if (source->type == COLUMN_TEXT) {
            int32_t *codes = parts_add(branch, "codes", ELEMENT_I32, SHAPE(described->rows));
            int32_t categories = number_categories(source, described->rows, codes);
            if (side == OF_USERS)
                put_shares(codes, categories, taken, items, branch);
        } else if (side == OF_USERS) {
            put_means(values, taken, items, branch);
        }
    }
}

static status load_categories(const parts *saved, int32_t rows, attribute *self) {
    const tensor *codes;
    TRY(parts_get(saved, "codes", ELEMENT_I32, SHAPE(rows), &codes));
    self->codes = codes->data;
    for (int32_t row = 0; row < rows; row++) {
        if (self->codes[row] < NO_CODE || self->codes[row] > self->categories)
            return refuse("the part '%s' does not number its categories in order", codes->name);
        self->categories += self->codes[row] == self->categories;
    }
    return OK;
}

static status load_column(arena *memory, const parts *saved, attribute_side side, int32_t rows,
                          int32_t items, attribute *self) {
    TRY(gaps_get(memory, saved, "values", SHAPE(rows), &self->values));
    if (parts_has(saved, "codes"))
        TRY(load_categories(saved, rows, self));
    if (side == OF_ITEMS)
        return OK;
    if (!self->codes)
        return gaps_get(memory, saved, "means", SHAPE(items), &self->means);
    self->hashes = NEW(memory, float, self->categories);
    for (int32_t row = 0; row < rows; row++)
        if (self->codes[row] != NO_CODE)
            self->hashes[self->codes[row]] = self->values[row];
    return sparse_get(saved, "shares", self->categories, items, &self->shares);
}

status attributes_load(arena *memory, const parts *saved, attribute_side side, int32_t users,
                       int32_t items, attributes *loaded) {
    int32_t count;
    TRY(saved_integer(saved, "count", 0, MOST_COLUMNS, &count));
    *loaded = (attributes){side, count, NEW(memory, attribute, count)};
    loaded->names = (text_list){2 * count, NEW(memory, const char *, 2 * count + 1)};
    loaded->layout = table_new(memory);
    const char **names = loaded->names.values;
    for (int at = 0; at < loaded->count; at++) {
        const parts *branch = parts_child(saved, text_format(memory, "%d", at));
        const char *name;
        TRY(parts_get_text(branch, "name", &name));
        TRY(load_column(memory, branch, side, side == OF_USERS ? users : items, items,
                        &loaded->columns[at]));
        column_type type = parts_has(branch, "dated") ? COLUMN_TIME : COLUMN_NUMBER;
        table_add(loaded->layout, name, loaded->columns[at].codes ? COLUMN_TEXT : type, NULL);
        name = text_format(memory, "%s's %s", side == OF_USERS ? "user" : "item", name);
        *names++ = name;
        *names++ = text_format(memory, "%s, match", name);
    }
    return OK;
}

/* What one user has in one attribute. */
typedef struct {
    float value;
    int32_t code; /* NO_CODE for a number, or a category that no user had */
} trait;

static trait trait_of(arena *memory, const attribute *self, const char *name, shopper who) {
    const column *given = who.profile ? table_find(who.profile, name) : NULL;
    if (!given && who.user != NO_CODE)
        return (trait){self->values[who.user], self->codes ? self->codes[who.user] : NO_CODE};
    trait found = {given ? *column_values(memory, given, 1, who.cutoff) : NAN, NO_CODE};
    for (int32_t code = 0; given && code < self->categories; code++)
        if (self->hashes[code] == found.value)
            found.code = code;
    return found;
}

static float user_match(const attribute *self, trait own, int32_t item) {
    if (item == NO_CODE || isnan(own.value))
        return NAN;
    if (!self->codes)
        return finite_or_missing((double)own.value - self->means[item]);
    if (own.code == NO_CODE)
        return NAN;
    int64_t entry = sparse_find(&self->shares, own.code, item);
    return entry < 0 ? 0 : sparse_value(&self->shares, entry);
}

/* What the user's purchases come to in an item's attribute. */
typedef struct {
    double known; /* purchases of items that have a value */
    double sum;
    int32_t *counts; /* [categories] */
} taste;

static taste taste_of(arena *memory, const attribute *self, shopper who) {
    taste found = {.counts = NEW(memory, int32_t, self->categories)};
    FOR_ENTRIES (at, who.taken, who.row) {
        int32_t item = who.taken->items[at];
        if (isnan(self->values[item]))
            continue;
        found.known++;
        found.sum += self->values[item];
        if (self->codes && self->codes[item] != NO_CODE)
            found.counts[self->codes[item]]++;
    }
    return found;
}

static float item_match(const attribute *self, const taste *own, int32_t item) {
    if (item == NO_CODE || own->known == 0)
        return NAN;
    if (!self->codes)
        return finite_or_missing(self->values[item] - own->sum / own->known);
    return self->codes[item] == NO_CODE ? NAN
                                        : (float)(own->counts[self->codes[item]] / own->known);
}

void attributes_describe(const attributes *self, arena *scratch, shopper who, const int32_t *items,
                         int32_t count, float *features, int64_t stride) {
    for (int index = 0; index < self->count; index++, features += 2) {
        const attribute *one = &self->columns[index];
        if (self->side == OF_USERS) {
            trait own = trait_of(scratch, one, self->layout->columns[index]->name, who);
            for (int32_t at = 0; at < count; at++) {
                features[at * stride] = own.value;
                features[at * stride + 1] = user_match(one, own, items[at]);
            }
            continue;
        }
        taste own = taste_of(scratch, one, who);
        for (int32_t at = 0; at < count; at++) {
            features[at * stride] = items[at] == NO_CODE ? NAN : one->values[items[at]];
            features[at * stride + 1] = item_match(one, &own, items[at]);
        }
    }
}
