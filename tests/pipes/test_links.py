"""Edges over TCP: keys, strangers, and a wire that can be tapped, stalled and broken."""

import json
import select
import socket
import threading
import time
from contextlib import ExitStack, suppress

import pytest
import zmq
from test_edges import COLUMNS, HELLO, ROUND, WORDS, ending, rows, sink, source, start, stream
from waiting import PATIENCE

__all__ = ["start"]

KEY = ("--key", "key")
FRAMES = stream(HELLO, ROUND, COLUMNS, WORDS, rows(1, 0), {"frame": "close"})


@pytest.fixture
def secret(sluice):
    sluice("key", "key")
    return json.loads((sluice.folder / "key").read_text())["key"].encode()


def listening(start, *more):
    reader = sink(start, "tcp://127.0.0.1:0", *KEY, *more)
    return reader, reader.stderr.readline().decode().split()[-1]


def endpoint(address):
    return "127.0.0.1", int(address.rpartition(":")[2])


@pytest.fixture
def dial():
    with ExitStack() as stack:
        context = stack.enter_context(zmq.Context())

        def connect(address, server=None, own=None):
            client = stack.enter_context(context.socket(zmq.DEALER))
            client.linger = 0
            client.rcvtimeo = 20_000
            if server:
                client.curve_serverkey = zmq.curve_public(server)
                client.curve_publickey = zmq.curve_public(own)
                client.curve_secretkey = own
            client.connect(address)
            return client

        yield connect


class Wire(threading.Thread):
    """Carries connections to `address`, and calls `mishap` once, after 100 kB."""

    def __init__(self, address, mishap=lambda ends: None):
        super().__init__(daemon=True)
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.address = f"tcp://127.0.0.1:{self.listener.getsockname()[1]}"
        self.target, self.mishap, self.seen = endpoint(address), mishap, bytearray()
        self.start()

    def run(self):
        with suppress(OSError), self.listener:
            while True:
                with (
                    self.listener.accept()[0] as near,
                    socket.create_connection(self.target) as far,
                ):
                    self.carry([near, far])

    def carry(self, ends):
        with suppress(OSError):
            while True:
                ready = select.select(ends, [], [])[0][0]
                if not (data := ready.recv(1 << 16)):
                    return
                ends[ready is ends[0]].sendall(data)
                self.seen += data
                if len(self.seen) - len(data) < 100_000 <= len(self.seen):
                    self.mishap(ends)


def test_a_stalled_wire_delivers_all_and_shows_nothing(sluice, start, secret):
    ids = "user,item\n" + "".join(f"customer-{number},tea\n" for number in range(20_000))
    sluice.write("ids.csv", ids)
    reader, address = listening(start)
    wire = Wire(address, lambda ends: time.sleep(0.3))
    writer = start("ingest.table", "--set", "path=ids.csv", f"--output=rows={wire.address}", *KEY)
    assert (ending(writer)[0], ending(reader)[0]) == (0, 0)
    assert (sluice.folder / "got.csv").read_text() == ids
    assert len(wire.seen) > len(ids)
    assert b"customer" not in wire.seen
    assert secret not in wire.seen


@pytest.mark.parametrize(
    "mishap",
    [lambda ends: threading.Event().wait(), lambda ends: ends[1].shutdown(socket.SHUT_RDWR)],
    ids=["silent", "reset"],
)
def test_a_broken_wire_fails_both_ends(sluice, start, secret, mishap):
    reader, address = listening(start, "--patience", PATIENCE)
    wire = Wire(address, mishap)
    writer = source(start, wire.address, 50_000, *KEY, "--patience", PATIENCE)
    for status, message in (ending(writer), ending(reader)):
        assert status == 1
        assert "the link to" in message
    assert not (sluice.folder / "got.csv").exists()


def test_a_link_cut_before_the_first_answer_is_named_as_cut(start, secret):
    with zmq.Context() as context, context.socket(zmq.ROUTER) as mute:
        mute.linger = 0
        mute.curve_server = True
        mute.curve_secretkey = secret
        port = mute.bind_to_random_port("tcp://127.0.0.1")
        wire = Wire(f"tcp://127.0.0.1:{port}", lambda ends: threading.Event().wait())
        status, message = ending(source(start, wire.address, 50_000, *KEY, "--patience", PATIENCE))
    assert status == 1
    assert "the link to" in message


def test_strangers_are_refused_and_disturb_nothing(sluice, start, secret, dial):
    reader, address = listening(start)
    other = zmq.curve_keypair()[1]

    def pester():
        strangers = [dial(address), dial(address, other, other), dial(address, secret, other)]
        for stranger in strangers:
            with suppress(zmq.Again):
                stranger.send(FRAMES[0], zmq.DONTWAIT)
        for garbage in (b"", b"GET / HTTP/1.0\r\n\r\n", b"\x01\x00\x03\x00hi", b"\xff" * 200):
            with socket.create_connection(endpoint(address)) as rude:
                rude.sendall(garbage)
        time.sleep(0.3)
        assert not any(stranger.poll(0) for stranger in strangers)

    with socket.create_connection(endpoint(address)):
        pester()
        friend = dial(address, secret, secret)
        friend.send(FRAMES[0])
        friend.recv()
        pester()
        for frame in FRAMES[1:]:
            friend.send(frame)
        friend.recv()
        friend.close()
        assert ending(reader)[0] == 0
    assert (sluice.folder / "got.csv").read_text().split() == ["x", "7", "007"]


def test_a_second_connection_cannot_carry_the_stream_on(start, secret, dial):
    reader, address = listening(start)
    first = dial(address, secret, secret)
    first.send(FRAMES[0])
    first.recv()
    dial(address, secret, secret).send(FRAMES[1])
    status, message = ending(reader)
    assert status == 1
    assert "a second stage sends" in message


def test_a_sender_with_another_key_is_told(sluice, start, secret):
    sluice("key", "other")
    reader, address = listening(start)
    status, message = ending(source(start, address, 100, "--key", "other"))
    assert status == 1
    assert "another key" in message
    assert ending(source(start, address, 100, *KEY))[0] == 0
    assert ending(reader)[0] == 0


@pytest.mark.parametrize(
    ("address", "complaint"),
    [("tcp://127.0.0.1:0", "needs a key"), ("ws://127.0.0.1:0", "must start with ipc://")],
)
def test_no_edge_is_open_to_the_network(start, address, complaint):
    status, message = ending(sink(start, address))
    assert status == 2
    assert complaint in message


def test_an_ipv6_address_is_refused_with_the_cause(start, secret):
    status, message = ending(sink(start, "tcp://[::1]:0", *KEY))
    assert status == 2
    assert "needs IPv4" in message


def test_a_key_file_is_private_whole_and_never_replaced(sluice, start, secret):
    path = sluice.folder / "key"
    assert path.stat().st_mode & 0o777 == 0o600
    assert "File exists" in sluice("key", "key", status=2).stderr
    path.chmod(0o640)
    assert "chmod 600 key" in ending(sink(start, "tcp://127.0.0.1:0", *KEY))[1]
    path.chmod(0o600)
    for damaged in (b'{"key": "%s' % secret, b'{"key": "%s "}' % secret[:39], b"[]", b"{}"):
        path.write_bytes(damaged)
        status, message = ending(sink(start, "tcp://127.0.0.1:0", *KEY))
        assert status == 2
        assert "damaged" in message
        assert secret[:10].decode() not in message
