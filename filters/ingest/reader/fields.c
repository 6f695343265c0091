#include "filters/ingest/reader/fields.h"

#include "filters/ingest/reader/casting.h"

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

static field *add_field(casting *self, field_list *chosen, const char *name, int position,
                        column_type type) {
    const char *label = self->form->names ? text_format(self->memory, "'%s'", self->names[position])
                                          : text_format(self->memory, "column %d", position + 1);
    PUSH(self->memory, chosen->each, chosen->count) =
        (field){name, label, position, type, .unit = self->with->time_unit};
    self->taken[position] = true;
    field *added = &chosen->each[chosen->count - 1];
    added->in_words = type == COLUMN_NUMBER && position == self->roles[ROLE_RATING] &&
                      value_yes_or_no(self->form->examples[position], &(double){0});
    return added;
}

/* A name that is in use, or that promises a role the column lacks, gets the position added. */
static void carry(casting *self, field_list *chosen, const char *name, int position) {
    int part = text_position(role_names, name);
    if (part >= 0 && role_is_sought(part, self->with->as))
        name = text_format(self->memory, "%s_%d", name, position + 1);
    while (fields_find(chosen, name))
        name = text_format(self->memory, "%s_%d", name, position + 1);
    add_field(self, chosen, name, position, COLUMN_TEXT)->carried = true;
}

static status add_kept(casting *self, field_list *chosen) {
    const text_list *keep = &self->with->keep;
    if (keep->count == 1 && same(keep->values[0], "none"))
        return OK;
    if (keep->count == 0 ? self->with->as != AS_INTERACTIONS
                         : keep->count == 1 && same(keep->values[0], "all")) {
        for (int each = 0; each < self->form->width; each++)
            if (!self->taken[each])
                carry(self, chosen, self->names[each], each);
        return OK;
    }
    for (int each = 0; each < keep->count; each++) {
        const char *wanted = keep->values[each];
        int position = NOWHERE;
        TRY(casting_find(self, wanted, &position));
        /* Under the option's spelling, which stays the same however a file is saved. */
        bool by_name = names_alike(span_of(wanted), span_of(self->names[position]));
        const char *name = by_name ? wanted : self->names[position];
        const field *present = fields_find(chosen, name);
        if (!present || present->position != position)
            carry(self, chosen, name, position);
    }
    return OK;
}

/* NOWHERE if the file has no such column. */
static status find_optional(casting *self, const char *key, const char *wanted, int *position) {
    int part = text_position(role_names, key);
    *position = NOWHERE;
    if (part >= 0 && same(wanted, "auto") && self->form->names) {
        TRY(casting_seek(self, (role)part));
        *position = self->roles[part];
    } else if (!same(wanted, "none") && casting_find(self, wanted, position) != OK) {
        *position = NOWHERE;
    }
    return OK;
}

static status add_optional(casting *self, field_list *chosen) {
    const text_map *asked = &self->with->optional;
    for (int each = 0; each < asked->count; each++) {
        const char *key = asked->keys[each];
        int part = text_position(role_names, key);
        int position = NOWHERE;
        if (!fields_find(chosen, key))
            TRY(find_optional(self, key, asked->values[each], &position));
        if (position != NOWHERE)
            add_field(self, chosen, key, position, part >= 0 ? role_type((role)part) : COLUMN_TEXT);
    }
    return OK;
}

static bool names_rows(const char *name) {
    return text_position(NAMES("id", "user", "item", "feature"), name) >= 0;
}

static status apply_types(const casting *self, field_list *chosen) {
    const text_map *types = &self->with->types;
    const char *usual = text_map_get(types, "*");
    for (int each = 0; usual && each < chosen->count; each++) {
        field *target = &chosen->each[each];
        if (target->carried && !names_rows(target->name))
            target->type = text_position(column_type_names, usual);
    }
    for (int each = 0; each < types->count; each++) {
        if (same(types->keys[each], "*"))
            continue;
        field *target = fields_find(chosen, types->keys[each]);
        for (int other = 0; !target && other < chosen->count; other++)
            if (chosen->each[other].carried &&
                names_alike(span_of(chosen->each[other].name), span_of(types->keys[each])))
                target = &chosen->each[other];
        if (!target && text_map_get(&self->with->optional, types->keys[each]))
            continue;
        if (!target)
            return refuse("the option 'types' names '%s', which is not among the columns read; "
                          "add it to 'keep' (the file has: %s)",
                          types->keys[each], casting_names(self));
        target->type = text_position(column_type_names, types->values[each]);
    }
    return OK;
}

/* A condition names a column as it is emitted, or else as the file has it. */
static status add_exclusions(const casting *self, field_list *chosen) {
    const text_list *asked = &self->with->drop;
    chosen->exclusions = NEW(self->memory, exclusion, asked->count);
    for (int each = 0; each < asked->count; each++) {
        exclusion *made = &chosen->exclusions[each];
        TRY(condition_parse(self->memory, asked->values[each], &made->rule));
        const field *emitted = fields_find(chosen, made->rule.column);
        if (emitted)
            made->position = emitted->position;
        else
            TRY_AT(casting_find(self, made->rule.column, &made->position), "condition '%s'",
                   made->rule.text);
        made->is_id =
            made->position == self->roles[ROLE_USER] || made->position == self->roles[ROLE_ITEM];
    }
    return OK;
}

status fields_choose(arena *memory, const layout *form, const reader_settings *with,
                     field_list *chosen) {
    *chosen = (field_list){0};
    casting self;
    TRY(casting_settle(memory, form, with, &self));
    for (role part = 0; part < ROLES; part++)
        if (self.roles[part] != NOWHERE)
            add_field(&self, chosen, role_names[part], self.roles[part], role_type(part))
                ->required = role_is_required(part, with->as);
    const text_map *asked = &with->columns;
    for (int each = 0; each < asked->count; each++) {
        if (text_position(role_names, asked->keys[each]) >= 0 || same(asked->values[each], "none"))
            continue;
        int position = NOWHERE;
        TRY(casting_find(&self, asked->values[each], &position));
        add_field(&self, chosen, asked->keys[each], position, COLUMN_TEXT);
    }
    TRY(add_optional(&self, chosen));
    TRY(add_kept(&self, chosen));
    if (chosen->count == 0 || chosen->count > MOST_COLUMNS)
        return refuse("%d columns are chosen; choose 1 to %d", chosen->count, MOST_COLUMNS);
    TRY(add_exclusions(&self, chosen));
    return apply_types(&self, chosen);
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
