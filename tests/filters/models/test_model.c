/* A saved model may come from any file. Whatever is wrong with it, every kind must either refuse
 * it or answer within bounds. */

#include "filters/models/answer.h"
#include "filters/models/blend/blend.h"
#include "filters/models/cross/joined.h"
#include "pipes/inlet.h"
#include "tests/filters/models/damage.h"

#include <criterion/criterion.h>

static dictionary *numbered(arena *memory, int32_t count) {
    dictionary *ids = dictionary_new(memory, "");
    for (int32_t at = 0; at < count; at++)
        dictionary_add(ids, span_of(text_format(memory, "%03d", at)));
    return ids;
}

/* A place for each id. */
static table *located(arena *memory, const char *key, dictionary *ids) {
    table *rows = table_new(memory);
    table_resize(rows, ids->count);
    int32_t *codes = table_add(rows, key, COLUMN_TEXT, ids)->codes;
    double *north = table_add(rows, "latitude", COLUMN_NUMBER, NULL)->numbers;
    double *east = table_add(rows, "longitude", COLUMN_NUMBER, NULL)->numbers;
    for (int32_t at = 0; at < ids->count; at++) {
        codes[at] = at;
        north[at] = east[at] = 1 + at;
    }
    return rows;
}

static parts *fitted(arena *memory, const model_kind *kind, int32_t users, int32_t items,
                     bool joins) {
    sparse seen = sparse_new(memory, users, items, 2 * (int64_t)users, true);
    for (int32_t at = 0; at < 2 * users; at++) {
        seen.starts[at / 2 + 1] = at + 1;
        seen.indices[at] = at / 2 % (items - 1) + at % 2;
        seen.values[at] = (float)(2 + at % 4);
    }
    model shell = {memory, kind, .users = numbered(memory, users),
                   .items = numbered(memory, items)};
    shell.feedback = (feedback){FEEDBACK_RATING, 3};
    shell.period = (period){NO_INTEGER, NO_INTEGER};
    shell.taken = histories_from(memory, seen, shell.feedback);
    if (kind->reads_source || joins)
        model_set_source(&shell, &shell, false);
    model inner = shell;
    if (joins)
        cr_assert_eq(joined_prepare(&shell, &inner), OK);
    parts *tree = parts_new(memory);
    parts *weights = joins ? joined_store(&shell, &inner, tree) : model_store(&shell, tree);
    training data = {memory,
                     inner.taken,
                     .seed = 1,
                     .users = inner.users,
                     .items = inner.items,
                     .source = inner.source};
    data.rows = table_new(memory);
    if (same(kind->name, "distance")) {
        data.given[0] = located(memory, "item", inner.items);
        data.given[1] = located(memory, "user", inner.users);
    }
    if (kind == &blend_model) {
        member members[] = {
            {"ease", fitted(memory, model_kind_named("ease"), users, items - 1, false), 2},
            {"near", fitted(memory, model_kind_named("distance"), users - 1, items, false), 1}};
        blend_put(weights, (scaling){BLEND_RANK, 10}, members, COUNT_OF(members));
    }
    void *settings;
    cr_assert_eq(options_read(memory, kind->options, NULL, &settings, NULL), OK);
    if (kind->fit)
        cr_assert_eq(kind->fit(&data, settings, weights), OK);
    return tree;
}

static void ask_everything(arena *memory, const model *loaded) {
    int32_t count = loaded->users->count;
    int32_t *users = NEW(memory, int32_t, count);
    for (int32_t at = 0; at < count; at++)
        users[at] = at % 2 ? at : NO_CODE;
    queries asked = {memory, count, users, loaded->taken};
    if (loaded->source && loaded->source->users->count == count)
        asked.source = &loaded->source->taken;
    if (!loaded->kind->rank) {
        sparse few = sparse_from_cells(memory, count, loaded->items->count, (int32_t[]){1, 1, 1},
                                       (int32_t[]){0, 1, loaded->items->count - 1}, 3);
        answer_lists(loaded, &asked, &(list_rules){.length = 3, .candidates = &few});
        return;
    }
    const ranked_list *lists = answer_lists(loaded, &asked, &(list_rules){.length = 3});
    for (int32_t at = 0; at < count; at++) {
        cr_assert_eq(lists[at].count, 3);
        for (int place = 0; place < 3; place++)
            cr_assert_lt((uint32_t)lists[at].entries[place].item, (uint32_t)loaded->items->count);
    }
    answer_lists(loaded, &asked, &(list_rules){.length = 3, .candidates = &loaded->taken.seen});
    if (loaded->kind->similar)
        answer_similar(loaded, memory, &(int32_t){0}, 1, &(list_rules){.length = 3});
}

