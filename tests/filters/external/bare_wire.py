"""The program's side of docs/wire.md, with nothing but pyzmq and msgpack."""

import os
import struct

import msgpack
import zmq

FORMATS = {"text": "i", "integer": "q", "number": "d", "time": "q"}
ROWS = [{"name": "rows", "type": "table"}]

socket = zmq.Context().socket(zmq.DEALER)
socket.connect(os.environ["SLUICE_SOCKET"])


def send(frame, **fields):
    socket.send(msgpack.packb({"frame": frame, **fields}))


def receive():
    return msgpack.unpackb(socket.recv())


def rounds(**description):
    send("describe", **{"protocol": 1, **description})
    while (order := receive())["frame"] == "run":
        yield order
        send("done")


def read(port="rows"):
    """Gives the columns' descriptions, and the rows as lists with their words spelled out."""
    send("read", port=port)
    rows = []
    while (frame := receive())["frame"] != "sent":
        if frame["frame"] == "columns":
            columns = frame["columns"]
            words = [[] for _ in columns]
        elif frame["frame"] == "words":
            start = 0
            for (length,) in struct.iter_unpack("<i", frame["lengths"]):
                words[frame["column"]].append(frame["text"][start : start + length].decode())
                start += length
        else:
            values = []
            for column, known, data in zip(columns, words, frame["data"], strict=True):
                cells = struct.unpack(f"<{frame['count']}{FORMATS[column['type']]}", data)
                if column["type"] == "text":
                    cells = [None if code < 0 else known[code] for code in cells]
                values.append(cells)
            rows += map(list, zip(*values, strict=True))
    return columns, rows


def write(columns, rows, port="rows"):
    """Lists a word for every row, repeats and all."""
    send("write", port=port)
    send("columns", columns=columns)
    data = []
    for position, column in enumerate(columns):
        cells = [row[position] for row in rows]
        if column["type"] == "text":
            words = [(cell or "").encode() for cell in cells]
            lengths = struct.pack(f"<{len(words)}i", *map(len, words))
            send("words", column=position, lengths=lengths, text=b"".join(words))
            cells = [-1 if cell is None else code for code, cell in enumerate(cells)]
        data.append(struct.pack(f"<{len(cells)}{FORMATS[column['type']]}", *cells))
    send("rows", count=len(rows), data=data)


def say(value):
    write([{"name": "value", "type": "text"}], [[str(value)]])
