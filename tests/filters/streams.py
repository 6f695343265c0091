"""Writes and reads saved streams, from docs/wire.md alone."""

import ctypes
import struct

import msgpack

MAGIC = b"sluice\n"
CHECKSUM_BYTES = 32


class Hash(ctypes.Structure):
    _fields_ = (("low", ctypes.c_uint64), ("high", ctypes.c_uint64))


def checksum(data):
    function = ctypes.CDLL("libxxhash.so.0").XXH3_128bits
    function.restype = Hash
    found = function(data, ctypes.c_size_t(len(data)))
    return f"{found.high:016x}{found.low:016x}".encode()


def saved(frames):
    """The file that holds these frames, from the hello up to the end."""
    packed = [msgpack.packb({**frame, "number": at}) for at, frame in enumerate(frames)]
    end = {"frame": "end", "number": len(packed), "bytes": sum(map(len, packed))}
    data = MAGIC + b"".join(struct.pack("<I", len(f)) + f for f in [*packed, msgpack.packb(end)])
    return data + checksum(data)


def frames_in(data):
    """What `saved` was given."""
    frames = []
    at = len(MAGIC)
    while at < len(data) - CHECKSUM_BYTES:
        (length,) = struct.unpack_from("<I", data, at)
        frames.append(msgpack.unpackb(data[at + 4 : at + 4 + length]))
        at += 4 + length
    return frames[:-1]


def rated_rounds(rounds):
    """Interactions. A round is its key, its role, and rows such as "ax5": user, item, rating."""
    types = {"user": "text", "item": "text", "rating": "number"}
    columns = [{"name": name, "type": kind} for name, kind in types.items()]
    frames = [{"frame": "hello", "protocol": 1, "type": "interactions"}]
    for key, role, text in rounds:
        rows = text.split()
        frames += [{"frame": "round", "key": key, "role": role}]
        frames += [{"frame": "columns", "columns": columns}]
        data = []
        for column in (0, 1):
            words = "".join(dict.fromkeys(row[column] for row in rows))
            lengths = struct.pack("<i", 1) * len(words)
            frames += [
                {"frame": "words", "column": column, "lengths": lengths, "text": words.encode()}
            ]
            data += [b"".join(struct.pack("<i", words.index(row[column])) for row in rows)]
        data += [b"".join(struct.pack("<d", float(row[2])) for row in rows)]
        frames += [{"frame": "rows", "count": len(rows), "data": data}, {"frame": "close"}]
    return saved(frames)
