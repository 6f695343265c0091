"""cross_encoder and word_match, on generated shops whose answers are known."""

import re
from collections import Counter

import numpy as np
import pytest
from modelling import answers, predict, scores, source
from photos import png_bytes
from tiny_encoder import write_encoder

COLOURS = {"red": (220, 30, 30), "blue": (30, 30, 220)}
RATED = "user,item,rating"
QUICK = {"learning_rate": 0.002, "epochs": 60, "validation": 0}
# Garment g has the colour g % 2, and request r asks for r % 2. Training sees those below SEEN.
GARMENTS, REQUESTS, SEEN = 60, 48, 40
ROWS = [
    (f"r{r}", f"g{g % SEEN}", int(r % 2 == g % 2)) for r in range(SEEN) for g in range(r, r + 4)
]
UNSEEN = [(f"r{r}", f"g{g}") for r in range(SEEN, REQUESTS) for g in range(SEEN, GARMENTS)]


def colour(number):
    return list(COLOURS)[number % 2]


def shop(sluice, model="cross_encoder", named=True, rows=ROWS, **options):
    """With `named`, a description names its garment's colour."""
    draws = np.random.default_rng(0)
    filler = lambda: " ".join(draws.choice(list("abcdef"), 2))  # noqa: E731
    requests = [(f"r{r}", f"{colour(r)} {filler()}") for r in range(REQUESTS)]
    garments = [(f"g{g}", f"{filler()} {colour(g) if named else 'coat'}") for g in range(GARMENTS)]
    if model == "cross_encoder":
        folder = sluice.write("encoder/notes", "").parent
        write_encoder(folder, [*COLOURS, "coat"], deviation=0.2)
        options = {"encoder": folder, **QUICK, **options}
    wiring = {"rows": "rows", "users": "requests", "items": "garments"}
    return {
        "rows": source(sluice, "rows", rows, RATED),
        "requests": source(sluice, "requests", requests, "user,text", **{"as": "users"}),
        "garments": source(sluice, "garments", garments, "item,text", **{"as": "items"}),
        "fit": {"filter": f"train.{model}", "from": wiring, **options},
        "asked": source(sluice, "asked", UNSEEN),
        "pairs": predict("pairs", pairs="asked"),
    }


def scored(sluice, stages, *words):
    return scores(answers(sluice, stages, *words)["pairs"])


def share_in_order(found):
    """Of every suiting and unsuiting garment for one request, with a half for a tie."""
    grid = np.array([found[pair] for pair in UNSEEN]).reshape(REQUESTS - SEEN, -1, 2)
    leads = [row[:, r % 2, None] - row[None, :, 1 - r % 2] for r, row in enumerate(grid)]
    return (np.sign(leads).mean() + 1) / 2


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"tuned_layers": 1},
        {"loss": "pairwise", "batch": 8, "epochs": 100},
        {"words": True, "epochs": 1},
        {"model": "word_match"},
    ],
)
def test_it_ranks_unseen_garments_for_unseen_requests(sluice, options):
    assert share_in_order(scored(sluice, shop(sluice, **options))) > 0.9


def photographed(sluice, stages, lacking=()):
    draws = np.random.default_rng(1)
    for g in set(range(GARMENTS)) - set(lacking):
        pixels = np.clip(draws.normal(COLOURS[colour(g)], 25, (16, 16, 3)), 0, 255)
        path = sluice.write(f"photos/g{g}.png", png_bytes(pixels.astype(np.uint8)))
    stages["pictured"] = {
        "filter": "ingest.pictures",
        "from": "garments",
        "folder": path.parent,
        "side": 16,
    }
    stages["fit"]["from"]["items"] = "pictured"
    return stages


@pytest.mark.parametrize("options", [{}, {"tuned_layers": 1}])
def test_only_the_multimodal_model_finds_what_only_the_picture_shows(sluice, options):
    def share(**more):
        stages = shop(sluice, named=False, **options, **more)
        return share_in_order(scored(sluice, photographed(sluice, stages)))

    assert share(pictures=True) > 0.9
    assert share() < 0.7


