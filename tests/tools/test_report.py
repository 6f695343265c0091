"""The report: what a run sets aside for it, and its pages as a browser shows them."""

import itertools
import json
import re

import pytest
from browser import having, load, sections, table, text

MARKUP = "</script><!--<script><img src=x onerror=alert(1)>&amp;\"'"


def recommending(source, **more):
    return {
        "log": source,
        "fit": {"filter": "train.popular", "from": "log"},
        "top": {"filter": "predict.top", "from": "fit"},
        **more,
    }


def judging(**fit):
    return {
        "log": {"filter": "ingest.sample", "users": 120, "rows": 3000},
        "split": {"filter": "clean.split", "from": "log"},
        "fit": {"filter": "train.ials", "from": "split.train", "factors": 4, "epochs": 3, **fit},
        "top": {"filter": "predict.top", "from": {"model": "fit", "users": "split.test"}},
        "quality": {"filter": "evaluate.ranking", "from": {"ranked": "top", "truth": "split.test"}},
    }


def sampled(sluice):
    lists = sluice.record()["stages"]["top"]["sample"]["lists"]
    return [{"user": each["user"], **place} for each in lists for place in each["items"]]


def sampled_names(sluice):
    return {place["item"]: place.get("name") for place in sampled(sluice)}


@pytest.fixture
def named_log(sluice):
    rows = ["b,x,Typo", "c,x,Tea", "d,x,Tea", "e,x,", "f,x,", "g,x,", "a,y,", "h,z,One", "i,z,Two"]
    sluice.write("log.csv", "\n".join(["user,item,name", *rows]))
    return recommending({"filter": "ingest.table", "path": "log.csv", "keep": "name"})


def test_samples_are_the_top_of_the_first_lists_of_the_last_round(sluice):
    stages = judging()
    stages["split"].update(by="folds", folds=2)
    stages["top"]["k"] = 25
    sluice.run({**stages, "save": {"filter": "write.table", "from": "top", "path": "top.csv"}})
    rows = [row for row in sluice.rows("top.csv") if row["round"] == "2" and int(row["rank"]) <= 10]
    assert [(place["user"], place["rank"], place["item"]) for place in sampled(sluice)] == [
        (row["user"], int(row["rank"]), row["item"]) for row in rows[:60]
    ]


def test_an_item_gets_its_most_frequent_name_from_the_cache_too(sluice, named_log):
    for cache, cached in [(False, False), (True, False), (True, True)]:
        sluice.run(named_log, cache=cache)
        assert sluice.record()["stages"]["log"]["cached"] == cached
        assert sampled_names(sluice) == {"x": "Tea", "y": None, "z": "One"}


def test_an_item_is_not_named_after_one_of_its_customers(sluice, named_log):
    rows = [f"{who},{what},Mrs {who}" for who in "abc" for what in "xy"]
    sluice.write("log.csv", "\n".join(["user,item,name", *rows, "d,z,Tea"]))
    sluice.run(named_log)
    assert sampled_names(sluice) == {"x": None, "y": None, "z": "Tea"}


def test_damaged_names_in_the_cache_are_made_again(sluice, named_log):
    sluice.run(named_log, cache=True)
    [names] = (sluice.folder / ".cache").rglob("*.16")
    names.write_bytes(names.read_bytes().replace(b"Tea", b"Tee"))
    sluice.run(named_log, cache=True)
    assert sampled_names(sluice)["x"] == "Tea"


def test_names_come_from_a_stream_that_nothing_reads_if_its_catalogue_is_the_same(sluice):
    sluice.write("log.csv", "user,item\na,x\nb,y\n")
    sluice.write("films.csv", "item,title\nx,Alien\nunlisted,Private\n")
    sluice.write("books.csv", "item,title\ny,Emma\n")
    items = {"filter": "ingest.table", "as": "items"}
    films, books = (
        {**items, "path": "films.csv"},
        {**items, "path": "books.csv", "catalogue": "book"},
    )
    sluice.run(
        recommending({"filter": "ingest.table", "path": "log.csv"}, films=films, books=books)
    )
    assert sampled_names(sluice) == {"x": "Alien", "y": None}
    assert "Private" not in (sluice.out / "report.html").read_text()


def test_the_page_refers_to_nothing_outside_it(sluice, named_log):
    sluice.run(named_log)
    page = (sluice.out / "report.html").read_text()
    assert "default-src 'none'" in page
    assert not re.search(r"https?:|\b(src|href)=|@import|url\(", page)


def stage_boxes(page):
    return {
        text(having(box, "name")[0]): [float(at) for at in box.get("transform")[10:-1].split()]
        for box in having(page, "stage")
    }


