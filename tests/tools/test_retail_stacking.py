"""pipelines/retail-stacking.yaml: the paper's comparisons, in one run."""

import pytest

ALONE = ["k3", "k6", "k10", "k15", "k20"]
LEARNED = ["raw_tree", "raw_network", "raw_both", "tree", "network", "quality"]


def run(sluice, data, **how):
    pipeline = sluice.root / "pipelines" / "retail-stacking.yaml"
    return sluice(
        "run", pipeline, "--set", f"data={data}", "--out", sluice.out, "--no-cache", **how
    )


def generated(sluice):
    """The rows of a log of 2023 and 2024."""
    size = {"users": 80, "items": 100, "rows": 12000}
    sluice.run(
        {
            "log": {"filter": "ingest.sample", **size, "repeats": 0.6, "regulars": True},
            "save": {"filter": "write.table", "from": "log", "path": "log.csv"},
        }
    )
    return sluice.rows("log.csv")


def write(sluice, rows):
    lines = [f"{row['user']},{row['item']},{row['time']}\n" for row in rows]
    return sluice.write("log.csv", "user,item,time\n" + "".join(lines))


def test_every_comparison_is_judged_on_the_same_month_and_customers(sluice):
    log = generated(sluice)
    run(sluice, write(sluice, log))
    stages = sluice.record()["stages"]
    judged = {
        name: {key: each for key, each in stages[name]["rounds"].items() if "metrics" in each}
        for name in sluice.metrics()
    }
    assert set(judged) == {*ALONE, *LEARNED, *(f"mean_{name}" for name in ALONE)}
    assert all(list(judged[name]) == ["2024-12"] for name in ALONE + LEARNED)
    assert len({each["2024-12"]["facts"]["truth"] for each in judged.values()}) == 1
    for name in ALONE:
        assert list(judged[f"mean_{name}"]) == [f"2024-{month:02}" for month in range(3, 13)]
        assert judged[f"mean_{name}"]["2024-12"]["metrics"] == sluice.metrics()[name]
    assert len({sluice.metrics()[f"mean_{name}"]["ndcg@3"] for name in ALONE}) == len(ALONE)
    assert len(sluice.rows("importance.csv")) == 50

    bought = {(row["user"], row["item"]) for row in log if row["time"] >= "2024-12"}
    listed = sluice.rows("backtest.csv")
    hit = {row["user"] for row in listed if (row["user"], row["item"]) in bought}
    missed = 1 - len(hit) / (len(listed) / 3)
    assert sluice.metrics()["quality"]["miss@3"] == pytest.approx(missed)


def test_a_log_too_short_for_ten_windows_is_refused(sluice):
    log = [row for row in generated(sluice) if row["time"] >= "2023-03"]
    said = run(sluice, write(sluice, log), status=2).stderr
    assert "needs 10 earlier rounds" in said
    assert "a log with at least 1 more month " in said


def test_online_retail_gives_the_documented_figures(sluice, data):
    run(sluice, data / "online-retail-ii" / "online_retail_ii.csv.gz")
    hits = {name: each["hit@3"] for name, each in sluice.metrics().items()}
    assert (hits["mean_k3"], hits["mean_k20"]) == pytest.approx((0.554, 0.593), abs=0.002)
    assert (hits["raw_both"], hits["quality"]) == pytest.approx((0.57, 0.57), abs=0.02)