def going_on(stages, **options):
    wiring = {**stages["fit"]["from"], "start": "fit"}
    stages["next"] = {"filter": "train.cross_encoder", "from": wiring, **options}
    stages["later"] = predict("pairs", model="next", pairs="asked")
    return stages


def test_a_garment_without_a_picture_is_judged_by_its_text(sluice):
    stages = photographed(sluice, shop(sluice, pictures=True, epochs=1), lacking=[SEEN])
    got = answers(sluice, going_on(stages, learn=False))
    assert "1 items have no picture" in got["notes"]
    seeing, blind = scores(got["pairs"]), scores(got["later"])
    assert {pair[1] for pair in UNSEEN if seeing[pair] == blind[pair]} == {f"g{SEEN}"}


def test_without_learning_it_keeps_the_network_as_it_was(sluice):
    stages = shop(sluice, pictures=True, tuned_layers=1, beta=0.2, most_tokens=8, epochs=1)
    got = answers(sluice, going_on(photographed(sluice, stages), learn=False, pictures=True))
    assert got["later"] == got["pairs"]


@pytest.mark.parametrize("words", [False, True])
def test_a_kept_network_cannot_gain_or_lose_its_words(sluice, words):
    stages = going_on(shop(sluice, words=words, epochs=1), learn=False, words=not words)
    stages["save"] = {"filter": "write.model", "from": "next", "path": "model"}
    assert f"needs `words: {str(words).lower()}`" in sluice.run(stages, status=2).stderr


def test_one_request_is_enough_to_train_on(sluice):
    found = scored(sluice, shop(sluice, rows=ROWS[:4], words=True, epochs=1, validation=0.1))
    assert np.isfinite(list(found.values())).all()


def test_it_goes_on_from_an_earlier_model(sluice):
    stages = going_on(shop(sluice), epochs=1, tuned_layers=1, pictures=True, validation=0)
    stages = photographed(sluice, stages)
    stages["next"]["from"]["items"] = "pictured"
    got = answers(sluice, stages)
    assert share_in_order(scores(got["later"])) > 0.9
    assert scores(got["later"]) != scores(got["pairs"])


def test_the_cache_serves_every_fold_and_changes_no_score(sluice):
    def folded(**options):
        stages = shop(sluice, tuned_layers=1, epochs=2, **options)
        stages["folds"] = {"filter": "clean.split", "from": "rows", "by": "user_folds", "folds": 3}
        stages["fit"]["from"]["rows"] = "folds.train"
        return answers(sluice, stages)

    whole, part = folded(), folded(cache=0.00005)
    assert whole["pairs"] == part["pairs"]
    assert "go through them in every epoch" in part["notes"]
    assert "go through them in every epoch" not in whole["notes"]
    assert 0 < sum(map(int, re.findall(r"(\d+) pairs are new", whole["notes"]))) <= len(ROWS)


def test_validation_holds_out_requests_and_stops_early(sluice):
    noise = np.random.default_rng(0).integers(0, 2, len(ROWS))
    rows = [(*row[:2], rating) for row, rating in zip(ROWS, noise, strict=True)]
    sluice.run(shop(sluice, rows=rows, validation=0.3, epochs=200))
    curves = sluice.record()["stages"]["fit"]["rounds"][""]["curves"]
    assert 3 <= len(curves["validation loss"]) < 30


