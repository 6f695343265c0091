"""A run on either engine is, to its user, the run on one machine."""

import json
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest
from lab import ADDRESSES, NODES, words_of
from samples import ONE, holdout, local_results, paced, results, start_held

PROBE = '''
import os, socket, sys
import sluice

def probe(stage: sluice.Stage) -> None:
    """Tell where it runs."""
    print("on", socket.gethostname(), "with", stage.threads, os.environ.get("SHOP"), sys.executable)
    stage.emit(stage.read())

sluice.run(probe)
'''

TAP = """
import socket, sys
with socket.socket(socket.AF_PACKET, socket.SOCK_RAW, socket.htons(3)) as wire:
    wire.bind(("eth0", 0))
    with open(sys.argv[1], "wb", buffering=0) as file:
        print("ready", flush=True)
        while True:
            file.write(wire.recv(1 << 17))
"""

STRANGER = """
import socket, sys, time, zmq
kept = []
for port in sys.argv[2:]:
    for garbage in (b"", b"GET / HTTP/1.0\\r\\n\\r\\n", b"\\xff" * 300):
        with socket.create_connection((sys.argv[1], port)) as rude:
            rude.sendall(garbage)
    kept.append(socket.create_connection((sys.argv[1], port)))
    for keyed in (False, True):
        client = zmq.Context.instance().socket(zmq.DEALER)
        client.linger = 0
        if keyed:
            client.curve_serverkey = zmq.curve_keypair()[0]
            client.curve_publickey, client.curve_secretkey = zmq.curve_keypair()
        client.connect(f"tcp://{sys.argv[1]}:{port}")
        client.send(b"hello")
        kept.append(client)
time.sleep(0.5)
print(sum(bool(each.poll(0)) for each in kept if isinstance(each, zmq.Socket)), flush=True)
sys.stdin.read()
"""


def test_it_gives_the_bytes_and_report_of_a_local_run_and_shares_its_cache(cluster, sluice):
    expected = local_results(sluice, holdout())
    said = cluster.run(holdout(), *ONE, cache=True).stderr
    assert results(sluice) == expected
    assert "generated data, not real" in said
    stages = sluice.record()["stages"]
    assert {each["host"] for stage in stages.values() for each in stage["members"]} == set(NODES)
    assert "ndcg@10" in (sluice.out / "report.html").read_text()

    changed = holdout()
    changed["top"]["k"] = 12
    cluster.run(changed, *ONE, cache=True)
    cached = [name for name, stage in sluice.record()["stages"].items() if stage["cached"]]
    assert cached == ["log", "split", "fit"]
    sluice.run(holdout(), *ONE, cache=True)
    assert sluice.record()["stages"]["quality"]["cached"]
    assert results(sluice) == expected


def test_a_python_filter_gets_its_host_threads_interpreter_and_environment(cluster, sluice):
    (sluice.folder / "my python").symlink_to(sys.executable)
    stages = {
        "log": {"filter": "ingest.table", "path": "-"},
        "probe": {"filter": sluice.write("probe.py", PROBE), "from": "log"},
        "save": {"filter": "write.table", "from": "probe", "path": "-"},
    }
    placement = {
        "python": "./my python",
        "environment": {"SHOP": "$(north)"},
        "stages": {"probe": {"hosts": "node2", "threads": 3}},
    }
    done = cluster.run(stages, placement=placement, stdin="user,item\nann,tea\n")
    assert f"on node2 with 3 $(north) {sluice.folder}/my python" in done.stderr
    assert done.stdout == "user,item\nann,tea\n"


def test_the_runners_choice_of_kernels_holds_on_every_host(cluster, sluice, monkeypatch):
    monkeypatch.setenv("GLIBC_TUNABLES", "glibc.cpu.hwcaps=-AVX512F,-AVX2")
    monkeypatch.setenv("OPENBLAS_THREAD_TIMEOUT", "21")
    expected = local_results(sluice, holdout())
    probe = sluice.write("probe.py", PROBE.replace("SHOP", "OPENBLAS_THREAD_TIMEOUT"))
    stages = holdout() | {"probe": {"filter": probe, "from": "log"}}
    stages["copy"] = {"filter": "write.table", "from": "probe", "path": "copy.csv"}
    assert "with 1 21 " in cluster.run(stages, *ONE, cache=True).stderr
    assert results(sluice) == expected
    sluice.run(holdout(), *ONE, cache=True)
    assert sluice.record()["stages"]["quality"]["cached"]


