#include "filters/models/unrecorded.h"

column *recorded_marks(const table *rows) {
    column *marks = table_find(rows, RECORDED_COLUMN);
    return marks && marks->type == COLUMN_INTEGER ? marks : NULL;
}

unrecorded unrecorded_find(arena *memory, const table *given, const events *rows, feedback meaning,
                           const sparse *seen) {
    const column *marks = recorded_marks(given);
    if (!marks)
        return (unrecorded){0};
    SCRATCH(scratch);
    int32_t *place = NEW(scratch, int32_t, seen->rows); /* among `users`, from 1 */
    for (int64_t row = 0; row < rows->count; row++)
        if (marks->integers[row] == 1 && rows->users[row] != NO_CODE)
            place[rows->users[row]] = 1;
    team_most(rows->holders, ELEMENT_I32, place, seen->rows);
    int32_t *users = NULL;
    int32_t count = 0;
    for (int32_t user = 0; user < seen->rows; user++) {
        if (place[user]) {
            PUSH(memory, users, count) = user;
            place[user] = count;
        }
    }
    events others = *rows;
    others.users = NEW(scratch, int32_t, rows->count);
    for (int64_t row = 0; row < rows->count; row++) {
        bool kept = marks->integers[row] != 1 && rows->users[row] != NO_CODE;
        others.users[row] = kept ? place[rows->users[row]] - 1 : NO_CODE;
    }
    return (unrecorded){users, events_merge(memory, &others, meaning, count, seen->columns)};
}

sparse unrecorded_history(arena *memory, const unrecorded *self, const sparse *seen, int32_t user) {
    int32_t row = unrecorded_row(self, user);
    return row >= 0 ? sparse_take(memory, &self->seen, &row, 1)
                    : sparse_take(memory, seen, &user, 1);
}

void unrecorded_put(parts *tree, const unrecorded *self) {
    if (self->seen.rows == 0)
        return;
    parts_put(tree, "unrecorded/users", ELEMENT_I32, SHAPE(self->seen.rows), self->users);
    sparse_put(tree, "unrecorded/seen", &self->seen);
}

bool unrecorded_saved(const parts *tree) {
    return parts_has(tree, "unrecorded/users");
}

status unrecorded_get(const parts *tree, const sparse *seen, unrecorded *found) {
    *found = (unrecorded){0};
    if (!unrecorded_saved(tree))
        return OK;
    const tensor *users;
    TRY(parts_get(tree, "unrecorded/users", ELEMENT_I32, SHAPE(ANY_LENGTH), &users));
    found->users = users->data;
    int64_t count = tensor_count(users);
    for (int64_t at = 0; at < count; at++)
        if (found->users[at] <= (at ? found->users[at - 1] : -1) || found->users[at] >= seen->rows)
            return refuse("the part 'unrecorded/users' does not list users in order");
    return sparse_get(tree, "unrecorded/seen", (int32_t)count, seen->columns, &found->seen);
}
