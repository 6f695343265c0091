#include "filters/serve/people.h"

status people_open(arena *memory, const service *host, people **opened) {
    (void)memory, (void)host;
    *opened = NULL;
    return OK;
}

status people_admit(request *asked, reply *out) {
    return asked->route->needs == NEEDS_NOTHING ? OK : reply_refuse(out, 401, "no key is accepted");
}

const route *people_routes(const people *self) {
    (void)self;
    static const route none[] = {{0}};
    return none;
}

status people_recall(const request *asked, span user, const table **rows) {
    (void)asked, (void)user;
    *rows = NULL;
    return OK;
}
