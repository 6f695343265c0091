#include "filters/serve/origin.h"

#include "filters/serve/service.h"

#include <arpa/inet.h>
#include <strings.h>

static bool same_letters(span left, span right) {
    return left.length == right.length && strncasecmp(left.start, right.start, left.length) == 0;
}

static span without_port(const char *host) {
    return (span){host, *host == '[' ? strcspn(host, "]") : strcspn(host, ":")};
}

status origin_check_hosts(text_list hosts) {
    for (int each = 0; each < hosts.count; each++)
        if (!*hosts.values[each] || strpbrk(hosts.values[each], "/*@ "))
            return refuse("hosts: '%s' is not a name such as shop.example or shop.example:8443",
                          hosts.values[each]);
    return OK;
}

bool origin_knows_host(const request *asked) {
    const char *host = request_header(asked, "Host");
    if (!host)
        return true;
    span name = without_port(host);
    if (*host == '[' || strspn(host, "0123456789.") == name.length ||
        same_letters(name, span_of("localhost")))
        return true;
    const serve_settings *with = &asked->service->with;
    for (int each = 0; each < with->hosts.count; each++)
        if (same_letters(name, without_port(with->hosts.values[each])))
            return true;
    return same_letters(name, span_of(with->host));
}

static bool is_own_origin(const request *asked, const char *origin) {
    const char *scheme_end = strstr(origin, "://");
    if (!scheme_end)
        return false;
    const char *site = scheme_end + strlen("://");
    const char *host = request_header(asked, "Host");
    text_list hosts = asked->service->with.hosts;
    for (int each = 0; each < hosts.count; each++)
        if (strcasecmp(site, hosts.values[each]) == 0)
            return true;
    return host && strcasecmp(site, host) == 0;
}

bool origin_is_foreign(const request *asked) {
    const char *origin = request_header(asked, "Origin");
    if (origin && !is_own_origin(asked, origin))
        return true;
    const char *site = request_header(asked, "Sec-Fetch-Site");
    if (!site || same(site, "same-origin") || same(site, "none"))
        return false;
    const char *target = request_header(asked, "Sec-Fetch-Dest");
    return !(target && same(target, "document") && same(asked->method, "GET"));
}

/* The bytes that name one client: all of an IPv4 address, and the first half of an IPv6 one. */
static span network_of(arena *memory, int family, const void *address) {
    bool mapped = family == AF_INET6 && IN6_IS_ADDR_V4MAPPED((const struct in6_addr *)address);
    size_t length = family == AF_INET || mapped ? 4 : 8;
    return (span){arena_copy(memory, (const char *)address + (mapped ? 12 : 0), length), length};
}

/* A proxy appends the address that it saw; whatever comes before, the client may have made up. */
static span forwarded_client(arena *memory, const char *chain) {
    const char *last = strrchr(chain, ',');
    last = last ? last + 1 : chain;
    last += strspn(last, " \t");
    struct in6_addr address;
    int family = strchr(last, ':') ? AF_INET6 : AF_INET;
    return inet_pton(family, last, &address) == 1 ? network_of(memory, family, &address)
                                                  : span_of("");
}

static bool is_public(span network) {
    const unsigned char *bytes = (const unsigned char *)network.start;
    if (network.length == 8)
        return (bytes[0] & 0xe0) == 0x20;
    return !(bytes[0] == 127 || bytes[0] == 10 || (bytes[0] == 172 && (bytes[1] & 0xf0) == 16) ||
             (bytes[0] == 192 && bytes[1] == 168) || (bytes[0] == 169 && bytes[1] == 254) ||
             (bytes[0] == 100 && (bytes[1] & 0xc0) == 64));
}

span origin_client(const request *asked) {
    const char *chain = request_header(asked, "X-Forwarded-For");
    if (chain)
        return asked->service->with.proxied ? forwarded_client(asked->memory, chain) : span_of("");
    int family = asked->peer->sa_family;
    const void *address = &((const struct sockaddr_in *)asked->peer)->sin_addr;
    if (family == AF_INET6)
        address = &((const struct sockaddr_in6 *)asked->peer)->sin6_addr;
    span network = network_of(asked->memory, family, address);
    return is_public(network) ? network : span_of("");
}
