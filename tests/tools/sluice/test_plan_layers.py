"""Params, --set and extends."""

import itertools

import pytest
import yaml


def test_a_whole_param_keeps_its_kind(desk):
    desk.edit("  model: ease", "  model: ease\n  k: 5\n  cuts: ['${k}', 20]\n  names: {user: u}")
    desk.edit("{user: userId, item: movieId}", "${names}")
    desk.edit("truth: split.test}", "truth: split.test}\n    k: ${cuts}")
    desk.edit("lists.csv", "top-${k}-$5-$${k}.csv")
    stages = desk.stages("k=3", "ratings.columns.item=i")
    assert stages["quality"]["k"] == [3, 20]
    assert stages["ratings"]["columns"] == {"user": "u", "item": "i"}
    assert stages["save"]["path"] == "top-3-$5-$${k}.csv"
    stages = desk.stages("cuts=[1, 2]", "names={item: 007}")
    assert stages["quality"]["k"] == [1, 2]
    assert stages["ratings"]["columns"] == {"item": "007"}


def test_a_null_param_must_be_set(desk):
    desk.edit("data: ratings.csv", "data:")
    assert desk.refusal() == (
        "p.yaml:2:3: the param 'data' has no value; give it with --set data=VALUE"
    )
    assert desk.stages("data=ratings.csv")["ratings"]["path"] == [f"{desk.folder}/ratings.csv"]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("${data}", "${dtaa}", "p.yaml:7:11: unknown param 'dtaa'; did you mean 'data'?"),
        ("${data}", "${data", "p.yaml:7:11: ${ has no closing }"),
        ("ratings.csv", "x${data}", "p.yaml:2:9: the param 'data' is defined by itself"),
        ("model: ease", "model: [ease]", "p.yaml:14:13: a param that is a list or a map"),
        ("model: ease", "a.b: ease", "p.yaml:3:3: 'a.b' cannot name a param"),
    ],
)
def test_faults_in_params(desk, old, new, message):
    desk.edit(old, new)
    assert desk.refusal().startswith(message)


@pytest.mark.parametrize("text", ["a: b #c, [d].csv", "[x]", "{x}", "null", "a=b", " x ", "007"])
def test_set_is_literal_for_a_single_value(desk, text):
    assert desk.stages(f"save.path={text}")["save"]["path"] == text


def test_set_reaches_lists_maps_and_wiring(desk):
    stages = desk.stages(
        "quality.k=[5, 1e1]",
        "save.columns=a, b",
        "ratings.columns.user=Customer ID",
        "top.k=1",
        "top.k=1_000",
        "fit.from=[split.train, split.test]",
        "top.from.users=ratings",
        "quality.from={ranked: top, truth: ratings}",
    )
    assert stages["quality"]["k"] == [5, 10]
    assert stages["save"]["columns"] == ["a, b"]
    assert stages["ratings"]["columns"] == {"user": "Customer ID", "item": "movieId"}
    assert stages["top"]["k"] == 1000
    assert stages["fit"]["from"] == ["split.train", "split.test"]
    assert stages["top"]["from"] == {"model": "fit", "users": "ratings"}
    assert stages["quality"]["from"] == {"ranked": "top", "truth": "ratings"}


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ("data", "expected PARAM=VALUE"),
        ("dtaa=x", "unknown param 'dtaa'; did you mean 'data'?"),
        ("fit=x", "'fit' is a stage, not a param"),
        ("fti.l2=1", "unknown stage 'fti'; did you mean 'fit'?"),
        ("split.tset=1", "unknown option 'tset'; did you mean 'test'?"),
        ("model=eas", "unknown filter 'train.eas'; did you mean 'train.ease'?"),
        ("top.k=0", "k: must be at least 1"),
        ("top.k=", "k: expected a number"),
        ("top.k.x=1", "'k' is not a map"),
        ("quality.k=5,10", "write a list as [a, b]"),
        ("ratings.columns={user: a", "invalid YAML"),
    ],
)
def test_faults_in_set_name_the_argument(desk, given, cause):
    message = desk.refusal(given)
    assert message.startswith(f"--set {given}: ")
    assert cause in message


