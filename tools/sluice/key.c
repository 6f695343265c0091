/* sluice key: makes the key file that stages started by hand share. */

#include "pipes/curve.h"
#include "tools/sluice/command.h"

static status run(arena *memory, const void *given, text_list operands) {
    (void)memory;
    (void)given;
    return key_file_write(operands.values[0]);
}

const command command_key = {
    .name = "key",
    .operands = "FILE",
    .summary = "Make a key file for stages started by hand",
    .details = "Copy it to each machine, with scp for instance, and give it to 'sluice stage "
               "--key'. Whoever holds it can read and feed those stages, so only you may read it. "
               "'sluice run' makes keys of its own.",
    .least_operands = 1,
    .most_operands = 1,
    .run = run,
};
