"""Training over ranks gives what one process gives, within rounding."""

import json
import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from lab import NODES
from samples import await_file
from waiting import halting

sys.path += [str(Path(__file__).parents[1]), str(Path(__file__).parents[1] / "filters")]
from streams import frames_in, saved
from tiny_encoder import write_encoder

CELLS = {"text": "<i4", "number": "<f8", "integer": "<i8", "time": "<i8"}
# Two ranks share one host's memory, and three talk over the network. -Q keeps srun from telling
# of a wait in the queue.
LAUNCH = {
    2: ("mpirun", "--oversubscribe", "--bind-to", "none", "-n", 2),
    3: ("srun", "--mpi=pmix", f"--nodes={len(NODES)}", "-n", 3, "--kill-on-bad-exit=1", "-Q"),
}
EXCHANGES = re.compile(r"\d ranks shared .* exchanges\n")
both_sizes = pytest.mark.parametrize("ranks", LAUNCH)


def arrays_in(path):
    """Every tensor and column of a saved stream, by its round's key and its name."""
    pieces, key = {}, ""
    for frame in frames_in(path.read_bytes()):
        if frame["frame"] == "round":
            key = frame["key"]
        elif frame["frame"] == "tensor":
            filling = pieces[key, frame["name"]] = (frame["type"], frame["shape"], [])
        elif frame["frame"] == "data":
            filling[2].append(frame["bytes"])
        elif frame["frame"] == "columns":
            columns = [(CELLS[each["type"]], -1, []) for each in frame["columns"]]
            names = [(key, each["name"]) for each in frame["columns"]]
            pieces |= zip(names, columns, strict=True)
        elif frame["frame"] == "rows":
            for column, cells in zip(columns, frame["data"], strict=True):
                column[2].append(cells)
    return {
        name: np.frombuffer(b"".join(parts), kind).reshape(shape)
        for name, (kind, shape, parts) in pieces.items()
    }


def stream_of(kind, table):
    """A saved stream. Whole numbers stand for ids, and are all used."""
    ids = {name: values.max() + 1 for name, values in table.items() if values.dtype.kind == "i"}
    columns = [{"name": name, "type": "text" if name in ids else "number"} for name in table]
    frames = [{"frame": "hello", "protocol": 1, "type": kind}]
    frames += [{"frame": "round", "key": "", "role": "scored"}]
    frames += [{"frame": "columns", "columns": columns}]
    for column, count in enumerate(ids.values()):
        words = {"lengths": np.full(count, 7, "<i4").tobytes()}
        words["text"] = b"".join(b"%07d" % code for code in range(count))
        frames.append({"frame": "words", "column": column, **words})
    cells = [values.astype("<i4" if name in ids else "<f8") for name, values in table.items()]
    for first in range(0, len(cells[0]), 10_000):
        data = [values[first : first + 10_000] for values in cells]
        frames.append({"frame": "rows", "count": len(data[0]), "data": list(map(bytes, data))})
    return saved([*frames, {"frame": "close"}])


def assert_alike(found, expected, tolerance=1e-4):
    assert list(found) == list(expected)
    for name, values in expected.items():
        if values.dtype.kind == "f":
            gap = np.linalg.norm(found[name] - values)
            assert gap <= tolerance * np.linalg.norm(values) + 1e-6, name
        else:
            assert np.array_equal(found[name], values), name


class Stages:
    """Runs one stage at a time, between saved streams."""

    def __init__(self, lab, sluice):
        self.lab, self.sluice = lab, sluice

    def words(self, name, inputs, outputs, options):
        words = [self.sluice.binary, "stage", name]
        for port, path in inputs.items():
            words += ["--input", f"{port}=file:{path}"]
        for port, path in outputs.items():
            words += ["--output", f"{port}=file:{path}"]
        return [*words, "--options", self.sluice.write("options.json", json.dumps(options))]

    def made(self, name, inputs, port, **options):
        path = self.sluice.folder / f"{len(list(self.sluice.folder.iterdir()))}.stream"
        self.sluice(*self.words(name, inputs, {port: path}, options)[1:])
        return path

    def read(self, header, rows, role="interactions", **options):
        lines = [header, *(",".join(map(str, row)) for row in rows)]
        path = str(self.sluice.write("input.csv", "\n".join(lines) + "\n"))
        return self.made("ingest.table", {}, "rows", path=path, **{"as": role}, **options)

    def command(self, name, inputs, options, ranks=1, threads=1, ports=("model",), flags=()):
        outputs = {port: self.sluice.folder / f"{port}.result" for port in ports}
        words = ["env", f"OMP_NUM_THREADS={threads}", *self.words(name, inputs, outputs, options)]
        if ranks > 1:
            words = [*LAUNCH[ranks], *words, "--ranked", "--members", ranks]
        return [*words, *flags], outputs

    def run(self, *what, status=0, **how):
        """Gives what it said, and each output's arrays."""
        words, outputs = self.command(*what, **how)
        said = self.lab.run(*words, status=status, cwd=self.sluice.folder).stderr
        found = {port: arrays_in(path) for port, path in outputs.items() if path.exists()}
        for path in outputs.values():
            path.unlink(missing_ok=True)
        return said, found

    def both_ways(self, name, inputs, options, ranks, threads=1, **how):
        """The outputs of the ranks, and of one process with all their threads. Both say alike."""
        said, found = self.run(name, inputs, options, ranks, threads, **how)
        said_alone, expected = self.run(name, inputs, options, 1, ranks * threads, **how)
        assert len(EXCHANGES.findall(said)) == 1
        assert EXCHANGES.sub("", said) == said_alone
        return found, expected