@pytest.mark.parametrize("change", ["fit.filter=train.ials", "model=ials"])
def test_a_new_filter_drops_the_old_options_but_not_the_meaning(desk, change):
    done = desk.check(change)
    fit = yaml.safe_load(done.stdout)["stages"]["fit"]
    assert (fit["filter"], fit["from"], fit["feedback"]) == ("train.ials", "split.train", "count")
    assert fit.get("l2") != 321
    assert "fit: changing the filter from train.ease to train.ials dropped: l2\n" in done.stderr


def test_the_same_filter_drops_nothing(desk):
    done = desk.check("fit.filter=train.ease", "model=ease")
    assert yaml.safe_load(done.stdout)["stages"]["fit"]["l2"] == 321
    assert "dropped" not in done.stderr


def test_options_set_with_the_new_filter_apply_in_any_order(desk):
    desk.edit("model: ease", "model: ease\n  l2: 321")
    desk.edit("    l2: 321", "    l2: ${l2}")
    assert desk.stages("model=ials")["fit"].get("l2") != 321
    for sets in itertools.permutations(["fit.filter=train.ials", "fit.factors=8", "l2=3"]):
        fit = desk.stages(*sets)["fit"]
        assert (fit["factors"], fit["l2"]) == (8, 3)
    assert "unknown option 'l2'" in desk.refusal("fit.l2=3", "model=popular")


def test_a_child_holds_only_its_differences(desk):
    desk.write(
        "trials/child.yaml",
        """
        extends: ../p.yaml
        stages:
          fit: {filter: train.ials, factors: 8}
          split: {test: null}
          save: null
          keep: {filter: write.table, from: split.test, path: lists.csv}
        """,
    )
    desk.write("grandchild.yaml", "extends: trials/child.yaml\nstages: {top: {k: 2}}")
    done = desk.check(file="grandchild.yaml")
    plan = yaml.safe_load(done.stdout)
    stages = plan["stages"]
    assert plan["name"] == "grandchild"
    assert list(stages) == ["ratings", "split", "fit", "top", "quality", "keep"]
    assert (stages["fit"]["factors"], stages["top"]["k"], stages["split"]["test"]) == (8, 2, 0.2)
    assert stages["fit"].get("l2") != 321
    assert "dropped: l2" in done.stderr


def test_a_param_overridden_in_vain_is_noted(desk):
    desk.write("child.yaml", "extends: p.yaml\nparams: {modle: ials}")
    assert "child.yaml:2:10: nothing uses the param 'modle'" in desk.check(file="child.yaml").stderr


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("extends: absent.yaml", "child.yaml:1:10: cannot read"),
        ("extends: [p.yaml]", "child.yaml:1:10: 'extends' must be a single value"),
        ("extends: ./child.yaml", "child.yaml:1:10: 'extends' forms a cycle"),
        ("extends: p.yaml\nstages: {fti: {l2: 1}}", "unknown stage 'fti'; did you mean 'fit'?"),
        ("extends: p.yaml\nstages: {svae: null}", "unknown stage 'svae'; did you mean 'save'?"),
        ("extends: p.yaml\nstages: {top: null}", "p.yaml:24:20: unknown stage 'top'"),
    ],
)
def test_faults_in_extends(desk, text, cause):
    desk.write("child.yaml", text)
    assert cause in desk.refusal(file="child.yaml")


def test_the_chain_of_bases_is_limited(desk):
    for depth in range(1, 18):
        desk.write(f"{depth}.yaml", f"extends: {depth - 1 or 'p'}.yaml")
    assert desk.stages(file="16.yaml") == desk.stages()
    assert "at most 16 bases" in desk.refusal(file="17.yaml")
