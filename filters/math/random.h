/* Seeded random numbers (SplitMix64). Not for secrets.
 *
 * For results that do not depend on threads, give each piece of work its own stream:
 *     generator draws = random_stream(seed, user);
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef struct {
    uint64_t state;
} generator;

#define RANDOM_STEP 0x9e3779b97f4a7c15U

/* Scrambles 64 bits. Different inputs give different outputs. */
static inline uint64_t random_mix(uint64_t bits) {
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebU;
    return bits ^ (bits >> 31);
}

/* 64 random bits that depend only on the arguments. Nest calls to hash more numbers. */
static inline uint64_t random_hash(uint64_t seed, uint64_t index) {
    return random_mix(random_mix(seed + RANDOM_STEP) + (index + 1) * RANDOM_STEP);
}

/* One of a seed's independent streams. */
static inline generator random_stream(uint64_t seed, uint64_t index) {
    return (generator){random_hash(seed, index)};
}

static inline uint64_t random_bits(generator *self) {
    self->state += RANDOM_STEP;
    return random_mix(self->state);
}

/* Uniform in [0, 1). */
static inline double random_uniform(generator *self) {
    return (double)(random_bits(self) >> 11) * 0x1p-53;
}

/* Uniform in 0 .. limit - 1, for a limit of at least 1. */
static inline uint64_t random_below(generator *self, uint64_t limit) {
    return (uint64_t)(((unsigned __int128)random_bits(self) * limit) >> 64);
}

/* Normal, with mean 0 and deviation 1. */
double random_normal(generator *self);

/* Puts `count` elements of `size` bytes each in a uniformly random order. */
void random_shuffle(generator *self, void *elements, size_t count, size_t size);

/* A shuffle of 0 .. count - 1 that is not stored: any position of it can be asked for. */
typedef struct {
    uint64_t count;
    int bits;
    uint64_t keys[4];
} permutation;

permutation permutation_new(uint64_t seed, uint64_t count);
uint64_t permutation_at(const permutation *self, uint64_t position);
