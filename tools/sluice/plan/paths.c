#include "tools/sluice/plan/paths.h"

#include "pipes/cut.h"
#include "tools/sluice/plan.h"

#include <glob.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

status folder_resolve(arena *memory, const char *folder, const char **absolute) {
    char real[PATH_MAX];
    if (!realpath(folder, real))
        return refuse("cannot find the folder %s: %m", folder);
    *absolute = text_from(memory, span_of(real));
    return OK;
}

/* Without "." steps and repeated slashes. */
static char *tidy(arena *memory, const char *path) {
    char *tidied = NEW(memory, char, strlen(path) + 1);
    char *end = tidied;
    for (; *path; path++) {
        bool step_starts = end == tidied || end[-1] == '/';
        if (step_starts && text_starts_with(path, "./"))
            path += strspn(path + 1, "/");
        else if (*path != '/' || !step_starts || end == tidied)
            *end++ = *path;
    }
    return tidied;
}

/* Gives the folder that a path starts from, without its last slash, and the rest of the path.
 * An origin's folder holds no links, so a leading ".." simply climbs it. */
static const char *split_start(arena *memory, const node *value, const char **rest) {
    *rest = tidy(memory, value->text);
    const char *home = getenv("HOME");
    if (**rest == '/' || (home && text_starts_with(value->text, "~/"))) {
        *rest = strchr(*rest, '/') + 1;
        return value->text[0] == '/' ? "" : home;
    }
    char *folder = text_from(memory, span_of(value->origin.folder));
    for (; text_starts_with(*rest, "../") && *folder; *rest += strlen("../"))
        *strrchr(folder, '/') = 0;
    return same(folder, "/") ? "" : folder;
}

const char *path_absolute(arena *memory, const node *value) {
    const char *rest = NULL;
    const char *folder = split_start(memory, value, &rest);
    return text_format(memory, "%s/%s", folder, rest);
}

