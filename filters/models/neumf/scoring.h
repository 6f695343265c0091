/* The callbacks with which a fitted NeuMF answers. */
#pragma once

#include "filters/models/model.h"

status neumf_load(model *self, const parts *weights);
void neumf_rank(const model *self, const queries *asked, shortlist *lists);
void neumf_score(const model *self, const queries *asked, const sparse *candidates, float *scores);
void neumf_similar(const model *self, arena *scratch, const int32_t *items, int32_t count,
                   shortlist *lists);
void neumf_explain(const model *self, const inquiry *asked);
