"""train.stack: what it learns from, what it cannot see, and the model that it saves."""

import shutil
import sys
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
import pytest
from modelling import answers, item, lists, predict, scores, source, train, user
from streams import frames_in, saved

DATED = "user,item,time"
MONTHS = [f"2024-{month:02}" for month in range(1, 9)]
LAST_DAYS = dict(zip(MONTHS, (31, 29, 31, 30, 31, 30, 31, 31), strict=True))


def purchases(seed, months=MONTHS):
    """Customers come in most months, for a few staples and whatever is popular."""
    draws = np.random.default_rng(seed)
    rows = []
    for month in months:
        for who in range(60):
            if draws.random() < 0.75:
                day = f"{month}-{draws.choice([1, 12, LAST_DAYS[month]]):02}"
                staples = [(who * 7 + at) % 40 for at in range(4) if draws.random() < 0.6]
                whims = np.minimum(draws.geometric(0.1, 3), 45)
                rows += [(user(who), item(what), day) for what in [*staples, *whims]]
    return rows


LOG = purchases(0)


def shop(sluice, log=LOG, months=None, **options):
    """Windows of three months, kNN, and a stack on it. The last two months are scored."""
    windows = {"train": 3, "scored": 2, "warm_up": 3, **(months or {})}
    wiring = {"from": {"rows": "rows", "models": "knn"}, "learners": "tree"}
    return {
        "log": source(sluice, "log", log, DATED),
        "rows": {"filter": "clean.windows", "from": "log", **windows},
        "knn": train("user_knn", feedback="rows", repeats=True, neighbors=[3, 10]),
        "fit": train("stack", **(wiring | options)),
    }


def written(stage, path):
    return {"filter": "write.table", "from": stage, "path": path}


def pairs_in(first, last):
    return {(who, what) for who, what, day in LOG if first <= day[:7] <= last}


@pytest.mark.parametrize("test", [1, 2])
def test_labels_are_the_purchases_of_the_latest_whole_periods(sluice, test):
    """The only input tells six items apart, so a tree can do no more than count their labels."""
    offered = [item(what) for what in range(1, 7)]
    scored = len(MONTHS) - test
    tried, bought, everything = 0, Counter(), 0
    for start in (scored - test - 1, scored - test):
        customers = {who for who, _ in pairs_in(MONTHS[start - 2], MONTHS[start - 1])}
        later = {p for p in pairs_in(MONTHS[start], MONTHS[start + test - 1]) if p[0] in customers}
        tried += len({who for who, _ in later})
        bought.update(what for _, what in later if what in offered)
        everything += len(later)
    prior = bought.total() / (tried * len(offered))
    rates = {what: (bought[what] + prior) / (tried + 1) for what in offered}

    old = [
        (user(who), each, "2020-01-01") for at, each in enumerate(offered) for who in range(60 - at)
    ]
    stages = shop(sluice, months={"train": 2, "test": test, "scored": 1, "warm_up": 9})
    stages["old"] = source(sluice, "old", old, DATED)
    stages["knn"] = train("popular", repeats=True) | {"from": "old"}
    stages["fit"] |= {"features": [], "own": 0, "popular": 0, "rounds": 2, "significance": 1}
    got = answers(sluice, stages | {"top": predict("top", k=6)})
    months = f"{MONTHS[scored - test - 1]} to {MONTHS[scored - test]}"
    held = f"the candidates hold {bought.total() / everything:.1%}"
    assert f"from {tried * len(offered)} examples of {months}; {held}" in got["notes"]
    assert {what: s for (_, what), s in scores(got["top"]).items()} == pytest.approx(rates)


