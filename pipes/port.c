/* Lists of ports; declared in filter.h. */
#include "pipes/filter.h"

int port_count(const port *ports) {
    int count = 0;
    while (ports && ports[count].name)
        count++;
    return count;
}

int port_position(const port *ports, const char *name) {
    for (int i = 0; i < port_count(ports); i++)
        if (same(ports[i].name, name))
            return i;
    return -1;
}

int port_of_type(const port *ports, const char *type) {
    for (int i = 0; i < port_count(ports); i++)
        if (same(ports[i].type, type))
            return i;
    return -1;
}
