"""Replicas give the bytes of one process: every output of every filter, and all that it reports."""

import json
import os
import random
import resource
import shutil
import subprocess
import sys

import pytest

ROW_FILTER = """
import sluice

def work(stage):
    dropped = 0
    for rows in stage.batches():
        liked = rows["rating"] > 2
        dropped += (~liked).sum()
        stage.emit(rows[liked])
    sluice.tally("dropped", dropped, "that were not liked")

sluice.run(work, share="batch")
"""

DRAWING_MODEL = """
import numpy as np
import sluice

def score(arrays, queries):
    return np.random.rand(*queries.seen.shape)

sluice.train(lambda data: {"none": np.zeros(1, np.float32)}, score)
"""

# The first block to be scored lasts until all others have begun, but for the one promised with it.
STALLING_MODEL = """
import os, time
import numpy as np
import sluice

def score(arrays, queries):
    with open(FOLDER + "/begun", "a") as file:
        file.write("x" * queries.seen.shape[0])
    try:
        os.mkdir(FOLDER + "/first")
        while os.path.getsize(FOLDER + "/begun") < 7 * 256:
            time.sleep(0.01)
    except FileExistsError:
        pass
    return np.broadcast_to(np.arange(5.0), queries.seen.shape)

sluice.train(lambda data: {"none": np.zeros(1, np.float32)}, score)
"""

# Its scores say whether its stage has mapped the model.
PRYING_MODEL = """
import os
import numpy as np
import sluice

def score(arrays, queries):
    mapped = "memfd:model" in open(f"/proc/{os.getppid()}/maps").read()
    return np.broadcast_to(arrays["odd"].sum() + 100.0 * mapped, queries.seen.shape)

sluice.train(lambda data: {"odd": np.arange(7, dtype=np.float32)}, score)
"""


def write_logs(sluice, sizes, users):
    """A file for each size, in one of three dialects, each with some rows that are dropped."""
    draw = random.Random(1)
    for number, size in enumerate(sizes):
        separator, mark = [(",", "."), (";", ","), ("\t", ".")][number % 3]
        lines = [["user", "item", "rating", "time", "shop"]]
        for _ in range(size):
            user = f"u{draw.randrange(users)}" if draw.random() > 0.01 else ""
            rating = f"{draw.randint(1, 4)}{mark}5"
            day = f"{draw.randint(13, 28)}/0{draw.randint(1, 9)}/2020"
            lines.append([user, f"i{draw.randrange(40)}", rating, day, draw.choice("abc")])
        sluice.write(f"logs/{number:02}.csv", "".join(separator.join(x) + "\n" for x in lines))


def stage(name, source, **options):
    return {"filter": name, "from": source, **options}


LOG = {"filter": "ingest.table", "path": "logs/*.csv", "keep": ["shop"]}

# More batches than are dealt ahead, and more users than three replicas take at a time.
WITHIN_A_ROUND = {
    "log": LOG,
    "shops": {"filter": "ingest.table", "path": "shops.csv", "as": "table"},
    "keep": stage("clean.keep", "log", where=["rating > 2", "absent = 1"], optional=["absent"]),
    "none": stage("clean.drop", ["log", "keep"], where=["rating > 0"]),
    "some": stage("clean.sample", "log", share=0.5),
    "empty": stage("clean.select", "none", columns=["item", "user"]),
    "recode": stage("clean.recode", "keep", column="item", into="digit", pattern="[1-3]$"),
    "join": stage("clean.join", {"rows": "recode", "with": "shops"}, on=["shop"], unmatched="drop"),
    "fit": stage("train.ials", "join", factors=8, epochs=1),
    "top": stage("predict.top", {"model": "fit", "users": "log"}, k=3),
    "nobody": stage("predict.top", {"model": "fit", "users": "empty"}),
    "pairs": stage("predict.pairs", {"model": "fit", "pairs": "log"}),
    "tied": stage("evaluate.ranking", {"ranked": "pairs", "truth": "keep", "train": "log"}, k=[1]),
    "quality": stage("evaluate.ranking", {"ranked": "top", "truth": "log"}),
    "als": stage("train.als", "join", factors=2, epochs=1),
    "rated": stage("predict.pairs", {"model": "als", "pairs": "log"}),
    "errors": stage("evaluate.rating", {"scores": "rated", "truth": "log"}),
    "sets": stage("predict.sets", {"model": "fit", "sets": "join"}),
    "order": stage("evaluate.sets", {"ranked": "sets", "truth": "join"}),
}

