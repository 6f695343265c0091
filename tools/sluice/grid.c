#include "tools/sluice/grid.h"

#include <ctype.h>
#include <utf8proc.h>

enum { GAP = 2 };

typedef struct {
    const char *text;
    int width; /* on a screen */
    bool right;
} cell;

struct grid {
    arena *memory;
    int width;
    int *widths; /* [width] */
    cell *cells;
    int count;
};

char *text_printable(arena *memory, const char *text) {
    char *copy = text_from(memory, span_of(text));
    for (char *at = copy; *at; at++)
        if (iscntrl((unsigned char)*at))
            *at = ' ';
    return copy;
}

static int screen_width(const char *text) {
    int width = 0;
    while (*text) {
        utf8proc_int32_t letter;
        utf8proc_ssize_t length = utf8proc_iterate((const uint8_t *)text, -1, &letter);
        width += length < 0 ? 1 : utf8proc_charwidth(letter);
        text += length < 0 ? 1 : length;
    }
    return width;
}

grid *grid_new(arena *memory, int width) {
    grid *self = NEW(memory, grid, 1);
    *self = (grid){.memory = memory, .width = width, .widths = NEW(memory, int, width)};
    return self;
}

static void add(grid *self, const char *text, bool right) {
    const char *shown = text_printable(self->memory, text);
    int width = screen_width(shown);
    int *widest = &self->widths[self->count % self->width];
    *widest = width > *widest ? width : *widest;
    PUSH(self->memory, self->cells, self->count) = (cell){shown, width, right};
}

void grid_left(grid *self, const char *text) {
    add(self, text, false);
}

void grid_right(grid *self, const char *text) {
    add(self, text, true);
}

char *grid_text(const grid *self) {
    size_t size = 1;
    for (int i = 0; i < self->count; i++)
        size += strlen(self->cells[i].text) + (size_t)self->widths[i % self->width] + GAP;
    char *text = NEW(self->memory, char, size);
    char *end = text;
    int owed = 0; /* spaces, written only if more text follows on the line */
    for (int i = 0; i < self->count; i++) {
        const cell *each = &self->cells[i];
        int slack = self->widths[i % self->width] - each->width;
        owed += each->right ? slack : 0;
        for (; *each->text && owed > 0; owed--)
            *end++ = ' ';
        end = stpcpy(end, each->text);
        owed += (each->right ? 0 : slack) + GAP;
        if ((i + 1) % self->width == 0) {
            *end++ = '\n';
            owed = 0;
        }
    }
    return text;
}
