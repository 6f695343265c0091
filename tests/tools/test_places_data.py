"""pipelines/places.yaml from the files to the graphs, on invented files."""

import collections
import csv
import re
import statistics
import struct
import subprocess
import sys

import numpy as np
import pytest

CP949 = "encodings={방문지정보_A.csv: CP949}"
PRIVATE = ["VISIT_AREA_NM", "ROAD_NM_ADDR", "LOTNO_ADDR", "X_COORD", "Y_COORD"]
PUBLIC_KINDS = {str(kind) for kind in [*range(1, 9), *range(10, 14)]}


def generate(root, folder, *flags):
    command = [sys.executable, root / "tools/travel_log.py", folder, "--travellers", "240", *flags]
    return subprocess.run(command, capture_output=True, text=True, check=False)


@pytest.fixture
def log(sluice):
    assert generate(sluice.root, sluice.folder / "log", "--cp949").returncode == 0
    return sluice.folder / "log"


def visit_rows(log):
    for path in sorted(log.rglob("tn_visit*")):
        encoding = "cp949" if path.stem.endswith("_A") else "utf-8"
        yield from csv.DictReader(path.read_text(encoding).splitlines())


def is_public(row):
    homely = re.search("^집$|아파트|오피스텔", row["VISIT_AREA_NM"])
    return row["VISIT_AREA_TYPE_CD"] in PUBLIC_KINDS and not homely


def run(sluice, *tables, status=0, more=None):
    """Runs the pipeline's stages up to the graphs, and writes the named outputs."""
    places = sluice.root / "pipelines/places.yaml"
    names = re.findall(r"^  (\w+):", places.read_text().partition("\nstages:")[2], re.MULTILINE)
    stages = dict.fromkeys(names[names.index("export_stars") + 1 :])
    stages |= {
        f"write_{at}": {"filter": "write.table", "from": name, "path": f"{name}.csv"}
        for at, name in enumerate(tables)
    }
    path = sluice.pipeline(stages | (more or {}), extends=places)
    words = ["--set", "data=log", "--set", CP949, "--out", sluice.out]
    return sluice("run", path, *words, status=status).stderr


def test_the_generator_follows_its_seed_and_spares_other_files(sluice, log):
    def contents(folder):
        return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*.csv")}

    for name, seed in [("same", "1"), ("other", "2")]:
        generate(sluice.root, sluice.folder / name, "--cp949", "--seed", seed)
    assert contents(log) == contents(sluice.folder / "same") != contents(sluice.folder / "other")
    widths = {text.split(b"\n")[0].count(b",") + 1 for text in contents(log).values()}
    assert (len(contents(log)), widths) == (24, {23, 10, 36})
    assert "is not empty" in generate(sluice.root, log).stderr


def test_the_clean_tables_are_those_of_a_plain_reading(sluice, log):
    notes = run(sluice, "visits", "places", "filled", "filled.test", "known.test", "new.test")
    public = {
        (row["TRAVEL_ID"], row["VISIT_ORDER"]): row for row in visit_rows(log) if is_public(row)
    }
    owned = {key: row for key, row in public.items() if not key[0].startswith("z")}
    visits = sluice.rows("visits.csv")
    assert (len(visits), len({row["item"] for row in visits})) == (1620, 615)
    assert {(row["trip"], row["order"]): (row["user"], row["item"]) for row in visits} == {
        key: (key[0][2:], row["VISIT_AREA_NM"]) for key, row in owned.items()
    }
    assert re.search(rf"dropped {len(public) - len(owned)} rows? with no match on user", notes)

    spots = collections.defaultdict(collections.Counter)
    learned = [owned[row["trip"], row["order"]] for row in sluice.rows("filled.csv")]
    for row in learned:  # a hidden visit must not even tell where its place is
        if row["X_COORD"]:
            spots[row["VISIT_AREA_NM"]][float(row["Y_COORD"]), float(row["X_COORD"])] += 1
    places = sluice.rows("places.csv")
    assert len(places) == len({row["VISIT_AREA_NM"] for row in learned}) > len(spots)
    assert any(len(seen) > 1 for seen in spots.values())
    for place in places:
        seen = spots[place["item"]]
        spot = place["latitude"] and (float(place["latitude"]), float(place["longitude"]))
        assert seen[spot] == max(seen.values()) if seen else not spot

    parts = [
        sluice.rows(f"{name}.csv") for name in ["filled", "known.test", "filled.test", "new.test"]
    ]
    pairs = [{(row["user"], row["item"]) for row in part} for part in parts]
    assert sum(map(len, parts)) == len(visits)
    assert sum(map(len, pairs)) == len(set().union(*pairs))
    trained, known, histories, new = ({user for user, _ in part} for part in pairs)
    assert known <= trained
    assert new <= histories
    assert not trained & histories
    given = [row["RESIDENCE_TIME_MIN"] for row in learned]
    median = statistics.median(int(stay) for stay in given if stay)
    assert {float(row["stay"]) for row, stay in zip(parts[0], given, strict=True) if not stay} == {
        median
    }


