"""`sluice run`: wiring at run time, outputs, and what is left after a failure."""

import os
import pty
import signal
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

import pytest
from waiting import await_deaths, wait_until

LOG = "user,item\n" + "".join(f"u{u},i{(u + s) % 9}\n" for u in range(20) for s in range(5))


def holdout(log, **split):
    return {
        "log": log,
        "split": {"filter": "clean.split", "from": "log", **split},
        "fit": {"filter": "train.item_knn", "from": "split.train"},
        "top": {"filter": "predict.top", "from": {"model": "fit", "users": "split.test"}, "k": 3},
        "quality": {"filter": "evaluate.ranking", "from": {"ranked": "top", "truth": "split.test"}},
        "save": {"filter": "write.table", "from": "top", "path": "lists.csv"},
    }


def table(path="log.csv"):
    return {"filter": "ingest.table", "path": path}


def sample(rows):
    return {"filter": "ingest.sample", "rows": rows}


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_a_run_leaves_metrics_and_a_record(sluice):
    log = sluice.write("log.csv", LOG)
    done = sluice.run(holdout(table()), "--seed", 7)
    record = sluice.record()
    assert f"{sluice.metrics()['quality']['ndcg@3']:.4f}" in done.stdout
    assert record["seed"] == 7
    assert list(record["inputs"]) == [str(log)]
    assert record["pipeline"]["stages"]["fit"]["neighbors"] == 100
    assert record["stages"]["split"]["outputs"]["test"]["rows"] == 20
    assert record["stages"]["top"]["outputs"]["ranked"]["rows"] == len(sluice.rows("lists.csv"))
    assert all(stage["memory"] > 0 < stage["seconds"] for stage in record["stages"].values())


def test_a_diamond_far_larger_than_the_window_does_not_deadlock(sluice):
    stages = {
        "log": sample(900_000),
        "fit": {"filter": "train.popular", "from": "log"},
        "pairs": {"filter": "predict.pairs", "from": {"model": "fit", "pairs": "log"}},
        "copy": {"filter": "clean.select", "from": "log"},
        "twice": {"filter": "train.popular", "from": ["copy", "log"]},
    }
    sluice.run(stages)
    assert sluice.record()["stages"]["pairs"]["inputs"]["pairs"]["rows"] == 900_000
    assert sluice.record()["stages"]["twice"]["inputs"]["rows"]["rows"] == 1_800_000


def test_fan_in_matches_columns_by_name_and_ids_by_text(sluice):
    sluice.write("a.csv", "x,y\np,1\nq,2\n")
    sluice.write("b.csv", "y,x\n3,q\n1,r\n")
    sluice.write("c.csv", "x,z\np,1\n")
    stages = {name: {**table(f"{name}.csv"), "as": "table"} for name in "abc"}
    stages["save"] = {"filter": "write.table", "from": ["a", "b"], "path": "all.csv"}
    sluice.run(stages)
    assert [row["x"] + row["y"] for row in sluice.rows("all.csv")] == ["p1", "q2", "q3", "r1"]
    stages["save"]["from"] = ["a", "c"]
    assert "sources have the column 'y'" in sluice.run(stages, status=2).stderr


def test_rows_without_a_port_s_columns_are_refused(sluice):
    sluice.write("log.csv", "user,items\na,b\n")
    stages = {"log": {**table(), "as": "table"}, "fit": {"filter": "train.popular", "from": "log"}}
    message = sluice.run(stages, status=2).stderr
    assert "stage 'fit'" in message
    assert "unknown column 'item'; did you mean 'items'?" in message