@pytest.fixture
def stages(lab, sluice):
    return Stages(lab, sluice)


def ratings(users=150, items=60, seed=0, mark="i"):
    """Users of three tastes, over five months. Some pairs come twice."""
    draws = np.random.default_rng(seed)
    who, what = draws.integers(users, size=12 * users), draws.integers(items, size=12 * users)
    stars = np.where(who % 3 == what % 3, 4, 1) + draws.integers(2, size=len(who))
    times = 1704067200 + draws.integers(152 * 86400, size=len(who))
    return [
        (f"u{u}", f"{mark}{i}", *rest) for u, i, *rest in zip(who, what, stars, times, strict=True)
    ]


def log(stages, rows=None):
    return stages.read("user,item,rating,time", ratings() if rows is None else rows)


def plain(stages):
    return {"rows": log(stages)}


def crossing(stages):
    return plain(stages) | {"source": log(stages, ratings(170, 40, 1, "s"))}


def worded(stages):
    write_encoder(stages.sluice.write("encoder/notes", "").parent, ["red", "blue"], deviation=0.2)
    words = ["red", "blue red", "a b blue c"]
    return {
        "rows": log(stages, ratings(40, 20)[::4]),
        "users": stages.read("user,text", [(f"u{at}", words[at % 3]) for at in range(40)], "users"),
        "items": stages.read("item,text", [(f"i{at}", words[at % 3]) for at in range(20)], "items"),
    }


def windowed(stages):
    months = {"train": 1, "scored": 1, "warm_up": 2, "final": False}
    rows = {"rows": log(stages, ratings(1200, 200))}
    return {"rows": stages.made("clean.windows", rows, "train", **months)}


# Adam makes a whole step of a gradient that is only rounding, so most cases go without it.
SHORT = {"epochs": 2, "batch": 500, "optimizer": "momentum", "learning_rate": 0.05}
SMALL = SHORT | {"factors": 8}
NEURAL = {
    # A narrow tower normalises vectors that are nearly 0, which magnifies any rounding.
    "dmf": (plain, SHORT | {"factors": 32, "learning_rate": 0.01, "dropout": 0.1, "l2": 0.01}),
    "neumf": (plain, SMALL | {"dropout": 0.2, "optimizer": "adamw", "learning_rate": 0.003}),
    "lightgcn": (plain, SMALL | {"node_dropout": 0.1}),
    "ngcf": (plain, SMALL | {"validation": 0.2}),
    "gnn": (plain, SMALL | {"batch": 74}),  # the last batch has fewer examples than three ranks
    "ktcdr": (crossing, SMALL),
    "ddtcdr": (crossing, SMALL),
    "cross_encoder": (worded, SHORT | {"batch": 13, "precision": "float32", "validation": 0.3}),
    "stack": (windowed, {"learners": ["network"], "hidden": 4, "examples": 9000}),
}


@both_sizes
@pytest.mark.parametrize("model", NEURAL)
def test_a_neural_model_is_that_of_one_process_with_as_many_threads(stages, sluice, model, ranks):
    inputs, options = NEURAL[model]
    if model == "cross_encoder":
        options = options | {"encoder": str(sluice.folder / "encoder")}
    found, expected = stages.both_ways(f"train.{model}", inputs(stages), options, ranks)
    assert_alike(found["model"], expected["model"])


