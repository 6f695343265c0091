#include "filters/state/secret.h"

#include "pipes/files.h"

#include <sodium.h>
#include <sys/stat.h>
#include <unistd.h>

enum { SECRET_BYTES = 32, SHORTEST_KEY = 32, LONGEST_KEY = 256 };

status secrets_start(void) {
    return sodium_init() < 0 ? fail("libsodium did not start") : OK;
}

span secret_new(arena *memory, size_t bytes) {
    unsigned char random[SECRET_BYTES];
    randombytes_buf(random, bytes);
    char *text = NEW(memory, char, 2 * bytes + 1);
    return span_of(sodium_bin2hex(text, 2 * bytes + 1, random, bytes));
}

digest digest_of(span secret) {
    unsigned char hash[crypto_generichash_BYTES];
    crypto_generichash(hash, sizeof hash, (const unsigned char *)secret.start, secret.length, NULL,
                       0);
    digest result;
    sodium_bin2hex(result.text, sizeof result.text, hash, sizeof hash);
    return result;
}

bool digest_equal(const digest *left, const digest *right) {
    return sodium_memcmp(left->text, right->text, sizeof left->text) == 0;
}

/* mkstemp makes a file for its owner alone, so the key is never open to others. */
static status make_key(const char *path) {
    SCRATCH(scratch);
    char *temporary = text_format(scratch, "%s.XXXXXX", path);
    int file = mkstemp(temporary);
    if (file < 0)
        return cannot_write(path);
    bool made = dprintf(file, "%s\n", secret_new(scratch, SECRET_BYTES).start) > 0 &&
                fsync(file) == 0 && rename(temporary, path) == 0;
    status result = made ? OK : cannot_write(path);
    close(file);
    unlink(temporary);
    return result;
}

status api_key_load(const char *path, digest *key) {
    if (access(path, F_OK) != 0)
        TRY(make_key(path));
    FILE *file = fopen(path, "re");
    if (!file)
        return refuse("%s: %m", path);
    struct stat about;
    bool shared = fstat(fileno(file), &about) != 0 || about.st_mode & (S_IRWXG | S_IRWXO);
    char line[LONGEST_KEY + 2] = "";
    size_t length = fgets(line, sizeof line, file) ? strcspn(line, " \t\r\n") : 0;
    (void)fclose(file);
    *key = digest_of((span){line, length});
    sodium_memzero(line, sizeof line);
    if (shared)
        return refuse("%s is open to other users; run chmod 600 on it, or delete it for a new key",
                      path);
    if (length < SHORTEST_KEY || length > LONGEST_KEY)
        return refuse("%s must hold a key of %d to %d characters; delete it for a new one", path,
                      SHORTEST_KEY, LONGEST_KEY);
    return OK;
}
