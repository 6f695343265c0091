"""Edges between stages that are started by hand, and against a peer written from the protocol."""

import struct
import subprocess
import tempfile
import time

import msgpack
import pytest
import zmq

WINDOW = 4 << 20
HELLO = {"frame": "hello", "protocol": 1, "type": "table"}
ROUND = {"frame": "round", "key": "", "role": "scored"}
COLUMNS = {"frame": "columns", "columns": [{"name": "x", "type": "text"}]}
WORDS = {"frame": "words", "column": 0, "lengths": struct.pack("<2i", 3, 1), "text": b"0077"}


def rows(*codes):
    return {"frame": "rows", "count": len(codes), "data": [struct.pack(f"<{len(codes)}i", *codes)]}


def stream(*frames):
    """Numbers the frames, and ends the stream."""
    packed = [msgpack.packb({"number": at, **frame}) for at, frame in enumerate(frames)]
    end = {"frame": "end", "number": len(packed), "bytes": sum(map(len, packed))}
    return [*packed, msgpack.packb(end)]


@pytest.fixture
def address():
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        yield f"ipc://{folder}/edge"


@pytest.fixture
def start(sluice):
    started = []

    def start_stage(*words):
        command = [sluice.binary, "stage", *map(str, words)]
        started.append(subprocess.Popen(command, cwd=sluice.folder, stderr=subprocess.PIPE))
        return started[-1]

    yield start_stage
    for process in started:
        process.kill()
        process.communicate()


@pytest.fixture
def peer():
    with zmq.Context() as context, context.socket(zmq.DEALER) as socket:
        socket.linger = 0
        socket.rcvtimeo = 20_000
        yield socket


def ending(process):
    message = process.communicate(timeout=60)[1].decode()
    return process.returncode, message


def source(start, address, count, *more):
    return start("ingest.sample", "--set", f"rows={count}", "--output", f"rows={address}", *more)


def sink(start, address, *more):
    return start("write.table", "--set", "path=got.csv", "--input", f"rows={address}", *more)


def line_count(sluice):
    return (sluice.folder / "got.csv").read_bytes().count(b"\n")


def test_a_stream_written_from_the_protocol_is_read(sluice, start, peer, address):
    reader = sink(start, address)
    peer.connect(address)
    frames = stream(HELLO, ROUND, COLUMNS, WORDS, rows(1, 0), rows(0), {"frame": "close"})
    for frame in frames:
        peer.send(frame)
    acknowledged = [msgpack.unpackb(peer.recv())["bytes"] for _ in ("hello", "end")]
    assert acknowledged == [len(frames[0]), sum(map(len, frames))]
    assert ending(reader)[0] == 0
    assert (sluice.folder / "got.csv").read_text().split() == ["x", "7", "007", "007"]


@pytest.mark.parametrize(
    ("frames", "cause"),
    [
        (stream({**HELLO, "protocol": 99}), "format version 99"),
        (stream(ROUND), "unexpected 'round'"),
        (stream(HELLO, {**ROUND, "number": 5}), "frame 5 came where frame 1"),
        (stream(HELLO, ROUND, COLUMNS, WORDS, rows(2)), "word 2 before it was sent"),
        (stream(HELLO, ROUND, COLUMNS, WORDS, rows(-2)), "word -2 before it was sent"),
        (stream(HELLO, ROUND, COLUMNS, {**WORDS, "text": b"0"}), "longer than its frame"),
        (stream(HELLO, ROUND, COLUMNS, {**rows(0), "count": 9}), "does not hold 9 values"),
        (stream(HELLO, ROUND, rows(0)), "unexpected 'rows'"),
        (stream(HELLO, ROUND, COLUMNS), "unexpected 'end'"),
        (stream({**HELLO, "type": "model"}, ROUND), "was sent model"),
        ([*stream(HELLO)[:1], msgpack.packb({"frame": "end", "number": 1, "bytes": 1})], "arrived"),
        ([b"\xdd\x7f\xff\xff\xff"], "not one whole MessagePack map"),
        ([b"user,item"], "not one whole MessagePack map"),
    ],
)
def test_a_wrong_frame_is_named(sluice, start, peer, address, frames, cause):
    reader = sink(start, address)
    peer.connect(address)
    for frame in frames:
        peer.send(frame)
    status, message = ending(reader)
    assert status in (1, 2)
    assert cause in message
    assert list(sluice.folder.iterdir()) == []