CARRIED = ["set", "place", "type", "dialogue", "speaker", "text", "tags"]

# Three folds and a final round of few users. `things` is one plain round that serves them all.
OVER_ROUNDS = {
    "log": {"filter": "ingest.table", "path": "outfits.csv", "keep": CARRIED},
    "things": {"filter": "ingest.table", "path": "outfits.csv", "as": "items", "keep": ["type"]},
    "folds": stage("clean.split", "log", by="user_folds", folds=3, final=True),
    "again": stage("clean.split", "folds.train", test=0.3),
    "merged": stage("clean.duplicates", "again.train"),
    "dense": stage("clean.min_count", "merged", per_user=2, per_item=2),
    "names": stage("clean.names", "dense"),
    "filled": stage("clean.impute", {"rows": "dense", "test": "folds.test"}, columns=["rating"]),
    "scaled": stage("clean.scale", "filled", columns=["rating"]),
    "piped": stage("command", "dense", run=["cat"]),
    "grades": stage("clean.grades", "folds.train"),
    "turns": stage("clean.select", "folds.train"),
    "talk": stage("clean.dialogues", "turns"),
    "kinds": stage("clean.duplicates", "folds.train", by=["item"]),
    "quotes": stage("clean.requests", "kinds"),
    "false": stage("clean.negatives", {"rows": "dense", "items": "kinds"}, ratio=1),
    "pictures": stage("ingest.pictures", "names", folder="pictures", side=8),
    "columns": stage("features.columns", "kinds", id="item", columns=["rating", "place"]),
    "words": stage("features.words", "kinds", id="item", columns=["text"], least_rows=1),
    "tastes": stage("features.tastes", "dense"),
    "unit": stage("features.scale", "columns"),
    "groups": stage("cluster.kmeans", "unit", k=2),
    "bipartite": stage("graph.bipartite", "dense"),
    "clique": stage("graph.clique", "dense"),
    "star": stage("graph.star", "dense"),
    "als": stage("train.als", "dense", factors=2, epochs=1),
    "knn": stage("train.item_knn", "dense"),
    "neural": stage("train.neumf", "dense", epochs=2),
    "blend": stage("train.blend", {"rows": "dense", "models": ["knn", "neural"]}),
    "offered": stage("clean.candidates", {"truth": "again.test", "train": "dense"}, negatives=2),
    "top": stage("predict.top", {"model": "blend", "candidates": "offered", "deny": "none"}),
    "none": stage("clean.keep", "things", where=["item = i0"]),
    "similar": stage("predict.similar", "knn"),
    "pairs": stage("predict.pairs", {"model": "als", "pairs": "folds.test"}),
    "errors": stage("evaluate.rating", {"scores": "pairs", "truth": "folds.test"}, k=3),
    "sets": stage("predict.sets", {"model": "knn", "sets": "folds.test"}),
    "order": stage("evaluate.sets", {"ranked": "sets", "truth": "folds.test"}),
}

# They read one file, or one round.
HAVE_ONE_UNIT = {"log", "shops", "things", "folds", "fit", "als"}

PROGRAMS = {
    "log": LOG,
    "liked": stage("./liked.py", "log"),
    "fit": stage("./draws.py", "log"),
    "top": stage("predict.top", "fit", k=2),
}


