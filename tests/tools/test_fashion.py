"""The fashion pipelines on invented files in FASCODE's layout, and the manual's own example."""

import re

import numpy as np
from browser import load, sections, text
from fascode import invent
from photos import png_bytes
from tiny_encoder import write_encoder

MODELS = ["text_0", "text_3", "text_4", "text_5", "multimodal_0", "multimodal_3", "multimodal_4"]


def run(sluice, pipeline, *settings):
    words = [word for each in settings for word in ("--set", each)]
    return sluice("run", sluice.root / "pipelines" / pipeline, "--out", sluice.out, *words)


def test_the_papers_experiment(sluice):
    invent(sluice)
    tuning = ("learning_rate=0.002", "epochs=60")  # a random encoder has far more to learn
    quicker = [f"{model}.{each}" for model in ("text_4", "multimodal_3") for each in tuning]
    run(
        sluice,
        "fashion.yaml",
        "data=fascode",
        "encoder=encoder",
        "pictured.side=8",
        "epochs=1",
        *quicker,
    )
    metrics = sluice.metrics()
    assert set(metrics) == {"quality", *(f"of_{model}" for model in MODELS)}
    for judge in ("of_text_4", "of_multimodal_3", "quality"):
        assert metrics[judge]["weighted_tau_low"] > 0.9
    stages = sluice.record()["stages"]
    for ratio in (3, 4, 5):  # of 144 shown garments, 96 suit
        assert stages[f"one_to_{ratio}"]["outputs"]["rows"]["rows"] == 144 + 96 * ratio
    assert len(sluice.rows("outfits.csv")) == 72
    shown = text(sections(load(sluice.out / "report.html"))["Metrics"])
    assert "1.0000 [1.0000, 1.0000]" in shown and "weighted_tau_low" not in shown


def test_five_folds(sluice):
    invent(sluice)
    smaller = ("layers=2", "pictured.side=8", "generated.count=40")
    run(sluice, "fashion-folds.yaml", "data=fascode", "encoder=encoder", *smaller)
    taus = {name: each["weighted_tau"] for name, each in sluice.metrics().items()}
    assert taus.pop("of_constant") == 0
    assert -1 <= taus.pop("of_network") <= 1  # a random encoder learns little in so few steps
    assert taus.keys() == {"quality", "of_text", "of_multimodal", "of_words", "of_tf_idf"}
    assert min(taus.values()) > 0.9
    before = sluice.rows("outfits.csv")
    assert len(before) == 72

    # Turn the first dialogue's true order round: only the models of the other folds may notice.
    path = sluice.folder / "fascode" / "ac_eval_t1.dev"
    outfits = rb"R1(.*)\nR2(.*)\nR3(.*)"
    path.write_bytes(re.sub(outfits, rb"R1\3\nR2\2\nR3\1", path.read_bytes(), count=1))
    run(sluice, "fashion-folds.yaml", "data=fascode", "encoder=encoder", *smaller)
    moved = {row["user"] for row in sluice.rows("outfits.csv") if row not in before}
    assert "0" not in moved and len(moved) >= 19


def write_manuals_files(sluice):
    manual = (sluice.root / "docs" / "fashion.md").read_text()
    names = ("items", "train", "test")
    for name, lines in zip(names, re.findall(r"```jsonl\n(.*?)```", manual, re.S), strict=True):
        sluice.write(f"{name}.jsonl", lines)
    return [f"{name}={name}.jsonl" for name in names]


def test_the_manuals_example(sluice):
    done = run(sluice, "requests.yaml", *write_manuals_files(sluice))
    assert "read values as grades" in done.stderr
    assert sluice.metrics()["quality"]["weighted_tau"] == 1


def test_the_manuals_example_sees_its_picture(sluice):
    def soup_and_tea(colour):
        sluice.write("photos/tea.png", png_bytes(np.full((8, 8, 3), colour, np.uint8)))
        run(sluice, "requests-pictures.yaml", *files, "pictures=photos", "encoder=encoder")
        return {row["set"]: row["score"] for row in sluice.rows("ranking.csv")}["soup+tea"]

    files = write_manuals_files(sluice)
    write_encoder(sluice.folder / "encoder", ["hot", "cold"], deviation=0.1)
    assert soup_and_tea(0) != soup_and_tea(255)
