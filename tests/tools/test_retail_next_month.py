"""pipelines/retail-next-month.yaml."""

import importlib

import numpy as np
import pytest

MONTHS = [f"{2022 + at // 12}-{at % 12 + 1:02}" for at in range(15)]


def run(sluice, data):
    pipeline = sluice.root / "pipelines" / "retail-next-month.yaml"
    return sluice("run", pipeline, "--set", f"data={data}", "--out", sluice.out, "--no-cache")


@pytest.mark.parametrize("quantity", [True, False])
def test_it_finds_each_customers_staple_and_writes_everything(sluice, quantity):
    draws = np.random.default_rng(0)
    lines = ["customer_id,item_id,date,description" + ",quantity" * quantity]
    for month in MONTHS:
        for who in range(40):
            for what in [100 + who, *draws.integers(0, 30, 3)]:
                lines += [f"c{who},p{what},{month}-01,thing {what}" + ",2" * quantity]
    run(sluice, sluice.write("log.csv", "\n".join(lines)))
    assert sluice.metrics()["quality"]["hit@3"] == 1
    assert {row["round"] for row in sluice.rows("backtest.csv")} == set(MONTHS[12:])
    firsts = {r["user"]: r["name"] for r in sluice.rows("recommendations.csv") if r["rank"] == "1"}
    assert firsts == {f"c{who}": f"thing {100 + who}" for who in range(40)}
    assert ("amount bulk" in {row["input"] for row in sluice.rows("importance.csv")}) == quantity
    assert (sluice.out / "model.sluice").is_file()


def test_no_list_depends_on_its_own_month_or_a_later_one(sluice):
    def backtest(later_seed):
        lines = ["customer_id,item_id,date,quantity"]
        for at, month in enumerate(MONTHS):
            is_late = month >= MONTHS[13]
            draws = np.random.default_rng([at, later_seed * is_late])
            for who in range(40):
                for what in [50 + who // 4, *draws.integers(0, 30 + later_seed * is_late, 4)]:
                    lines += [f"c{who},p{what},{month}-01,{draws.integers(1, 9)}"]
        run(sluice, sluice.write("log.csv", "\n".join([lines[0], *reversed(lines[1:])])))
        rows = sluice.rows("backtest.csv")
        return [[row for row in rows if row["round"] == month] for month in MONTHS[12:]]

    assert [a == b for a, b in zip(backtest(1), backtest(9), strict=True)] == [True, True, False]


def test_online_retail_reaches_the_target_by_an_independent_count(sluice, data, monkeypatch):
    monkeypatch.syspath_prepend(sluice.root / "tools")
    scoring = importlib.import_module("bench.scoring")
    log = data / "online-retail-ii" / "online_retail_ii.csv.gz"
    run(sluice, log)
    truth = scoring.read_retail_months(log)
    assert list(truth) == [f"2011-{month:02}" for month in range(2, 12)]
    hit = scoring.monthly_hit_rate(sluice.out / "backtest.csv", truth)
    assert sluice.metrics()["quality"]["hit@3"] == pytest.approx(hit)
    assert hit >= 0.675
