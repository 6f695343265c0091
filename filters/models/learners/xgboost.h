/* The calls of XGBoost's C API that Sluice makes, as in its c_api.h from version 1.7 on.
 *
 * The library is opened on demand: building needs nothing of it, and only a process that fits
 * boosted trees pays for loading it. */
#pragma once

#include "pipes/error.h"

#include <stdint.h>

/* Handles are void *, and each call but the first gives 0 for success. */
typedef struct {
    const char *(*XGBGetLastError)(void);
    int (*XGProxyDMatrixCreate)(void **proxy);
    int (*XGProxyDMatrixSetDataDense)(void *proxy, const char *array);
    int (*XGQuantileDMatrixCreateFromCallback)(void *iterator, void *proxy, void *reference,
                                               void (*reset)(void *), int (*next)(void *),
                                               const char *config, void **matrix);
    int (*XGDMatrixFree)(void *matrix);
    int (*XGBoosterCreate)(void *const matrices[], uint64_t count, void **booster);
    int (*XGBoosterSetParam)(void *booster, const char *name, const char *value);
    int (*XGBoosterBoostOneIter)(void *booster, void *matrix, float *slopes, float *curvatures,
                                 uint64_t count);
    int (*XGBoosterPredictFromDMatrix)(void *booster, void *matrix, const char *config,
                                       const uint64_t **lengths, uint64_t *axes,
                                       const float **results);
    int (*XGBoosterSaveModelToBuffer)(void *booster, const char *config, uint64_t *length,
                                      const char **text);
    int (*XGBoosterFree)(void *booster);
} xgboost_calls;

/* Filled by xgboost_open. */
extern xgboost_calls xgboost;

/* Refuses, naming the package to install, if the library is absent or too old. */
status xgboost_open(void);
/* The same test, but it leaves the library closed. */
status xgboost_check(void);

/* `TRY_XGBOOST(XGBoosterCreate(...));` returns from the calling function if the call fails. */
#define TRY_XGBOOST(call) TRY(xgboost_status(xgboost.call))
status xgboost_status(int result);
