"""graph.clique, graph.star and write.graphml."""

import itertools
import random
from statistics import mean
from xml.etree import ElementTree

import pytest

LOG = """user,item,stay,joy,sex
a,x,30,5,f
b,x,60,1,m
a,y,90,2,f
a,x,60,3,f
a,z,,4,f
,z,10,1,f
"""
STAR = {"values": ["stay", "joy"], "profile": "sex"}
CLIQUE = {"values": "stay", "weight": "joy"}


def graphs(alone, form, log=LOG, **options):
    return alone(f"graph.{form}", {"rows": log}, ["graphs"], **options)


def present(rows):
    return [tuple(value for value in row.values() if value is not None) for row in rows]


def read_graphml(path):
    """Gives the nodes' attributes, and (label, label, attributes) for each edge."""
    root = ElementTree.parse(path).getroot()
    readers = {"string": str, "double": float, "long": int}
    keys = {key.get("id"): key.attrib for key in root.findall("{*}key")}

    def attributes(element):
        typed = [(keys[data.get("key")], data.text) for data in element]
        assert all(element.tag.endswith(key["for"]) for key, _ in typed)
        return {key["attr.name"]: readers[key["attr.type"]](text) for key, text in typed}

    (graph,) = root.findall("{*}graph")
    nodes = {node.get("id"): attributes(node) for node in graph.findall("{*}node")}
    edges = [
        (nodes[edge.get("source")]["label"], nodes[edge.get("target")]["label"], attributes(edge))
        for edge in graph.findall("{*}edge")
    ]
    return list(nodes.values()), edges


def exported(sluice, form, log=LOG, where="user is not missing", **options):
    sluice.write("log.csv", log)
    done = sluice.run(
        {
            "log": {"filter": "ingest.table", "path": "log.csv", "keep": "all"},
            "made": {"filter": f"graph.{form}", "from": "log", **options},
            "some": {"filter": "clean.drop", "from": "made", "where": where},
            "all": {"filter": "write.graphml", "from": "made"},
            "rest": {"filter": "write.graphml", "from": "some", "path": "rest.graphml"},
        }
    )
    return *read_graphml(sluice.out / "graph.graphml"), done.stderr


def test_a_long_history_can_be_cut_short_in_a_clique(sluice):
    log = "user,item\nb,x\nb,y\n" + "".join(f"a,p{at}\n" for at in range(50_000))
    nodes, edges, notes = exported(sluice, "clique", log, most_visits=4)
    assert (len(nodes), len(edges)) == (2 + 4, 1 + 6)
    assert "left out 49,996 rows" in notes
    assert "with 6 nodes and 7 edges" in notes


def test_a_clique_has_values_on_nodes_and_mean_weights_on_edges(alone):
    got = graphs(alone, "clique", **CLIQUE)
    assert present(got["graphs"]) == [
        ("a", 0, "x", 45),
        ("a", 1, "y", 90),
        ("a", 2, "z"),
        ("a", 0, 1, 3),
        ("a", 0, 2, 4),
        ("a", 1, 2, 3),
        ("b", 0, "x", 60),
    ]
    assert "made 2 graphs to draw or export, with 4 nodes and 3 edges" in got.notes
    assert "merged 1 row" in got.notes


def test_a_star_has_the_profile_in_its_middle_and_values_on_edges(alone):
    assert present(graphs(alone, "star", **STAR)["graphs"]) == [
        ("a", 0, "f"),
        ("a", 1, "x"),
        ("a", 2, "y"),
        ("a", 3, "z"),
        ("a", 0, 1, 1, 45, 4),
        ("a", 0, 2, 1, 90, 2),
        ("a", 0, 3, 1, 4),
        ("b", 0, "m"),
        ("b", 1, "x"),
        ("b", 0, 1, 1, 60, 1),
    ]


def test_cliques_over_several_blocks_match_a_plain_count(sluice):
    draws = random.Random(3)
    rows = [(draws.randrange(60), draws.randrange(60), draws.randint(1, 5)) for _ in range(3600)]
    joys = {}
    for user, item, joy in rows:
        joys.setdefault(user, {}).setdefault(f"{user}/{item}", []).append(joy)
    expected = {
        frozenset(pair): mean(mean(own[end]) for end in pair)
        for own in joys.values()
        for pair in itertools.combinations(own, 2)
    }
    log = "user,item,joy\n" + "".join(f"u{user},{user}/{item},{joy}\n" for user, item, joy in rows)
    _, edges, _ = exported(sluice, "clique", log, weight="joy")
    assert len(edges) == len(expected) > 1 << 15
    assert all(abs(data["weight"] - expected[frozenset(ends)]) < 1e-5 for *ends, data in edges)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"values": "sty"}, "did you mean 'stay'"),
        ({"weight": "sex"}, "'f'"),
        ({"profile": "node"}, "a column 'node' of its own"),
        ({"profile": "stay", "values": "stay"}, "two columns are named 'stay'"),
    ],
)
def test_unusable_columns_are_refused(alone, options, message):
    assert message in graphs(alone, "star", refused=True, **options).notes


def test_stars_are_exported_side_by_side(sluice):
    nodes, edges, notes = exported(sluice, "star", where="item = y", **STAR)
    assert nodes[0] == {"user": "a", "sex": "f", "label": "a", "type": "user"}
    assert nodes[5] == {"user": "b", "item": "x", "label": "x", "type": "item"}
    assert edges[2:] == [
        ("a", "z", {"weight": 1, "joy": 4}),
        ("b", "x", {"weight": 1, "stay": 60, "joy": 1}),
    ]
    assert read_graphml(sluice.out / "rest.graphml")[1] == [edges[0], *edges[2:]]
    assert "rest: dropped 1 row" in notes


def test_names_stay_text_in_an_export(sluice):
    names = ["007", "7", "<a href='x'>&amp;]]>", " 두\r\n줄\t", "bell\a\uffff"]
    log = 'user,item,"<""k"">"\n' + "".join(f'7,"{name}",1\n' for name in names)
    nodes, edges, notes = exported(sluice, "bipartite", log)
    assert [node["label"] for node in nodes] == ["7", *names[:-1], "bell\ufffd\ufffd"]
    assert edges[1] == ("7", "7", {"weight": 1, "user_degree": 5, "item_degree": 1})
    assert "U+FFFD for 4 characters" in notes
    assert exported(sluice, "star", log, profile='<"k">')[0][0]['<"k">'] == "1"


def test_one_round_is_exported(sluice):
    stages = {
        "log": {"filter": "ingest.sample", "users": 5, "rows": 50, "items": 30},
        "split": {"filter": "clean.split", "from": "log", "by": "folds", "final": True},
        "made": {"filter": "graph.star", "from": "split.train"},
        "first": {"filter": "write.graphml", "from": "made", "path": "first.graphml"},
        "last": {"filter": "write.graphml", "from": "made", "round": "final"},
    }
    assert "wrote the round 1 alone" in sluice.run(stages).stderr
    assert len(read_graphml(sluice.out / "first.graphml")[1]) < 50
    assert len(read_graphml(sluice.out / "graph.graphml")[1]) == 50
    stages["last"]["round"] = "6"
    assert "no round has the key '6'" in sluice.run(stages, status=2).stderr