def test_the_manual_joins_the_trip_table(sluice, log):
    run(sluice, "visits")
    without = sluice.rows("visits.csv")
    for path in log.rglob("*.csv"):  # ids that no longer tell whose trip it is
        path.write_bytes(re.sub(rb"\b([a-d])_[a-d](\d{6})", rb"trip\2\1", path.read_bytes()))
    manual = (sluice.root / "docs/travel-log.md").read_text()
    recipe = re.search(r"```yaml\nextends: (.*?)```", manual, re.DOTALL)[1]
    sluice.write("trips.yaml", "extends: pipeline.yaml\n" + recipe.partition("\n")[2])
    sluice("run", "trips.yaml", "--set", "data=log", "--set", CP949, "--out", sluice.out)
    joined = sluice.rows("visits.csv")
    assert [row | {"trip": ""} for row in joined] == [row | {"trip": ""} for row in without]


def leaks(secrets, contents):
    """Those of the secrets, each of 8 bytes or more, that are in any of the contents."""
    whole = b"".join(contents)
    windows = np.ndarray(len(whole) - 7, "<u8", whole, strides=1)
    tails = [int.from_bytes(secret[-8:], "little") for secret in secrets]
    met = set(np.intersect1d(windows, np.array(tails, "<u8")).tolist())
    return {
        each for each, tail in zip(secrets, tails, strict=True) if tail in met and each in whole
    }


def test_no_home_or_address_is_in_any_output_or_the_cache(sluice, log):
    rows = list(visit_rows(log))
    hidden = [row for row in rows if not is_public(row)]
    texts = {row[name] for row in hidden for name in PRIVATE[:3] if len(row[name]) > 5}
    texts.discard("친구/친지집")  # the pipeline itself has this name
    secrets = {text.encode() for text in texts | {row["LOTNO_ADDR"] for row in rows}}
    secrets |= {struct.pack("d", float(row["X_COORD"])) for row in hidden}
    secrets |= {row["X_COORD"].encode() for row in hidden}
    assert any(row["VISIT_AREA_NM"] == row["ROAD_NM_ADDR"] for row in hidden)
    words = ["--set", "data=log", "--set", CP949, "--set", "fit.epochs=1", "--out", sluice.out]
    pipeline = sluice.root / "pipelines/places.yaml"
    notes = sluice("run", pipeline, *words, "--set", "graphml=true").stderr
    assert all((sluice.out / name).exists() for name in ["model.sluice", "stars.graphml"])
    kept = [*sluice.out.rglob("*"), *(sluice.folder / ".cache").rglob("*")]
    assert (
        leaks(secrets, [notes.encode(), *(path.read_bytes() for path in kept if path.is_file())])
        == set()
    )

    # The search can succeed: without the reader's conditions, it finds homes in the cache.
    run(sluice, more={"log": {"drop": "item is missing"}})
    cached = [path.read_bytes() for path in (sluice.folder / ".cache").rglob("*") if path.is_file()]
    assert len(leaks(secrets, cached)) > len(hidden) / 2


HOME = "1,a_a000000,1,SECRET 1,2022-08-01,2022-08-01,SECRET 2,SECRET 3,127.1,37.1,,,,,30,21,,,,,,,"


@pytest.mark.parametrize(
    ("damage", "status"),
    [
        (lambda head, rest: [head, HOME.replace("127.1", "SECRET"), *rest], 0),
        (lambda head, rest: [head, HOME.replace("SECRET 2", "SECRET, 2"), *rest], 0),
        (lambda head, rest: [head, HOME.replace(",21,", ",21.0,"), *rest], 0),
        (lambda head, rest: [head, HOME.replace(",21,", ",SECRET,"), *rest], 0),
        (lambda head, rest: [head, *rest, HOME.replace(",", ";")], 2),
        (lambda head, rest: [head, *rest, HOME[:60]], 2),
        (lambda head, rest: [HOME, *rest], 2),
        (lambda head, rest: [re.sub("[0-9]", "x", HOME), *rest], 2),
        (
            lambda head, rest: [
                head,
                HOME.replace("SECRET 1", '"shop').replace(",21,", ",11,"),
                HOME,
                HOME.replace("SECRET 1", 'cafe"').replace(",21,", ",11,"),
                *rest,
            ],
            0,
        ),
    ],
)
def test_a_damaged_row_of_a_home_is_never_shown(sluice, damage, status):
    generate(sluice.root, sluice.folder / "log", "--travellers", "30", "--regions", "2", "--cp949")
    path = next(sluice.folder.rglob("TL_csv/tn_visit*_B.csv"))
    head, *rest = path.read_text().splitlines()
    path.write_text("\n".join(damage(head, rest)))
    assert "SECRET" not in run(sluice, "log", status=status)
    assert status or "SECRET" not in (sluice.out / "log.csv").read_text()