def test_rounds_pair_up_and_a_plain_input_serves_them_all(sluice):
    sluice.write("log.csv", LOG)
    sluice.write("names.csv", "item,name\n" + "".join(f"i{i},name {i}\n" for i in range(9)))
    stages = holdout(table(), by="folds", folds=3)
    stages["names"] = {**table("names.csv"), "as": "items"}
    stages["named"] = {"filter": "clean.join", "from": {"rows": "top", "with": "names"}}
    stages["named"]["on"] = "item"
    stages["save"]["from"] = "named"
    sluice.run(stages)
    rows = sluice.rows("lists.csv")
    assert len({row["round"] for row in rows}) == 3
    assert all(row["name"] == f"name {row['item'][1:]}" for row in rows)
    rounds = sluice.record()["stages"]["quality"]["rounds"].values()
    each = [round_["metrics"]["recall@3"] for round_ in rounds]
    assert len(each) == 3
    assert sluice.metrics()["quality"]["recall@3"] == pytest.approx(sum(each) / 3)


def test_inputs_whose_rounds_differ_are_refused(sluice):
    stages = holdout(sample(2000), by="folds", folds=3)
    stages["other"] = {"filter": "clean.split", "from": "log", "by": "folds", "folds": 2}
    stages["quality"]["from"]["truth"] = "other.test"
    assert "another has ended" in sluice.run(stages, status=2).stderr


def test_a_saved_model_gives_the_same_lists(sluice):
    sluice.write("log.csv", LOG)
    top = {"filter": "predict.top", "from": "fit"}
    save = {"filter": "write.table", "from": "top", "path": "-"}
    fit = {"filter": "train.ease", "from": "log"}
    keep = {"filter": "write.model", "from": "fit"}
    first = sluice.run({"log": table(), "fit": fit, "keep": keep, "top": top, "save": save})
    load = {"filter": "ingest.model", "path": "out/model.sluice"}
    assert sluice.run({"fit": load, "top": top, "save": save}).stdout == first.stdout
    assert first.stdout.count("\n") == 1 + 20 * 4
    load["path"] = "log.csv"
    assert "not a model" in sluice.run({"fit": load, "top": top, "save": save}, status=2).stderr


def test_a_failed_run_leaves_earlier_outputs_whole_and_prints_no_rows(sluice):
    sluice.write("log.csv", LOG)
    stages = holdout(table())
    sluice.run(stages)
    before = contents(sluice.out)
    sluice.write("log.csv", LOG * 30_000 + 'u1,"i2\n')
    stages["show"] = {"filter": "write.table", "from": "log", "path": "-"}
    done = sluice.run(stages, status=2)
    assert "log.csv:3030001" in done.stderr
    assert done.stdout == ""
    assert contents(sluice.out) == before


@pytest.mark.parametrize(
    "path",
    [
        *["../log.csv", "link.csv", "new/../../log.csv", "new/../link.csv", "../pipeline.yaml"],
        *["metrics.json", "./metrics.json", "new/../run.json", "run.json/a.csv", ".", "new/"],
    ],
)
def test_an_output_that_would_harm_another_file_is_refused(sluice, path):
    log = sluice.write("log.csv", LOG)
    sluice.out.mkdir()
    (sluice.out / "link.csv").symlink_to(log)
    stages = {"log": table(), "save": {"filter": "write.table", "from": "log", "path": path}}
    assert "sluice: " in sluice.run(stages, status=2).stderr
    assert log.read_text() == LOG
    assert list(contents(sluice.out)) == ["link.csv"]


def test_an_input_is_safe_from_a_folder_that_is_yet_to_be_made(sluice):
    log = sluice.write("log.csv", LOG)
    save = {"filter": "write.table", "from": "log", "path": "../../log.csv"}
    done = sluice("run", sluice.pipeline({"log": table(), "save": save}), status=2)
    assert "also the input" in done.stderr
    assert log.read_text() == LOG


def test_a_base_pipeline_is_safe_from_the_run_s_own_files(sluice):
    sluice.pipeline(holdout(sample(2000)), name="out/run.json")
    child = sluice.write("child.yaml", "extends: out/run.json")
    assert "also the pipeline" in sluice("run", child, "--out", "out", status=2).stderr


def test_a_sweep_does_not_put_its_winner_over_its_own_pipeline(sluice):
    log = sluice.write("log.csv", LOG)
    mine = sluice.write("best.yaml", (sluice.root / "pipelines" / "sweep.yaml").read_text())
    done = sluice("sweep", mine, "--set", f"data={log}", "--out", ".", status=2)
    assert "also the pipeline" in done.stderr


