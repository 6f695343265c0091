#include "filters/models/transfer/trust.h"

#include "filters/models/saved.h"

#include <math.h>

/* What cross_means, too, assumes of a bias until data says otherwise. */
#define USUAL_SLOPE 0.5
/* Either alone earns X full trust. */
#define ENOUGH_CROSSERS 400.0
#define CLEAR_GAIN 0.5

void trust_put(parts *weights, int64_t own_from, int32_t crossers, double gain) {
    parts_put_number(weights, "own_from", (double)own_from);
    parts_put_number(weights, "crossing", fmin(1, crossers / ENOUGH_CROSSERS + gain / CLEAR_GAIN));
}

status trust_get(const parts *weights, trust *self) {
    TRY(saved_number(weights, "own_from", 1, INT32_MAX, &self->own_from));
    return saved_number(weights, "crossing", 0, 1, &self->crossing);
}

trust_shares trust_share(const trust *self, int32_t in_target, int32_t in_source) {
    double enough = fmin(self->own_from, (double)in_target + in_source);
    double own = in_target < enough ? in_target / enough : 1;
    double average = (1 - own) * (1 - self->crossing);
    return (trust_shares){
        {[VIEW_OWN] = own, [VIEW_CARRIED] = (1 - own) * self->crossing, [VIEW_AVERAGE] = average},
        USUAL_SLOPE * average};
}
