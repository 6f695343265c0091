#include "filters/ingest/reader/fields.h"

#include "filters/ingest/reader/roles.h"

enum { NOWHERE = -1, MOST_UNNAMED_COLUMNS = 4 };

typedef struct {
    arena *memory;
    const layout *form;
    const reader_settings *with;
    const char **names; /* [width], then NULL: the header's, or column_1 and so on */
    bool *taken;        /* [width] */
    int roles[ROLES];   /* positions, or NOWHERE */
    field_list *chosen;
} choice;

field *fields_find(const field_list *self, const char *name) {
    for (int each = 0; each < self->count; each++)
        if (same(self->each[each].name, name))
            return &self->each[each];
    return NULL;
}

const char *field_way_out(arena *memory, const field *self) {
    if (self->carried || text_position(role_names, self->name) < 0)
        return "";
    return text_format(memory,
                       "; or leave the column out with the option 'columns', as in {%s: none}",
                       self->name);
}

static const char *all_names(const choice *self) {
    return self->form->discreet ? "its first row" : text_join(self->memory, self->names, ", ");
}

/* A name as written comes first, then a position, then a name in any case and spacing. */
static status find_column(const choice *self, const char *wanted, int *position) {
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

static bool is_open(const choice *self, role part) {
    return role_is_sought(part, self->with->as) &&
           !text_map_get(&self->with->columns, role_names[part]);
}

static void give_role(choice *self, role part, int position) {
    self->roles[part] = position;
    self->taken[position] = true;
}

static bool is_time_of_day(span cell) {
    return cell.length >= 4 && cell.length <= 12 && memchr(cell.start, ':', 3);
}

static status seek_by_name(choice *self, role part) {
    int best = NOWHERE;
    int rival = NOWHERE;
    int best_fit = 0;
    for (int each = 0; each < self->form->width; each++) {
        int fit = role_fit(part, self->with->as, span_of(self->names[each]));
        if (fit == 0 || fit < best_fit || self->taken[each] ||
            (part == ROLE_TIME && is_time_of_day(self->form->examples[each])))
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

static bool is_number(span cell) {
    double number = 0;
    return value_is_unknown(cell) || value_any_number(cell, &number);
}

static void offer(choice *self, role part, int position) {
    if (position < self->form->width && !self->taken[position] && is_open(self, part) &&
        self->roles[part] == NOWHERE)
        give_role(self, part, position);
}

static void offer_id(choice *self, role part, int position) {
    if (position < self->form->width) {
        span example = self->form->examples[position];
        if (is_number(example) || !value_is_date(example))
            offer(self, part, position);
    }
}

/* user, item, then a rating and a time in either order; or an id, then an item's name. */
static void seek_by_position(choice *self) {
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

static status settle_roles(choice *self) {
    const text_map *asked = &self->with->columns;
    for (int each = 0; each < asked->count; each++) {
        if (same(asked->values[each], "none"))
            continue;
        int position = NOWHERE;
        TRY(find_column(self, asked->values[each], &position));
        self->taken[position] = true;
        int part = text_position(role_names, asked->keys[each]);
        if (part >= 0)
            self->roles[part] = position;
    }
    if (!self->form->names)
        seek_by_position(self);
    for (role part = 0; part < ROLES; part++) {
        if (self->form->names && is_open(self, part))
            TRY(seek_by_name(self, part));
        if (self->roles[part] == NOWHERE && role_is_required(part, self->with->as))
            return refuse("found no %s column among: %s; name it with the option 'columns', as in "
                          "{%s: NAME or POSITION}",
                          role_names[part], all_names(self), role_names[part]);
    }
    if (self->roles[ROLE_USER] != NOWHERE && self->roles[ROLE_USER] == self->roles[ROLE_ITEM])
        return refuse("the user and the item are the same column; correct the option 'columns'");
    return OK;
}

static field *add_field(choice *self, const char *name, int position, column_type type) {
    const char *label = self->form->names ? text_format(self->memory, "'%s'", self->names[position])
                                          : text_format(self->memory, "column %d", position + 1);
    field_list *chosen = self->chosen;
    PUSH(self->memory, chosen->each, chosen->count) =
        (field){name, label, position, type, .unit = self->with->time_unit};
    self->taken[position] = true;
    return &chosen->each[chosen->count - 1];
}

/* A name that is in use, or that promises a role the column lacks, gets the position added. */
static void carry(choice *self, const char *name, int position) {
    int part = text_position(role_names, name);
    if (part >= 0 && role_is_sought(part, self->with->as))
        name = text_format(self->memory, "%s_%d", name, position + 1);
    while (fields_find(self->chosen, name))
        name = text_format(self->memory, "%s_%d", name, position + 1);
    add_field(self, name, position, COLUMN_TEXT)->carried = true;
}

static status add_kept(choice *self) {
    const text_list *keep = &self->with->keep;
    if (keep->count == 1 && same(keep->values[0], "none"))
        return OK;
    if (keep->count == 0 ? self->with->as != AS_INTERACTIONS
                         : keep->count == 1 && same(keep->values[0], "all")) {
        for (int each = 0; each < self->form->width; each++)
            if (!self->taken[each])
                carry(self, self->names[each], each);
        return OK;
    }
    for (int each = 0; each < keep->count; each++) {
        const char *wanted = keep->values[each];
        int position = NOWHERE;
        TRY(find_column(self, wanted, &position));
        /* Under the option's spelling, which stays the same however a file is saved. */
        bool by_name = names_alike(span_of(wanted), span_of(self->names[position]));
        const char *name = by_name ? wanted : self->names[position];
        const field *present = fields_find(self->chosen, name);
        if (!present || present->position != position)
            carry(self, name, position);
    }
    return OK;
}

/* NOWHERE if the file has no such column. */
static status find_optional(choice *self, const char *key, const char *wanted, int *position) {
    int part = text_position(role_names, key);
    *position = NOWHERE;
    if (part >= 0 && same(wanted, "auto") && self->form->names) {
        TRY(seek_by_name(self, (role)part));
        *position = self->roles[part];
    } else if (!same(wanted, "none") && find_column(self, wanted, position) != OK) {
        *position = NOWHERE;
    }
    return OK;
}

static status add_optional(choice *self) {
    const text_map *asked = &self->with->optional;
    for (int each = 0; each < asked->count; each++) {
        const char *key = asked->keys[each];
        int part = text_position(role_names, key);
        int position = NOWHERE;
        if (!fields_find(self->chosen, key))
            TRY(find_optional(self, key, asked->values[each], &position));
        if (position != NOWHERE)
            add_field(self, key, position, part >= 0 ? role_type((role)part) : COLUMN_TEXT);
    }
    return OK;
}

static status apply_types(const choice *self) {
    const text_map *types = &self->with->types;
    for (int each = 0; each < types->count; each++) {
        field *target = fields_find(self->chosen, types->keys[each]);
        for (int other = 0; !target && other < self->chosen->count; other++)
            if (self->chosen->each[other].carried &&
                names_alike(span_of(self->chosen->each[other].name), span_of(types->keys[each])))
                target = &self->chosen->each[other];
        if (!target && text_map_get(&self->with->optional, types->keys[each]))
            continue;
        if (!target)
            return refuse("the option 'types' names '%s', which is not among the columns read; "
                          "add it to 'keep' (the file has: %s)",
                          types->keys[each], all_names(self));
        target->type = text_position(column_type_names, types->values[each]);
    }
    return OK;
}

/* A condition names a column as it is emitted, or else as the file has it. */
static status add_exclusions(const choice *self) {
    const text_list *asked = &self->with->drop;
    self->chosen->exclusions = NEW(self->memory, exclusion, asked->count);
    for (int each = 0; each < asked->count; each++) {
        exclusion *made = &self->chosen->exclusions[each];
        TRY(condition_parse(self->memory, asked->values[each], &made->rule));
        const field *emitted = fields_find(self->chosen, made->rule.column);
        if (emitted)
            made->position = emitted->position;
        else
            TRY_AT(find_column(self, made->rule.column, &made->position), "condition '%s'",
                   made->rule.text);
        made->is_id =
            made->position == self->roles[ROLE_USER] || made->position == self->roles[ROLE_ITEM];
    }
    return OK;
}

status fields_choose(arena *memory, const layout *form, const reader_settings *with,
                     field_list *chosen) {
    *chosen = (field_list){0};
    choice self = {memory,
                   form,
                   with,
                   NEW(memory, const char *, form->width + 1),
                   NEW(memory, bool, form->width),
                   .chosen = chosen};
    for (int each = 0; each < form->width; each++)
        self.names[each] = form->names && form->names[each].length > 0
                               ? text_from(memory, with->like ? form->names[each]
                                                              : name_untyped(form->names[each]))
                               : text_format(memory, "column_%d", each + 1);
    for (role part = 0; part < ROLES; part++)
        self.roles[part] = NOWHERE;
    TRY(settle_roles(&self));
    for (role part = 0; part < ROLES; part++)
        if (self.roles[part] != NOWHERE)
            add_field(&self, role_names[part], self.roles[part], role_type(part))->required =
                role_is_required(part, with->as);
    const text_map *asked = &with->columns;
    for (int each = 0; each < asked->count; each++) {
        if (text_position(role_names, asked->keys[each]) >= 0 || same(asked->values[each], "none"))
            continue;
        int position = NOWHERE;
        TRY(find_column(&self, asked->values[each], &position));
        add_field(&self, asked->keys[each], position, COLUMN_TEXT);
    }
    TRY(add_optional(&self));
    TRY(add_kept(&self));
    if (chosen->count == 0 || chosen->count > MOST_COLUMNS)
        return refuse("%d columns are chosen; choose 1 to %d", chosen->count, MOST_COLUMNS);
    TRY(add_exclusions(&self));
    return apply_types(&self);
}

status fields_match(arena *memory, field_list *self, const table *earlier) {
    field *matched = NEW(memory, field, earlier->width);
    for (int each = 0; each < earlier->width; each++) {
        const column *wanted = earlier->columns[each];
        const field *found = fields_find(self, wanted->name);
        for (int other = 0; !found && other < self->count; other++)
            if (names_alike(span_of(self->each[other].name), span_of(wanted->name)))
                found = &self->each[other];
        if (!found)
            return refuse("there is no column for '%s', which the first file has", wanted->name);
        matched[each] = *found;
        matched[each].name = wanted->name;
        matched[each].type = wanted->type;
    }
    *self = (field_list){earlier->width, matched, self->exclusions};
    return OK;
}

status fields_check_options(const reader_settings *with) {
    if (with->drop.count > MOST_EXCLUSIONS)
        return refuse("the option 'drop' takes up to %d conditions", MOST_EXCLUSIONS);
    for (int each = 0; each < with->drop.count; each++) {
        SCRATCH(scratch);
        condition rule;
        TRY(condition_parse(scratch, with->drop.values[each], &rule));
    }
    for (int each = 0; each < with->types.count; each++) {
        const char *name = with->types.keys[each];
        int type = text_position(column_type_names, with->types.values[each]);
        if (type < 0)
            return refuse_unknown("type", with->types.values[each], column_type_names);
        int part = text_position(role_names, name);
        if (part >= 0 && role_is_sought(part, with->as) && type != (int)role_type(part))
            return refuse("'%s' is always of the type %s; take it out of 'types'", name,
                          column_type_names[role_type(part)]);
    }
    for (role part = 0; part < ROLES; part++) {
        const char *asked = text_map_get(&with->columns, role_names[part]);
        if (asked && same(asked, "none") && role_is_required(part, with->as))
            return refuse("the %s column cannot be none; set 'as' to table for rows without one",
                          role_names[part]);
    }
    return OK;
}