def test_files_that_earlier_runs_left_in_the_folder_are_named(sluice):
    stages = holdout(sample(2000))
    sluice.run(stages)
    sluice.write("out/mine.txt", "")
    stages["save"]["path"] = "./lists.csv"
    assert "an earlier run" not in sluice.run(stages).stderr
    del stages["save"]
    for _ in range(2):
        assert "out/lists.csv is from an earlier run" in sluice.run(stages).stderr
        assert sluice.record()["earlier_files"] == ["./lists.csv"]
    (sluice.out / "lists.csv").unlink()
    assert "an earlier run" not in sluice.run(stages).stderr


def test_a_folder_s_name_need_not_be_utf8(sluice):
    folder = sluice.folder / os.fsdecode(b"caf\xe9")
    folder.mkdir()
    sluice("run", sluice.pipeline(holdout(sample(2000))), "--out", folder)
    assert (folder / "lists.csv").read_text().startswith("user,rank")


def test_a_dry_run_foresees_what_the_run_would_refuse_or_redo(sluice):
    stages = holdout(sample(2000))
    sluice.run(stages, cache=True)
    for stream in (sluice.folder / ".cache" / "stages").glob("*.0"):
        if stream.read_bytes() == (sluice.out / "quality.users.stream").read_bytes():
            stream.write_text("damaged")
    assert "damaged" in sluice.run(stages, "--dry-run", cache=True).stdout
    stages["save"]["path"] = "run.json"
    assert "written twice" in sluice.run(stages, "--dry-run", status=2).stderr


def test_the_record_holds_the_thread_count_that_openmp_allows(sluice, monkeypatch):
    monkeypatch.setenv("OMP_THREAD_LIMIT", "1")
    sluice.run(holdout(sample(2000)), "--threads", 3)
    assert sluice.record()["threads"] == 1


def in_shell(sluice, script, stages):
    """Runs a shell script in which "$@" runs the stages."""
    words = [sluice.binary, "run", sluice.pipeline(stages), "--out", "out"]
    command = ["sh", "-c", script, "sh", *words]
    return subprocess.run(command, cwd=sluice.folder, capture_output=True, timeout=60, check=False)


def test_closed_standard_streams_are_not_taken_for_files(sluice):
    assert in_shell(sluice, '"$@" <&- 2>&-', holdout(sample(2000))).returncode == 0
    assert sluice.rows("lists.csv")
    assert b"Bad file descriptor" in in_shell(sluice, '"$@" <&-', holdout(table("-"))).stderr


def test_many_edges_outgrow_a_low_soft_limit_on_descriptors(sluice):
    stages = {f"copy{i}": {"filter": "clean.select", "from": "log"} for i in range(12)}
    stages["save"] = {"filter": "write.table", "from": list(stages), "path": "all.csv"}
    assert in_shell(sluice, 'ulimit -Sn 20; "$@"', {"log": sample(2000), **stages}).returncode == 0
    assert len(sluice.rows("all.csv")) == 12 * 2000


def test_runs_at_once_from_one_folder_get_the_same_bytes_in_folders_of_their_own(sluice):
    command = [sluice.binary, "run", sluice.pipeline(holdout(sample(30_000)))]
    runs = [subprocess.Popen(command, cwd=sluice.folder) for _ in range(4)]
    assert [run.wait(timeout=100) for run in runs] == [0] * 4
    folders = [contents(folder) for folder in (sluice.folder / "runs").iterdir()]
    assert len(folders) == 4
    assert len({(files["lists.csv"], files["metrics.json"]) for files in folders}) == 1


def children_of(process):
    found = {}
    for pid in Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split():
        found[int(pid)] = Path(f"/proc/{pid}/cmdline").read_text()
    return found


