#include "filters/clean/emit.h"

enum { BLOCK_ROWS = 1 << 15 };

status emit_marked(stage *self, const char *output, const table *rows, const uint8_t *marks,
                   uint8_t wanted) {
    if (!stage_has_output(self, output))
        return OK;
    SCRATCH(scratch);
    int64_t *chosen = NEW(scratch, int64_t, BLOCK_ROWS);
    int64_t row = 0;
    do {
        int64_t count = 0;
        for (; row < rows->rows && count < BLOCK_ROWS; row++) {
            chosen[count] = row;
            count += (marks[row] & wanted) != 0;
        }
        SCRATCH(block);
        bool adjoin = count > 0 && chosen[count - 1] - chosen[0] == count - 1;
        TRY(stage_emit(self, output,
                       adjoin ? table_view(block, rows, chosen[0], count)
                              : table_take(block, rows, chosen, count)));
    } while (row < rows->rows);
    return OK;
}
