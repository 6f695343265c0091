#include "filters/ingest/reader/roles.h"

#include "pipes/cut.h"

#include <ctype.h>

const char *const role_names[] = {"user", "item", "rating", "count", "time", "name", NULL};

enum { TIERS = BEST_FIT, LONGEST_NAME = 255 };

/* Folded names, the best tier first. */
static const char *const *const usual_names[ROLES][TIERS] = {
    [ROLE_USER] = {NAMES("user", "uid"),
                   NAMES("customer", "cust", "client", "member", "visitor", "reviewer", "buyer",
                         "shopper", "listener", "reader", "viewer", "player", "person", "account",
                         "subscriber", "traveler", "traveller", "student", "household"),
                   NAMES("username", "customername", "session", "email")},
    [ROLE_ITEM] = {NAMES("item", "iid", "asin", "isbn"),
                   NAMES("product", "prod", "movie", "film", "book", "song", "track", "artist",
                         "album", "article", "place", "venue", "poi", "business", "restaurant",
                         "hotel", "game", "app", "video", "anime", "recipe", "course", "news",
                         "content", "stock", "sku", "goods", "joke"),
                   NAMES("itemname", "productname", "movietitle", "booktitle", "title",
                         "itemdescription")},
    [ROLE_RATING] = {NAMES("rating"),
                     NAMES("ratings", "stars", "starrating", "bookrating", "userrating", "overall",
                           "myrating", "yourrating", "customerrating", "reviewrating",
                           "reviewscore"),
                     NAMES("score")},
    [ROLE_COUNT] = {NAMES("count", "quantity", "qty"),
                    NAMES("counts", "plays", "playcount", "listens", "listencount", "units"),
                    NAMES("clicks", "views", "purchases", "visits")},
    [ROLE_TIME] = {NAMES("timestamp", "datetime", "ts", "eventtime", "eventtimestamp", "unixtime",
                         "unixtimestamp", "unixreviewtime"),
                   NAMES("time", "date", "invoicedate", "orderdate", "ordertime", "purchasedate",
                         "purchasetime", "transactiondate", "transactiontime", "eventdate",
                         "reviewdate", "reviewtime", "ratingdate", "visitdate", "utctime", "tdat",
                         "ratedat", "orderedat", "purchasedat", "playedat", "viewedat",
                         "daterated"),
                   NAMES("createdat", "created")},
    [ROLE_NAME] = {NAMES("title", "name", "itemname", "productname", "movietitle", "booktitle"),
                   NAMES("moviename", "itemtitle", "producttitle", "trackname", "placename"),
                   NAMES("description")},
};

column_type role_type(role part) {
    if (part == ROLE_RATING || part == ROLE_COUNT)
        return COLUMN_NUMBER;
    return part == ROLE_TIME ? COLUMN_TIME : COLUMN_TEXT;
}

bool role_is_required(role part, row_meaning as) {
    return (part == ROLE_USER && (as == AS_INTERACTIONS || as == AS_USERS)) ||
           (part == ROLE_ITEM && (as == AS_INTERACTIONS || as == AS_ITEMS));
}

bool role_is_sought(role part, row_meaning as) {
    if (part == ROLE_NAME)
        return as == AS_ITEMS;
    return as == AS_INTERACTIONS || role_is_required(part, as);
}

span name_untyped(span name) {
    static const char *const types[] = {":token", ":token_seq", ":float", ":float_seq"};
    for (int each = 0; each < COUNT_OF(types); each++) {
        span type = span_of(types[each]);
        if (name.length > type.length && span_ends_with(name, type))
            return (span){name.start, name.length - type.length};
    }
    return name;
}

typedef struct {
    char text[LONGEST_NAME + 1];
    size_t length;
} folded;

static folded fold(span name) {
    folded result = {0};
    name = name_untyped(name);
    for (size_t each = 0; each < name.length && result.length < LONGEST_NAME; each++) {
        uint8_t byte = (uint8_t)name.start[each];
        if (name.length - each >= 2 && memcmp(name.start + each, "\u00a0", 2) == 0)
            each++;
        else if (isalnum(byte) || byte >= 0x80)
            result.text[result.length++] = (char)tolower(byte);
    }
    return result;
}

bool names_alike(span left, span right) {
    folded first = fold(left);
    return first.length > 0 && same(first.text, fold(right).text);
}

/* From TIERS for the best tier down to 0 for none. */
static int tier_of(role part, const char *name) {
    for (int tier = 0; tier < TIERS; tier++)
        if (text_position(usual_names[part][tier], name) >= 0)
            return TIERS - tier;
    return 0;
}

/* As in `Rating (1-5)` or `Quantity [pcs]`. */
static span without_remark(span name) {
    if (!span_ends_with(name, span_of(")")) && !span_ends_with(name, span_of("]")))
        return name;
    const char *opening =
        memrchr(name.start, name.start[name.length - 1] == ')' ? '(' : '[', name.length);
    return opening ? (span){name.start, (size_t)(opening - name.start)} : name;
}

bool name_is_verdict(span name) {
    return text_position(NAMES("liked", "like", "isliked", "islike", "clicked", "click",
                               "isclicked", "isclick", "label", "isrecommended", "votedup",
                               "thumbsup"),
                         fold(without_remark(name)).text) >= 0;
}

int role_fit(role part, row_meaning as, span name) {
    static const char *const endings[] = {"id", "code", "no", "number", "key", "idx", "uuid"};
    folded plain = fold(name);
    int fit = tier_of(part, plain.text);
    if (fit > 0)
        return fit;
    /* Not for times: `Time (minutes)` is a duration. */
    if (part == ROLE_RATING || part == ROLE_COUNT)
        return tier_of(part, fold(without_remark(name)).text) > 0;
    if (part > ROLE_ITEM)
        return 0;
    if (same(plain.text, "id"))
        return as != AS_INTERACTIONS && role_is_required(part, as) ? 2 : 0;
    for (int each = 0; each < COUNT_OF(endings); each++) {
        size_t length = strlen(endings[each]);
        if (plain.length > length && same(plain.text + plain.length - length, endings[each])) {
            plain.text[plain.length - length] = '\0';
            fit = tier_of(part, plain.text);
            return fit == 2 ? TIERS : fit; /* product_id is better than product */
        }
    }
    return 0;
}