@pytest.mark.parametrize("options", [{"windows": 2}, {"refit": 2, "variety": 0.5, "examples": 900}])
def test_changing_later_months_changes_nothing_earlier(sluice, options):
    def rounds_of(log):
        months = {"scored_from": "2024-06", "final": True}
        stages = shop(sluice, log, months, learners=["tree", "network", "boosted"], **options)
        stages["fit"]["trees"] = 10
        truth = {"ranked": "top", "truth": "rows.test"}
        stages |= {
            "top": predict("top", k=3),
            "quality": {"filter": "evaluate.ranking", "from": truth},
            **{f"w{at}": written(each, each) for at, each in enumerate(outputs)},
        }
        sluice.run(stages)
        found = defaultdict(list)
        for name in outputs:
            for line in (sluice.out / name).read_bytes().splitlines():
                found[name, line.split(b",")[0].decode()].append(line)
        for key, each in sluice.record()["stages"]["quality"]["rounds"].items():
            found["means", key] = each.get("metrics")
        return found

    outputs = ("top", "fit.importance", "quality")
    others = [(who, what.replace("i00", "a"), day) for who, what, day in purchases(1, MONTHS[6:])]
    first = rounds_of(LOG)
    second = rounds_of(others + [row for row in LOG if row[2] < "2024-07"])
    alike = {key for key in first if first[key] and first[key] == second[key] and key[1] != "round"}
    june = {(name, "2024-06") for name in (*outputs, "means")}
    assert alike == june | {("top", "2024-07"), ("fit.importance", "2024-07")}


def test_it_learns_that_customers_buy_their_staples(sluice):
    stages = shop(sluice, learners="boosted", trees=20, depth=3, **{"from": "rows"})
    found = lists(answers(sluice, stages | {"top": predict("top", k=2)})["top"][-100:])
    staple = [(int(b[1:]) - 7 * int(a[1:])) % 40 < 4 for a, items in found.items() for b in items]
    assert np.mean(staple) > 0.7  # one item in ten is a staple


def test_each_learner_is_a_signal_and_the_score_is_their_average(sluice):
    stages = shop(sluice, months={"scored": 1}, learners=["tree", "network"])
    stages |= {
        "top": predict("top", k=99),
        "each": predict("top", k=99) | {"signal": ["tree", "network", "average"]},
        "pairs": predict("pairs", pairs="log") | {"signal": "network"},
    }
    got = answers(sluice, stages)
    own = [row for row in got["each"] if row["fallback"] == "0"]
    tree, network, average = (
        scores(row for row in own if row["signal"] == name) for name in stages["each"]["signal"]
    )
    assert tree != network
    assert average == pytest.approx({pair: (tree[pair] + network[pair]) / 2 for pair in tree})
    assert average.items() <= scores(got["top"]).items()
    asked = scores(row for row in got["pairs"] if row["fallback"] == "0")
    assert asked and asked.items() <= network.items()


def test_inputs_are_named_after_their_stages_and_ranked_by_weight(sluice, monkeypatch):
    monkeypatch.setenv("SLUICE_PYTHON", sys.executable)
    stages = shop(
        sluice, months={"scored": 1}, windows=2, features=[], learners=["tree", "network"]
    )
    stages["mine"] = {"filter": sluice.root / "examples/numpy_ease.py", "from": "rows"}
    stages["fit"]["from"]["models"] = ["knn", "mine"]
    sluice.run(stages | {"out": written("fit.importance", "out.csv")})
    rows = sluice.rows("out.csv")
    names = {f"{name}{age}" for name in ("knn.k3", "knn.k10", "mine") for age in ("", "[-1]")}
    assert {row["input"] for row in rows} == names
    shares = [float(row["importance"]) for row in rows]
    assert shares == sorted(shares, reverse=True)
    assert shares == pytest.approx([(float(r["tree"]) + float(r["network"])) / 2 for r in rows])
    assert sum(shares) == pytest.approx(1, abs=1e-5)
    assert f"importance of {rows[0]['input']}" in (sluice.out / "report.html").read_text()


def test_a_model_that_needs_its_program_is_refused(sluice, monkeypatch):
    monkeypatch.setenv("SLUICE_PYTHON", sys.executable)
    stages = shop(sluice)
    stages["mine"] = {"filter": Path(__file__).parent / "saved/program.py", "from": "rows"}
    stages["fit"]["from"]["models"] = ["knn", "mine"]
    assert "'mine': it needs its program to score" in sluice.run(stages, status=2).stderr


def test_a_renamed_model_is_not_taken_from_the_cache(sluice):
    stages = shop(sluice, features=[]) | {"out": written("fit.importance", "out.csv")}
    sluice.run(stages, cache=True)
    stages["fit"]["from"]["models"] = "near"
    stages["near"] = stages.pop("knn")
    sluice.run(stages, cache=True)
    assert {row["input"] for row in sluice.rows("out.csv")} == {"near.k3", "near.k10"}


