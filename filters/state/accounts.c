#include "filters/state/accounts.h"

#include "filters/state/secret.h"

#include <sodium.h>
#include <stdlib.h>
#include <utf8proc.h>

enum { USER_BYTES = 16, PASSWORD_BYTES = 10, TOKEN_BYTES = 32, MOST_TOKENS_OF_USER = 20 };

/* Keyboards differ in how they compose the same letters. */
static status normalise(arena *memory, span given, int more, span *text) {
    utf8proc_uint8_t *mapped;
    utf8proc_ssize_t length =
        utf8proc_map((const utf8proc_uint8_t *)given.start, (utf8proc_ssize_t)given.length, &mapped,
                     UTF8PROC_STABLE | UTF8PROC_COMPOSE | UTF8PROC_COMPAT | more);
    if (length < 0)
        return refuse("the text is not UTF-8");
    arena_defer(memory, free, mapped);
    *text = (span){(const char *)mapped, (size_t)length};
    return OK;
}

status account_name(arena *memory, span given, span *name) {
    TRY(normalise(memory, given, UTF8PROC_CASEFOLD | UTF8PROC_IGNORE, name));
    while (name->length && *name->start == ' ')
        *name = (span){name->start + 1, name->length - 1};
    while (name->length && name->start[name->length - 1] == ' ')
        name->length--;
    bool plain = name->length > 0;
    for (size_t at = 0; at < name->length; at++)
        plain &= (unsigned char)name->start[at] >= ' ' && name->start[at] != '\x7f';
    return plain ? OK : refuse("a name must be visible, and hold no control characters");
}

static status hash_password(span password, char hash[crypto_pwhash_STRBYTES]) {
    if (crypto_pwhash_str(hash, password.start, password.length, crypto_pwhash_OPSLIMIT_INTERACTIVE,
                          crypto_pwhash_MEMLIMIT_INTERACTIVE) != 0)
        return fail("there is too little memory to hash a password");
    return OK;
}

status account_create(database *store, arena *memory, span name, span password, int64_t now,
                      account *made) {
    char hash[crypto_pwhash_STRBYTES];
    TRY(normalise(memory, password, 0, &password));
    TRY(hash_password(password, hash));
    span user = span_of(text_format(memory, "account-%s", secret_new(memory, USER_BYTES).start));
    sql_rows added = {memory};
    TRY(database_write(
        store, "INSERT INTO accounts VALUES (?, ?, ?, ?) ON CONFLICT DO NOTHING RETURNING 1",
        WITH(SQL_TEXT(name), SQL_TEXT(user), SQL_TEXT(span_of(hash)), SQL_INTEGER(now)), &added));
    *made = added.count ? (account){name, user, span_of(text_from(memory, span_of(hash)))}
                        : (account){0};
    return OK;
}

status account_verify(database *store, arena *memory, span name, span password, account *found) {
    *found = (account){0};
    TRY(normalise(memory, password, 0, &password));
    sql_rows known = {memory};
    TRY(database_read(store, "SELECT user, password_hash FROM accounts WHERE name = ?",
                      WITH(SQL_TEXT(name)), &known));
    char unused[crypto_pwhash_STRBYTES];
    if (known.count == 0)
        return hash_password(password, unused); /* takes as long as a wrong password */
    const char *hash = text_from(memory, known.values[1].text);
    if (crypto_pwhash_str_verify(hash, password.start, password.length) == 0)
        *found = (account){name, known.values[0].text, known.values[1].text};
    return OK;
}

typedef struct {
    database *store;
    span name;
    span hash;
    sql_rows changed;
} renewal;

static status renew(void *thing) {
    renewal *job = thing;
    TRY(database_write(job->store,
                       "UPDATE accounts SET password_hash = ? WHERE name = ? RETURNING user",
                       WITH(SQL_TEXT(job->hash), SQL_TEXT(job->name)), &job->changed));
    if (job->changed.count == 0)
        return refuse("no account has the name '%.*s'", SHOW(job->name));
    return database_write(job->store, "DELETE FROM tokens WHERE user = ?",
                          WITH(job->changed.values[0]), NULL);
}

status account_reset(database *store, arena *memory, span name, span *password) {
    char hash[crypto_pwhash_STRBYTES];
    *password = secret_new(memory, PASSWORD_BYTES);
    TRY(hash_password(*password, hash));
    return database_transact(store, renew, &(renewal){store, name, span_of(hash), {memory}});
}

status accounts_list(database *store, sql_rows *found) {
    return database_read(store, "SELECT name, user, created FROM accounts ORDER BY name", NULL,
                         found);
}

typedef struct {
    database *store;
    const sql_value *user;
    sql_rows gone;
} removal;

static status remove_all(void *thing) {
    removal *job = thing;
    TRY(database_write(job->store, "DELETE FROM accounts WHERE user = ? RETURNING 1", job->user,
                       &job->gone));
    if (job->gone.count == 0)
        return OK;
    TRY(database_write(job->store, "DELETE FROM tokens WHERE user = ?", job->user, NULL));
    return database_write(job->store, "DELETE FROM events WHERE user = ?", job->user, NULL);
}

status account_delete(database *store, span user, bool *existed) {
    SCRATCH(scratch);
    removal job = {store, WITH(SQL_TEXT(user)), {scratch}};
    TRY(database_transact(store, remove_all, &job));
    *existed = job.gone.count > 0;
    if (*existed)
        database_scrub(store);
    return OK;
}

status token_issue(database *store, arena *memory, const session *wanted, int64_t now,
                   span *token) {
    sql_value user = SQL_TEXT(wanted->owner.user);
    TRY(database_write(store,
                       "DELETE FROM tokens WHERE expires <= ? OR hash IN (SELECT hash FROM tokens "
                       "WHERE user = ? ORDER BY expires DESC LIMIT -1 OFFSET ?)",
                       WITH(SQL_INTEGER(now), user, SQL_INTEGER(MOST_TOKENS_OF_USER - 1)), NULL));
    span fresh = secret_new(memory, TOKEN_BYTES);
    digest kept = digest_of(fresh);
    sql_rows added = {memory};
    TRY(database_write(store,
                       "INSERT INTO tokens SELECT ?, user, ? FROM accounts "
                       "WHERE user = ? AND password_hash = ? RETURNING 1",
                       WITH(SQL_TEXT(span_of(kept.text)), SQL_INTEGER(wanted->expires), user,
                            SQL_TEXT(wanted->owner.hash)),
                       &added));
    *token = added.count ? fresh : (span){0};
    return OK;
}

status token_find(database *store, arena *memory, span token, int64_t now, session *found) {
    digest kept = digest_of(token);
    sql_rows rows = {memory};
    TRY(database_read(store,
                      "SELECT name, user, expires FROM tokens JOIN accounts USING (user) "
                      "WHERE hash = ? AND expires > ?",
                      WITH(SQL_TEXT(span_of(kept.text)), SQL_INTEGER(now)), &rows));
    const sql_value *row = rows.values;
    *found = rows.count ? (session){{row[0].text, row[1].text}, row[2].integer} : (session){0};
    return OK;
}

status token_revoke(database *store, span token) {
    digest kept = digest_of(token);
    return database_write(store, "DELETE FROM tokens WHERE hash = ?",
                          WITH(SQL_TEXT(span_of(kept.text))), NULL);
}
