/* sluice accounts: lists a server's accounts, or resets a password. */

#include "filters/state/accounts.h"
#include "filters/math/calendar.h"
#include "filters/state/secret.h"
#include "tools/sluice/command.h"
#include "tools/sluice/grid.h"

#include <unistd.h>

enum { LIST, RESET };
static const char *const actions[] = {"list", "reset", NULL};

static status list(arena *memory, database *store) {
    sql_rows accounts = {memory};
    TRY(accounts_list(store, &accounts));
    grid *lines = grid_new(memory, 3);
    for (const char *const *title = NAMES("name", "user", "created"); *title; title++)
        grid_left(lines, *title);
    for (int32_t at = 0; at < accounts.count; at++) {
        const sql_value *row = sql_row(&accounts, at);
        grid_left(lines, text_from(memory, row[0].text));
        grid_left(lines, text_from(memory, row[1].text));
        grid_left(lines, calendar_day_text(calendar_day(row[2].integer)).text);
    }
    fputs(grid_text(lines), stdout);
    return OK;
}

static status reset(arena *memory, database *store, const char *given) {
    span name;
    span password;
    TRY(secrets_start());
    TRY(account_name(memory, span_of(given), &name));
    TRY(account_reset(store, memory, name, &password));
    fputs("the account is logged out everywhere; its new password is:\n", stderr);
    puts(text_from(memory, password));
    return OK;
}

static status run(arena *memory, const void *given, text_list operands) {
    (void)given;
    int chosen = operands.count > 1 ? text_position(actions, operands.values[1]) : LIST;
    if (chosen < 0)
        return refuse_unknown("action", operands.values[1], actions);
    if ((chosen == RESET) != (operands.count == 3))
        return refuse("%s",
                      chosen == RESET ? "`reset` needs an account's name" : "`list` takes no name");
    const char *path = text_format(memory, "%s/" STATE_DATABASE, operands.values[0]);
    if (access(path, R_OK | W_OK) != 0)
        return refuse("cannot open %s: %m; give the server's --state folder, as its owner", path);
    database *store;
    TRY(database_open(memory, path, &store));
    return chosen == RESET ? reset(memory, store, operands.values[2]) : list(memory, store);
}

const command command_accounts = {
    .name = "accounts",
    .operands = "STATE [list | reset NAME]",
    .summary = "List a server's accounts, or reset a password",
    .details = "STATE is the server's --state folder; the server may be running. `reset` prints a "
               "new, random password, and ends the account's sessions. Its events stay.",
    .least_operands = 1,
    .most_operands = 3,
    .words = actions,
    .run = run,
};
