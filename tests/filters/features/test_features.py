import math
import sys

import pytest

LOG = [
    {"user": "a", "item": "x", "rating": 4},
    {"user": "a", "item": "y", "rating": 3},
    {"user": "b", "item": "y", "rating": 2},
]


def vectors(rows):
    found = {row["id"]: {} for row in rows}
    for row in rows:
        if row["feature"] is not None:
            found[row["id"]][row["feature"]] = pytest.approx(float(row["value"]), rel=1e-6)
    return found


def words(alone, text, **options):
    return vectors(alone("features.words", {"rows": text}, **options)["rows"])


def test_tf_idf_over_several_rows_and_columns(alone):
    text = "item,genre,tag\n1,Drama|War,war\n1,,sad\n2,Drama,\n3,,\n"
    rare, common = 1 + math.log(4 / 2), 1 + math.log(4 / 3)
    length = math.hypot(common, 2 * rare, rare)
    first = {"drama": common / length, "war": 2 * rare / length, "sad": rare / length}
    assert words(alone, text) == {"1": first, "2": {"drama": 1}, "3": {}}
    assert words(alone, text, weights="binary", columns=["tag"])["1"] == {"war": 1, "sad": 1}
    assert words(alone, text, weights="counts", least_rows=2)["1"] == {"drama": 1}
    assert words(alone, text, weights="counts", most_words=1, ignore=["DRAMA"])["1"] == {"sad": 1}


def test_words_in_any_script(alone):
    cases = {
        "Straße STRASSE \uff21\uff22 ab": {"strasse": 2, "ab": 2},
        "Cafe\u0301 café co\u00adop sci-fi": {"café": 2, "coop": 1, "sci": 1, "fi": 1},
        "제주 집": {"제주": 1, "집": 1},
        "हिन्दी फ़िल्म!": {"हिन्दी": 1, "फ़िल्म": 1},
        "東京都。猫 3D映画": {"東京": 1, "京都": 1, "猫": 1, "3d": 1, "映画": 1},
        "ｶﾞﾝﾀﾞﾑ": {"ガン": 1, "ンダ": 1, "ダム": 1},
        "หนังดี": {"หนั": 1, "นัง": 1, "งดี": 1},
        "?! 😀": {},
    }
    text = "item,text\n" + "".join(f"{each},{each}\n" for each in cases)
    assert words(alone, text, weights="counts") == cases


def test_a_separator_keeps_terms_whole(alone):
    found = words(alone, "item,g\n1,Sci-Fi| Film Noir ||sci-fi|\n", weights="counts", separator="|")
    assert found == {"1": {"sci-fi": 2, "film noir": 1}}


def test_new_text_gets_the_fitted_vocabulary(sluice):
    stages = {
        name: {"filter": "ingest.table", "path": sluice.write(f"{name}.csv", text), "as": "table"}
        for name, text in [("old", "item,t\n1,a b\n2,a\n"), ("new", "item,t\n3,b a z\n")]
    }
    stages["fit"] = {"filter": "features.words", "from": "old"}
    stages["use"] = {"filter": "features.words", "from": {"rows": "new", "fitted": "fit.fitted"}}
    stages["save"] = {"filter": "write.table", "from": "use", "path": "out.csv"}
    sluice.run(stages)
    rare = 1 + math.log(3 / 2)
    length = math.hypot(1, rare)
    assert vectors(sluice.rows("out.csv")) == {"3": {"a": 1 / length, "b": rare / length}}


def test_tastes_from_ratings(alone):
    def tastes(**options):
        return vectors(alone("features.tastes", {"rows": LOG}, **options)["rows"])

    assert tastes() == {"a": {"x": 0.8, "y": 0.6}, "b": {"y": 1}}
    assert tastes(centre=True, unit=False) == {"a": {"x": 0.5, "y": -0.5}, "b": {}}
    assert tastes(per="item", unit=False) == {"x": {"a": 4}, "y": {"a": 3, "b": 2}}