@pytest.mark.parametrize(
    ("victim", "how"),
    [
        ("train.item_knn", signal.SIGKILL),
        (None, signal.SIGINT),
        (None, signal.SIGTERM),
        (None, signal.SIGKILL),
    ],
)
def test_a_killed_run_leaves_no_process_socket_or_file(sluice, victim, how):
    with tempfile.TemporaryDirectory(dir="/tmp") as temporaries:
        run = subprocess.Popen(
            [sluice.binary, "run", sluice.pipeline(holdout(table("-"))), "--out", "out"],
            cwd=sluice.folder,
            env={**os.environ, "TMPDIR": temporaries},
            stdin=subprocess.PIPE,
            stderr=subprocess.PIPE,
        )
        wait_until(lambda: sum("\0stage\0" in words for words in children_of(run).values()) == 6)
        children = children_of(run)
        named = [pid for pid, words in children.items() if victim and victim in words]
        os.kill(named[0] if victim else run.pid, how)
        assert run.wait(timeout=20) == (1 if victim else -how)
        message = run.communicate(timeout=20)[1].decode()
        assert not victim or "stage 'fit' (train.item_knn): killed by signal 9" in message
        await_deaths(children)
        assert os.listdir(temporaries) == []
    assert sorted(os.listdir(sluice.folder)) == [".cache", "pipeline.yaml"]
    assert os.listdir(sluice.folder / ".cache" / "stages") == [".lock"]


def test_a_terminal_gets_live_progress_and_a_log_gets_plain_lines(sluice):
    command = [sluice.binary, "run", sluice.pipeline(holdout(table("-"))), "--out", "out"]
    screen, terminal = pty.openpty()
    environment = {**os.environ, "TERM": "xterm"}
    with subprocess.Popen(
        command, cwd=sluice.folder, stdin=subprocess.PIPE, stderr=terminal, env=environment
    ) as run:
        os.close(terminal)
        shown = b""
        while b"\033[6A\r\033[6M" not in shown:  # the six lines are replaced in place
            shown += os.read(screen, 4096)
        run.stdin.write(LOG.encode())
        run.stdin.close()
        with suppress(OSError):  # a terminal that nobody reads fills up, and stops the run
            while os.read(screen, 4096):
                pass
    os.close(screen)
    assert run.returncode == 0
    assert b"waiting" in shown
    plain = sluice(*command[1:], stdin=LOG).stderr
    assert "fit: done in" in plain
    assert "\033" not in plain


def test_the_tour_shows_recommendations_and_personal_models_beat_popular(sluice):
    tour = sluice.root / "pipelines" / "tour.yaml"
    done = sluice("run", tour, "--set", "rows=40000", "--out", "out")
    assert done.stdout.count("\n") == 10
    scores = {name: metrics["ndcg@10"] for name, metrics in sluice.metrics().items()}
    yardstick = scores.pop("popular")
    assert len(scores) == 3
    assert min(scores.values()) > 1.3 * yardstick


@pytest.mark.parametrize(("model", "expected"), [("ease", 0.130), ("popular", 0.088)])
def test_movielens_matches_the_numpy_reference(sluice, data, model, expected):
    sets = [f"data={data}/ml-latest-small/ratings.csv", f"model={model}", "split.ties=row"]
    pipeline = sluice.root / "pipelines" / "holdout.yaml"
    sluice("run", pipeline, "--out", "out", *(f"--set={each}" for each in sets))
    assert sluice.metrics()["quality"]["ndcg@10"] == pytest.approx(expected, abs=0.001)


@pytest.mark.parametrize(
    ("model", "least"), [("item_knn", 0.15), ("ials", 0.15), ("graph_filter", 0.19)]
)
def test_gowalla_recall_with_the_defaults(sluice, data, model, least):
    sets = [f"{part}={data}/gowalla/{part}.txt" for part in ("train", "test")]
    sets += ["format=adjacency", f"model={model}"]
    pipeline = sluice.root / "pipelines" / "benchmark.yaml"
    sluice("run", pipeline, "--out", "out", *(f"--set={each}" for each in sets))
    assert sluice.metrics()["quality"]["recall@20"] >= least
