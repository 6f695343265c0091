/* From a request's fields to the one query that the model is asked. */
#pragma once

#include "filters/models/model.h"
#include "filters/serve/request.h"

/* The members of an entry of `history`. */
extern const field history_fields[];

/* Reads `history` and `profile`. A supplied history replaces the user's own, as in predict.top;
 * otherwise the user's recorded events count too. `user` may have no start. */
status question_read(const request *asked, span user, const json_t *fields, queries *question);
