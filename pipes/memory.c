/* How much memory is left; declared in arena.h. */
#include "pipes/text.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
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

/* Where each version of Linux's control groups keeps a group's limit and use. */
typedef struct {
    const char *mark; /* before the group's path, in /proc/self/cgroup */
    const char *root;
    const char *limit;
    const char *used;
    const char *shared; /* such as the model of a stage's replicas */
} group_files;

static const group_files group_versions[] = {
    {"::", "/sys/fs/cgroup", "memory.max", "anon ", "shmem "},
    {":memory:", "/sys/fs/cgroup/memory", "memory.limit_in_bytes", "total_rss ", "total_shmem "},
};

/* The least that is left in the group or any above it: Slurm limits a job, not each of its tasks.
 */
static int64_t left_in_groups(const group_files *files, const char *group) {
    SCRATCH(scratch);
    char *path = text_from(scratch, (span){group, strcspn(group, "\n")});
    int64_t least = INT64_MAX;
    for (char *end = path + strlen(path); end; end = strrchr(path, '/')) {
        *end = '\0';
        const char *folder = text_format(scratch, "%s%s", files->root, path);
        int64_t limit = read_figure(text_format(scratch, "%s/%s", folder, files->limit), "", -1);
        if (limit < 0 || limit > INT64_MAX / 2) /* the first version's "none" is a huge number */
            continue;
        const char *figures = text_format(scratch, "%s/memory.stat", folder);
        int64_t used =
            read_figure(figures, files->used, 0) + read_figure(figures, files->shared, 0);
        least = MIN(least, MAX(0, limit - used));
    }
    return least;
}

static int64_t left_in_own_groups(void) {
    FILE *file = fopen("/proc/self/cgroup", "re");
    if (!file)
        return INT64_MAX;
    int64_t least = INT64_MAX;
    for (char line[PATH_MAX]; fgets(line, sizeof line, file);)
        for (int i = 0; i < COUNT_OF(group_versions); i++) {
            const char *mark = group_versions[i].mark;
            const char *found = strstr(line, mark);
            int64_t left = found ? left_in_groups(&group_versions[i], found + strlen(mark)) : least;
            least = MIN(least, left);
        }
    fclose(file);
    return least;
}

int64_t memory_available(void) {
    int64_t machine = read_figure("/proc/meminfo", "MemAvailable:", INT64_MAX / 1024) * 1024;
    int64_t groups = left_in_own_groups();
    int64_t least = MIN(machine, groups);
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