def test_threads_within_ranks_and_a_last_rank_without_work(stages):
    inputs, (_, options) = plain(stages), NEURAL["neumf"]
    found, expected = stages.both_ways("train.neumf", inputs, options | {"batch": 900}, 2, 2)
    assert_alike(found["model"], expected["model"])

    options = options | {"batch": 300}
    said, found = stages.run("train.neumf", inputs, options, 3)
    assert "work for only 2 of the 3 ranks" in said
    assert_alike(found["model"], stages.run("train.neumf", inputs, options, 1, 3)[1]["model"])
    with pytest.raises(AssertionError):  # one thread draws other negatives
        assert_alike(found["model"], stages.run("train.neumf", inputs, options)[1]["model"])


def test_the_ranks_stop_early_together(stages):
    options = SMALL | {"epochs": 500, "patience": 1, "optimizer": "adamw", "batch": 256}
    found, expected = stages.both_ways("train.neumf", plain(stages), options, 2)
    assert_alike(found["model"], expected["model"], 1e-2)
    said, _ = stages.run("train.neumf", plain(stages), options, 1, 2)
    assert int(re.search(r"for (\d+) more epoch", said)[1]) < 500 / 10


def as_scores(arrays):
    """An axis of the vectors may point either way, and their products do not show it."""
    for name in [name for name in arrays if name[1].endswith("weights/users")]:
        items = arrays.pop((name[0], name[1].replace("users", "items")))
        arrays[name] = arrays[name] @ items.T
    return arrays


def untidy(stages):
    """Rows without a user or an item, counts of 0, and rows that a server recorded."""
    rows = [(*row, at % 7 == 0) for at, row in enumerate(ratings())]
    rows = [(u, i, stars - 1, time, int(mark)) for u, i, stars, time, mark in rows]
    rows += [("", "i1", 1, 1704067200, 0), ("u1", "", 1, 1704067200, 0), ("z", "y", 0, "", 0)]
    kept = {"keep": ["recorded"], "types": {"recorded": "integer"}}
    return {"rows": stages.read("user,item,count,time,recorded", rows, **kept)}


def folded(stages):
    return {"rows": stages.made("clean.split", plain(stages), "train", by="folds", folds=2)}


def watched(stages):
    """Ratings that all differ, with a stray that only one rank has."""
    shares = np.random.default_rng(0).random(1800) ** 0.5
    rows = [(u, i, share, time) for (u, i, _, time), share in zip(ratings(), shares, strict=True)]
    return {"rows": log(stages, [*rows, ("u1", "i1", 99, 1704067200)])}


def lone(stages):
    return {"rows": stages.read("user,item", [("u", "a"), ("u", "b")])}


@both_sizes
@pytest.mark.parametrize("inputs", [untidy, crossing, folded, watched, lone])
def test_ials_is_that_of_one_process(stages, inputs, ranks):
    options = {"factors": 8, "epochs": 4, "feedback": "auto", "l2": 1}
    found, expected = stages.both_ways("train.ials", inputs(stages), options, ranks)
    assert_alike(as_scores(found["model"]), as_scores(expected["model"]), 1e-3)


def points(count, width=5):
    draws = np.random.default_rng(0)
    return draws.normal(size=(count, width)) + 3 * draws.integers(3, size=(count, width))


def dense(stages, values):
    header = ",".join(["id", *(f"f{at}" for at in range(values.shape[1]))])
    return stages.read(header, [(at, *row) for at, row in enumerate(values.tolist())], "table")


def sparse(stages, values):
    """A column at a time, so that no vector is whole before the end."""
    cells = [(row, f"f{at}", values[row, at]) for at, row in np.argwhere(values.T > 2)]
    return stages.read("id,feature,value", cells, "table")


CLUSTERINGS = {
    "dense": lambda stages: ({"rows": dense(stages, points(4000))}, {"k": 7, "restarts": 2}),
    "sparse": lambda stages: ({"rows": sparse(stages, points(2500))}, {"start": "random"}),
    "two rows": lambda stages: ({"rows": dense(stages, points(2))}, {"k": 2}),
    "empty clusters": lambda stages: (
        {
            "rows": dense(stages, np.tile(points(1000), (3, 1))),
            "from_centres": dense(stages, points(4) * [[1], [50], [60], [70]]),
        },
        {},
    ),
}


@both_sizes
@pytest.mark.parametrize("case", CLUSTERINGS)
def test_kmeans_is_that_of_one_process(stages, case, ranks):
    ports = ("clusters", "distances", "centres", "fitted")
    inputs, options = CLUSTERINGS[case](stages)
    found, expected = stages.both_ways("cluster.kmeans", inputs, options, ranks, ports=ports)
    for port in ports:
        assert_alike(found[port], expected[port], 1e-6)


