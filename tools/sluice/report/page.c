/* A page is its records as JSON, and a script that draws them. */
#include "pipes/embed.h"
#include "tools/sluice/report/report.h"

EMBED(page_head, "tools/sluice/report/head.html");
EMBED(page_style, "tools/sluice/report/style.css");
EMBED(page_script, "tools/sluice/report/page.js");

/* JSON has '<' only inside strings. Escaped, it cannot end the element that holds the data. */
static int write_inert(const char *text, size_t length, void *file) {
    for (size_t i = 0; i < length; i++)
        if (text[i] == '<')
            fputs("\\u003c", file);
        else
            putc_unlocked(text[i], file);
    return 0;
}

/* Takes over the reference to `records`. */
static void write_page(json_t *records, FILE *file) {
    fprintf(file, "%s<style>\n%s</style>\n", page_head, page_style);
    fputs("<script id=\"records\" type=\"application/json\">", file);
    json_dump_callback(records, write_inert, file, JSON_COMPACT | JSON_REAL_PRECISION(15));
    fprintf(file, "</script>\n<script>\n%s</script>\n", page_script);
    json_decref(records);
}

void report_of_run(json_t *record, FILE *file) {
    write_page(json_pack("{sO}", "run", record), file);
}

void report_of_sweep(json_t *sweep, json_t *final_run, FILE *file) {
    write_page(json_pack("{sOsO*}", "sweep", sweep, "run", final_run), file);
}

void report_of_comparison(json_t *comparison, FILE *file) {
    write_page(json_pack("{sO}", "comparison", comparison), file);
}
