#include "pipes/library.h"

#include <dlfcn.h>
#include <string.h>

status library_open(const char *const *files, const library_call *calls, const char *advice,
                    void *addresses, void **handle) {
    void *library = NULL;
    for (; *files && !library; files++)
        library = dlopen(*files, RTLD_LAZY);
    if (!library)
        return refuse("%s (%s)", advice, dlerror());
    for (; calls->name; calls++) {
        void *address = dlsym(library, calls->name);
        if (!address) {
            dlclose(library);
            return refuse("%s (the library here lacks %s)", advice, calls->name);
        }
        memcpy((char *)addresses + calls->offset, (const void *)&address, sizeof address);
    }
    if (handle)
        *handle = library;
    return OK;
}
