"""Replicas on three nodes give the bytes of one process on one machine."""

import json

from lab import NODES
from samples import holdout, local_results, results

ONE = ("--threads", 1)


def test_each_way_of_sharing_spans_three_nodes(cluster, sluice):
    for part in range(4):
        rows = (f"u{row * 7 % 900},i{(row * row + part) % 97}\n" for row in range(3000))
        sluice.write(f"logs/{part}.csv", "user,item\n" + "".join(rows))
    stages = holdout({"filter": "ingest.table", "path": "logs/*.csv"})
    stages["kept"] = {"filter": "clean.drop", "from": "log", "where": ["item = i5"]}
    stages["split"] = {"filter": "clean.split", "from": "kept", "by": "folds", "folds": 4}
    expected = local_results(sluice, stages)
    notes = json.loads((sluice.folder / "local/run.json").read_text())["stages"]["kept"]["notes"]

    shared = ("log", "kept", "fit", "top", "quality")
    cluster.run(stages, *ONE, placement={"stages": {name: {"replicas": 3} for name in shared}})
    assert results(sluice) == expected
    record = sluice.record()["stages"]
    assert record["kept"]["notes"] == notes
    for name in shared:
        assert {each["host"] for each in record[name]["members"][1:]} == set(NODES)


def test_trials_run_side_by_side_on_different_nodes(lab, sluice, engine):
    """Each trial waits for the other two."""
    script = """[ -e $0.host ] || hostname > $0.host
        while [ $(ls *.host | wc -l) -lt 3 ]; do sleep 0.05; done; cat"""
    stages = holdout(**{"from": "meet"})
    stages["meet"] = {
        "filter": "command",
        "from": "split.train",
        "run": ["sh", "-c", script, "${n}"],
    }
    stages["fit"]["factors"] = "${n}"
    del stages["save"]
    sluice.pipeline(stages, params={"n": 2}, sweep={"space": {"n": [2, 4, 6]}})
    words = ("sweep", "pipeline.yaml", *ONE)
    lab.run(
        sluice.binary,
        *words,
        "--replicas",
        3,
        "--out",
        "far",
        *lab.flags(engine),
        cwd=sluice.folder,
    )
    assert {file.read_text().strip() for file in sluice.folder.glob("*.host")} == set(NODES)
    sluice(*words, "--out", "near")
    far, near = (
        [each["metrics"] for each in json.loads((sluice.folder / out).read_text())["trials"]]
        for out in ("far/sweep.json", "near/sweep.json")
    )
    assert far == near
