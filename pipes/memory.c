/* How much memory is left; declared in arena.h. */
#include "pipes/text.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>

/* The number after `label` at the start of a line, or `otherwise`. */
static int64_t read_figure(const char *path, const char *label, int64_t otherwise) {
    FILE *file = fopen(path, "re");
    if (!file)
        return otherwise;
    char line[256];
    int64_t value = otherwise;
    while (fgets(line, sizeof line, file)) {
        if (strncmp(line, label, strlen(label)) != 0)
            continue;
        char *start = line + strlen(label);
        char *end;
        int64_t found = strtoll(start, &end, 10);
        value = end > start ? found : otherwise;
        break;
    }
    fclose(file);
    return value;
}

int64_t memory_available(void) {
    int64_t machine = read_figure("/proc/meminfo", "MemAvailable:", INT64_MAX / 1024) * 1024;
    int64_t container = read_figure("/sys/fs/cgroup/memory.max", "", INT64_MAX) -
                        read_figure("/sys/fs/cgroup/memory.stat", "anon ", 0);
    int64_t least = machine < container ? machine : container;
    struct rlimit limit;
    if (getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur < (rlim_t)least)
        least = (int64_t)limit.rlim_cur;
    return least;
}

int64_t memory_resident(void) {
    return read_figure("/proc/self/status", "VmRSS:", 0) * 1024;
}

status memory_require(double bytes, const char *what) {
    double available = (double)memory_available();
    if (bytes > available)
        return refuse("%s needs %s of memory, and %s is free", what, text_bytes(bytes).text,
                      text_bytes(available).text);
    return OK;
}