def test_attributes_are_inputs(sluice):
    """Each month has new items, so only an attribute tells which of them sell on."""
    log, rows = [], []
    for at, month in enumerate(MONTHS):
        day = f"{month}-{LAST_DAYS[month]}"
        rows += [(f"{at}-{what}", what % 2) for what in range(10)]
        log += [(user(who), f"{at}-{what}", day) for who in range(9) for what in range(10)]
        log += [
            (user(who), f"{at - 1}-{what}", day) for who in range(9) for what in (1, 3, 5, 7, 9)
        ]
    stages = shop(sluice, log, {"train": 1, "scored": 1}, features=[])
    stages["items"] = source(sluice, "items", rows, "item,lasting", **{"as": "items"})
    stages["fit"]["from"] = {"rows": "rows", "items": "items"}
    got = answers(sluice, stages | {"top": predict("top", k=10)})["top"]
    score = {what: value for (_, what), value in scores(got).items()}
    assert score["6-1"] > score.get("6-0", 0) + 0.3

    # A dated row counts from its day on, and the last cut-off is 1 August.
    def scores_with(day):
        dated = [(name, 0, "2023-01-01") for name, _ in rows]
        dated += [(name, 1, day if name[0] == "6" else "2023-06-01") for name, on in rows if on]
        how = {"as": "items", "types": {"time": "time"}}
        items = source(sluice, "items", dated, "item,lasting,time", **how)
        got = answers(sluice, stages | {"items": items, "top": predict("top", k=15)})["top"]
        return {what: value for (_, what), value in scores(got).items()}

    assert scores_with("2024-07-31")["6-1"] > scores_with("2024-08-01")["6-1"] + 0.3

    stages["items"] = source(sluice, "items", rows + rows[5:6], "item,lasting", **{"as": "items"})
    assert (
        "two rows for the item '0-5'"
        in sluice.run(stages | {"rows": stages["rows"] | {"warm_up": 9}}, status=2).stderr
    )


def test_threads_change_nothing(sluice):
    log = [(f"{who}-{copy}", what, day) for who, what, day in LOG for copy in range(30)]
    stages = shop(sluice, log, negative_share=0.5, examples=3000) | {"top": predict("top", k=2)}
    one, two = (answers(sluice, stages, "--threads", threads) for threads in (1, 2))
    assert "to keep within `examples`" in one["notes"]
    assert one["top"] == two["top"]


@pytest.fixture
def trained(sluice):
    """Saves a stack over two windows of two models, and gives its lists from the final round."""
    stages = shop(sluice, months={"final": True}, windows=2, variety=0.5)
    stages["als"] = train("ials", factors=4, epochs=2)
    stages["fit"]["from"]["models"] = ["knn", "als"]
    stages["fit"] |= {"learners": ["boosted", "network"], "trees": 10}
    stages["save"] = {"filter": "write.model", "from": "fit"}
    rows = answers(sluice, stages | {"top": predict("top")})["top"]
    shutil.copy(sluice.out / "model.sluice", sluice.folder)
    return [row for row in rows if row.pop("round") == "final"]


LOADED = {"fit": {"filter": "ingest.model", "path": "model.sluice"}}


def test_the_saved_model_answers_as_it_did_and_reads_dated_histories(sluice, trained):
    own = [row for row in LOG if row[0] == user(3)]
    new = [
        *(("again", what, day) for _, what, day in own),
        ("stale", item(30), "2024-06-02"),
        ("fresh", item(30), "2024-08-31"),
        ("undated", item(30), ""),
        ("later", item(30), "2025-01-01"),
    ]
    stages = LOADED | {
        "asked": source(sluice, "asked", [(row["user"], row["item"]) for row in trained]),
        "log": source(sluice, "log", LOG, DATED),
        "new": source(sluice, "new", new, DATED),
        "top": predict("top"),
        "pairs": predict("pairs", pairs="asked"),
        "supplied": predict("top", users="asked", history="log"),
        "newcomers": predict("top", users="new", history="new"),
    }
    got = answers(sluice, stages)
    assert got["top"] == trained
    assert [row["score"] for row in got["pairs"]] == [row["score"] for row in trained]
    assert got["supplied"] == trained
    assert {row["fallback"] for row in got["newcomers"]} == {"0"}
    assert set(lists(got["newcomers"])["again"][:2]) <= {what for _, what, _ in own}
    found = defaultdict(list)
    for row in got["newcomers"]:
        found[row["user"]].append((row["item"], row["score"]))
    assert found["fresh"] == found["undated"] == found["later"] != found["stale"]


