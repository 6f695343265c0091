#include "filters/serve/mhd.h"

#include "pipes/text.h"

#define CALL(name) LIBRARY_CALL(mhd_calls, name),

mhd_calls mhd;

status mhd_open(void) {
    static const library_call calls[] = {MHD_CALLS(CALL){0}};
    return library_open(NAMES("libmicrohttpd.so.12", "libmicrohttpd.so"), calls,
                        "serving needs libmicrohttpd: on Debian or Ubuntu, install "
                        "libmicrohttpd-dev",
                        &mhd, NULL);
}
