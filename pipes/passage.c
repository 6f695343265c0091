#include "pipes/passage.h"

#include "pipes/codec.h"
#include "pipes/stage.h"

typedef struct {
    inlet *file;
    decoder shapes;
    char *numbers; /* aligned, as a frame is not */
    size_t held;   /* bytes of a number that the last frame cut in two */
} passage;

static status check_numbers(passage *self, span bytes) {
    tensor piece = self->shapes.latest;
    size_t size = tensor_bytes(&(tensor){.type = piece.type});
    size_t length = self->held + bytes.length;
    piece.data = self->numbers = arena_reserve(self->shapes.memory, self->numbers, length, 1);
    piece.shape = SHAPE((int64_t)(length / size));
    memcpy(self->numbers + self->held, bytes.start, bytes.length);
    TRY(tensor_check_finite(&piece));
    self->held = length % size;
    memmove(self->numbers, self->numbers + length - self->held, self->held);
    return OK;
}

static status read_frame(passage *self, const frame **in, span *data) {
    TRY(inlet_next_piece(self->file, &self->shapes, in, data));
    return frame_is(*in, "data") ? check_numbers(self, *data) : OK;
}

status stage_emit_saved(stage *self, const char *output, const char *path) {
    SCRATCH(scratch);
    int position = port_position(self->filter->outputs, output);
    outlet *to = self->outlets[position];
    passage saved = {.shapes = {.memory = scratch, .keeps_no_data = true}};
    TRY(inlet_open_round(scratch, self->filter->outputs[position].type, path, &saved.file));
    if (to)
        TRY_AT(outlet_begin_parts(to, &self->round), "output '%s'", output);
    for (;;) {
        const frame *in;
        span data = {0};
        if (read_frame(&saved, &in, &data) != OK)
            return refuse("%s: %s", path, error_message());
        if (frame_is(in, "close"))
            return OK;
        if (to)
            TRY_AT(frame_is(in, "data") ? encode_data(outlet_framer(to), data)
                                        : encode_shape(outlet_framer(to), &saved.shapes.latest),
                   "output '%s'", output);
    }
}
