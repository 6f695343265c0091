#include "filters/models/learners/xgboost.h"

#include "pipes/library.h"
#include "pipes/text.h"

#include <dlfcn.h>

#define CALL(name) LIBRARY_CALL(xgboost_calls, name)
#define ADVICE                                                                                     \
    "boosted trees need XGBoost 1.7 or later: on Debian or Ubuntu, install libxgboost0; or set "   \
    "`learners: [tree, network]`"

xgboost_calls xgboost;

static const library_call calls[] = {
    CALL(XGBGetLastError),
    CALL(XGProxyDMatrixCreate),
    CALL(XGProxyDMatrixSetDataDense),
    CALL(XGQuantileDMatrixCreateFromCallback),
    CALL(XGDMatrixFree),
    CALL(XGBoosterCreate),
    CALL(XGBoosterSetParam),
    CALL(XGBoosterBoostOneIter),
    CALL(XGBoosterPredictFromDMatrix),
    CALL(XGBoosterSaveModelToBuffer),
    CALL(XGBoosterFree),
    {0},
};

static status open_library(void **library, xgboost_calls *found) {
    /* XGBoost's own builds have the first name; Debian's has it only with libxgboost-dev. */
    return library_open(NAMES("libxgboost.so", "libxgboost.so.0"), calls, ADVICE, found, library);
}

status xgboost_open(void) {
    static bool is_open;
    void *library;
    if (!is_open)
        TRY(open_library(&library, &xgboost));
    is_open = true;
    return OK;
}

status xgboost_check(void) {
    void *library;
    xgboost_calls found;
    TRY(open_library(&library, &found));
    dlclose(library);
    return OK;
}

status xgboost_status(int result) {
    if (result == 0)
        return OK;
    const char *message = xgboost.XGBGetLastError();
    return fail("XGBoost: %.*s", (int)strcspn(message, "\n"), message); /* a stack trace follows */
}
