/* features.scale: bring every feature of some vectors to 0-1. */

#include "filters/features/fits.h"
#include "filters/models/features/ranges.h"
#include "pipes/sharing.h"

static status run(stage *self) {
    fit fitted;
    features rows;
    TRY(fit_begin_with_vectors(self, &fitted, &rows));
    if (!fitted.given)
        ranges_fit(&rows.values, fitted.step);
    ranges scale;
    TRY(ranges_load(fitted.step, rows.values.width, &scale));
    TRY(memory_require(ranges_bytes(&scale, &rows.values), "scaling these vectors"));
    rows.values = ranges_apply(&scale, stage_arena(self), &rows.values);
    rows.layout.origin = NULL;
    TRY(features_emit(self, "rows", &rows));
    return stage_emit_parts(self, "fitted", fitted.tree);
}

const filter features_scale = {
    .name = "features.scale",
    .summary = "Bring every feature of some vectors to 0-1",
    .details = "Each value becomes (x - min) / (max - min), as with `min_max` of clean.scale. What "
               "a sparse vector leaves out counts as 0, so a feature with negative values is no "
               "longer sparse afterwards. Rows that were not learned from may fall outside 0 to 1.",
    .inputs = PORTS({"rows", "features", "the vectors"}, FITTED_INPUT("the ranges")),
    .outputs = PORTS({"rows", "features", "the vectors, scaled"}, FITTED_OUTPUT("the ranges")),
    .run = run,
    .sharing = SHARED_BY_ROUND(),
};