/* As path_absolute, with the leading folders that exist as written safe from glob. */
static const char *pattern_absolute(arena *memory, const node *value) {
    const char *path = path_absolute(memory, value);
    const char *rest = path;
    for (const char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/'))
        if (access(text_from(memory, (span){path, (size_t)(slash + 1 - path)}), F_OK) == 0)
            rest = slash;
    char *escaped = NEW(memory, char, 2 * strlen(path) + 1);
    for (char *end = escaped; *path; path++) {
        if (path < rest && strchr("*?[\\", *path))
            *end++ = '\\';
        *end++ = *path;
    }
    return escaped;
}

bool path_is_standard_input(const char *path) {
    return text_position(NAMES("-", "/dev/stdin", "/dev/fd/0", "/proc/self/fd/0"), path) >= 0;
}

bool path_is_descriptor(const char *path) {
    return path_is_standard_input(path) || text_starts_with(path, "/dev/fd/") ||
           text_starts_with(path, "/proc/self/fd/");
}

claims claims_new(arena *memory, bool standard_input_taken) {
    json_t *readers =
        json_pack("{s:s*}", "standard input", standard_input_taken ? "the command line" : NULL);
    return (claims){memory, json_keep(memory, readers), json_keep(memory, json_object())};
}

static text_list stages_elsewhere;

void plan_expect_elsewhere(text_list stage_names) {
    stages_elsewhere = stage_names;
}

void claims_enter_stage(claims *self, const char *name) {
    self->elsewhere = false;
    for (int i = 0; i < stages_elsewhere.count; i++)
        self->elsewhere |= same(stages_elsewhere.values[i], name);
}

static status claim(json_t *owners, const char *what, const char *verb, const node *culprit) {
    const char *owner = json_string_value(json_object_get(owners, what));
    if (owner)
        return refuse_at(culprit, "%s can be %s only once, and %s names it too", what, verb, owner);
    json_object_set_new_nocheck(owners, what, json_string_nocheck(culprit->origin.place));
    return OK;
}

status paths_claim_output(claims *taken, const char *path, const node *culprit) {
    return claim(taken->writers, same(path, "-") ? "standard output" : tidy(taken->memory, path),
                 "written", culprit);
}

static status check_readable(claims *taken, const option *kind, const char *path,
                             const node *culprit) {
    if (path_is_standard_input(path) && !kind->folder)
        return claim(taken->readers, "standard input", "read", culprit);
    struct stat facts;
    if (stat(path, &facts) != 0 || access(path, R_OK) != 0)
        return refuse_at(culprit, "cannot read %s: %m", path);
    if (!span_is_utf8(span_of(path)))
        return refuse_at(culprit, "the path %s is not UTF-8", path);
    if (!S_ISDIR(facts.st_mode) && kind->folder)
        return refuse_at(culprit, "%s: expected a folder, and %s is a file", kind->name, path);
    if (S_ISDIR(facts.st_mode) && kind->kind == KIND_INPUTS)
        return refuse_at(culprit, "%s is a folder; name its files, or a pattern such as *.csv",
                         path);
    return S_ISFIFO(facts.st_mode) ? claim(taken->readers, path, "read", culprit) : OK;
}

static void append_path(arena *memory, node *paths, const char *path, const node *written) {
    const char *kept = text_from(memory, span_of(path));
    node_append(memory, paths, node_new(memory, NODE_TEXT, kept, written->origin));
}

/* A step of two stars stands for any chain of folders. The shallowest matches come first. */
static void find_matches(arena *memory, const char *pattern, glob_t *found) {
    enum { DEEPEST = 8 };
    const char *any = strstr(pattern, "/**/");
    if (!any) {
        glob(pattern, 0, NULL, found);
        return;
    }
    const char *folders = text_from(memory, (span){pattern, (size_t)(any - pattern)});
    for (int depth = 0; depth <= DEEPEST; depth++) {
        glob(text_format(memory, "%s%s", folders, any + strlen("/**")), depth ? GLOB_APPEND : 0,
             NULL, found);
        folders = text_format(memory, "%s/*", folders);
    }
}

static status append_matches(arena *memory, node *paths, const node *pattern) {
    glob_t found = {0};
    find_matches(memory, pattern_absolute(memory, pattern), &found);
    size_t count = found.gl_pathc;
    for (size_t i = 0; i < count; i++)
        append_path(memory, paths, found.gl_pathv[i], pattern);
    globfree(&found);
    return count ? OK : refuse_at(pattern, "no file matches %s", path_absolute(memory, pattern));
}

static status append_files(const claims *taken, node *paths, const option *kind,
                           const node *written) {
    arena *memory = taken->memory;
    if (!written->text || !*written->text)
        return refuse_at(written, "%s: expected the path of a file", kind->name);
    const char *path = same(written->text, "-") ? "-" : path_absolute(memory, written);
    if (kind->kind == KIND_INPUTS && strpbrk(written->text, "*?[") && access(path, F_OK) != 0)
        return taken->elsewhere
                   ? refuse_at(written,
                               "a pattern cannot be matched on another host; list the files")
                   : append_matches(memory, paths, written);
    append_path(memory, paths, path, written);
    return OK;
}

status paths_resolve_input(claims *taken, const option *kind, node **value) {
    const node *given = *value;
    node *paths = node_new(taken->memory, NODE_LIST, NULL, given->origin);
    if (given->kind == NODE_LIST && kind->kind == KIND_INPUTS && given->count) {
        for (int i = 0; i < given->count; i++)
            TRY(append_files(taken, paths, kind, given->values[i]));
    } else {
        TRY(append_files(taken, paths, kind, given));
    }
    for (int i = 0; i < paths->count && !taken->elsewhere; i++)
        TRY(check_readable(taken, kind, paths->values[i]->text, paths->values[i]));
    *value = kind->kind == KIND_INPUTS ? paths : paths->values[0];
    return OK;
}