@pytest.mark.parametrize(
    "items", ["id,p,q\nz,9,9\ny,0,7\nx,7,7\n", "id,feature,value\ny,q,7\nz,p,9\nx,p,7\nx,q,7\n"]
)
def test_tastes_from_the_items_vectors(alone, items):
    log = [*LOG, {"user": "c", "item": "unknown", "rating": 5}]
    done = alone("features.tastes", {"rows": log, "vectors": items}, unit=False)
    assert vectors(done["rows"]) == {"a": {"p": 4, "q": 7}, "b": {"q": 7}, "c": {}}
    assert "dropped 1 row whose item has no vector" in done.notes


def test_scaling_counts_what_is_left_out_as_zero(alone):
    text = "id,feature,value\na,p,4\nb,p,1\nb,q,-1\nc,q,3\na,r,5\nb,r,6\nc,r,7\n"
    found = vectors(alone("features.scale", {"rows": text})["rows"])
    assert found == {"a": {"p": 1, "q": 0.25}, "b": {"p": 0.25, "r": 0.5}, "c": {"q": 1, "r": 1}}
    text = "id,far,flat\na,1000000001,3\nb,1000000002,3\nc,1000000005,3\n"
    rows = alone("features.scale", {"rows": text})["rows"]
    assert [(row["far"], row["flat"]) for row in rows] == [(0, 0), (0.25, 0), (1, 0)]


def test_columns_become_vectors(alone):
    text = "name,x,y\np,1,2.5\nq,3,4\n"
    named = alone("features.columns", {"rows": text}, id="name")["rows"]
    assert named == [{"id": "p", "x": 1, "y": 2.5}, {"id": "q", "x": 3, "y": 4}]
    assert alone("features.columns", {"rows": "userId,x\n7,1\n"})["rows"] == [{"id": "7", "x": 1}]
    numbered = alone("features.columns", {"rows": text}, columns=["y"])["rows"]
    assert numbered == [{"id": "1", "y": 2.5}, {"id": "2", "y": 4}]


@pytest.mark.parametrize(
    ("name", "inputs", "options", "message"),
    [
        ("columns", {"rows": "name,x\np,1\n"}, {}, "column 'name' holds 'p'"),
        ("words", {"rows": "item,t\n1,?\n"}, {}, "there are no words in t"),
        ("words", {"rows": "item,t\n1,a\n"}, {"least_rows": 2}, "lower `least_rows`"),
        ("tastes", {"rows": LOG, "vectors": "id,p\nz,1\n"}, {}, "no item of `rows` has a vector"),
        ("tastes", {"rows": LOG}, {"feedback": "binary", "centre": True}, "needs ratings"),
    ],
)
def test_refusals(alone, name, inputs, options, message):
    assert message in alone(f"features.{name}", inputs, refused=True, **options).notes


@pytest.mark.parametrize(
    "text", ["id,p,q\na,0,2\nb,0,0\nc,3,1\n", "id,feature,value\na,q,2\nb,,\nc,p,3\nc,q,1\n"]
)
def test_python_reads_and_writes_vectors(alone, sluice, monkeypatch, text):
    monkeypatch.setenv("SLUICE_PYTHON", sys.executable)
    program = """import sluice
def copy(stage):
    found = sluice.Features.of(stage.read())
    values = found.values.toarray() if hasattr(found.values, "indptr") else found.values
    order = [found.names.index(name) for name in "pq"]
    assert list(found.ids) == list("abc")
    assert values[:, order].tolist() == [[0, 2], [0, 0], [3, 1]]
    stage.emit(found.table())
sluice.run(copy, inputs={"rows": "features"}, outputs={"rows": "features"})
"""
    rows = alone(str(sluice.write("copy_vectors.py", program)), {"rows": text})["rows"]
    if "feature" in text:
        assert vectors(rows) == {"a": {"q": 2}, "b": {}, "c": {"p": 3, "q": 1}}
    else:
        assert [list(row.values()) for row in rows] == [["a", 0, 2], ["b", 0, 0], ["c", 3, 1]]
