/* From a request's fields to the one query that the model is asked. */
#pragma once

#include "filters/models/model.h"
#include "filters/serve/request.h"

/* The members of an entry of `history`. */
extern const field history_fields[];

/* Reads `history`, `source_history`, `profile`, `companions`, and `text` or `turns`. A supplied
 * history replaces the user's own, as in predict.top; otherwise the user's recorded events count
 * too. `user` may have no start. */
status question_read(const request *asked, span user, const json_t *fields, queries *question);
/* Writes "ignored", if the model reads none of something that was given. It is not refused, so that
 * an application goes on working when a model of another kind is promoted. */
void question_write_ignored(const model *trained, const json_t *fields, reply *out);
/* Refuses, with 413, to have a slow model score more than a few pairs. */
status question_afford(const model *trained, int64_t pairs, reply *out);