def test_a_stage_that_fails_has_the_last_word(cluster, sluice):
    stages = holdout({"filter": "ingest.table", "path": sluice.write("bad.csv", "a,b\n1,2\n")})
    placement = {"stages": {"log": {"hosts": "node3"}}}
    said = cluster.run(stages, placement=placement, status=2).stderr
    lines = [line for line in said.splitlines() if not line.startswith("salloc: ")]
    assert len(lines) == 1
    assert lines[0] == said.splitlines()[-1]
    assert "stage 'log' (ingest.table) on node3" in lines[0]
    assert "found no user column" in lines[0]
    assert not sluice.out.exists()


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL], ids=["ctrl-c", "kill"])
def test_nothing_outlives_the_runner(cluster, sluice, lab, how):
    run = start_held(cluster, sluice)
    assert lab.members("slow")
    run.send_signal(how)
    run.communicate(timeout=20)
    assert run.returncode == -how
    lab.await_quiet(20)  # less than their patience
    assert not sluice.out.exists()
    assert not list(sluice.folder.glob("**/.sluice-*"))


def test_stages_that_do_not_fit_together_are_refused_at_the_start(cluster):
    said = cluster.run(holdout(), placement={"defaults": {"threads": 3}}, status=2).stderr
    assert "stage 'top' does not fit" in said
    assert "'fit' needs 3 processors" in said
    assert "node1 has 4 processors" in said


def test_many_stages_start_on_one_host(cluster, sluice):
    stages = {"s0": {"filter": "ingest.sample", "rows": 500}}
    for at in range(1, 16):
        stages[f"s{at}"] = {
            "filter": "clean.select",
            "from": f"s{at - 1}",
            "columns": ["user", "item"],
        }
    stages["save"] = {"filter": "write.table", "from": "s15", "path": "rows.csv"}
    cluster.run(stages, placement={"defaults": {"hosts": "node1"}})
    assert len(sluice.rows("rows.csv")) == 500


def test_a_file_that_only_the_head_sees_is_named_at_the_start(cluster, lab):
    path = lab.local / "private.csv"
    lab.run("tee", path, stdin="user,item\nann,tea\n")
    said = cluster.run(holdout({"filter": "ingest.table", "path": path}), status=2).stderr
    assert "stage 'log'" in said
    assert str(path) in said
    assert "on this host too" in said


def listening_ports(lab, host):
    lines = lab.run("ss", "-Hltnp", host=host).stdout.splitlines()
    return [line.split()[3].rpartition(":")[2] for line in lines if '"sluice"' in line]


def keys_in(folder):
    tickets = [json.loads(path.read_text()) for path in folder.glob("**/*.ticket")]
    return {ticket[name].encode() for ticket in tickets for name in ("key", "runner")}


def exposed_by(process):
    with suppress(OSError):
        return "".join(words_of(process)).encode() + Path(f"/proc/{process}/environ").read_bytes()
    return b""


def test_a_run_is_closed_to_strangers_and_shows_no_key_or_id(cluster, sluice, lab):
    rows = (f"customer-{n % 97},article-{n * n % 89},{n}\n" for n in range(3000))
    source = {
        "filter": "ingest.table",
        "path": sluice.write("log.csv", "user,item,time\n" + "".join(rows)),
    }
    expected = local_results(sluice, paced(sluice, source))
    guests = [
        lab.start(sys.executable, "-c", TAP, sluice.folder / node, host=node) for node in NODES
    ]
    try:
        assert all(tap.stdout.readline() == "ready\n" for tap in guests)
        run = start_held(cluster, sluice, source)
        keys = keys_in(sluice.folder)
        exposed = [exposed_by(process) for host in ADDRESSES for process in lab.processes(host)]
        for host in ("head", lab.members("split")[0][0]):
            ports = listening_ports(lab, host)
            assert ports
            guests.append(
                lab.start(sys.executable, "-c", STRANGER, host, *ports, stdin=subprocess.PIPE)
            )
            assert guests[-1].stdout.readline() == "0\n"
        (sluice.folder / "hold").unlink()
        said = run.communicate(timeout=60)[1]
    finally:
        for guest in guests:
            guest.kill()
            guest.communicate()
    assert run.returncode == 0, said
    assert results(sluice) == expected

    wire = b"".join((sluice.folder / node).read_bytes() for node in NODES)
    assert len(wire) > 100_000
    assert b"CURVE" in wire
    assert b"customer-" not in wire
    assert b"article-" not in wire
    written = [path.read_bytes() for path in [*lab.folder.glob("*.log"), *sluice.out.iterdir()]]
    assert len(keys) == 8
    assert not [
        key for key in keys for text in (wire, said.encode(), *exposed, *written) if key in text
    ]


def test_a_sweep_and_a_comparison_give_what_they_give_here(lab, sluice, engine):
    stages = holdout()
    sluice.pipeline(stages, sweep={"space": {"fit.factors": [2, 6]}})
    placed = ("--placement", sluice.write("placement.yaml", "stages: {save: {hosts: node3}}"))
    for command in (("sweep",), ("compare", "--try", "fit.factors=2")):
        words = (*command, "pipeline.yaml", "--no-cache", *ONE)
        far = lab.run(sluice.binary, *words, *lab.flags(engine), *placed, cwd=sluice.folder)
        figures = [
            [word for word in done.stdout.split() if word.startswith("0.") and len(word) == 6]
            for done in (far, sluice(*words))
        ]
        assert figures[0] == figures[1] != []