def test_saved_centres_are_applied_over_ranks(stages):
    fitted = stages.made("cluster.kmeans", {"rows": dense(stages, points(100))}, "fitted")
    inputs = {"rows": dense(stages, points(2000)), "fitted": fitted}
    found, expected = stages.both_ways("cluster.kmeans", inputs, {}, 2, ports=["clusters"])
    assert_alike(found["clusters"], expected["clusters"], 0)


PEAK = """
import os, subprocess, sys
_, outcome, usage = os.wait4(subprocess.Popen(sys.argv[1:], close_fds=False).pid, 0)
print(usage.ru_maxrss)
sys.exit(os.waitstatus_to_exitcode(outcome))
"""


def peaks(stages, name, inputs, options, ranks, port):
    """Each rank's greatest resident size."""
    words, _ = stages.command(name, inputs, options, ranks, ports=[port])
    at = words.index("env")
    words[at:at] = [sys.executable, "-c", PEAK]
    return np.array(stages.lab.run(*words).stdout.split(), int)


def many_pairs(count):
    draws = np.random.default_rng(0)
    return {"user": draws.integers(2000, size=count), "item": draws.integers(5000, size=count)}


def many_points(count):
    values = np.random.default_rng(0).random((16, count // 16))
    return {"id": np.arange(count // 16)} | {f"f{at}": row for at, row in enumerate(values)}


@pytest.mark.skipif(
    "sanitize" in os.environ.get("SLUICE_BINARY", ""), reason="it keeps freed memory"
)
@pytest.mark.parametrize(
    ("name", "kind", "table", "options", "port"),
    [
        ("train.ials", "interactions", many_pairs, {"factors": 8, "epochs": 1}, "model"),
        ("cluster.kmeans", "features", many_points, {"k": 2, "rounds": 1}, "fitted"),
    ],
)
def test_each_rank_holds_only_its_share(stages, sluice, name, kind, table, options, port):
    def growth(ranks):
        large, small = (peaks(stages, name, {"rows": it}, options, ranks, port) for it in paths)
        return large.max() - small.min()

    sizes = (8_000_000, 100_000)
    paths = [sluice.write(f"{size}.stream", stream_of(kind, table(size))) for size in sizes]
    assert growth(3) < 0.6 * growth(1)


def test_a_failure_on_any_rank_is_told_once_and_ends_all(stages):
    told = set()
    for user in ("u1", "u2", "u3", "u4"):
        inputs = {"rows": log(stages, [*ratings(), (user, "i1", 1e39, 1704067200)])}
        said, found = stages.run("train.ials", inputs, {"feedback": "count"}, 2, status=2)
        (who,) = re.findall(r"(rank 1: )?a row has a count of 1e\+39, which is too large", said)
        assert not found
        told.add(who)
    assert told == {"", "rank 1: "}


def test_a_rank_that_fails_while_the_lead_waits_for_input_ends_the_job(lab, sluice):
    stage = [sluice.binary, "stage", "train.ials", "--ranked", "--members", 2]
    stage += ["--input", f"rows=ipc://{lab.local}/silent"]
    words = [*LAUNCH[2][:-1], 1, *stage, ":", "-n", 1, *stage, "--set", "epochs=0"]
    assert "rank 1: " in lab.run(*words, status=2, timeout=40).stderr


def test_ranks_with_other_options_are_found_out(stages):
    words, _ = stages.command("train.ials", plain(stages), {})
    words += ["--ranked", "--members", 2]
    both = [*LAUNCH[2][:-1], 1, *words, ":", "-n", 1, *words, "--set", "epochs=2"]
    assert "out of step" in stages.lab.run(*both, status=1).stderr


@pytest.mark.parametrize("launch", [(), ("srun", "--mpi=none", "-n", 3), LAUNCH[2]])
def test_processes_that_mpi_did_not_join_as_asked_are_refused(stages, launch):
    words, outputs = stages.command("train.ials", plain(stages), {})
    said = stages.lab.run(*launch, *words, "--ranked", "--members", 3, status=2).stderr
    assert "3 ranks were asked for" in said
    assert not outputs["model"].exists()


def test_divergence_is_told_once_and_its_weights_can_be_resumed_from(stages, sluice):
    inputs, kept = plain(stages), sluice.folder / "kept"
    calm = SMALL | {"validation": 0, "epochs": 50, "optimizer": "sgd", "learning_rate": 0.01}
    wild = calm | {"l2": 230}  # each step multiplies the weights by -1.3
    said, _ = stages.run("train.neumf", inputs, wild, 3, flags=("--rescue", kept), status=2)
    (epochs,) = re.findall(rf"diverged .* set resume to {kept} .* epochs to (\d+)", said)
    resumed = calm | {"resume": str(kept), "epochs": int(epochs) + 1}
    found, expected = stages.both_ways("train.neumf", inputs, resumed, 2)
    assert_alike(found["model"], expected["model"])


def pipeline(**options):
    fit = {"factors": 4, "hidden": [4], "epochs": 3, "batch": 500, "patience": 0} | options
    return {
        "log": {"filter": "ingest.sample", "users": 150, "items": 80, "rows": 2500},
        "fit": {"filter": "train.neumf", "from": "log", **fit},
        "save": {"filter": "write.model", "from": "fit"},
    }


def ranked(count):
    return {"placement": {"stages": {"fit": {"ranks": count, "threads": 1}}}}


def test_a_placement_gives_a_stage_ranks_and_the_record_tells_of_one_stage(cluster, sluice):
    def result():
        return arrays_in(sluice.out / "model.sluice"), sluice.record()["stages"]["fit"]["rounds"][
            ""
        ]

    sluice.run(pipeline(), "--threads", 3)
    expected, alone = result()
    said = cluster.run(pipeline(), "--threads", 1, **ranked(3)).stderr
    found, together = result()
    assert_alike(found, expected)
    assert said.count("read every row as one interaction") == 1
    assert together["facts"] == alone["facts"]
    for name, curve in alone["curves"].items():
        assert np.allclose(together["curves"][name], curve, rtol=1e-4)


def test_a_rerun_after_a_killed_rank_resumes_and_ends_as_an_unbroken_run(lab, sluice):
    cluster, long = lab.runs(sluice, "slurm"), pipeline(epochs=25)
    cluster.run(long, "--threads", 1, **ranked(2))
    unbroken = (sluice.out / "model.sluice").read_bytes()
    placement = ranked(2)["placement"] | {"environment": halting(sluice, 12)}
    run = cluster.start(long, "--threads", 1, cache=True, placement=placement)
    await_file(run, sluice.folder / "halted")
    os.kill(lab.members("fit")[-1][2], signal.SIGKILL)
    run.communicate(timeout=60)
    assert run.returncode == 1
    said = cluster.run(long, "--threads", 1, cache=True, **ranked(2)).stderr
    assert said.count("resumed from a checkpoint") == 1
    assert (sluice.out / "model.sluice").read_bytes() == unbroken


@pytest.mark.parametrize("fit", [{"filter": "train.ease"}, {"filter": "train.bpr"}])
def test_a_stage_without_a_use_for_ranks_is_refused_before_anything_runs(lab, sluice, fit):
    stages = pipeline() | {"fit": fit | {"from": "log"}}
    said = lab.runs(sluice, "mpi").run(stages, status=2, **ranked(2)).stderr
    assert f"{fit['filter']} cannot use ranks" in said
    assert "generated data" not in said


BINDING = """
#include <mpi.h>
#include <stdio.h>
#include "pipes/mpi.h"
#define SAME_CALL(name, ...) \\
    _Static_assert(_Generic(name, int (*)(__VA_ARGS__): 1, default: 0), #name);
#define SAME_CONSTANT(type, symbol, standard) \\
    _Static_assert(_Generic(standard, type: 1, default: 0), #standard); \\
    faults += (void *)standard != (void *)&symbol;
int main(void) {
    int faults = (IN_PLACE != MPI_IN_PLACE) + ((int)ONE_CALLING_THREAD != MPI_THREAD_FUNNELED);
    faults += MPI_STATUS_IGNORE != NULL;
    MPI_CALLS(SAME_CALL)
    MPI_CONSTANTS(SAME_CONSTANT)
    MPI_Initialized(&(int){0});
    puts(MPI_LIBRARY);
    return faults;
}
"""


def test_the_binding_is_that_of_mpi_h_and_only_ranks_load_it(sluice):
    program = sluice.folder / "binding"
    source = sluice.write("binding.c", BINDING)
    subprocess.run(["mpicc", "-Werror", f"-I{sluice.root}", source, "-o", program], check=True)
    library = subprocess.check_output([program], text=True).strip()
    assert library in subprocess.check_output(["ldd", program], text=True)
    assert "libmpi" not in subprocess.check_output(["ldd", sluice.binary], text=True)
