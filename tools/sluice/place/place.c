#include "tools/sluice/place/place.h"

status place_plan(arena *memory, const placement *self, const plan *planned, int64_t threads,
                  layout *result) {
    (void)self;
    *result = (layout){.stages = NEW(memory, stage_place, planned->stage_count),
                       .patience = 30,
                       .join_patience = 300};
    for (int i = 0; i < planned->stage_count; i++)
        result->stages[i] = (stage_place){.threads = threads,
                                          .members = place_members(planned->stages[i].replicas)};
    return OK;
}

int place_member_number(void) {
    return 0;
}