static void check_damage_to(const model_kind *kind, const parts *sound) {
    int count;
    const tensor *const *all = parts_list(sound, &count);
    for (int victim = 0; victim < count; victim++) {
        bool indexes = all[victim]->type == ELEMENT_I32 || all[victim]->type == ELEMENT_I64;
        indexes &= !strstr(all[victim]->name, "/reads"); /* any two times make a period */
        for (damage how = INTACT; how < DAMAGES; how++) {
            SCRATCH(own);
            model *loaded;
            status outcome = model_load(own, damaged(own, sound, victim, how), &loaded);
            if (how == INTACT || indexes)
                cr_assert_eq(outcome, how == INTACT ? OK : REFUSED, "%s: %s, damage %d", kind->name,
                             all[victim]->name, how);
            if (outcome == OK)
                ask_everything(own, loaded);
        }
    }
}

static void check_every_damage(const model_kind *kind, int32_t users, int32_t items, bool joins) {
    SCRATCH(memory);
    check_damage_to(kind, fitted(memory, kind, users, items, joins));
}

/* For a kind that takes texts and an encoder to fit. */
static void check_damage_to_saved(const model_kind *kind) {
    SCRATCH(memory);
    parts *sound;
    const char *path = text_format(memory, "tests/filters/models/saved/%s.sluice", kind->name);
    cr_assert_eq(inlet_load_parts(memory, "model", path, &sound), OK, "%s", error_message());
    check_damage_to(kind, sound);
}

Test(model, damage_is_refused_or_harmless) {
    for (const model_kind *const *kind = model_kinds(); *kind; kind++) {
        if ((*kind)->reads_grades) {
            check_damage_to_saved(*kind);
            continue;
        }
        check_every_damage(*kind, 9, 6, false);
        check_every_damage(*kind, 6, 9, false);
    }
    check_every_damage(model_kind_named("ease"), 9, 6, true);
}

Test(model, a_blend_is_as_careful_with_its_members) {
    check_every_damage(&blend_model, 9, 6, false);
}

static void score_by_number(const model *self, const queries *asked, const sparse *candidates,
                            float *scores) {
    (void)self;
    (void)asked;
    for (int64_t at = 0; at < sparse_entries(candidates); at++)
        scores[at] = (float)(candidates->indices[at] * candidates->indices[at]);
}

Test(model, a_blend_of_kinds_that_need_candidates_scales_over_them) {
    static const model_kind choosy = {.name = "choosy", .score = score_by_number};
    SCRATCH(memory);
    model_kind_offer(&choosy);
    const parts *own = fitted(memory, &choosy, 9, 6, false);
    model *shell;
    cr_assert_eq(model_load(memory, own, &shell), OK);
    shell->kind = &blend_model;
    parts *tree = parts_new(memory);
    blend_put(model_store(shell, tree), (scaling){BLEND_STANDARD},
              (member[]){{"first", own, 1}, {"second", own, 3}}, 2);
    model *blend;
    cr_assert_eq(model_load(memory, tree, &blend), OK);
    cr_assert_null(blend->kind->rank);

    const int32_t user = 1;
    sparse seen = sparse_take(memory, &blend->taken.seen, &user, 1);
    queries asked = {memory, 1, &user, histories_from(memory, seen, blend->feedback)};
    sparse pairs = sparse_from_cells(memory, 1, 6, (int32_t[]){0, 0, 0}, (int32_t[]){0, 3, 4}, 3);
    float scores[3];
    answer_scores(blend, &asked, &pairs, scores);
    /* 0, 9 and 16 have the mean 25 / 3 and the deviation 8.0208. */
    const float expected[] = {-1.03896F, 0.08312F, 0.95585F};
    for (int at = 0; at < 3; at++)
        cr_assert_float_eq(scores[at], expected[at], 1e-4);
}
