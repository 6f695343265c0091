/* Results as one HTML page that needs nothing else: its data, styles and script are inside it.
 *
 * The records are those of run.json (docs/running.md), sweep.json and comparison.json
 * (docs/experiments.md). They are only read. The caller checks the file for write errors. */
#pragma once

#include <jansson.h>
#include <stdio.h>

void report_of_run(json_t *record, FILE *file);
/* `final_run` is the record of the winner's run on the test data; it may be NULL. */
void report_of_sweep(json_t *sweep, json_t *final_run, FILE *file);
void report_of_comparison(json_t *comparison, FILE *file);
