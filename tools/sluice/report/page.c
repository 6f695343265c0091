/* A page is its records as JSON, and the scripts that draw them. */
#include "pipes/embed.h"
#include "pipes/text.h"
#include "tools/sluice/report/report.h"

EMBED(page_head, "tools/sluice/report/head.html");
EMBED(page_palette, "filters/serve/page/palette.css");
EMBED(page_style, "tools/sluice/report/style.css");
EMBED(page_script, "tools/sluice/report/page.js");
EMBED(plots_script, "tools/sluice/report/plots.js");
EMBED(layout_script, "tools/sluice/report/layout.js");
EMBED(pipeline_script, "tools/sluice/report/pipeline.js");
EMBED(graphs_script, "tools/sluice/report/graphs.js");
EMBED(run_script, "tools/sluice/report/run.js");
EMBED(sweep_script, "tools/sluice/report/sweep.js");
EMBED(comparison_script, "tools/sluice/report/comparison.js");

/* JSON has '<' only inside strings. Escaped, it cannot end the element that holds the data. */
static int write_inert(const char *text, size_t length, void *file) {
    for (size_t i = 0; i < length; i++)
        if (text[i] == '<')
            fputs("\\u003c", file);
        else
            putc_unlocked(text[i], file);
    return 0;
}

/* `show` is the script's function for this kind of page. Takes over the reference to `records`. */
static void write_page(json_t *records, const char *const *scripts, const char *show, FILE *file) {
    fprintf(file, "%s<style>\n%s\n%s</style>\n", page_head, page_palette, page_style);
    fputs("<script id=\"records\" type=\"application/json\">", file);
    json_dump_callback(records, write_inert, file, JSON_COMPACT | JSON_REAL_PRECISION(15));
    fprintf(file, "</script>\n<script>\n%s\n%s\n", page_script, plots_script);
    for (; *scripts; scripts++)
        fprintf(file, "%s\n", *scripts);
    fprintf(file, "%s(records);\n</script>\n</html>\n", show);
    json_decref(records);
}

void report_of_run(json_t *record, FILE *file) {
    write_page(json_pack("{sO}", "run", record),
               NAMES(layout_script, pipeline_script, graphs_script, run_script), "showRun", file);
}

void report_of_sweep(json_t *sweep, json_t *final_run, FILE *file) {
    write_page(json_pack("{sOsO*}", "sweep", sweep, "run", final_run),
               NAMES(layout_script, pipeline_script, graphs_script, run_script, sweep_script),
               "showSweep", file);
}

void report_of_comparison(json_t *comparison, FILE *file) {
    write_page(json_pack("{sO}", "comparison", comparison), NAMES(comparison_script),
               "showComparison", file);
}
