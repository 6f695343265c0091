"""ktcdr and ddtcdr on generated catalogues, whose users have the same tastes in both."""

import numpy as np
import pytest
from modelling import answers, item, predict, scores, source, train, user
from streams import frames_in, saved

RATED = "user,item,rating"
USERS, COLD, ITEMS = 200, 40, 50
KINDS = ["ktcdr", "ddtcdr"]
QUICK = {"epochs": 8, "learning_rate": 0.01, "batch": 128, "validation": 0}


def world(taste=1.0, bias=0.5, noise=0.2):
    """The ratings [users, items] of the source and of the target."""
    draws = np.random.default_rng(0)
    people, lenience = draws.choice([-1, 1], (USERS, 2)), draws.normal(0, bias, (USERS, 1))
    return [
        (3 + lenience + taste * people @ things + draws.normal(0, noise, (USERS, ITEMS))).round(2)
        for things in draws.normal(0, 0.7, (2, 2, ITEMS))
    ]


def some(ratings, who, share=0.4, name=user):
    taken = np.random.default_rng(1).random(ratings.shape) < share
    return [(name(u), item(i), ratings[u, i]) for u in who for i in np.flatnonzero(taken[u])]


def stages_for(sluice, kind, other, own, **options):
    """The first COLD users are asked about every item."""
    asked = [(user(u), item(i)) for u in range(COLD) for i in range(ITEMS)]
    return {
        "rows": source(sluice, "rows", own, RATED),
        "other": source(sluice, "other", other, RATED),
        "asked": source(sluice, "asked", asked),
        "fit": train(kind, **{"from": {"rows": "rows", "source": "other"}} | QUICK | options),
        "pairs": predict("pairs", pairs="asked"),
    }


def usual(sluice, kind, **options):
    other, own = world()
    rows = some(other, range(USERS)), some(own, range(COLD, USERS))
    return stages_for(sluice, kind, *rows, **options), own


def predicted(sluice, stages):
    rows = answers(sluice, stages, "--threads", 1)["pairs"]
    assert {row["fallback"] for row in rows} == {"0"}
    return np.array([float(row["prediction"]) for row in rows]).reshape(COLD, ITEMS)


def error_share(sluice, stages, truth):
    """The cold users' RMSE, over that of the best prediction that knows only the item."""
    error = predicted(sluice, stages) - truth[:COLD]
    return np.sqrt(np.mean(error**2) / truth[:COLD].var(axis=0).mean())


def data_of(frames, name):
    return frames[[frame.get("name") for frame in frames].index(name) + 1]


@pytest.mark.parametrize("kind", KINDS)
def test_x_learns_stays_orthogonal_and_carries_tastes(sluice, kind):
    stages, truth = usual(sluice, kind)
    stages["keep"] = {"filter": "write.model", "from": "fit", "path": "model"}
    learned = error_share(sluice, stages, truth)
    assert learned < 0.55

    frames = frames_in((sluice.out / "model").read_bytes())
    stored = data_of(frames, "weights/networks/0/rotation")
    free, unit = np.frombuffer(stored["bytes"], "f4").reshape(16, 16), np.eye(16)
    x = np.linalg.solve(unit - free + free.T, unit + free - free.T)
    assert np.abs(x.T @ x - unit).max() < 1e-6
    assert np.linalg.norm(x - unit) > 1

    stored["bytes"] = bytes(len(stored["bytes"]))
    unturned = {"filter": "ingest.model", "path": sluice.write("unturned", saved(frames))}
    again = {"fit": unturned, "asked": stages["asked"], "pairs": stages["pairs"]}
    assert error_share(sluice, again, truth) > 1.5 * learned


@pytest.mark.parametrize(
    "options",
    [
        {"optimizer": "sgd", "loss": "cross_entropy", "learning_rate": None, "batch": 32},
        {"per_cluster": True, "clusters": 3},
        {"alpha": 0, "factors": 12, "heads": 4, "layers": 2, "hidden": [16, 8]},
        {"validation": 0.1},
    ],
)
def test_every_way_of_training_learns(sluice, options):
    stages, truth = usual(sluice, "ktcdr", **options)
    assert error_share(sluice, stages, truth) < 0.6


