#include "filters/models/transfer/examples.h"

typedef struct {
    const folded_domain *domains;
    bool transfer;
    /* [DOMAINS][its users] and [its items]: their numbers in the other one, or NO_CODE */
    const int32_t *user_across[DOMAINS];
    const int32_t *item_across[DOMAINS];
    dual_pair *next;
    bool *crossed; /* [the source's users] */
    int32_t crossers;
} writer;

/* A user or an item. */
typedef struct {
    int side;
    int32_t row;
} member;

static int32_t *inverted(arena *memory, const int32_t *across, int32_t count, int32_t others) {
    int32_t *back = NEW(memory, int32_t, others);
    for (int32_t at = 0; at < others; at++)
        back[at] = NO_CODE;
    for (int32_t at = 0; at < count; at++)
        if (across[at] != NO_CODE)
            back[across[at]] = at;
    return back;
}

static void show(writer *self, int fold, member user, member item, float rating) {
    if (user.row == NO_CODE || item.row == NO_CODE)
        return;
    if (user.side == DOMAIN_SOURCE && item.side == DOMAIN_TARGET && !self->crossed[user.row]) {
        self->crossed[user.row] = true;
        self->crossers++;
    }
    const fold_inputs *of_user = &self->domains[user.side].without[fold];
    int32_t before = user.side == DOMAIN_SOURCE ? self->domains[DOMAIN_TARGET].clusters : 0;
    *self->next++ =
        (dual_pair){.user = matrix_row(&of_user->users, user.row),
                    .item = matrix_row(&self->domains[item.side].without[fold].items, item.row),
                    .rating = rating,
                    .user_domain = (uint8_t)user.side,
                    .item_domain = (uint8_t)item.side,
                    .cluster = (int16_t)(before + of_user->labels[user.row])};
}

static void show_history(writer *self, member user) {
    const folded_domain *own = &self->domains[user.side];
    int other = DOMAINS - 1 - user.side;
    double range = own->highest - own->lowest;
    FOR_ENTRIES (at, own->ratings, user.row) {
        member item = {user.side, own->ratings->indices[at]};
        int fold = fold_of(own, user.row, item.row);
        float rating =
            range > 0 ? (float)((sparse_value(own->ratings, at) - own->lowest) / range) : 0.5F;
        show(self, fold, user, item, rating);
        if (self->transfer) {
            show(self, fold, (member){other, self->user_across[user.side][user.row]}, item, rating);
            show(self, fold, user, (member){other, self->item_across[user.side][item.row]}, rating);
        } else {
            show(self, fold, (member){user.side, own->ratings->rows}, item, rating);
        }
    }
}

static void show_users(writer *self, double held_share, bool held) {
    for (int side = 0; side < (self->transfer ? DOMAINS : 1); side++) {
        const folded_domain *own = &self->domains[side];
        for (int32_t user = 0; user < own->ratings->rows; user++)
            if ((random_uniform(&(generator){own->user_keys[user]}) < held_share) == held)
                show_history(self, (member){side, user});
    }
}

transfer_examples examples_make(arena *memory, const folded_domain *domains,
                                const source_domain *source, double held_share) {
    SCRATCH(scratch);
    writer self = {.domains = domains, .transfer = source != NULL};
    const sparse *target = domains[DOMAIN_TARGET].ratings;
    int64_t ratings = sparse_entries(target);
    if (source) {
        self.user_across[DOMAIN_TARGET] = source->user_of;
        self.item_across[DOMAIN_TARGET] = source->item_of;
        self.user_across[DOMAIN_SOURCE] =
            inverted(scratch, source->user_of, target->rows, source->users->count);
        self.item_across[DOMAIN_SOURCE] =
            inverted(scratch, source->item_of, target->columns, source->items->count);
        self.crossed = NEW(scratch, bool, source->users->count);
        ratings += sparse_entries(domains[DOMAIN_SOURCE].ratings);
    }
    /* Pages that stay untouched cost nothing. */
    dual_pair *pairs = self.next = NEW(memory, dual_pair, MOST_SHOWINGS * ratings);
    show_users(&self, held_share, false);
    int64_t learned = self.next - pairs;
    show_users(&self, held_share, true);
    return (transfer_examples){self.next - pairs, pairs, learned, self.crossers};
}
