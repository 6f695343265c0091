"""Models that earlier releases saved must open, and give the lists that they gave then.

Each file in saved/ was trained on ingest.sample, and the CSV beside it is what `ask` gave at the
time. `make saved-models` adds the pair for a new kind. Add one to forms/ for a new stored form,
and never write an old one again.
"""

import csv
import json
import re
import struct
import sys
from pathlib import Path

import pytest
from modelling import answers, lists, predict, scores, source
from streams import frames_in, saved

FOLDER = Path(__file__).parent / "saved"
NAMES = sorted(path.stem for path in FOLDER.glob("*.sluice"))
# With the parts that only some models of a kind have.
FORMS = sorted(f"forms/{path.stem}" for path in FOLDER.glob("forms/*.sluice"))


def ask(sluice, path):
    if path.stem in ("cross_encoder", "word_match"):  # from the shop of test_text_models.py
        pairs = [(who, f"g{what}") for who in ("r0", "r41") for what in range(6)]
        return {
            "fit": {"filter": "ingest.model", "path": path},
            "among": source(sluice, "among", pairs),
            "top": predict("top", candidates="among"),
        }
    history = [("new", "i1", 5), ("new", "i10", 2)]
    program = {"program": FOLDER / "program.py"} if path.stem == "program" else {}
    return {
        "fit": {"filter": "ingest.model", "path": path, **program},
        "history": source(sluice, "history", history, "user,item,rating"),
        "top": predict("top", k=3, history="history"),
    }


def unsaved_kinds(sluice):
    listing = json.loads(sluice("filters", "train", "--format", "json").stdout)
    built_in = {each["name"].removeprefix("train.") for each in listing}
    return sorted((built_in | {"factors", "item_weights", "program"}) - set(NAMES))


def test_every_kind_has_a_saved_model(sluice):
    assert not unsaved_kinds(sluice), "run `make saved-models`"
    # Some kinds are made by no filter of their name.
    sources = "".join(path.read_text() for path in sluice.root.glob("filters/**/*.c"))
    declared = set(re.findall(r'model_kind \w+ = \{\s*\.name = "(\w+)"', sources))
    assert {"factors", "joined"} <= declared <= set(NAMES)


@pytest.mark.parametrize("name", NAMES + FORMS)
def test_a_saved_model_gives_the_lists_that_it_gave(sluice, monkeypatch, name):
    monkeypatch.setenv("SLUICE_PYTHON", sys.executable)
    with (FOLDER / f"{name}.csv").open() as file:
        expected = list(csv.DictReader(file))
    got = answers(sluice, ask(sluice, FOLDER / f"{name}.sluice"))["top"]
    assert lists(got) == lists(expected)
    assert scores(got) == pytest.approx(scores(expected), rel=1e-4, abs=1e-6)


def test_scores_that_overflow_stay_finite(sluice):
    frames = frames_in((FOLDER / "ease.sluice").read_bytes())
    weights = frames[[each.get("name") for each in frames].index("weights/dense") + 1]
    weights["bytes"] = struct.pack("<f", 3e38) * (len(weights["bytes"]) // 4)
    stages = ask(sluice, sluice.write("huge.sluice", saved(frames)))
    stages["history"] = source(sluice, "history", [("new", f"i{at}") for at in range(1, 5)])
    stages["pairs"] = predict("pairs", pairs="history", history="history")
    got = answers(sluice, stages)
    for rows in (got["top"], got["pairs"]):
        assert max(scores(rows).values()) == pytest.approx(3.4028235e38)


def test_data_may_be_cut_within_a_number(sluice):
    """Read out of step, the bytes 00 80 7f 3f, 00 80 7f 3f would hold a NaN."""
    frames = frames_in((FOLDER / "ease.sluice").read_bytes())
    at = [each.get("name") for each in frames].index("weights/dense") + 1
    sound = b"\x00\x80\x7f\x3f" * (len(frames[at]["bytes"]) // 4)

    def asking(data, *cuts):
        ends = zip((0, *cuts), (*cuts, None), strict=True)
        pieces = [{**frames[at], "bytes": data[first:end]} for first, end in ends]
        whole = saved([*frames[:at], *pieces, *frames[at + 1 :]])
        return ask(sluice, sluice.write("cut.sluice", whole))

    assert answers(sluice, asking(sound, 1, 3, 11))["top"] == answers(sluice, asking(sound))["top"]
    unsound = sound[:8] + struct.pack("<f", float("inf")) + sound[12:]
    said = sluice.run(asking(unsound, 1, 3, 11), status=2).stderr
    assert "cut.sluice: the model's part 'weights/dense' holds a number that is not finite" in said


def change(tensor, **fields):
    """Changes the frame that announces a tensor."""
    return lambda frames: [{**f, **fields} if f.get("name") == tensor else f for f in frames]


@pytest.mark.parametrize(
    ("harm", "cause"),
    [
        (lambda frames: frames[:1], "holds no model"),
        (lambda frames: [*frames[:2], frames[-1]], "neither columns nor tensors"),
        (change("kind", name="sort"), "kind"),
        (lambda frames: [*frames[:-2], frames[-1]], "unsound.sluice"),
        (lambda frames: [{**frames[0], "protocol": 2}, *frames[1:]], "version 2"),
        (change("weights/items", name="weights/other"), "weights/items"),
        (change("weights/items", shape=[1 << 40, 1 << 40]), "unsound.sluice"),
        (change("weights/items", shape=[-1, 16]), "unsound.sluice"),
        (change("weights/items", shape=[1 << 30, 1 << 10]), "unsound.sluice"),
        (change("popularity", type="i4"), "popularity"),
    ],
)
def test_an_unsound_file_with_a_right_checksum_is_refused(sluice, harm, cause):
    frames = frames_in((FOLDER / "ials.sluice").read_bytes())
    path = sluice.write("unsound.sluice", saved(harm(frames)))
    assert cause in sluice.run(ask(sluice, path), status=2).stderr
