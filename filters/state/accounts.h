/* Accounts and their tokens. The database holds only hashes of passwords and of tokens. */
#pragma once

#include "filters/state/database.h"

enum { LONGEST_NAME = 64, SHORTEST_PASSWORD = 8, LONGEST_PASSWORD = 256 };

typedef struct {
    span name;
    span user; /* random, so that no log holds it by chance; no start if nobody was found */
    span hash; /* of the password, if that was just checked or set */
} account;

typedef struct {
    account owner;
    int64_t expires;
} session;

/* The one spelling of a name, without case. Refuses one with nothing to see, or with controls. */
status account_name(arena *memory, span given, span *name);

/* These two hash the password, which takes 64 MB and as long whether or not the name exists.
 * They find nobody if the name is taken, and if either word is wrong. */
status account_create(database *store, arena *memory, span name, span password, int64_t now,
                      account *made);
status account_verify(database *store, arena *memory, span name, span password, account *found);
/* Gives the account a random password, and ends all its sessions. Refuses an unknown name. */
status account_reset(database *store, arena *memory, span name, span *password);
/* Rows of name, user, and the time it was created; in order of name. */
status accounts_list(database *store, sql_rows *found);
/* Deletes it with its tokens and events. */
status account_delete(database *store, span user, bool *existed);

/* Also drops every expired token, and the user's oldest if they have many. The token has no start
 * if the account was reset or deleted while its password was being checked. */
status token_issue(database *store, arena *memory, const session *wanted, int64_t now, span *token);
status token_find(database *store, arena *memory, span token, int64_t now, session *found);
status token_revoke(database *store, span token);