def write_outfits(sluice):
    draw = random.Random(2)
    lines = ["user,item,rating,set,place,type,dialogue,speaker,text,tags"]
    turns = [("user", "a coat", ""), ("shown", "i1 i2", ""), ("user", "fine", "USER_SUCCESS")]
    for user in range(18):
        for at, item in enumerate(draw.sample(range(16), 9)):
            fields = [f"u{user}", f"i{item}", draw.randint(1, 5), f"s{at // 3}", at // 3 + 1]
            lines.append(",".join(map(str, [*fields, item % 2, f"d{user}", *turns[at % 3]])))
    sluice.write("outfits.csv", "\n".join(lines) + "\n")
    picture = sluice.root / "tests/filters/ingest/pictures/clear.png"
    for item in range(16):
        sluice.write(f"pictures/i{item}.png", picture.read_bytes())


def shared_by(sluice):
    listed = json.loads(sluice("filters", "--format", "json").stdout)
    return {each["name"]: each["shared_by"] for each in listed}


def results(sluice, stages, replicas):
    """The bytes of every stream and file of a run, and its record without the times."""
    rules = shared_by(sluice)
    shared = {
        name: {**keys, "replicas": replicas} if rules.get(keys["filter"], "program") else keys
        for name, keys in stages.items()
    }
    # An output that nothing reads is not kept, so a writer reads each one that no stage does.
    read = json.dumps([keys.get("from") for keys in stages.values()])
    for name, keys in stages.items():
        if f'"{name}' not in read and not keys["filter"].startswith(("write", "evaluate")):
            shared[f"write_{name}"] = stage("write.table", name, path=f"{name}.jsonl")
    cache = sluice.folder / ".cache"
    for folder in cache, sluice.out:
        shutil.rmtree(folder, ignore_errors=True)
    sluice.run(shared, "--threads", 1, cache=True, timeout=120)
    found = {path.name: path.read_bytes() for path in sluice.out.iterdir()}
    del found["run.json"], found["report.html"]
    found["streams"] = sorted(path.read_bytes() for path in cache.glob("*.[0-9]*"))
    for name, entry in sluice.record()["stages"].items():
        for measured in "seconds", "cpu_seconds", "memory":
            del entry[measured]
        has_members = entry.pop("members", None) is not None
        assert has_members == (shared[name].get("replicas", 1) > 1) or name in HAVE_ONE_UNIT, name
        found[name] = json.dumps(entry, indent=1)
    return found


@pytest.mark.parametrize(
    ("stages", "sizes", "users", "usual_count"),
    [
        pytest.param(WITHIN_A_ROUND, [900, 1, *[200] * 14], 900, 2, id="within a round"),
        pytest.param(WITHIN_A_ROUND, [20, 20], 2, 3, id="less than one each"),
        pytest.param(OVER_ROUNDS, [], 0, 3, id="over rounds"),
        pytest.param(PROGRAMS, [100] * 5, 900, 2, id="in Python"),
    ],
)
def test_replicas_change_no_byte(sluice, monkeypatch, stages, sizes, users, usual_count):
    """`make test-cluster` tries both counts on every case."""
    monkeypatch.setenv("SLUICE_PYTHON", sys.executable)
    write_logs(sluice, sizes, users)
    write_outfits(sluice)
    sluice.write("shops.csv", "shop,set,place\na,Seoul,1\nb,Busan,2\n")
    sluice.write("liked.py", ROW_FILTER)
    sluice.write("draws.py", DRAWING_MODEL)
    alone = results(sluice, stages, 1)
    for count in os.environ.get("REPLICAS", str(usual_count)).split(","):
        shared = results(sluice, stages, int(count))
        assert list(shared) == list(alone)
        for name in alone:
            assert shared[name] == alone[name], f"{name}, with {count} replicas"


def test_the_table_holds_every_filter_that_can_be_shared(sluice):
    """The train filters but the blend are one shell around different models."""
    tested = {keys["filter"] for table in (WITHIN_A_ROUND, OVER_ROUNDS) for keys in table.values()}
    declared = {name for name, rule in shared_by(sluice).items() if rule}
    assert {name for name in declared - tested if not name.startswith("train.")} == set()


def test_the_first_fault_is_reported_as_one_process_reports_it(sluice):
    write_logs(sluice, [5, 5, 5], 5)
    for number, line in (1, "u1;i1;lots;13/01/2020;a\n"), (2, "u1\ti1\t1\tnever\ta\n"):
        with (sluice.folder / f"logs/0{number}.csv").open("a") as log:
            log.write(line)
    said = [
        sluice.run({"log": {**LOG, "replicas": count}}, status=2).stderr.splitlines()[-1]
        for count in (1, 3)
    ]
    assert "01.csv:7" in said[0]
    assert said[1] == said[0]


def test_a_fault_in_a_round_names_it(sluice):
    write_logs(sluice, [30], 5)
    stages = {
        "log": LOG,
        "folds": stage("clean.split", "log", by="folds", folds=3),
        "step": stage("command", "folds.test", run=["sh", "-c", "exit 3"], replicas=3),
    }
    assert "round 1: sh ended with exit status 3" in sluice.run(stages, status=1).stderr


def test_where_every_round_diverges_the_weights_kept_are_the_first_rounds(sluice):
    write_logs(sluice, [300], 20)
    wild = {"optimizer": "sgd", "learning_rate": 0.01, "l2": 230, "validation": 0, "epochs": 200}
    stages = {
        "log": LOG,
        "folds": stage("clean.split", "log", by="folds", folds=3),
        "fit": stage("train.neumf", "folds.train", factors=4, hidden=[4], **wild),
        "top": stage("predict.top", "fit"),
    }
    found = []
    for count in 1, 3:
        flags = "--threads", 1, "--set", f"fit.replicas={count}"
        said = sluice.run(stages, *flags, status=2, timeout=60).stderr.splitlines()[-1]
        kept = sluice.out / "fit.checkpoint"
        found.append((said, kept.read_bytes()))
        kept.unlink()
    assert found[1] == found[0]


def test_a_row_filter_that_stops_early_fails(sluice, monkeypatch):
    """Each replica would give its own first batch."""
    monkeypatch.setenv("SLUICE_PYTHON", sys.executable)
    write_logs(sluice, [5, 5], 5)
    first_only = "lambda stage: stage.emit(next(stage.batches()))"
    sluice.write("head.py", f"import sluice\nsluice.run({first_only}, share='batch')")
    stages = {
        "log": LOG,
        "head": stage("./head.py", "log", replicas=2),
        "save": stage("write.table", "head", path="rows.csv"),
    }
    assert "must read its first input to the end" in sluice.run(stages, status=1).stderr


def test_replicas_started_by_hand_must_agree_on_their_threads(sluice):
    """The first would list 256 users, and the second, with larger pieces, none of the rest."""
    write_logs(sluice, [500], 900)
    fit = {"log": LOG, "fit": stage("train.popular", "log"), "save": stage("write.model", "fit")}
    sluice.run(fit)

    def member(number, threads, *flags):
        words = [sluice.binary, "stage", "predict.top", "--members=3", f"--member={number}", *flags]
        environment = os.environ | {"OMP_NUM_THREADS": str(threads)}
        return subprocess.Popen(words, cwd=sluice.folder, env=environment, stderr=subprocess.PIPE)

    ports = f"--input=model=file:{sluice.out}/model.sluice", "--output=ranked=file:lists.stream"
    edges = [f"--{way}-member=ipc://{way}{n}" for way in ("to", "from") for n in (1, 2)]
    members = [member(0, 1, *ports, *edges)]
    for n in 1, 2:
        edges = f"--to-member=ipc://from{n}", f"--from-member=ipc://to{n}"
        members.append(member(n, n, "--input=model=lead", "--output=ranked=lead", *edges))
    said = members[0].communicate(timeout=60)[1]
    for each in members[1:]:  # one that came late would go on waiting for the lead
        each.kill()
        each.communicate()
    assert b"the same number of threads" in said
    assert not (sluice.folder / "lists.stream").exists()


@pytest.mark.parametrize(("longest_file", "score"), [(resource.RLIM_INFINITY, 121), (1 << 30, 21)])
def test_replicas_on_one_machine_share_the_model_if_they_may(
    sluice, monkeypatch, longest_file, score
):
    monkeypatch.setenv("SLUICE_PYTHON", sys.executable)
    sluice.write("log.csv", "user,item\nu,a\nv,b\n")
    sluice.write("pry.py", PRYING_MODEL)
    stages = {
        "log": {"filter": "ingest.table", "path": "log.csv"},
        "fit": stage("./pry.py", "log"),
        "top": stage("predict.top", "fit", replicas=2),
        "save": stage("write.table", "top", path="lists.csv"),
    }
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (longest_file, before[1]))
    try:
        sluice.run(stages)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
    assert [float(row["score"]) for row in sluice.rows("lists.csv")] == [score] * 2