def check_drawing(page, edges):
    boxes = stage_boxes(page)
    for (x1, y1), (x2, y2) in itertools.combinations(boxes.values(), 2):
        assert abs(x1 - x2) > 168 or abs(y1 - y2) > 64
    tips = [text(edge) for edge in having(page, "edge") if text(edge)]
    assert len(tips) == edges
    for source, reader in (tip.split(".")[0].split(" to ") for tip in tips):
        assert boxes[source][1] < boxes[reader][1]


def test_a_run_with_rounds_and_many_stages(sluice):
    stages = judging()
    stages["liked"] = {"filter": "clean.keep", "from": "log", "where": "rating >= 2"}
    stages["split"].update({"by": "folds", "folds": 3, "from": "liked"})
    sluice.run(stages, cache=True)
    for name in "abc":
        ranked = {"model": f"fit_{name}", "users": "split.test"}
        judged = {"ranked": f"top_{name}", "truth": "split.test"}
        stages[f"fit_{name}"] = {"filter": "train.popular", "from": "split.train"}
        stages[f"top_{name}"] = {"filter": "predict.top", "from": ranked}
        stages[name] = {"filter": "evaluate.ranking", "from": judged}
    sluice.run(stages, cache=True)
    record = sluice.record()["stages"]
    page = load(sluice.out / "report.html")
    shown = sections(page)

    assert {row["stage"]: row["ndcg@10"] for row in table(shown["Metrics"])} == {
        name: f"{values['ndcg@10']:.4f}" for name, values in sluice.metrics().items()
    }
    assert set(stage_boxes(page)) == set(stages)
    check_drawing(page, edges=22)
    assert len(having(page, "cached")) == 6
    kept = record["liked"]["outputs"]["rows"]["rows"]
    assert {"rows: 3,000", f"{kept:,} rows"} <= {text(label) for label in having(page, "flow")}
    curves = shown["Learning curves"].findall(".//polyline")
    assert [len(curve.get("points").split()) for curve in curves] == [3, 3, 3]
    assert [row["hit@10"] for row in table(shown["Metrics per round"])[:3]] == [
        f"{record['quality']['rounds'][key]['metrics']['hit@10']:.4f}" for key in "123"
    ]
    assert table(shown["Rows dropped or changed"])[0] == {
        "stage": "liked",
        "what happened": f"dropped {3000 - kept:,} rows failing `rating >= 2`",
        "share": f"{(3000 - kept) / 30:.1f}%",
    }
    assert "failing" not in text(shown["Notes"])


def test_users_text_stays_text_and_empty_sections_are_left_out(sluice):
    rows = [{"user": f"u{MARKUP}", "item": "plain", "name": "Plain"}]
    rows.append({"user": "v", "item": f"i{MARKUP}", "name": f"n{MARKUP}"})
    log = sluice.write(f"p{MARKUP}.jsonl", "".join(json.dumps(row) + "\n" for row in rows))
    sluice.write("strangers.csv", f'user\n"s{MARKUP.replace(chr(34), chr(34) * 2)}"\n')
    stages = {
        "__proto__": {"filter": "ingest.table", "path": log, "keep": "name"},
        "1": {"filter": "ingest.table", "path": "strangers.csv", "as": "users"},
        "constructor": {"filter": "train.item_knn", "from": "__proto__"},
        "top": {"filter": "predict.top", "from": {"model": "constructor", "users": "1"}},
    }
    pipeline = {"name": f"t{MARKUP}", "description": f"d{MARKUP}", "stages": stages}
    sluice(
        "run", sluice.write("marked.json", json.dumps(pipeline, default=str)), "--out", sluice.out
    )
    page = load(sluice.out / "report.html")
    shown = sections(page)

    assert len(list(page.iter("script"))) == 2
    assert page.find(".//img") is None
    assert text(page.find(".//h1")) == f"t{MARKUP}"
    assert f"d{MARKUP}" in text(page.find(".//header"))
    assert f"User s{MARKUP}" in text(shown["Sample recommendations"])
    assert f"n{MARKUP} i{MARKUP} fallback" in map(text, having(page, "item"))
    assert log.name in text(shown["Notes"])
    assert f"{log}{sluice.record()['inputs'][str(log)]}" in text(shown["Options and inputs"])
    check_drawing(page, edges=3)
    assert not {"Metrics", "Learning curves", "Metrics per round"} & set(shown)


