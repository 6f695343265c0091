#include "tools/sluice/plan/params.h"

static status add_weight(expander *self, size_t weight, const node *culprit) {
    self->weight += weight;
    if (self->weight > MOST_WEIGHT)
        return refuse_at(culprit, "the params expand to more than %d MiB", MOST_WEIGHT >> 20);
    return OK;
}

static status expand_param(expander *self, const node *user, span written, node **result) {
    const char *name = text_from(self->memory, written);
    int position = node_position(self->params, name);
    if (position < 0)
        TRY_NODE(refuse_unknown("param", name, node_keys(self->memory, self->params)), user);
    const node *value = self->params->values[position];
    if (value->kind == NODE_NULL)
        return refuse_at(self->params->keys[position],
                         "the param '%s' has no value; give it with --set %s=VALUE", name, name);
    for (int i = 0; i < self->open_count; i++)
        if (self->open[i] == position)
            return refuse_at(user, "the param '%s' is defined by itself", name);
    if (self->open_count == MOST_NESTING)
        return refuse_at(user, "params nest more than %d deep", MOST_NESTING);
    self->used[position] = true;
    self->open[self->open_count++] = position;
    status outcome = params_expand(self, value, result);
    self->open_count--;
    return outcome;
}

/* Expands the ${param}, the escape or the plain stretch at `*rest`, and moves past it. */
static status expand_piece(expander *self, const node *value, const char **rest, node **piece) {
    const char *start = *rest;
    if (strncmp(start, "${", 2) == 0) {
        const char *end = strchr(start, '}');
        if (!end)
            return refuse_at(value, "${ has no closing }; write $${ for the text ${");
        *rest = end + 1;
        return expand_param(self, value, (span){start + 2, (size_t)(end - start - 2)}, piece);
    }
    bool escape = strncmp(start, "$${", 3) == 0;
    *rest += escape ? 3 : 1 + strcspn(start + 1, "$");
    start += escape;
    span text = {start, (size_t)(*rest - start)};
    *piece = node_new(self->memory, NODE_TEXT, text_from(self->memory, text), value->origin);
    return OK;
}

static status expand_text(expander *self, const node *value, node **result) {
    char *text = NULL;
    size_t length = 0;
    origin from = value->origin;
    for (const char *rest = value->text; *rest;) {
        bool first = rest == value->text;
        node *piece = NULL;
        TRY(expand_piece(self, value, &rest, &piece));
        if (first && !*rest) {
            *result = piece;
            return OK;
        }
        if (piece->kind != NODE_TEXT)
            return refuse_at(value, "a param that is a list or a map cannot be part of a text");
        if (!length)
            from.folder = piece->origin.folder;
        if (piece->origin.layer > from.layer) {
            from.place = piece->origin.place;
            from.layer = piece->origin.layer;
        }
        size_t added = strlen(piece->text);
        TRY(add_weight(self, NODE_WEIGHT, value));
        text = arena_reserve(self->memory, text, length + added + 1, 1);
        memcpy(text + length, piece->text, added + 1);
        length += added;
    }
    *result = node_new(self->memory, NODE_TEXT, text, from);
    return OK;
}

status params_expand(expander *self, const node *value, node **result) {
    TRY(add_weight(self, NODE_WEIGHT + (value->text ? strlen(value->text) : 0), value));
    if (value->kind == NODE_TEXT && !value->origin.literal && strstr(value->text, "${"))
        return expand_text(self, value, result);
    *result = node_copy(self->memory, value);
    for (int i = 0; i < value->count; i++)
        TRY(params_expand(self, value->values[i], &(*result)->values[i]));
    return OK;
}

const char *params_escape(arena *memory, const char *text) {
    char *escaped = NEW(memory, char, 2 * strlen(text) + 1);
    for (char *end = escaped; *text; text++) {
        if (strncmp(text, "${", 2) == 0)
            *end++ = '$';
        *end++ = *text;
    }
    return escaped;
}
