#pragma once

#include "filters/models/neural.h"

/* DMF before training, in data->memory. `given` is read from the kind's options. */
neural_model dmf_network(const training *data, const void *given);
