/* Whether the data looks cut off, by what the trainers reported; see filters/train/extent.h. */
#include "tools/sluice/publish/publication.h"

#include <inttypes.h>

json_t *extent_of(arena *memory, json_t *trainer_record) {
    json_t *facts = NULL;
    const char *key;
    json_t *round;
    json_object_foreach(json_object_get(trainer_record, "rounds"), key, round) {
        if (json_object_get(json_object_get(round, "facts"), "rows"))
            facts = json_object_get(round, "facts"); /* the final round comes last */
    }
    json_t *data = json_keep(memory, json_object());
    for (const char *const *name = NAMES("rows", "recorded", "users", "items"); *name; name++) {
        const char *text = json_string_value(json_object_get(facts, *name));
        int64_t count;
        if (text && text_to_integer(span_of(text), &count))
            json_object_set_new(data, *name, json_integer(count));
    }
    for (const char *const *name = NAMES("first", "last", "reach"); *name; name++)
        if (json_object_get(facts, *name))
            json_object_set(data, *name, json_object_get(facts, *name));
    return data;
}

static int64_t count_in(json_t *data, const char *name) {
    return json_integer_value(json_object_get(data, name));
}

static status check_count(const publication *self, const char *what, int64_t now, int64_t before) {
    if ((double)now >= self->with->least_data * (double)before)
        return OK;
    return refuse("it has %s %s, and version %" PRId64 " had %s", text_count(now).text, what,
                  self->current_number, text_count(before).text);
}

static status check_figures(const publication *self, json_t *now, json_t *before) {
    TRY(check_count(self, "rows", count_in(now, "rows"), count_in(before, "rows")));
    TRY(check_count(self, "rows besides the recorded events",
                    count_in(now, "rows") - count_in(now, "recorded"),
                    count_in(before, "rows") - count_in(before, "recorded")));
    TRY(check_count(self, "users", count_in(now, "users"), count_in(before, "users")));
    const char *reach = json_string_value(json_object_get(now, "reach"));
    const char *reached = json_string_value(json_object_get(before, "reach"));
    if (reached && (!reach || strcmp(reach, reached) < 0))
        return refuse("its last date is %s, and version %" PRId64 "'s was %s",
                      reach ? reach : "missing", self->current_number, reached);
    return OK;
}

status extent_check(const publication *self, json_t *data) {
    if (!self->current || self->with->accept_data || !json_object_size(data) ||
        check_figures(self, data, json_object_get(self->current, "data")) == OK)
        return OK;
    SCRATCH(scratch);
    const char *figures = text_from(scratch, span_of(error_message()));
    return refuse("the data looks cut off: %s. Nothing was published; if the data is right, run "
                  "once with --set %s.accept_data=true",
                  figures, task_name(self->writer));
}