def test_a_fast_writer_waits_for_a_slow_reader_and_for_the_last_acknowledgement(
    start, peer, address
):
    peer.bind(address)
    writer = source(start, address, 600_000)
    frames = [peer.recv()]
    while sum(map(len, frames)) <= WINDOW or peer.poll(300):
        frames.append(peer.recv())
    assert sum(map(len, frames)) < WINDOW + (1 << 20)

    while msgpack.unpackb(frames[-1])["frame"] != "end":
        peer.send(msgpack.packb({"frame": "ack", "bytes": sum(map(len, frames))}))
        frames.append(peer.recv())
    time.sleep(0.3)
    assert writer.poll() is None
    peer.send(msgpack.packb({"frame": "ack", "bytes": sum(map(len, frames))}))
    assert ending(writer)[0] == 0
    assert sum(msgpack.unpackb(frame).get("count", 0) for frame in frames) == 600_000


def test_a_writer_of_keyed_rounds_runs_further_ahead(start, peer, address):
    assert ending(source(start, "file:log", 200_000))[0] == 0
    peer.bind(address)
    start("clean.windows", "--input", "rows=file:log", "--output", f"train={address}")
    received = 0
    while received <= 4 * WINDOW or peer.poll(100):
        received += len(peer.recv())
    assert received < 4 * WINDOW + (1 << 20)


def test_a_late_reader_loses_nothing(sluice, start, address):
    writer = source(start, address, 5000)
    time.sleep(1)
    assert ending(sink(start, address))[0] == 0
    assert ending(writer)[0] == 0
    assert line_count(sluice) == 5001


def test_a_reader_waits_for_both_writers_and_orders_them_by_source(sluice, start, address):
    reader = sink(start, f"{address}1", "--input", f"rows={address}2")
    assert ending(source(start, f"{address}2", 3000, "--seed", 2))[0] == 0
    assert reader.poll() is None
    assert ending(source(start, f"{address}1", 2000, "--seed", 1))[0] == 0
    assert ending(reader)[0] == 0
    both = (sluice.folder / "got.csv").read_text()
    assert line_count(sluice) == 5001

    source(start, address, 2000, "--seed", 1)
    assert ending(sink(start, address))[0] == 0
    assert both.startswith((sluice.folder / "got.csv").read_text())


def test_a_peer_that_never_starts_is_named(start, address):
    reader = sink(start, f"{address}1", "--patience", 0.2)
    writer = source(start, f"{address}2", 100, "--patience", 0.2)
    for process, side in ((reader, 1), (writer, 2)):
        status, message = ending(process)
        assert status == 1
        assert f"no stage came to {address}{side}" in message


def test_a_writer_that_dies_is_named(start, peer, address):
    reader = sink(start, address)
    peer.connect(address)
    peer.send(stream(HELLO)[0])
    peer.recv()
    peer.close()
    status, message = ending(reader)
    assert status == 1
    assert f"{address} went away" in message


def test_a_reader_that_dies_is_named(start, peer, address):
    peer.bind(address)
    writer = source(start, address, 100)
    peer.recv()
    peer.close()
    status, message = ending(writer)
    assert status == 1
    assert f"{address} went away" in message


@pytest.mark.parametrize(
    "harm",
    [lambda b: b[:-1], lambda b: b[:9], lambda b: b + b"x", lambda b: b[:99] + b"\xff" + b[100:]],
)
def test_a_damaged_saved_stream_is_refused(sluice, start, harm):
    assert ending(source(start, "file:saved", 500))[0] == 0
    assert ending(sink(start, "file:saved"))[0] == 0
    saved = sluice.folder / "saved"
    saved.write_bytes(harm(saved.read_bytes()))
    status, message = ending(sink(start, "file:saved"))
    assert status == 2
    assert "saved is cut off or damaged" in message
    assert line_count(sluice) == 501
