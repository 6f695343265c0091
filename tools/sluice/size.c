#include "tools/sluice/size.h"

#include "pipes/text.h"

#include <math.h>
#include <stdlib.h>

bool size_read(const char *text, int64_t *bytes) {
    char *unit;
    double amount = strtod(text, &unit);
    bool has_number = unit > text && amount >= 0;
    unit += strspn(unit, " ");
    const char *const *units = NAMES("", "B", "K", "KB", "M", "MB", "G", "GB", "T", "TB");
    for (int i = 0; has_number && units[i]; i++)
        if (strcasecmp(unit, units[i]) == 0) {
            int thousands = i / 2;
            *bytes = (int64_t)fmin(amount * pow(1000, thousands), 0x1p62);
            return true;
        }
    return false;
}