@pytest.mark.parametrize("model", ["cross_encoder", "word_match"])
def test_a_pair_has_one_score_on_every_path_and_after_saving(sluice, model):
    options = {"epochs": 1, "words": True} if model == "cross_encoder" else {}
    save = {"save": {"filter": "write.model", "from": "fit", "path": "model"}}
    stages = shop(sluice, model, **options) | save
    first = scored(sluice, stages, "--threads", 2)
    saved = sluice.write("saved", (sluice.out / "model").read_bytes())
    sluice.run(shop(sluice, model, rows=ROWS[::-1], **options) | save, "--threads", 2)
    assert (sluice.out / "model").read_bytes() == saved.read_bytes()

    text = stages["requests"]["path"].read_text().splitlines()[SEEN + 1].split(",")[1]
    few = [(who, what) for who in ("new", "mute") for what in (f"g{SEEN + 3}", "unheard-of")]
    asking = {
        "fit": {"filter": "ingest.model", "path": saved},
        "few": source(sluice, "few", few),
        "said": source(sluice, "said", [("new", text)], "user,text", **{"as": "users"}),
        "top": predict("top", candidates="few", profiles="said"),
    }
    own = [row for row in answers(sluice, asking)["top"] if row["fallback"] == "0"]
    assert scores(own) == {("new", f"g{SEEN + 3}"): first[f"r{SEEN}", f"g{SEEN + 3}"]}


@pytest.mark.parametrize("model", ["cross_encoder", "word_match"])
def test_check_refuses_to_rank_without_candidates(sluice, model):
    path = sluice.pipeline(shop(sluice, model) | {"top": predict("top")})
    assert "connect the input 'candidates'" in sluice("check", path, status=2).stderr


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"encoder": None}, ":3: stage 'fit': either set `encoder`"),  # by the plan
        ({"layers": 3}, "`layers` is more than the encoder's 2"),
        ({"layers": 1, "tuned_layers": 2}, "`tuned_layers` is more than `layers`"),
        ({"feedback": "binary"}, "learns from ratings"),
        ({"columns": "txt"}, "did you mean 'text'"),
        ({"pictures": True}, "picture"),
        ({"rows": [row for row in ROWS if row[2]]}, "clean.negatives"),
        ({"rows": [("nobody", "g1", 1), ("nobody", "g2", 0)]}, "are the ids written alike"),
        ({"rows": [("r1", "g1", 1), ("r2", "g1", 0)], "loss": "pairwise"}, "different ratings"),
    ],
)
def test_what_cannot_work_is_refused(sluice, options, cause):
    assert cause in sluice.run(shop(sluice, **options), status=2).stderr


def test_long_pairs_are_cut_and_counted(sluice):
    got = answers(sluice, shop(sluice, most_tokens=8, epochs=1))
    assert f"shortened {len(ROWS)} rows to 8 tokens" in got["notes"]


def tf_idf(descriptions, texts):
    def runs(text):
        words = [f" {word} " for word in text.split()]
        return Counter(
            w[at : at + n] for w in words for n in (2, 3) for at in range(len(w) - n + 1)
        )

    held = Counter(run for text in set(descriptions) for run in runs(text))
    idf = 1 + np.log((1 + len(set(descriptions))) / (1 + np.array(list(held.values()))))
    counts = np.array([[runs(text)[run] for run in held] for text in texts])
    vectors = np.where(counts, 1 + np.log(np.maximum(counts, 1)), 0) * idf
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


@pytest.mark.parametrize("learn", [False, True])
def test_word_match_is_a_cosine_and_a_ridge_regression(sluice, learn):
    stages = shop(sluice, "word_match", learn=learn)
    requests, garments = (
        [line.split(",")[1] for line in stages[name]["path"].read_text().splitlines()[1:]]
        for name in ("requests", "garments")
    )
    wanted, offered = tf_idf(garments, requests), tf_idf(garments, garments)

    def features(rows):
        r, g = np.array([(int(row[0][1:]), int(row[1][1:])) for row in rows]).T
        return np.c_[10 * (wanted[r] * offered[g]).sum(1), offered[g]], 5 * np.eye(REQUESTS)[r]

    x = np.hstack(features(ROWS))
    solved = np.linalg.solve(x.T @ x + np.eye(x.shape[1]), x.T @ [row[2] - 0.5 for row in ROWS])
    asked = features(UNSEEN)[0]
    expected = asked @ solved[:-REQUESTS] if learn else asked[:, 0] / 10
    assert scored(sluice, stages) == pytest.approx(
        dict(zip(UNSEEN, expected, strict=True)), abs=2e-3
    )
