/* Puts a text file of the source tree into the binary, as a C string. */
#pragma once

#define EMBED(name, path)                                                                          \
    __asm__(".pushsection .rodata\n" #name ":\n.incbin \"" path "\"\n.byte 0\n.popsection");       \
    extern const char(name)[] __attribute__((visibility("hidden")))