def tensors_of(frames):
    """Each tensor's name, and its frames."""
    found = {}
    for frame in frames[2:-1]:
        if frame["frame"] == "tensor":
            name = frame["name"]
        found.setdefault(name, []).append(frame)
    return found


def test_an_unsound_saved_stack_is_refused(sluice, trained):
    frames = frames_in((sluice.folder / "model.sluice").read_bytes())
    whole = tensors_of(frames)

    def refusal(tensors):
        body = [
            {**frame, "name": name} if "name" in frame else frame
            for name, own in tensors.items()
            for frame in own
        ]
        sluice.write("model.sluice", saved([*frames[:2], *body, frames[-1]]))
        return sluice.run(LOADED | {"top": predict("top")}, status=2).stderr

    def without(branch, tensors=whole):
        return {name: own for name, own in tensors.items() if not name.startswith(branch)}

    assert "weights/learners/0/kind" in refusal(without("weights/learners"))
    assert "importance" in refusal(without("weights/bases/1"))
    assert "weights/diaries" in refusal(without("weights/diaries"))
    assert "weights/companions" in refusal(without("weights/companions"))
    assert "before its cut-off" in refusal(without("period"))
    nested = whole
    for _ in range(4):
        inner = {f"weights/bases/0/0/model/{name}": own for name, own in nested.items()}
        nested = without("weights/bases/0/0/model/") | inner
    assert "more than 4 deep" in refusal(nested)


def test_a_stack_can_stand_on_a_stack(sluice):
    stages = shop(sluice, months={"scored": 4, "warm_up": 1})
    stages["inner"] = stages.pop("fit")
    stages["late"] = stages["rows"] | {"scored": 1, "warm_up": 4}
    stages["fit"] = train("stack", learners="tree", features=[])
    stages["fit"]["from"] = {"rows": "late", "models": "inner"}
    stages["august"] = {"filter": "clean.keep", "from": "log", "where": "time < 2024-08-01"}
    asked = {"top": predict("top"), "supplied": predict("top", history="august")}
    got = answers(sluice, stages | asked)
    assert "passed over 2024-04" in got["notes"]
    assert scores(got["top"]).items() <= scores(got["supplied"]).items()
    assert got["top"][0]["fallback"] == "0"


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"from": "log"}, "run the pipeline retail-next-month"),
        ({"learners": []}, "`learners` is empty"),
        ({"learners": ["tree", "tree"]}, "names tree twice"),
        ({"learners": "forest"}, "unknown value 'forest'"),
        ({"from": "rows", "features": []}, "has no inputs"),
        ({"from": "rows", "windows": 2}, "nothing feeds `models`"),
        ({"from_models": 0, "own": 0, "popular": 0}, "has no candidates"),
    ],
)
def test_what_cannot_work_is_refused_before_running(sluice, changes, cause):
    assert cause in sluice("check", sluice.pipeline(shop(sluice, **changes)), status=2).stderr


@pytest.mark.parametrize(
    ("stage", "changes", "cause"),
    [
        ("rows", {"warm_up": 0}, "a `warm_up` of 1 or more"),
        ("rows", {"train": 1, "test": 2, "step": 2}, "no window holds"),
        ("fit", {"windows": 4}, "needs 4 earlier rounds"),
        ("fit", {"from": {"rows": "rows.test"}}, "not before the round's cut-off"),
        ("knn", {"from": "log"}, "'knn' may have learned from the months"),
        ("knn", {"from": "rows.test"}, "'knn' may have learned from the months"),
    ],
)
def test_a_leak_or_too_little_past_is_refused(sluice, stage, changes, cause):
    stages = shop(sluice) | {"top": predict("top")}
    stages[stage] |= changes
    assert cause in sluice.run(stages, status=2).stderr


def test_a_log_without_returning_customers_is_refused(sluice):
    log = [(f"{who}-{day[:7]}", what, day) for who, what, day in LOG]
    assert "no customer of a window bought" in sluice.run(shop(sluice, log), status=2).stderr


def test_recommend_points_to_the_ready_pipeline(sluice):
    path = source(sluice, "log", LOG, DATED)["path"]
    said = sluice("recommend", path, "--model", "stack", status=2).stderr
    assert "the pipeline retail-next-month" in said
