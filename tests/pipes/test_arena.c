#include "pipes/arena.h"

#include <criterion/criterion.h>
#include <string.h>

Test(arena, a_block_keeps_its_bytes_and_grows_by_zeros_in_used_memory) {
    enum { OLD = 1000, GROWN = 3000 };
    SCRATCH(memory);
    char *block = memset(NEW(memory, char, OLD), 7, OLD);
    arena_free(memset(NEW(memory, char, GROWN), 9, GROWN));
    block = arena_resize(memory, block, GROWN, 1);
    for (int at = 0; at < GROWN; at++)
        cr_assert_eq(block[at], at < OLD ? 7 : 0);
}
