/* A linear judge of wording. With r and d the TF-IDF vectors of a request and of a description,
 *
 *     score = match * (r . d) + appeal . d
 *
 * `match` values shared words, and `appeal` says which words mark an item that people choose. */
#pragma once

#include "filters/models/features/words.h"
#include "filters/models/text/texts.h"

typedef struct {
    int64_t letters; /* the longest run of characters; 0 for whole words */
    double l2;
} wording_settings;

typedef struct {
    vocabulary known;
    const texts *texts;
    sparse descriptions;  /* [distinct descriptions, terms] */
    const float *weights; /* [terms + 1]: the appeal, then the match */
} wording;

/* Learns from `grades`; if that is NULL, the score is the plain cosine r . d. Unless it is NULL,
 * `unseen` [the grades' entries] gets each pair's score from a fit that did not see its request. */
status wording_fit(const wording_settings *with, const texts *given, const sparse *grades,
                   parts *saved, float *unseen);
status wording_load(arena *memory, const parts *saved, const texts *given, wording *self);
/* Adds factor * the score to each of scores [the candidates' entries], or makes it NaN if the item
 * has no description. */
void wording_add(const wording *self, const queries *asked, const sparse *candidates, float factor,
                 float *scores);
