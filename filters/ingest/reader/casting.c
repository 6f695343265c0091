#include "filters/ingest/reader/casting.h"

enum { MOST_UNNAMED_COLUMNS = 4 };

const char *casting_names(const casting *self) {
    return self->form->discreet ? "its first row" : text_join(self->memory, self->names, ", ");
}

status casting_find(const casting *self, const char *wanted, int *position) {
    const layout *form = self->form;
    int64_t number = 0;
    bool exact = text_position(self->names, wanted) >= 0;
    if (!exact && text_to_integer(span_of(wanted), &number)) {
        if (number < 1 || number > form->width)
            return refuse("there is no column %s: positions run from 1 to %d", wanted, form->width);
        *position = (int)number - 1;
        return OK;
    }
    *position = NOWHERE;
    for (int each = 0; each < form->width; each++) {
        if (exact ? !same(self->names[each], wanted)
                  : !names_alike(span_of(self->names[each]), span_of(wanted)))
            continue;
        if (*position != NOWHERE)
            return refuse("columns %d and %d are both called '%s'; give a position", *position + 1,
                          each + 1, wanted);
        *position = each;
    }
    if (*position != NOWHERE)
        return OK;
    if (!form->names)
        return refuse("there is no column '%s', for no header was found; give a position from 1 "
                      "to %d, or set the option 'header' to true",
                      wanted, form->width);
    if (form->discreet) /* what was taken for a header may be a row */
        return refuse("the header has no column '%s'", wanted);
    return refuse_unknown("column", wanted, self->names);
}

static bool is_open(const casting *self, role part) {
    return role_is_sought(part, self->with->as) &&
           !text_map_get(&self->with->columns, role_names[part]);
}

static void give_role(casting *self, role part, int position) {
    self->roles[part] = position;
    self->taken[position] = true;
}

static bool is_time_of_day(span cell) {
    return cell.length >= 4 && cell.length <= 12 && memchr(cell.start, ':', 3);
}

static int usual_fit(const casting *self, role part, int position) {
    if (part == ROLE_TIME && is_time_of_day(self->form->examples[position]))
        return 0;
    return role_fit(part, self->with->as, span_of(self->names[position]));
}

static int verdict_fit(const casting *self, role part, int position) {
    (void)part;
    span example = self->form->examples[position];
    double value = 0;
    return name_is_verdict(span_of(self->names[position])) &&
           (value_yes_or_no(example, &value) || value_any_number(example, &value)) &&
           (value == 0 || value == 1 || value == -1);
}

static status seek(casting *self, role part, int fit_of(const casting *, role, int)) {
    int best = NOWHERE;
    int rival = NOWHERE;
    int best_fit = 0;
    for (int each = 0; each < self->form->width; each++) {
        int fit = fit_of(self, part, each);
        if (fit == 0 || fit < best_fit || self->taken[each])
            continue;
        rival = fit == best_fit ? best : NOWHERE;
        best = each;
        best_fit = fit;
    }
    if (rival != NOWHERE)
        return refuse("the %s could be '%s' or '%s'; choose with the option 'columns', as in "
                      "{%s: %s}",
                      role_names[part], self->names[rival], self->names[best], role_names[part],
                      self->names[rival]);
    if (best != NOWHERE)
        give_role(self, part, best);
    return OK;
}

status casting_seek(casting *self, role part) {
    return seek(self, part, usual_fit);
}

static bool is_number(span cell) {
    double number = 0;
    return value_is_unknown(cell) || value_any_number(cell, &number);
}

static void offer(casting *self, role part, int position) {
    if (position < self->form->width && !self->taken[position] && is_open(self, part) &&
        self->roles[part] == NOWHERE)
        give_role(self, part, position);
}

static void offer_id(casting *self, role part, int position) {
    if (position < self->form->width) {
        span example = self->form->examples[position];
        if (is_number(example) || !value_is_date(example))
            offer(self, part, position);
    }
}

/* user, item, then a rating and a time in either order; or an id, then an item's name. */
static void seek_by_position(casting *self) {
    const layout *form = self->form;
    if (self->with->as != AS_INTERACTIONS) {
        offer(self, self->with->as == AS_USERS ? ROLE_USER : ROLE_ITEM, 0);
        if (form->width > 1 && !is_number(form->examples[1]))
            offer(self, ROLE_NAME, 1);
        return;
    }
    if (form->width > MOST_UNNAMED_COLUMNS)
        return;
    offer_id(self, ROLE_USER, 0);
    offer_id(self, ROLE_ITEM, 1);
    /* After a rating, even a small number is a time. */
    bool fourth_is_time = form->width == 4 && is_number(form->examples[3]) &&
                          !value_is_time(form->examples[2]) && self->roles[ROLE_USER] != 2 &&
                          self->roles[ROLE_ITEM] != 2;
    for (int each = 2; each < form->width; each++) {
        span example = form->examples[each];
        if (value_is_time(example) || (each == 3 && fourth_is_time))
            offer(self, ROLE_TIME, each);
        else if (is_number(example))
            offer(self, ROLE_RATING, each);
    }
}

static status settle_roles(casting *self) {
    const text_map *asked = &self->with->columns;
    for (int each = 0; each < asked->count; each++) {
        if (same(asked->values[each], "none"))
            continue;
        int position = NOWHERE;
        TRY(casting_find(self, asked->values[each], &position));
        self->taken[position] = true;
        int part = text_position(role_names, asked->keys[each]);
        if (part >= 0)
            self->roles[part] = position;
    }
    if (!self->form->names)
        seek_by_position(self);
    for (role part = 0; part < ROLES; part++) {
        if (self->form->names && is_open(self, part))
            TRY(casting_seek(self, part));
        if (self->roles[part] == NOWHERE && role_is_required(part, self->with->as))
            return refuse("found no %s column among: %s; name it with the option 'columns', as in "
                          "{%s: NAME or POSITION}",
                          role_names[part], casting_names(self), role_names[part]);
    }
    if (self->roles[ROLE_USER] != NOWHERE && self->roles[ROLE_USER] == self->roles[ROLE_ITEM])
        return refuse("the user and the item are the same column; name another for one of them");
    /* Without it, a row that says no would be learned as a yes. */
    if (self->form->names && is_open(self, ROLE_RATING) && self->roles[ROLE_RATING] == NOWHERE &&
        self->roles[ROLE_COUNT] == NOWHERE)
        TRY(seek(self, ROLE_RATING, verdict_fit));
    return OK;
}

static const char *name_at(const casting *self, int position) {
    const span *names = self->form->names;
    if (!names || names[position].length == 0)
        return text_format(self->memory, "column_%d", position + 1);
    return text_from(self->memory,
                     self->with->like ? names[position] : name_untyped(names[position]));
}

status casting_settle(arena *memory, const layout *form, const reader_settings *with,
                      casting *self) {
    *self = (casting){memory, form, with, NEW(memory, const char *, form->width + 1),
                      NEW(memory, bool, form->width)};
    for (int each = 0; each < form->width; each++)
        self->names[each] = name_at(self, each);
    for (role part = 0; part < ROLES; part++)
        self->roles[part] = NOWHERE;
    return settle_roles(self);
}