def test_a_slow_replica_lists_fewer_users(sluice, monkeypatch):
    monkeypatch.setenv("SLUICE_PYTHON", sys.executable)
    sluice.write("log.csv", "user,item\n" + "".join(f"u{n},i{n % 5}\n" for n in range(8 * 256)))
    sluice.write("stall.py", f"FOLDER = {str(sluice.folder)!r}" + STALLING_MODEL)
    stages = {
        "log": {"filter": "ingest.table", "path": "log.csv"},
        "fit": stage("./stall.py", "log"),
        "top": stage("predict.top", "fit", k=2),
        "save": stage("write.table", "top", path="lists.csv"),
    }
    sluice.run(stages, "--threads", 1, "--set", "top.replicas=2", timeout=60)
    shared = sluice.rows("lists.csv")
    sluice.run(stages, "--threads", 1, "--no-cache")
    assert len(shared) == 2 * 8 * 256
    assert shared == sluice.rows("lists.csv")


def test_a_slow_round_holds_up_no_other(sluice):
    """The first round ends only when the other replica has done all the rest."""
    write_logs(sluice, [60], 10)
    script = """rows=$(cat); mine=$(printf '%s' "$rows" | cksum); echo "$mine" >> begun
        if [ "$mine" = "$(cat first)" ]; then
            while [ $(wc -l < begun) -lt 4 ]; do sleep 0.01; done
        fi
        printf '%s\\n' "$rows" """
    stages = {
        "log": LOG,
        "folds": stage("clean.split", "log", by="folds", folds=4),
        "slow": stage("command", "folds.test", run=["sh", "-c", script]),
        "save": stage("write.table", "slow", path="rows.csv"),
    }
    sluice.write("first", "")
    sluice.run(stages)
    alone = sluice.rows("rows.csv")
    begun = sluice.folder / "begun"
    sluice.write("first", begun.read_text().splitlines()[0])
    begun.unlink()
    sluice.run(stages, "--set", "slow.replicas=2", timeout=60)
    assert sluice.rows("rows.csv") == alone


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        (stage("write.table", "log", path="a.csv"), "it gives one result for all the rows"),
        (stage("clean.windows", "log"), "it cuts all its rounds from one log"),
        ({"filter": "ingest.table", "path": ["logs/00.csv", "-"]}, "can be read only once"),
        (stage("clean.select", "log", replicas=0), "replicas: "),
        (stage("clean.select", "log", replicas=65), "replicas: "),
    ],
)
def test_check_says_why_a_stage_cannot_be_shared(sluice, keys, message):
    write_logs(sluice, [5], 5)
    path = sluice.pipeline({"log": LOG, "other": {"replicas": 2, **keys}})
    said = sluice("check", path, status=2).stderr
    assert message in said
    assert "pipeline.yaml:" in said


def test_check_says_when_there_is_too_little_to_share(sluice):
    write_logs(sluice, [5, 5], 5)
    path = sluice.pipeline({"log": {**LOG, "replicas": 3}, "fit": stage("train.ease", "log")})
    done = sluice("check", path, "--print", "--set", "fit.replicas=2")
    assert "ingest.table is shared by file, and there are only 2" in done.stderr
    assert "train.ease is shared by round, and there is only 1" in done.stderr
    assert done.stdout.count("replicas:") == done.stdout.count("replicas: 2") == 1


def test_replicas_leave_the_cache_key_alone(sluice):
    write_logs(sluice, [5, 5], 5)
    stages = {"log": LOG, "save": stage("write.table", "log", path="rows.csv")}
    sluice.run(stages, "--set", "log.replicas=2", cache=True)
    sluice.run(stages, cache=True)
    assert sluice.record()["stages"]["log"]["cached"]
