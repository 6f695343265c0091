"""pipelines/retail-base.yaml, and what the tools make of its rounds."""

import json
from statistics import mean

import pytest

HEADER = "Invoice,StockCode,Description,Quantity,InvoiceDate,Price,Customer ID"
MONTHS = [f"{2022 + at // 12}-{at % 12 + 1:02}" for at in range(16)]
# Customers of one parity buy the same two things, on the first of each month.
PURCHASES = [
    (who, f"{who % 2}{what}", f"{month}-01")
    for month in MONTHS
    for who in range(6)
    for what in "ab"
]


def run(sluice, data, *words, command="run", pipeline=None, **expected):
    pipeline = pipeline or sluice.root / "pipelines" / "retail-base.yaml"
    return sluice(
        command, pipeline, "--set", f"data={data}", "--out", sluice.out, *words, **expected
    )


def plain_log(sluice):
    lines = [f"c{who},sku-{what},{day}\n" for who, what, day in PURCHASES]
    return sluice.write("log.csv", "who,what,when\n" + "".join(lines))


PLAIN = ["--set=user_column=who", "--set=item_column=what", "--set=time_column=when"]


def test_invoice_lines_are_cleaned_judged_and_named(sluice):
    lines = [f"1,{what},Thé {what},1,{day},2.5,{who}" for who, what, day in PURCHASES]
    for bad in ("C1,9x,n,1,{},1,0", "1,POST,n,1,{},1,0", "1,9x,n,-1,{},1,0", "1,9x,n,1,{},0,0"):
        lines += [bad.format("2023-01-01")]
    lines += ["1,9x,n,1,2023-01-01,1,", "1,0a,typo,1,2023-04-01,1,newcomer"]
    data = sluice.write("log.csv", "\n".join([HEADER, *lines]).encode("cp1252"))
    done = run(sluice, data, "--set=encoding=CP1252", "--set=k=2", "--set=invoice_column=Invoice")
    stages = sluice.record()["stages"]
    assert stages["purchases"]["outputs"]["rows"]["rows"] == len(PURCHASES) + 1
    assert list(stages["quality"]["rounds"]) == MONTHS[12:]
    assert (sluice.metrics()["quality"]["hit@2"], sluice.metrics()["quality"]["miss@2"]) == (1, 0)
    assert sluice.rows("backtest.csv") == [
        {"round": month, "user": str(who), "rank": str(rank), "item": f"{who % 2}{what}"}
        for month in MONTHS[12:]
        for who in range(6)
        for rank, what in enumerate("ab", 1)
    ]
    final = sluice.rows("recommendations.csv")
    assert list(final[0]) == ["user", "rank", "item", "score", "fallback", "name"]
    assert len(final) == 2 * 7
    assert all(row["name"] == f"Thé {row['item']}" for row in final)
    assert done.stderr.count("fit: merged") == 1
    assert "merged 132 rows" in stages["fit"]["rounds"]["2023-01"]["notes"][1]


def test_a_plain_log_needs_no_invoice_price_or_name(sluice):
    done = run(sluice, plain_log(sluice), *PLAIN)
    assert "left out `price " in done.stderr
    assert sluice.metrics()["quality"]["hit@3"] == 1
    assert sluice.rows("recommendations.csv")[0]["item"] == "sku-0a"


def test_another_shops_log_loses_only_what_is_no_purchase(sluice):
    lines = [f"CA-7,SKU{what},n,1,{day},2.5,{who}" for who, what, day in PURCHASES]
    lines += [f",kept,n,1,2023-01-01,{price},0" for price in ("", "n/a", "-", "£0.50", "10 €")]
    lines += [f"1,lost,n,1,2023-01-01,{price},0" for price in ("£0.00", "£-2", "-$2")]
    lines += [f"1,lost,n,1,2023-01-01,1,{who}" for who in ("NULL", "\\N", "Guest")]
    run(sluice, sluice.write("log.csv", "\n".join([HEADER, *lines])), "--set=k=9")
    assert sluice.record()["stages"]["purchases"]["outputs"]["rows"]["rows"] == len(PURCHASES) + 5
    items = {row["item"] for row in sluice.rows("recommendations.csv")}
    assert items == {"SKU0a", "SKU0b", "SKU1a", "SKU1b", "kept"}


@pytest.mark.parametrize("pipeline", ["base", "next-month"])
@pytest.mark.parametrize(
    ("log", "message"),
    [
        ("user,item\na,b\n", "`time_column`"),
        ("user,item,date,price\na,b,2024-01-01,0\n", "no row reaches it"),
    ],
)
def test_a_log_without_dates_or_purchases_is_refused(sluice, pipeline, log, message):
    path = sluice.root / "pipelines" / f"retail-{pipeline}.yaml"
    assert message in run(sluice, sluice.write("log.csv", log), pipeline=path, status=2).stderr


def test_a_sweep_chooses_on_months_before_the_scored_ones(sluice):
    data = plain_log(sluice)
    others = [f"c{who},novelty,{month}-01\n" for who in range(6) for month in MONTHS[15:]]
    kept = [line for line in data.read_text().splitlines(True) if MONTHS[15] not in line]
    data.write_text("".join(kept + others))
    pipeline = sluice.pipeline(
        {"windows": {"scored": 1}},
        extends=str(sluice.root / "pipelines" / "retail-base.yaml"),
        sweep={"metric": "quality.miss@3", "space": {"fit.neighbors": [1, 2]}},
    )
    run(sluice, data, *PLAIN, command="sweep", pipeline=pipeline)
    found = json.loads((sluice.out / "sweep.json").read_text())
    assert (found["metric"]["goal"], found["best"]["score"], found["best"]["test"]) == ("min", 0, 1)


@pytest.mark.parametrize(
    ("change", "hit"),
    [("fit.filter=train.popular", 0.292), ("fit.neighbors=3", 0.554), ("fit.neighbors=20", 0.593)],
)
def test_online_retail_gives_the_reference_figures(sluice, data, change, hit):
    run(
        sluice, data / "online-retail-ii" / "online_retail_ii.csv.gz", "--set", change, "--no-cache"
    )
    stages = sluice.record()["stages"]
    rounds = stages["quality"]["rounds"]
    assert stages["purchases"]["outputs"]["rows"]["rows"] == 788_187
    assert list(rounds) == [f"2011-{month:02}" for month in range(2, 12)]
    assert round(mean(int(each["facts"]["users"]) for each in rounds.values())) == 911
    assert sluice.metrics()["quality"]["hit@3"] == pytest.approx(hit, abs=0.002)
