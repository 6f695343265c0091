#include "filters/models/gnn/cues.h"

#include "filters/math/floats.h"
#include "filters/math/vector.h"
#include "filters/nn/extend.h"

#include <math.h>

/* So that a place that nobody liked has a logarithm too. */
#define UNSEEN_VISITORS 0.5F

sights sights_of(const gnn_network *network, const int32_t *items, int32_t count, bool hidden,
                 float *room) {
    sights self = {count, room};
    for (int32_t at = 0; at < count; at++)
        room[at] = logf((float)(network->visitors[items[at]] - hidden) + UNSEEN_VISITORS);
    const spot *all = network->facts->places.spots;
    if (!all)
        return self;
    int64_t step = count;
    self.where = (spots){room + step, room + 2 * step, room + 3 * step};
    for (int32_t at = 0; at < count; at++) {
        self.where.x[at] = all[items[at]].x;
        self.where.y[at] = all[items[at]].y;
        self.where.z[at] = all[items[at]].z;
    }
    return self;
}

sights sights_part(const sights *self, int32_t first, int32_t count) {
    sights part = {count, self->popularity + first};
    if (self->where.x)
        part.where = (spots){self->where.x + first, self->where.y + first, self->where.z + first};
    return part;
}

/* Takes in one more point to measure from. `squares` is NULL until the first that is known. */
static const float *measure_from(spot point, const sights *seen, const float *squares,
                                 float *room) {
    if (isnan(point.x))
        return squares;
    for (int32_t at = 0; !squares && at < seen->count; at++)
        room[at] = FAR_AWAY;
    nearness_lower(room, seen->where, seen->count, point);
    return room;
}

cues cues_measure(const gnn_network *network, const traveller *who, const sights *seen,
                  float *room) {
    cues self = {seen->count, seen->popularity};
    if (!seen->where.x)
        return self;
    self.home = measure_from(who->home, seen, NULL, room);
    for (int32_t at = 0; at < who->trip.count; at++)
        self.visits = measure_from(network->facts->places.spots[who->trip.items[at]], seen,
                                   self.visits, room + seen->count);
    return self;
}

void cues_add(const cues *self, const float *weights, float *scores) {
    floats_scale(scores, self->popularity, weights[CUE_POPULARITY], self->count, true);
    if (self->home)
        nearness_add(scores, self->home, self->count, weights + CUE_HOME);
    if (self->visits)
        nearness_add(scores, self->visits, self->count, weights + CUE_VISITS);
}

typedef struct {
    const cues *measured;
} cueing;

static void forward(nn_value *self, nn_rows part) {
    const cueing *with = self->state;
    memcpy(nn_row(self, part.first), nn_row(self->inputs[0], part.first),
           (size_t)nn_size(self, part) * sizeof(float));
    for (int32_t row = part.first; row < part.end; row++)
        cues_add(&with->measured[row], nn_row(self->inputs[1], row), nn_row(self, row));
}

static void backward(nn_value *self, nn_rows part) {
    const cueing *with = self->state;
    nn_value *scores = self->inputs[0];
    nn_value *weights = self->inputs[1];
    if (scores->learns)
        floats_scale(nn_slope(scores, part.first), nn_slope(self, part.first), 1,
                     nn_size(self, part), scores->begun);
    for (int32_t row = part.first; weights->learns && row < part.end; row++) {
        const cues *own = &with->measured[row];
        const float *given = nn_slope(self, row);
        float slopes[CUES] = {[CUE_POPULARITY] = vector_dot(given, own->popularity, own->count)};
        if (own->home)
            nearness_chain(slopes + CUE_HOME, own->home, own->count, given);
        if (own->visits)
            nearness_chain(slopes + CUE_VISITS, own->visits, own->count, given);
        floats_scale(nn_slope(weights, row), slopes, 1, CUES, weights->begun);
    }
}

nn_value *cues_apply(nn_value *scores, nn_value *weights, const cues *measured) {
    static const nn_operation adding = {forward, backward};
    return nn_apply(&adding, scores->rows, scores->width, NN_INPUTS(scores, weights),
                    NN_STATE(scores->tape, cueing, measured));
}
