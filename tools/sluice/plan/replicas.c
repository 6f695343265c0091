/* Which stages may have replicas, and what the user is told of it. */

#include "tools/sluice/plan/replicas.h"

#include "pipes/sharing.h"
#include "tools/sluice/plan/query.h"

#include <sys/param.h>

typedef struct {
    int64_t replicas;
} stage_keys;

const option replicas_option =
    OPTION_INT(stage_keys, replicas, 1, .min = 1, .max = MOST_REPLICAS,
               .help = "how many processes share the stage's work; it changes no result");

static const char *why_not_shared(const filter *runs) {
    if (runs->sharing)
        return runs->sharing->why_not;
    if (!runs->inputs)
        return "it reads its source from start to end";
    return runs->outputs ? "it does not say how its work divides"
                         : "it gives one result for all the rows";
}

const char *sharing_in_words(arena *memory, const filter *runs) {
    if (filter_shares(runs) == SHARE_NOTHING)
        return text_format(memory, "none, since %s", why_not_shared(runs));
    return text_format(memory, "by %s", runs->sharing->unit);
}

static bool may_have_rounds(const plan *self, int position) {
    SCRATCH(scratch);
    const bool *upstream = plan_upstream(scratch, self, position);
    for (int i = 0; i < self->stage_count; i++) {
        const outline *each = &self->stages[i].outline;
        const sharing *rule = each->filter->sharing;
        if (upstream[i] && i != position && rule && rule->makes_rounds &&
            rule->makes_rounds(each->settings))
            return true;
    }
    return false;
}

static status require_shareable(const planned_stage *chosen) {
    SCRATCH(scratch);
    const filter *runs = chosen->outline.filter;
    if (filter_shares(runs) == SHARE_NOTHING)
        return refuse("%s", why_not_shared(runs));
    if (planned_paths(scratch, chosen, KIND_OUTPUT).count > 0)
        return refuse("they would all write one file");
    return runs->sharing->check ? runs->sharing->check(chosen->outline.settings) : OK;
}

/* As many as the plan cannot rule out. */
static int most_units(const plan *self, int position) {
    const outline *shared = &self->stages[position].outline;
    const sharing *rule = shared->filter->sharing;
    if (rule->kind == SHARE_ROUNDS && !may_have_rounds(self, position))
        return 1;
    return rule->units ? rule->units(shared->settings) : MOST_REPLICAS;
}

status plan_set_replicas(arena *memory, plan *self, int position, int count) {
    planned_stage *chosen = &self->stages[position];
    const filter *runs = chosen->outline.filter;
    chosen->replicas = 1;
    if (count <= 1)
        return OK;
    if (count > MOST_REPLICAS)
        return refuse("a stage has at most %d replicas", MOST_REPLICAS);
    TRY_AT(require_shareable(chosen), "%s cannot have replicas", runs->name);
    chosen->replicas = MIN(count, most_units(self, position));
    if (chosen->replicas < count)
        plan_note(
            memory, self,
            text_format(
                memory,
                "%s: %s is shared by %s, and there %s only %d, so `replicas: %d` is cut to that",
                chosen->outline.name, runs->name, runs->sharing->unit,
                chosen->replicas == 1 ? "is" : "are", chosen->replicas, count));
    return OK;
}
