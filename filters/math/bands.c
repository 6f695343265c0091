#include "filters/math/bands.h"

#include <sys/param.h>

/* Of the rows that travel at a time, so that dealing takes little room beside its result. */
enum { PARCEL_WORK = 1 << 19 };

/* The first row with at least this much work before it. */
static int32_t row_after(const sparse *whole, int32_t row_cost, int64_t work) {
    int32_t low = 0;
    for (int32_t high = whole->rows; low < high;) {
        int32_t middle = low + (high - low) / 2;
        if (whole->starts[middle] + (int64_t)row_cost * middle < work)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void bands_cut(const sparse *whole, int32_t row_cost, int count, int32_t *bounds) {
    int64_t work = sparse_entries(whole) + (int64_t)row_cost * whole->rows;
    for (int band = 0; band < count; band++)
        bounds[band] = row_after(whole, row_cost, work * band / count);
    bounds[count] = whole->rows;
}

/* The starts that the whole matrix would have, and no entries. */
static sparse outline_of(arena *memory, team holders, const sparse *share) {
    int64_t count = (int64_t)share->rows + 1;
    sparse whole = {share->rows, share->columns,
                    arena_copy(memory, share->starts, (size_t)count * sizeof(int64_t))};
    team_sum(holders, ELEMENT_I64, whole.starts, count);
    return whole;
}

/* Brings the rows first .. end) to their place in the `result` of the rank `owner`. */
static void send_parcel(team holders, int owner, const sparse *share, int32_t first, int32_t end,
                        sparse *result) {
    SCRATCH(scratch);
    int64_t from = share->starts[first];
    /* The owner's own entries need not travel. */
    int32_t count = owner == holders.rank ? 0 : (int32_t)(share->starts[end] - from);
    int32_t *own_lengths = NEW(scratch, int32_t, end - first);
    for (int32_t row = first; row < end; row++)
        own_lengths[row - first] = sparse_length(share, row);
    team_items lengths =
        team_gather(holders, scratch, owner, own_lengths, end - first, sizeof(int32_t));
    team_items indices =
        team_gather(holders, scratch, owner, share->indices + from, count, sizeof(int32_t));
    team_items values = {0};
    if (share->values)
        values = team_gather(holders, scratch, owner, share->values + from, count, sizeof(float));
    if (owner != holders.rank)
        return;

    int64_t to = result->starts[first];
    sparse brought = {.indices = indices.items, .values = values.items};
    int32_t *next = indices.starts; /* [ranks] */
    for (int32_t row = 0; row < end - first; row++) {
        for (int rank = 0; rank < team_size(holders); rank++) {
            int32_t length = ((int32_t *)lengths.items)[lengths.starts[rank] + row];
            const sparse *source = rank == owner ? share : &brought;
            int64_t at = rank == owner ? share->starts[first + row] : next[rank];
            memcpy(result->indices + to, source->indices + at, (size_t)length * sizeof(int32_t));
            if (source->values)
                memcpy(result->values + to, source->values + at, (size_t)length * sizeof(float));
            next[rank] += length;
            to += length;
        }
    }
}

static sparse deal(arena *memory, team holders, const sparse *share, const sparse *whole,
                   const int32_t *bounds) {
    int64_t before = whole->starts[bounds[holders.rank]];
    int64_t entries = whole->starts[bounds[holders.rank + 1]] - before;
    sparse result = sparse_new(memory, share->rows, share->columns, entries, share->values != NULL);
    for (int64_t row = 0; row <= share->rows; row++)
        result.starts[row] = MIN(MAX(whole->starts[row] - before, 0), entries);
    for (int owner = 0; owner < team_size(holders); owner++) {
        for (int32_t first = bounds[owner], end; first < bounds[owner + 1]; first = end) {
            end = MIN(row_after(whole, 1, whole->starts[first] + first + PARCEL_WORK),
                      bounds[owner + 1]);
            send_parcel(holders, owner, share, first, end, &result);
        }
    }
    return result;
}

banded bands_deal(arena *memory, team holders, const sparse *share, int32_t row_cost) {
    SCRATCH(scratch);
    int32_t *bounds = NEW(memory, int32_t, team_size(holders) + 1);
    sparse whole = holders.followers ? outline_of(scratch, holders, share) : *share;
    bands_cut(&whole, row_cost, team_size(holders), bounds);
    return (banded){.holders = holders,
                    .bounds = bounds,
                    .first = bounds[holders.rank],
                    .count = bounds[holders.rank + 1] - bounds[holders.rank],
                    .share =
                        holders.followers ? deal(memory, holders, share, &whole, bounds) : whole};
}

sparse bands_to_lead(arena *memory, team holders, const sparse *share) {
    if (!holders.followers)
        return *share;
    SCRATCH(scratch);
    int32_t *bounds = NEW(scratch, int32_t, team_size(holders) + 1);
    for (int rank = 1; rank <= team_size(holders); rank++)
        bounds[rank] = share->rows;
    sparse whole = outline_of(scratch, holders, share);
    return deal(memory, holders, share, &whole, bounds);
}
