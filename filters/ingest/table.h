/* The work of ingest.table, for other filters that read text tables. */
#pragma once

#include "filters/ingest/reader/settings.h"
#include "pipes/filter.h"

/* Every option but `path`, for settings that start with a reader_settings. */
// clang-format off
#define READER_OPTIONS(usual_meaning) \
    OPTION_CHOICE(reader_settings, format, "auto", .choices = NAMES("auto", "table", "adjacency", "jsonl"), \
                  .help = "a line of an adjacency list is a user, then their items"), \
    OPTION_CHOICE(reader_settings, as, usual_meaning, \
                  .choices = NAMES("interactions", "items", "users", "table"), \
                  .help = "what a row describes, which decides the columns to look for"), \
    OPTION_MAP(reader_settings, columns, \
               .help = "for each name to emit, a column's name or position from 1; none leaves " \
                       "out a role, and auto finds it"), \
    OPTION_MAP(reader_settings, optional, \
               .help = "as `columns`, for those that a file may lack; `name: auto` finds the " \
                       "items' names"), \
    OPTION_LIST(reader_settings, keep, \
                .help = "further columns to carry along, or all, or none; by default none for " \
                        "interactions and all otherwise"), \
    OPTION_MAP(reader_settings, types, \
               .help = "for a further column: text (the default), integer, number or time; \"*\" stands for all that are not named"), \
    OPTION_TEXT(reader_settings, catalogue, "item", \
                .help = "what the item ids name, such as book, where a pipeline has several kinds"), \
    OPTION_TEXT(reader_settings, separator, NULL, \
                .help = "the text between cells, or tab, or space; found unaided if unset"), \
    OPTION_CHOICE(reader_settings, header, "auto", .choices = NAMES("auto", "true", "false"), \
                  .help = "whether a row names the columns"), \
    OPTION_FLAG(reader_settings, quotes, true, .help = "whether double quotes may enclose a cell"), \
    OPTION_TEXT(reader_settings, encoding, NULL, \
                .help = "the files' encoding if it is not UTF-8, such as CP1252, CP949 or UTF-16"), \
    OPTION_TEXT(reader_settings, decimal, NULL, \
                .help = "the decimal mark, '.' or ','; found unaided if unset"), \
    OPTION_CHOICE(reader_settings, date_order, "auto", .choices = NAMES("auto", "dmy", "mdy", "ymd"), \
                  .help = "the order of day, month and year in a date such as 01/02/03"), \
    OPTION_CHOICE(reader_settings, time_unit, "auto", \
                  .choices = NAMES("auto", "yyyymmdd", "seconds", "milliseconds", "microseconds", \
                                   "nanoseconds", "spreadsheet"), \
                  .help = "what a time that is written as a number stands for"), \
    OPTION_LIST(reader_settings, missing, \
                .help = "cells that mean missing in any column, ids included, besides empty ones"), \
    OPTION_CHOICE(reader_settings, returns, "drop", .choices = NAMES("drop", "keep"), \
                  .help = "what becomes of interactions whose count is 0 or less"), \
    OPTION_LIST(reader_settings, drop, \
                .help = "conditions, as for clean.drop; a row that meets one never leaves the " \
                        "reader, so it reaches no cache, report or message")
// clang-format on

/* Refuses settings that no file could satisfy. */
status ingest_check(const reader_settings *with);
/* Reads the files, and emits their rows on the output `rows`. */
status ingest_read(stage *self, const reader_settings *given);
