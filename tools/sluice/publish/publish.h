/* The runner's part in publishing: what write.model saved becomes a version, if all went well. */
#pragma once

#include "tools/sluice/run/job.h"

/* Refuses a `promote: no_worse` that has nothing to go by. */
status publish_check(const plan *planned);

/* Before outputs_prepare: points each publishing stage at a hidden folder, and captures the streams
 * that the current version's recipe will be judged on. */
status publish_prepare(job *self);
/* Once the stages have ended: refuses data that looks cut off, and decides what to promote. */
status publish_review(job *self, json_t *record);
/* Last of all that can fail. */
status publish_commit(job *self);
void publish_announce(const job *self);
