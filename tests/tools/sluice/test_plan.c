/* What programs see of a plan; the pipeline language is tested through `sluice check`. */

#include "tools/sluice/plan.h"

#include <criterion/criterion.h>

static plan *planned(arena *memory, const char *text, text_list sets) {
    plan *result = NULL;
    json_t *pipeline = json_keep(memory, json_loads(text, 0, NULL));
    cr_assert_eq(plan_from_json(memory, pipeline, sets, &result), OK, "%s", error_message());
    return result;
}

static const char backwards[] =
    "{\"stages\": {"
    "\"save\": {\"filter\": \"write.table\", \"from\": \"cut.test\", \"path\": \"${a}.csv\"},"
    "\"cut\": {\"filter\": \"clean.split\", \"from\": \"log\", \"test\": 0.30000000000000004},"
    "\"log\": {\"filter\": \"ingest.sample\"}}}";

Test(plan, outlines_point_at_the_ordered_stages) {
    SCRATCH(memory);
    const plan *made = planned(memory, backwards, (text_list){0});
    cr_assert_eq(made->stage_count, 3);
    const outline *cut = &made->stages[1].outline;
    cr_assert_str_eq(cut->name, "cut");
    cr_assert_eq(cut->sources[0], &made->stages[0].outline);
    cr_assert_eq(made->stages[2].outline.sources[0], cut);
    cr_assert(cut->used[port_position(cut->filter->outputs, "test")]);
    cr_assert_not(cut->used[port_position(cut->filter->outputs, "train")]);
}

Test(plan, json_is_literal_exact_and_reads_back) {
    SCRATCH(memory);
    const plan *made = planned(memory, backwards, (text_list){1, (const char *[]){"log.users=9"}});
    cr_assert_eq(json_integer_value(json_object_get(made->stages[0].options, "users")), 9);
    cr_assert(json_real_value(json_object_get(made->stages[1].options, "test")) == 0.1 + 0.2);
    cr_assert_str_eq(json_string_value(json_object_get(made->stages[2].options, "path")),
                     "${a}.csv");
    plan *again = NULL;
    cr_assert_eq(plan_from_json(memory, plan_to_json(memory, made), (text_list){0}, &again), OK);
    cr_assert(json_equal(plan_to_json(memory, again), plan_to_json(memory, made)));
}
