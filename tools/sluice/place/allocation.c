/* An allocation is held by salloc, whose command only waits for its input to close. That happens
 * however this process ends, and salloc then gives the allocation back. */

#include "tools/sluice/place/placement.h"

#include <fcntl.h>
#include <stdlib.h>

/* A line starts so only if the holder printed it. */
#define MARK "sluice holds "
#define HOLDER                                                                                     \
    "env | sed -n -E 's/^(SLURM_(JOB|MEM|GPUS|NODE|CLUSTER))/" MARK "&/p'; echo '" MARK            \
    "'; read -r _; :"

/* What salloc has said since, such as that the time limit was reached, explains a failure. */
static void give_back(void *thing) {
    SCRATCH(scratch);
    helper *salloc = thing;
    fcntl(fileno(salloc->output), F_SETFL, O_NONBLOCK);
    for (const char *line; (line = helper_line(scratch, salloc));)
        fprintf(stderr, "%s\n", line);
    helper_finish(salloc);
}

status allocation_hold(arena *memory, text_list flags) {
    TRY(helper_require("salloc", "slurm-client"));
    text_list words = {0};
    words_add(memory, &words, NAMES("salloc"));
    words_add(memory, &words, flags.values);
    words_add(memory, &words, NAMES("sh", "-c", HOLDER));
    helper *salloc = NEW(memory, helper, 1);
    TRY(helper_start(words.values, salloc));
    arena_defer(memory, give_back, salloc);
    for (const char *line; (line = helper_line(memory, salloc));) {
        if (same(line, MARK))
            return OK;
        const char *equals = strchr(line, '=');
        const char *name = line + strlen(MARK);
        if (strncmp(line, MARK, strlen(MARK)) == 0 && equals)
            setenv(text_from(memory, (span){name, (size_t)(equals - name)}), equals + 1, true);
        else
            fprintf(stderr, "%s\n", line);
    }
    return refuse("Slurm gave no allocation for %s", text_join(memory, flags.values, " "));
}
