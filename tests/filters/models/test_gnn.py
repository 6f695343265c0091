"""train.gnn: its notation, its scores against NumPy, and each way of asking it."""

import numpy as np
import pytest
from modelling import answers, as_matrix, item, lists, predict, scores, source, train, user
from streams import frames_in

USERS, ITEMS = 120, 40
VISIT = "user,item,stay,joy"
PROFILE = "user,gender,companions,latitude,longitude"
EVERY_LAYER = [
    "embed name=top",
    "gcn 6 batch_norm relu",
    "sage 8 neighbors=2 elu residual",
    "cheb 5 k=3 join=top",
    "gat 4 heads=2 attention_dropout=0.1",
    "attention 8 heads=2 add=top",
    "mlp 9 7 gelu dropout=0.1",
]


def invent():
    """People who come alone go to the even places, and parties to the odd ones."""
    draws = np.random.default_rng(0)
    points = (draws.random((USERS + ITEMS, 2)) / 5 + [37, 127]).round(4).tolist()
    people = [[user(who), "fm"[who % 3 > 0], who % 2 * 4, *points[who]] for who in range(USERS)]
    places = [[item(at), "abc"[at % 3], *points[USERS + at]] for at in range(ITEMS)]
    visits = [
        [user(who), item(2 * at + who % 2), int(draws.integers(300)), int(draws.integers(1, 6))]
        for who in range(USERS)
        for at in draws.choice(ITEMS // 2, 5, replace=False)
    ]
    people[1][1] = people[2][2] = people[3][3] = places[5][3] = visits[0][2] = visits[6][3] = ""
    return people, places, visits


PEOPLE, PLACES, VISITS = invent()


def profiles(sluice, name, rows, header=PROFILE):
    return source(sluice, name, rows, header) | {"as": "users"}


def fitted(sluice, people=PEOPLE, visits=VISITS, **options):
    wiring = {"from": {"rows": "rows", "users": "people", "items": "places"}}
    usual = {"values": ["stay", "joy"], "weight": "joy", "factors": 8, "epochs": 4, "repeats": True}
    return {
        "rows": source(sluice, "rows", visits, VISIT, keep="all"),
        "people": profiles(sluice, "people", people),
        "places": source(sluice, "places", PLACES, "item,kind,latitude,longitude")
        | {"as": "items"},
        "fit": train("gnn", **(wiring | usual | options)),
    }


def tensors_in(path):
    found = {}
    for frame in frames_in(path.read_bytes()):
        if "shape" in frame:
            found[frame["name"]] = latest = [frame["type"], frame["shape"], b""]
        elif frame["frame"] == "data":
            latest[2] += frame["bytes"]
    return {name: np.frombuffer(data, t).reshape(s) for name, (t, s, data) in found.items()}


def numbers(rows, at):
    return np.array([np.nan if row[at] == "" else row[at] for row in rows], float)


def scaled(values):
    filled = np.where(np.isnan(values), np.nanmedian(values), values)
    return np.c_[(filled - np.nanmean(values)) / np.nanstd(values), np.isnan(values)]


def one_hot(rows, categories):
    return np.array([[row[1] == each for each in categories] for row in rows], float)


def placed(rows):
    """The coordinates' features, and points in kilometres from the Earth's centre."""
    degrees = np.c_[numbers(rows, -2), numbers(rows, -1)]
    degrees[np.isnan(degrees).any(axis=1)] = np.nan
    north, east = np.radians(degrees).T
    unit = np.c_[np.cos(north) * np.cos(east), np.cos(north) * np.sin(east), np.sin(north)]
    return np.c_[scaled(degrees[:, 0]), scaled(degrees[:, 1])], 6371.0088 * unit


def nearness(origins, points, weights):
    squares = np.nan_to_num(((origins[:, None] - points) ** 2).sum(axis=2), nan=np.inf).min(axis=0)
    return weights @ (1 / (1 + squares / (0.25 * 4.0 ** np.arange(6)[:, None]) ** 2))


def expected_scores(saved, graph):
    """For the layers [embed name=top, sage 5 relu residual, mlp 6 5 tanh residual join=top]."""

    def dense(name, rows):
        return rows @ saved[f"{name}/weights"] + saved[f"{name}/bias"]

    (where, homes), (sites, points) = placed(PEOPLE), placed(PLACES)
    people = np.c_[one_hot(PEOPLE, "mf"), scaled(numbers(PEOPLE, 2)), where]
    places = np.c_[one_hot(PLACES, "abc"), sites]
    joy = numbers(VISITS, 3)
    values = np.c_[scaled(numbers(VISITS, 2)), scaled(joy)]
    joy = np.nan_to_num(joy, nan=np.nanmedian(joy))
    visited = np.array([int(row[1][1:]) for row in VISITS])
    popularity = np.log(np.bincount(visited) + 0.5)
    for who in range(USERS):
        mine = slice(5 * who, 5 * who + 5)
        own, nodes = saved["places"][visited[mine]], np.c_[places[visited[mine]], np.ones(5)]
        if graph == "clique":
            nodes, heard = np.c_[values[mine], nodes], np.zeros((5, 0))
            edges = (joy[mine] + joy[mine, None]) / 2 * (1 - np.eye(5))
        else:
            centre = np.r_[people[who], np.zeros(nodes.shape[1])]
            nodes = np.vstack([centre, np.c_[np.zeros((5, people.shape[1])), nodes]])
            own, edges = np.vstack([np.zeros(8), own]), np.zeros((6, 6))
            edges[0, 1:] = edges[1:, 0] = joy[mine]
            heard = np.vstack([np.average(values[mine], 0, joy[mine]), values[mine]])
        top = np.sqrt(8) * own + dense("layers/0", nodes)
        means = edges / edges.sum(axis=1, keepdims=True) @ top
        rows = dense("layers/1", np.c_[top, means, heard]).clip(0) + dense("layers/1/skip", top)
        rows = np.c_[rows + np.tanh(dense("layers/3", np.tanh(dense("layers/2", rows)))), top]
        summary = np.r_[rows[-5:].mean(axis=0), rows[:-5].ravel(), people[who]]
        cues = dense("cues", summary)[0]
        yield (
            (saved["places"] + dense("attributes", places)) @ dense("query", summary)[0]
            + cues[0] * popularity
            + nearness(homes[[who]], points, cues[1:7])
            + nearness(points[visited[mine]], points, cues[7:])
        )


@pytest.mark.parametrize("graph", ["star", "clique"])
def test_scores_follow_from_the_raw_tables_as_in_numpy(sluice, graph):
    layers = ["embed name=top", "sage 5 relu residual", "mlp 6 5 tanh residual join=top"]
    stages = fitted(sluice, graph=graph, layers=layers, learning_rate=0.02) | {
        "top": predict("top", k=ITEMS),
        "save": {"filter": "write.model", "from": "fit", "path": "model"},
    }
    got = answers(sluice, stages)
    saved = tensors_in(sluice.out / "model")
    saved = {name.removeprefix("weights/network/"): each for name, each in saved.items()}
    expected = np.array(list(expected_scores(saved, graph)))
    assert as_matrix(got["top"], expected.shape) == pytest.approx(expected, abs=0.005)
    assert "1 of 120 users have no gender" in got["notes"]
    assert "1 of 600 visits have no stay" in got["notes"]


@pytest.mark.parametrize("head", ["classification", "regression"])
@pytest.mark.parametrize("objective", ["hidden", "label"])
@pytest.mark.parametrize("graph", ["star", "clique"])
def test_a_stranger_with_the_same_raw_rows_gets_the_same_scores(sluice, graph, objective, head):
    def twins(rows):
        return [["twin " + row[0], *row[1:]] for row in reversed(rows)]

    options = {"graph": graph, "objective": objective, "head": head, "most_visits": 4}
    stages = fitted(sluice, layers=EVERY_LAYER, **options) | {
        "twins": profiles(sluice, "twins", twins(PEOPLE)),
        "past": source(sluice, "past", twins(VISITS), VISIT, keep="all"),
        "few": source(sluice, "few", [(user(who), item(who % ITEMS)) for who in range(USERS)]),
        "known": predict("top", k=ITEMS),
        "new": predict("top", k=ITEMS, users="twins", profiles="twins", history="past"),
        "pairs": predict("pairs", pairs="few"),
    }
    got = answers(sluice, stages)
    known = scores(got["known"])
    assert len(set(known.values())) > USERS * ITEMS / 2
    assert scores(got["new"]) == {("twin " + who, what): s for (who, what), s in known.items()}
    assert scores(got["pairs"]).items() <= known.items()


@pytest.mark.parametrize("graph", ["star", "clique"])
def test_a_profile_alone_or_visits_alone_give_personal_lists(sluice, graph):
    asking = [["alone", "f", 0], ["party", "unheard of", 4], ["vague", "", "?"]]
    past = [("odd", item(at)) for at in (1, 3, 7)] + [("even", item(at)) for at in (0, 2, 8)]
    people = [*PEOPLE, ["stored", "m", 4, "", ""]]
    stages = fitted(sluice, people, graph=graph, epochs=None, factors=None) | {
        "asking": profiles(sluice, "asking", asking, "user,gender,companions"),
        "past": source(sluice, "past", past),
        "top": predict("top", k=6, profiles="asking", history="past"),
    }
    got = answers(sluice, stages)
    odd = {who: sum(int(at[1:]) % 2 for at in top) for who, top in lists(got["top"]).items()}
    assert max(odd["alone"], odd["even"]) <= 1
    assert min(odd["party"], odd["stored"], odd["odd"]) >= 5
    assert {row["fallback"] for row in got["top"]} == {"0"}
    assert "a category that the model does not know" in got["notes"]
    assert "the history has no column 'stay'" in got["notes"]


@pytest.mark.parametrize("graph", ["star", "clique"])
@pytest.mark.parametrize("layer", ["gcn 8", "sage 8", "cheb 8", "gat 4 heads=4"])
def test_each_graph_layer_hears_a_visits_weight_and_its_values(sluice, layer, graph):
    first = {"plain": (60, 3), "twin": (60, 3), "longer": (280, 3), "gladder": (60, 5)}
    past = [(who, item(0), *told) for who, told in first.items()]
    past += [(who, item(at), 20 * at, at) for who in first for at in (1, 2, 4)]
    stages = fitted(sluice, graph=graph, layers=[layer], values="stay") | {
        "past": source(sluice, "past", past, VISIT, keep="all"),
        "top": predict("top", k=ITEMS, users="past", history="past"),
    }
    got = scores(answers(sluice, stages)["top"])
    moved = {
        who: max(abs(got[who, item(at)] - got["plain", item(at)]) for at in range(ITEMS))
        for who in first
    }
    assert moved["twin"] == 0
    assert min(moved["longer"], moved["gladder"]) > 1e-4


def test_the_label_objective_names_the_places_that_it_is_shown(sluice):
    options = {"objective": "label", "layers": ["embed"], "validation": 0, "epochs": 40}
    stages = fitted(sluice, learning_rate=0.02, **options) | {
        "past": source(sluice, "past", [(item(at), item(at)) for at in range(ITEMS)]),
        "top": predict("top", k=1, users="past", history="past"),
    }
    assert lists(answers(sluice, stages)["top"]) == {item(at): [item(at)] for at in range(ITEMS)}


def test_a_long_history_costs_no_quadratic_clique(sluice):
    visits = [(who, f"far{at}", 1, 1) for who in ("a", "b") for at in range(20_000)]
    stages = fitted(sluice, visits=VISITS + visits, graph="clique", layers=["gat 8"], epochs=1)
    assert len(answers(sluice, stages | {"top": predict("top", k=1)})["top"]) == USERS + 2
    # The whole clique has 400 million edges.
    assert max(each["memory"] for each in sluice.record()["stages"].values()) < 500e6


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("gnc 16", "unknown layer 'gnc'; did you mean 'gcn'?"),
        ("gcn 16 rleu", "unknown word 'rleu'; did you mean 'relu'?"),
        ("gat 16 head=2", "unknown option 'head'; did you mean 'heads'?"),
        ("gcn 16 add=tpo", "unknown earlier layer 'tpo'; did you mean 'top'?"),
        ("gcn 16 name=top", "the name 'top' is taken"),
        ("gcn relu", "gcn needs more, as in `gcn 64`"),
        ("gcn 0", "width: must be at least 1"),
        ("gcn 16 32", "the number 32 has no place here"),
        ("gat 16 heads 2", "heads needs a value"),
        ("gat 16 heads=2 heads=4", "heads is given twice"),
        ("attention 10 heads=4", "4 heads do not divide a width of 10"),
        ("dense 8 relu tanh", "a layer has one activation"),
        ("dropout 1", "dropout: must be at most 0.95"),
        ("mlp" + " 8" * 64, "there are more than 64 layers"),
        (" ", "the line is empty"),
    ],
)
def test_check_names_a_bad_layer(sluice, line, cause):
    path = sluice.pipeline(fitted(sluice, layers=["embed name=top", line]))
    said = sluice("check", path, status=2).stderr
    assert f"layer 2 ({line[:80]}): {cause}" in said
    assert "pipeline.yaml:" in said


