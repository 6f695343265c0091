/* What each event must look like. The record, the cache and the report rely on it, and an event may
 * come from another host. */
#include "tools/sluice/run/job.h"

#define HAS_SHAPE(value, ...) (json_unpack_ex(value, NULL, JSON_VALIDATE_ONLY, __VA_ARGS__) == 0)

static bool are_port_totals(json_t *ports) {
    const char *name;
    json_t *totals;
    json_object_foreach(ports, name, totals) {
        if (!HAS_SHAPE(totals, "{sI s?I}", "rows", "bytes"))
            return false;
    }
    return true;
}

static bool is_sampled_list(json_t *list) {
    json_t *items = json_object_get(list, "items");
    for (size_t i = 0; i < json_array_size(items); i++)
        if (!HAS_SHAPE(json_array_get(items, i), "{s?s s?{}}", "item", "features"))
            return false;
    return HAS_SHAPE(list, "{ss s[]}", "user", "items");
}

static bool is_sample(json_t *sample) {
    json_t *lists = json_object_get(sample, "lists");
    for (size_t i = 0; i < json_array_size(lists); i++)
        if (!is_sampled_list(json_array_get(lists, i)))
            return false;
    return HAS_SHAPE(sample, "{ss ss ss s[]}", "type", "round", "catalogue", "lists");
}

/* It goes into the record whole, so it may hold nothing else. */
static bool is_done(json_t *event) {
    json_t *sample = json_object_get(event, "sample");
    return HAS_SHAPE(event, "{ss s?s s{} s{} sF s?{} s?b !}", "event", "round", "inputs", "outputs",
                     "seconds", "sample", "has_names") &&
           are_port_totals(json_object_get(event, "inputs")) &&
           are_port_totals(json_object_get(event, "outputs")) && (!sample || is_sample(sample));
}

bool event_is_sound(json_t *event) {
    if (!HAS_SHAPE(event, "{ss s?s}", "event", "round"))
        return false;
    const char *kind = json_string_value(json_object_get(event, "event"));
    if (same(kind, "progress"))
        return HAS_SHAPE(event, "{sI sI sI}", "done", "total", "rows");
    if (same(kind, "note") || same(kind, "error"))
        return HAS_SHAPE(event, "{ss}", "text");
    if (same(kind, "rows"))
        return HAS_SHAPE(event, "{ss sI ss}", "verb", "count", "why");
    if (same(kind, "point"))
        return HAS_SHAPE(event, "{ss sF sF}", "curve", "step", "value");
    if (same(kind, "metric"))
        return HAS_SHAPE(event, "{ss sF}", "name", "value");
    if (same(kind, "fact"))
        return HAS_SHAPE(event, "{ss ss}", "name", "text");
    if (same(kind, "uses"))
        return HAS_SHAPE(event, "{ss s?s s{} !}", "event", "round", "uses");
    return same(kind, "done") && is_done(event);
}
