#include "filters/math/sort.h"

#include "pipes/arena.h"

#include <math.h>
#include <stdbool.h>
#include <string.h>

enum { FEW_ROWS = 24, MOST_BITS = 11 };

static void insertion_sort(keyed_row *rows, int32_t count) {
    for (int32_t next = 1; next < count; next++) {
        keyed_row moving = rows[next];
        int32_t at = next;
        for (; at > 0 && rows[at - 1].key > moving.key; at--)
            rows[at] = rows[at - 1];
        rows[at] = moving;
    }
}

static int bit_length(uint64_t value) {
    return 64 - __builtin_clzll(value | 1);
}

/* A radix sort from the top: deal the rows into about as many equal ranges of keys as there are
 * rows, then sort each range. A level takes five bits or more, so there are at most 13. */
void sort_rows(keyed_row *rows, keyed_row *spare, int32_t count) {
    if (count <= FEW_ROWS) {
        insertion_sort(rows, count);
        return;
    }
    int64_t lowest = rows[0].key;
    int64_t highest = rows[0].key;
    bool sorted = true;
    for (int32_t at = 1; at < count; at++) {
        sorted &= rows[at].key >= highest;
        lowest = rows[at].key < lowest ? rows[at].key : lowest;
        highest = rows[at].key > highest ? rows[at].key : highest;
    }
    if (sorted)
        return;

    int bits = count >> MOST_BITS ? MOST_BITS : bit_length((uint64_t)count);
    int range_bits = bit_length((uint64_t)highest - (uint64_t)lowest);
    int shift = range_bits > bits ? range_bits - bits : 0;
    int ranges = 1 << bits;
    int32_t places[ranges + 1];
    memset(places, 0, sizeof places);
    for (int32_t at = 0; at < count; at++)
        places[(((uint64_t)rows[at].key - (uint64_t)lowest) >> shift) + 1]++;
    for (int range = 0; range < ranges; range++)
        places[range + 1] += places[range];
    for (int32_t at = 0; at < count; at++)
        spare[places[((uint64_t)rows[at].key - (uint64_t)lowest) >> shift]++] = rows[at];
    memcpy(rows, spare, (size_t)count * sizeof *rows);

    int32_t start = 0;
    for (int range = 0; range < ranges; range++) {
        if (places[range] - start > FEW_ROWS)
            sort_rows(rows + start, spare, places[range] - start);
        start = places[range];
    }
    /* What is left out of place lies within a short range, so one pass settles it all. */
    insertion_sort(rows, count);
}

int64_t sort_key(double number) {
    number += 0.0; /* -0 becomes 0 */
    int64_t bits;
    memcpy(&bits, &number, sizeof bits);
    return bits < 0 ? bits ^ INT64_MAX : bits;
}

double sort_number(int64_t key) {
    int64_t bits = key < 0 ? key ^ INT64_MAX : key;
    double number;
    memcpy(&number, &bits, sizeof number);
    return number;
}

void sort_numbers(double *numbers, int32_t count) {
    SCRATCH(scratch);
    keyed_row *order = NEW(scratch, keyed_row, 2 * (int64_t)count);
    for (int32_t at = 0; at < count; at++)
        order[at].key = sort_key(numbers[at]);
    sort_rows(order, order + count, count);
    for (int32_t at = 0; at < count; at++)
        numbers[at] = sort_number(order[at].key);
}

double sorted_quantile(const double *ascending, int32_t count, double share) {
    double place = share * (count - 1);
    double below = ascending[(int32_t)floor(place)];
    double above = ascending[(int32_t)ceil(place)];
    return below + (above - below) * (place - floor(place));
}
