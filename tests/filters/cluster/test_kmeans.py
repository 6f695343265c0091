import json
from pathlib import Path

import numpy as np
import pytest
from kmeans_reference import CASES, case

EXPECTED = json.loads(Path(__file__).with_name("kmeans.json").read_text())
LINE = "id,x\na,0\nb,2\nc,10\nd,12\n"


def dense(rows):
    lines = [",".join(map(repr, [at, *row])) for at, row in enumerate(rows.tolist())]
    return "\n".join([",".join(["id", *(f"f{at}" for at in range(rows.shape[1]))]), *lines]) + "\n"


def sparse(rows):
    cells = [f"{row},,\n" for row in range(len(rows))]
    cells += [f"{row},f{at},{rows[row, at]:.17g}\n" for at, row in np.argwhere(rows.T)]
    return "id,feature,value\n" + "".join(cells)


def labels(rows):
    return " ".join(str(row["cluster"]) for row in rows)


@pytest.mark.parametrize("form", [dense, sparse, lambda rows: dense(rows + 1e9)])
@pytest.mark.parametrize("name", CASES)
def test_it_equals_scikit_learn_from_the_same_start(alone, name, form):
    rows, start = case(name)
    inputs = {"rows": form(rows), "from_centres": form(start)}
    rounds, tolerance = CASES[name][3:]
    done = alone("cluster.kmeans", inputs, ["clusters"], rounds=rounds, tolerance=tolerance)
    assert labels(done["clusters"]) == EXPECTED[name]["labels"]
    assert done.metrics["inertia"] == pytest.approx(EXPECTED[name]["inertia"], rel=1e-5)


def test_a_worked_example(alone, sluice):
    inputs = {"rows": LINE, "from_centres": "id,x\np,0\nq,2\n"}
    done = alone("cluster.kmeans", inputs, ["clusters", "distances", "centres"])
    assert done["centres"] == [{"id": "0", "x": 1}, {"id": "1", "x": 11}]
    assert labels(done["clusters"]) == "0 0 1 1"
    assert [row["distance"] for row in done["clusters"]] == pytest.approx([1 / 11] * 4)
    distances = [[row["distance_0"], row["distance_1"]] for row in done["distances"]]
    assert np.allclose(distances, np.array([[1, 11], [1, 9], [9, 1], [11, 1]]) / 11)
    assert done.metrics == {"inertia": 4}
    assert done.facts == {"size of cluster 0": "2", "size of cluster 1": "2", "clusters": "2"}
    assert sluice.record()["stages"]["it"]["rounds"][""]["curves"]["inertia"] == [[1, 56], [2, 4]]


def test_new_rows_go_to_the_same_centres_now_and_from_a_file(sluice):
    def read(name, text):
        return {"filter": "ingest.table", "path": sluice.write(name, text), "as": "table"}

    assign = {
        "new": read("new.csv", "other,id,x\n1,e,6.5\n1,f,-50\n"),
        "placed": {"filter": "cluster.kmeans", "from": {"rows": "new", "fitted": "fit.fitted"}},
        "save": {"filter": "write.table", "from": "placed", "path": "new.csv"},
    }
    learn = {
        "old": read("old.csv", LINE),
        "start": read("start.csv", "id,x\np,0\nq,2\n"),
        "fit": {"filter": "cluster.kmeans", "from": {"rows": "old", "from_centres": "start"}},
        "keep": {"filter": "write.fitted", "from": "fit.fitted", "path": "centres.sluice"},
    }
    assert "passed over the column 'other'" in sluice.run(learn | assign).stderr
    now = sluice.rows("new.csv")
    assert labels(now) == "1 0"
    assert [float(row["distance"]) for row in now] == pytest.approx([4.5 / 11, 1])
    file = (sluice.out / "centres.sluice").rename(sluice.folder / "centres.sluice")
    later = assign | {"fit": {"filter": "ingest.fitted", "path": file}}
    sluice.run(later)
    assert sluice.rows("new.csv") == now

    for text, message in [
        ("id,y\ne,1\n", "unknown column 'x'"),
        ("id,feature,value\ne,x,1\n", "those of the fit were dense"),
    ]:
        assert message in sluice.run(later | {"new": read("bad.csv", text)}, status=2).stderr
    later["placed"] = later["placed"] | {"filter": "features.scale"}
    assert "comes from cluster.kmeans" in sluice.run(later, status=2).stderr


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("id,x\na,1\nb,2\n", "k is 3, above the number of rows, 2"),
        ("id,x\na,0\nb,-0\nc,1\nd,1\n", "above the number of different rows, 2 of 4"),
        ("id,feature,value\na,,\nb,x,0\nc,x,1\n", "above the number of different rows, 2 of 3"),
        ("id,x\n", "no rows"),
        ("id,x,y\na,1,2\nb,3,\n", "the id 'b' has NaN or no value for 'y'"),
        ("id,feature,value\na,x,\n", "the id 'a' has NaN or no value for 'x'"),
        ("id,x\na,NaN\n", "'NaN', which is not a number"),
        ("id,x\na,1\nb,2\nc,1e300\n", "the id 'c' has 1e+300 for 'x', which is too large"),
        ("id,x\na,1\nb,2\nc,1e30\n", "scale the features"),
        ("id,x\na,1\na,2\n", "the id 'a' has two vectors"),
        ("id,feature,value\na,,\nb,,\nc,,\n", "no features"),
    ],
)
def test_what_cannot_be_clustered_is_refused(alone, rows, message):
    assert message in alone("cluster.kmeans", {"rows": rows}, ["clusters"], k=3, refused=True).notes


@pytest.mark.parametrize(
    ("pipeline", "sets", "expected"),
    [
        ("clusters", [], [{"u0", "u2", "u4"}, {"u1", "u3", "u5"}]),
        ("clusters", ["per=item"], [{"i0", "i2", "i4"}, {"i1", "i3", "i5"}]),
        (
            "clusters-by-words",
            ["items=items.csv", "text=genre"],
            [{"u0", "u2", "u4"}, {"u1", "u3", "u5"}],
        ),
    ],
)
def test_the_ready_pipelines_find_two_camps(sluice, pipeline, sets, expected):
    pairs = [f"u{u},i{i}\n" for u in range(6) for i in range(6) if u != i and u % 2 == i % 2]
    sluice.write("log.csv", "user,item\n" + "".join(pairs))
    sluice.write("items.csv", "item,genre\n" + "".join(f"i{i},g{i % 2}\n" for i in range(6)))
    flags = [word for each in ["data=log.csv", "k=2", *sets] for word in ("--set", each)]
    sluice("run", sluice.root / "pipelines" / f"{pipeline}.yaml", *flags, "--out", sluice.out)
    rows = sluice.rows("clusters.csv")
    camps = [{row["id"] for row in rows if row["cluster"] == each} for each in "01"]
    assert sorted(camps, key=min) == expected


def test_distances_keep_their_ids_over_several_blocks(alone):
    rows = np.random.RandomState(2).standard_normal((700, 2))
    done = alone("cluster.kmeans", {"rows": dense(rows)}, ["distances", "centres"], k=400, rounds=2)
    centres = np.array([[row["f0"], row["f1"]] for row in done["centres"]])
    expected = np.linalg.norm(rows[:, None] - centres, axis=2)
    found = np.array([list(row.values()) for row in done["distances"]], float)
    assert found[:, 0].tolist() == list(range(700))
    assert np.allclose(found[:, 1:], expected / expected.max(), atol=1e-6)