def test_check_refuses_joins_that_double_the_width_without_end(sluice):
    layers = ["embed name=n0", *(f"join n{at} name=n{at + 1}" for at in range(40))]
    said = sluice("check", sluice.pipeline(fitted(sluice, layers=layers)), status=2).stderr
    assert "layer 8 (join n6 name=n7): it would put more than 100 results side by side" in said


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"values": "stya"}, "values: unknown column 'stya'; did you mean 'stay'?"),
        ({"weight": "item"}, "weight: "),
        ({"profile": "gendre"}, "profile: unknown column 'gendre'; did you mean 'gender'?"),
        ({"categories": "knid"}, "categories: unknown column 'knid'; did you mean 'kind'?"),
        ({"profile": "gender", "from": "rows"}, "the input 'users', which is not connected"),
        ({"visits": [*VISITS, ["x", "y", 1, -1]]}, "weights are 0 or more"),
        ({"people": [["nobody", "m", 1, "", ""]]}, "the input 'users' describes no user"),
        ({"people": PEOPLE + PEOPLE[:1]}, "two rows for the user 'u000'"),
        ({"layers": ["cheb 8192 k=16"] * 64}, "training these layers needs"),
    ],
)
def test_unusable_settings_are_refused(sluice, options, cause):
    stages = fitted(sluice, **options) | {"top": predict("top")}
    assert cause in sluice.run(stages, status=2).stderr


def test_ready_graphs_are_refused_since_their_edges_would_be_ignored(sluice):
    stages = fitted(sluice, **{"from": "stars"}) | {"top": predict("top")}
    stages["stars"] = {"filter": "graph.star", "from": "rows", "values": "stay"}
    assert "give it the visits" in sluice.run(stages, status=2).stderr


def test_numbers_that_are_codes_can_be_categories(sluice):
    stages = fitted(sluice, categories="companions", epochs=1) | {"top": predict("top")}
    assert "no companions, and get no category" in answers(sluice, stages)["notes"]
