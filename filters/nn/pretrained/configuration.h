/* The small files of a Hugging Face folder. */
#pragma once

#include "filters/nn/pretrained/pretrained.h"

/* From config.json. Refuses any architecture but BERT's and ELECTRA's. */
status configuration_sizes(const char *folder, pretrained_sizes *sizes);
/* From tokenizer_config.json, and vocab.txt or tokenizer.json. Refuses all but plain WordPiece. */
status configuration_tokenizer(arena *memory, const char *folder, const wordpiece **tokenizer);
