/* Chooses which of a file's columns are emitted, and under which names. */
#pragma once

#include "filters/conditions/condition.h"
#include "filters/ingest/reader/layout.h"
#include "pipes/table.h"

typedef struct {
    const char *name;  /* as emitted */
    const char *label; /* as the file has it: 'userId', or column 1 */
    int position;      /* in the file, from 0 */
    column_type type;
    bool required;  /* a row without it is dropped */
    bool carried;   /* kept along, under the file's name for it */
    bool in_words;  /* a rating that is written as yes or no */
    time_unit unit; /* for a time; the survey settles it */
} field;

/* A condition of the option `drop`. */
typedef struct {
    condition rule;
    int position; /* of its column in the file */
    bool is_id;
} exclusion;

typedef struct {
    int count;
    field *each;
    exclusion *exclusions; /* [drop.count] */
} field_list;

/* Refuses options that no file could satisfy. */
status fields_check_options(const reader_settings *with);
/* The roles in their order, then the rest of `columns`, then the columns kept. */
status fields_choose(arena *memory, const layout *form, const reader_settings *with,
                     field_list *chosen);
/* Narrows and orders a further file's fields to the columns of `earlier`; refuses if one lacks. */
status fields_match(arena *memory, field_list *self, const table *earlier);
/* The end of a refusal of the field's values: how to go on without them. Empty if it has no role.
 */
const char *field_way_out(arena *memory, const field *self);
/* NULL if there is none. */
field *fields_find(const field_list *self, const char *name);
