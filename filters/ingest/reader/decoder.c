#include "filters/ingest/reader/decoder.h"

#include <errno.h>
#include <iconv.h>
#include <sys/param.h>
#include <zlib.h>
#include <zstd.h>

enum { BUFFER_BYTES = 1 << 16, GZIP_WINDOW = MAX_WBITS + 16 };

/* Bytes that one step has read and the next has yet to take. */
typedef struct {
    char *bytes; /* [BUFFER_BYTES] */
    char *next;
    size_t left;
} buffer;

/* Takes from `packed`, and adds to `got` what it gives. */
typedef status unpacker(decoder *self, char *text, size_t room, size_t *got);

struct decoder {
    tape *source;
    buffer packed;
    unpacker *unpack; /* NULL for a plain file */
    bool inside_member;
    z_stream gzip;
    ZSTD_DCtx *zstd;

    const char *encoding;
    iconv_t converter;
    buffer encoded;
};

static void take(buffer *self, size_t count) {
    self->next += count;
    self->left -= count;
}

static status unpack_gzip(decoder *self, char *text, size_t room, size_t *got) {
    z_stream *stream = &self->gzip;
    stream->next_in = (Bytef *)self->packed.next;
    stream->avail_in = (uInt)self->packed.left;
    stream->next_out = (Bytef *)text;
    stream->avail_out = (uInt)room;
    int result = inflate(stream, Z_NO_FLUSH);
    take(&self->packed, self->packed.left - stream->avail_in);
    *got += room - stream->avail_out;
    self->inside_member = result != Z_STREAM_END;
    if (result == Z_STREAM_END)
        result = inflateReset(stream);
    if (result != Z_OK && result != Z_BUF_ERROR)
        return refuse("the gzip archive is damaged: %s",
                      stream->msg ? stream->msg : zError(result));
    return OK;
}

static status unpack_zstd(decoder *self, char *text, size_t room, size_t *got) {
    ZSTD_inBuffer from = {self->packed.next, self->packed.left, 0};
    ZSTD_outBuffer to = {text, room, 0};
    size_t result = ZSTD_decompressStream(self->zstd, &to, &from);
    if (ZSTD_isError(result))
        return refuse("the zstd archive is damaged: %s", ZSTD_getErrorName(result));
    take(&self->packed, from.pos);
    *got += to.pos;
    self->inside_member = result != 0;
    return OK;
}

static status refill_packed(decoder *self) {
    self->packed.next = self->packed.bytes;
    return tape_read(self->source, self->packed.bytes, BUFFER_BYTES, &self->packed.left);
}

static status read_unpacked(decoder *self, char *text, size_t room, size_t *got) {
    *got = 0;
    if (!self->unpack) {
        if (self->packed.left == 0)
            return tape_read(self->source, text, room, got);
        *got = MIN(room, self->packed.left);
        memcpy(text, self->packed.next, *got);
        take(&self->packed, *got);
    }
    while (self->unpack && *got == 0) {
        if (self->packed.left == 0)
            TRY(refill_packed(self));
        bool ended = self->packed.left == 0;
        if (ended && !self->inside_member)
            break;
        TRY(self->unpack(self, text, room, got));
        if (ended && self->inside_member && *got == 0)
            return refuse("the archive is cut off: it ends before its data does");
    }
    return OK;
}

static status read_converted(decoder *self, char *text, size_t room, size_t *got) {
    buffer *from = &self->encoded;
    size_t added = 0;
    do {
        from->next = memmove(from->bytes, from->next, from->left);
        added = 0;
        if (from->left < BUFFER_BYTES / 2)
            TRY(read_unpacked(self, from->bytes + from->left, BUFFER_BYTES - from->left, &added));
        from->left += added;
        char *to = text;
        /* Without input, iconv gives up a character that it held back to see what follows. */
        char **input = from->left > 0 ? &from->next : NULL;
        bool stopped = iconv(self->converter, input, &from->left, &to, &room) == (size_t)-1;
        *got = (size_t)(to - text);
        if (stopped && (errno == EILSEQ || (errno == EINVAL && added == 0 && *got == 0)))
            return refuse("this is not %s text; correct the option 'encoding'", self->encoding);
    } while (*got == 0 && added > 0);
    return OK;
}

status decoder_read(decoder *self, char *text, size_t room, size_t *got) {
    *got = 0;
    return (self->encoding ? read_converted : read_unpacked)(self, text, room, got);
}

static void release(void *thing) {
    decoder *self = thing;
    inflateEnd(&self->gzip);
    ZSTD_freeDCtx(self->zstd);
    if (self->encoding)
        iconv_close(self->converter);
}

static bool starts_with(const buffer *first, size_t offset, const char *magic) {
    size_t length = strlen(magic);
    return first->left >= offset + length && memcmp(first->next + offset, magic, length) == 0;
}

static status choose_unpacker(decoder *self) {
    static const char *const others[][2] = {
        {"PK\3\4", "a zip archive or an Excel workbook"},
        {"\xd0\xcf\x11\xe0", "an Excel workbook"},
        {"PAR1\x15", "a Parquet file"},
        {"SQLite format 3", "an SQLite database"},
        {"BZh91AY", "a bzip2 archive"},
        {"\3757zXZ", "an xz archive"},
    };
    const buffer *first = &self->packed;
    for (int each = 0; each < COUNT_OF(others); each++)
        if (starts_with(first, 0, others[each][0]))
            return refuse("this is %s; give the table as text, plain or in gzip or zstd",
                          others[each][1]);
    if (starts_with(first, 0, "\x1f\x8b")) {
        self->unpack = unpack_gzip;
        return inflateInit2(&self->gzip, GZIP_WINDOW) == Z_OK ? OK : fail("cannot start zlib");
    }
    /* pzstd opens with a skippable frame. */
    if (starts_with(first, 0, "\x28\xb5\x2f\xfd") || starts_with(first, 1, "\x2a\x4d\x18")) {
        self->unpack = unpack_zstd;
        self->zstd = ZSTD_createDCtx();
        return self->zstd ? OK : fail("cannot start zstd");
    }
    return OK;
}

status decoder_open(arena *memory, tape *source, const char *encoding, decoder **opened) {
    decoder *self = NEW(memory, decoder, 1);
    self->source = source;
    self->packed.bytes = NEW(memory, char, BUFFER_BYTES);
    arena_defer(memory, release, self);
    if (encoding && strcasecmp(encoding, "UTF-8") != 0) { /* UTF-8 is checked as it is parsed */
        self->converter = iconv_open("UTF-8", encoding);
        if ((intptr_t)self->converter == -1)
            return refuse("unknown encoding '%s'; `iconv --list` shows the names", encoding);
        self->encoding = encoding;
        self->encoded.bytes = self->encoded.next = NEW(memory, char, BUFFER_BYTES);
    }
    *opened = self;
    TRY(refill_packed(self));
    return choose_unpacker(self);
}