def test_one_round_has_no_spread_and_replicas_are_shown(sluice):
    stages = judging()
    stages["split"]["final"] = True
    stages["top"]["replicas"] = 2
    sluice.run(stages)
    page = load(sluice.out / "report.html")
    assert "Metrics per round" not in sections(page)
    assert ["3 processes" in text(box) for box in having(page, "stage")].count(True) == 1


def test_a_sweep(sluice):
    sweep = {
        "method": "halving",
        "budget": {"option": "fit.epochs", "min": 1, "max": 3},
        "space": {"fit.l2": {"min": 0.1, "max": 10, "log": True, "steps": 3}},
    }
    sluice("sweep", sluice.pipeline(judging(), sweep=sweep), "--out", sluice.out)
    results = json.loads((sluice.out / "sweep.json").read_text())
    shown = sections(load(sluice.out / "report.html"))

    best = results["best"]
    assert list(map(text, having(shown["Winner"], "value"))) == [
        f"{best['test']:.4f}",
        f"{best['score']:.4f}",
    ]
    ranked = sorted(results["trials"], key=lambda trial: trial["rank"])
    assert [(row["trial"], row["ndcg@10"]) for row in table(shown["Trials"])] == [
        (str(trial["number"]), f"{trial['score']:.4f}") for trial in ranked
    ]
    dots = having(shown["Score against each option"], "dot")
    low, middle, high = sorted({float(dot.get("cx")) for dot in dots})
    assert middle - low == pytest.approx(high - middle)  # as 0.1, 1 and 10 lie on a log axis
    highest = min(dots, key=lambda dot: float(dot.get("cy")))
    assert f"{max(trial['score'] for trial in ranked):.4f}" in text(highest)
    assert [row["trials"] for row in table(shown["Halving rungs"])] == ["3", "1"]
    assert "The winner on test data" in shown


def test_a_comparison_shows_its_notes(sluice):
    sluice("compare", sluice.pipeline(judging()), "--try", "split.validation=0.2", "--out", "out")
    shown = sections(load(sluice.out / "report.html"))
    assert "has other training rows" in text(shown["Metrics"])


def test_a_comparison(sluice):
    folders = [sluice.folder / "base", sluice.folder / "<img src=x>"]
    for folder, factors in zip(folders, [1, 8], strict=True):
        sluice("run", sluice.pipeline(judging(factors=factors)), "--out", folder)
    sluice("compare", *folders, "--metric", "ndcg@10", "--seeds", 2, "--out", sluice.out)
    base, other = json.loads((sluice.out / "comparison.json").read_text())["runs"]
    result = other["metrics"]["ndcg@10"]
    page = load(sluice.out / "report.html")
    shown = sections(page)

    assert page.find(".//img") is None
    assert [row["run"] for row in table(shown["Metrics"])] == [base["name"], other["name"]]
    assert "fit.factors 8" in text(shown["What differed"])
    [test] = table(shown["Tests"])
    assert test["verdict"] == result["verdict"]
    assert float(test["adjusted p"].lstrip("< ")) == pytest.approx(result["p_adjusted"], abs=1e-4)
    bar = having(shown["Intervals"], "span")[-1]
    zero = having(shown["Intervals"], "reference")[-1]
    low, high, origin = (float(at[:-1]) for at in [bar.get("x1"), bar.get("x2"), zero.get("x1")])
    expected_low, expected_high = result["difference_interval"]
    assert (low - origin) / (high - origin) == pytest.approx(expected_low / expected_high)
    assert len(having(shown["Spread over seeds"], "dot")) == 4


def test_graphs_are_drawn_with_their_names_as_text(sluice):
    name = MARKUP.replace('"', '""')
    rows = [f'a,"{name}",4', "a,y,2", *(f"b,i{item},1" for item in range(12))]
    sluice.write("log.csv", "\n".join(["user,item,joy", *rows]))
    sluice.run(
        {
            "log": {"filter": "ingest.table", "path": "log.csv", "keep": "joy"},
            "cliques": {"filter": "graph.clique", "from": "log", "weight": "joy"},
            "stars": {"filter": "graph.star", "from": "log", "values": "joy"},
            "whole": {"filter": "graph.bipartite", "from": "log"},
        }
    )
    found = sections(load(sluice.out / "report.html"))
    assert "Sample recommendations" not in found
    figures = list(found["Graphs"].iter("figure"))
    sizes = [(len(having(each, "node")), len(list(each.iter("line")))) for each in figures]
    assert sizes == [(2, 1), (10, 45), (3, 2), (10, 9), (9, 7)]
    assert text(next(figures[0].iter("line"))) == f"{MARKUP} – y\nweight: 3"  # noqa: RUF001
    assert text(figures[1].find("figcaption")) == "User b · in part"
