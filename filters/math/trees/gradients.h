/* The first and second derivatives of a loss by each example's score: what a boosted tree fits.
 * Labels are 0 or 1. Nothing here starts threads. scores, labels, slopes, curvatures: [count] */
#pragma once

#include <stdint.h>

/* Of the cross-entropy, where `start` plus a score is the log-odds. */
void logistic_gradients(float start, const float *scores, const uint8_t *labels, int32_t count,
                        float *slopes, float *curvatures);

enum { RANKING_TOP = 8 };

/* LambdaMART (Burges 2010) for one list, which has both labels: the logistic loss of each pair of
 * a positive and a negative, weighted by how much swapping them would change NDCG@RANKING_TOP,
 * over 0.01 plus the gap between their scores (or 1 plus, while the whole top is tied). */
void ranking_gradients(const float *scores, const uint8_t *labels, int32_t count, float *slopes,
                       float *curvatures);
