/* Where a request comes from: which site's page, and which client. */
#pragma once

#include "filters/serve/request.h"

/* Refuses an entry that is not a name with an optional port. */
status origin_check_hosts(text_list hosts);
/* Whether Host is localhost, an address, or one of `hosts`. Any other name may be one that a
 * stranger has pointed at this machine, to make their page its own origin. */
bool origin_knows_host(const request *asked);
/* Whether a browser sent it for another origin's page. Following a link does not count. */
bool origin_is_foreign(const request *asked);

/* The client's address, or its /64 network, as bytes. It is empty where many people may share it:
 * when it may be that of a proxy. */
span origin_client(const request *asked);