def test_without_transfer_every_cold_user_is_alike(sluice):
    stages, truth = usual(sluice, "ktcdr", transfer=False)
    found = predicted(sluice, stages)
    assert (found == found[0]).all()
    assert found.mean() == pytest.approx(truth.mean(), abs=0.2)


def test_a_saved_model_treats_a_new_source_history_as_a_stored_one(sluice):
    stages, _ = usual(sluice, "ktcdr", per_cluster=True, epochs=1)
    history = some(world()[0], range(5), name="new{}".format)
    stages["history"] = source(sluice, "history", history, RATED)
    stages["top"] = predict("top", k=ITEMS, users="history", source_history="history")
    got = answers(sluice, stages)
    new = {(user(int(who[3:])), what): score for (who, what), score in scores(got["top"]).items()}
    assert len(new) == 5 * ITEMS
    assert new.items() <= scores(got["pairs"]).items()


def test_shared_items_alone_carry_tastes(sluice):
    ratings, _ = world()
    rows = some(ratings, range(USERS // 2)), some(ratings, range(USERS // 2, USERS))
    assert error_share(sluice, stages_for(sluice, "ktcdr", *rows, shared_items=True), ratings) < 0.6


@pytest.mark.parametrize("kind", KINDS)
def test_with_no_overlap_half_of_the_lenience_carries_and_nothing_else(sluice, kind):
    other, own = world(taste=0, bias=1)
    rows = some(other, range(USERS // 2)), some(own, range(USERS // 2, USERS))
    found = predicted(sluice, stages_for(sluice, kind, *rows))
    assert np.ptp(found - found[0], axis=1).max() < 1e-4
    assert np.polyfit(own[:COLD].mean(axis=1), found.mean(axis=1), 1)[0] == pytest.approx(0.4, 0.25)


def test_with_no_overlap_a_newcomer_is_like_those_who_gave_most_ratings(sluice):
    """Most of the target's users rate twice, and generously."""
    other, own = world(taste=0, bias=0)
    brief = [(f"b{at // 2}", item(at % ITEMS), 5) for at in range(600)]
    rows = some(other, range(COLD)), some(own, range(COLD, USERS)) + brief
    assert predicted(sluice, stages_for(sluice, "ktcdr", *rows)).mean() < 3.5


@pytest.mark.parametrize(("taste", "trust"), [(0, (USERS - COLD) / 400), (1, 1)])
def test_few_shared_users_earn_x_full_trust_only_if_it_works(sluice, taste, trust):
    other, own = world(taste=taste, bias=0)
    rows = some(other, range(USERS)), some(own, range(COLD, USERS))
    stages = stages_for(sluice, "ktcdr", *rows, validation=0.2)
    stages["keep"] = {"filter": "write.model", "from": "fit", "path": "model"}
    predicted(sluice, stages)
    stored = data_of(frames_in((sluice.out / "model").read_bytes()), "weights/crossing")
    assert np.frombuffer(stored["bytes"], "f8")[0] == pytest.approx(trust, abs=0.05)


def test_a_first_target_rating_does_not_undo_the_source_history(sluice):
    stages, truth = usual(sluice, "ktcdr")
    errors = [error_share(sluice, stages, truth)]
    first = [(user(u), item(u), truth[u, u]) for u in range(COLD)]
    stages["first"] = source(sluice, "first", first, RATED)
    stages["pairs"] = predict("pairs", pairs="asked", history="first")
    for own_from in (None, 1):
        stages["fit"]["own_from"] = own_from
        errors.append(error_share(sluice, stages, truth))
    assert errors[1] < 1.05 * errors[0] < 0.7 * errors[2]


def test_lists_lean_to_popular_items_and_predictions_do_not(sluice):
    stages, truth = usual(sluice, "ktcdr", epochs=1)
    stages["plain"] = stages["fit"] | {"popularity": 0}
    members = {"from": {"rows": "rows", "models": ["fit", "plain"]}}
    stages["both"] = train("blend", scale="none", feedback="rating", **members)
    stages |= {f"by_{fit}": predict("pairs", fit, pairs="asked") for fit in ("plain", "both")}
    got = answers(sluice, stages)

    def column(stage, name):
        return np.array([float(row[name]) for row in got[stage]]).reshape(COLD, ITEMS)

    ratings = column("by_plain", "score")
    for stage in ("pairs", "by_plain", "by_both"):
        assert column(stage, "prediction") == pytest.approx(ratings, abs=1e-5)
    _, items, values = zip(*some(truth, range(COLD, USERS)), strict=True)
    lifts = np.std(values) * np.log(np.unique(items, return_counts=True)[1])
    assert column("pairs", "score") == pytest.approx(ratings + lifts, abs=1e-3)


def test_a_short_list_is_the_head_of_the_whole_one_in_a_long_catalogue(sluice):
    """Lists stop early, at items that too few have rated to get in."""
    draws = np.random.default_rng(3)
    cells = zip(draws.integers(USERS, size=6000), draws.integers(800, size=6000), strict=True)
    own = [(user(u), item(i), 1 + i % 5) for u, i in cells]
    stages = stages_for(sluice, "ktcdr", some(world()[0], range(USERS)), own, epochs=1)
    stages |= {f"top{k}": predict("top", k=k, users="asked") for k in (3, 60, 800)}
    got = answers(sluice, stages)
    for k in (3, 60):
        assert got[f"top{k}"] == [row for row in got["top800"] if int(row["rank"]) <= k]


def test_a_rating_is_not_in_the_vectors_that_predict_it(sluice):
    """Each item has two or three ratings of pure noise, which its bias would give away."""
    draws = np.random.default_rng(2)
    rows = [
        [
            (user(u), f"x{i}", draws.choice([1, 5]))
            for u, i in draws.integers((200, 800), size=(2000, 2))
        ]
        for _ in range(2)
    ]
    stages = stages_for(sluice, "ktcdr", *rows, epochs=3)
    stages["pairs"] = predict("pairs", pairs="rows")
    found = [float(row["prediction"]) for row in answers(sluice, stages)["pairs"]]
    assert np.std(found) < 0.4


def test_words_describe_items_that_have_hardly_been_rated(sluice):
    """Ratings follow the genre, and the items asked about have one rating each, of 3."""
    other, _ = world()
    truth = np.tile([4.5, 1.5], (USERS, ITEMS // 2))
    own = [
        (who, f"known{what}", value) for who, what, value in some(truth, range(COLD, USERS), 0.02)
    ]
    own += [(user(COLD + at), item(at), 3) for at in range(ITEMS)]
    own += [(user(COLD + at // 4), f"once{item(at)}", truth[0, at % 2]) for at in range(600)]
    text = [(what, ["코미디", "drama"][int(what[-1]) % 2]) for what in {row[1] for row in own}]
    stages = stages_for(sluice, "ktcdr", some(other, range(USERS)), own)
    assert abs(np.mean((predicted(sluice, stages) - 3) * (truth[0] - 3))) < 0.3
    stages["text"] = source(sluice, "text", sorted(text), "item,genre", **{"as": "items"})
    stages["fit"]["from"] = stages["fit"]["from"] | {"item_text": "text"}
    assert np.mean((predicted(sluice, stages) - 3) * (truth[0] - 3)) > 1.5


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"clusters": 170}, "clusters is 170, but the target has only 160 different users"),
        ({"clusters": 51}, "clusters is 51, but the target has only 50 different items"),
        ({"heads": 3}, "heads (3) must divide factors (16)"),
    ],
)
def test_sizes_that_cannot_be_are_refused(sluice, options, cause):
    assert cause in sluice.run(usual(sluice, "ktcdr", **options)[0], status=2).stderr


@pytest.mark.parametrize(
    ("port", "cause"),
    [("rows", "no usable rows"), ("source", "(input 'source'): there are no usable")],
)
def test_an_empty_domain_is_refused(sluice, port, cause):
    stages, _ = usual(sluice, "ktcdr")
    stages["none"] = source(sluice, "none", [("a", "x", ""), ("b", "y", "")], RATED)
    stages["fit"]["from"] = stages["fit"]["from"] | {port: "none"}
    assert cause in sluice.run(stages, status=2).stderr


def test_text_about_other_items_is_refused(sluice):
    stages, _ = usual(sluice, "ddtcdr")
    stages["text"] = source(sluice, "text", [("nothing", "drama")], "item,genre", **{"as": "items"})
    stages["fit"]["from"] = stages["fit"]["from"] | {"source_item_text": "text"}
    assert "describes none of the source's items" in sluice.run(stages, status=2).stderr
