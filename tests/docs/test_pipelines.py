"""Runs each YAML block of the manual. A fragment gets the stages around it filled in."""

import json
import textwrap
from pathlib import Path

import pytest
import yaml
from manual import PAGES, blocks, files


def table(path, role="interactions", **options):
    return {"filter": "ingest.table", "path": path, "as": role, **options}


def stage(name, source, **options):
    return {"filter": name, "from": source, **options}


# The stages that fragments take for granted.
AROUND = {
    "log": {
        "filter": "ingest.sample",
        "users": 120,
        "rows": 2700,
        "repeats": 0.3,
        "regulars": True,
    },
    "split": stage("clean.split", "log", by="last", validation=0.1),
    "fit": stage("train.ease", "split.train"),
    "top": stage("predict.top", {"model": "fit", "users": "split.test"}),
    "quality": stage("evaluate.ranking", {"ranked": "top", "truth": "split.test"}),
    "ease": stage("train.ease", "split.full"),
    "near_home": stage("train.popular", "split.full"),
    "ease_trial": stage("train.ease", "split.train"),
    "near_home_trial": stage("train.popular", "split.train"),
    "music": table("music.csv"),
    "books": table("books.csv", catalogue="book"),
    "titles": table("movies.csv", "items", catalogue="book"),
    "visits": table("visits.csv", keep="all"),
    "customers": table("people.csv", "users"),
    "travellers": table("people.csv", "users"),
    **dict.fromkeys(["names", "albums", "items", "places"], table("movies.csv", "items")),
    "products": table("products.csv", "items"),
    **dict.fromkeys(["old", "new"], stage("features.tastes", "log")),
}
# Values for the params that a ready pipeline leaves open, by its name.
PARAMS = {
    "places": ["data=trips"],
    "retail-next-month": ["data=purchases.csv"],
    "nightly": ["data=ratings.csv", "models=models"],
}


def sources(named):
    if isinstance(named, str):
        return [named.partition(".")[0]]
    parts = named.values() if isinstance(named, dict) else named
    return [name for part in parts for name in sources(part)]


def with_sources(stages):
    wanted = {name for each in stages.values() for name in sources(each.get("from", []))}
    missing = {name: AROUND[name] for name in sorted(wanted - stages.keys())}
    return with_sources(missing | stages) if missing else stages


def completed(shown):
    if "stages" in shown:
        return shown
    if "sweep" in shown:
        return shown | {"stages": with_sources({"quality": AROUND["quality"]})}
    if "layers" in shown:
        shown = {"fit": stage("train.gnn", "log", **shown)}
    elif "from" in shown:
        shown = {"fit": {"filter": "train.blend", **shown}}
    return {"stages": with_sources(shown)}


def pipelines(page):
    """A block that names its file is left to the page's commands."""
    unnamed = [code for code in blocks(page, "yaml") if code not in files(page).values()]
    return list(filter(None, (yaml.safe_load(textwrap.dedent(code)) for code in unnamed)))


@pytest.mark.parametrize("page", filter(pipelines, PAGES), ids=lambda page: page.name)
def test_the_pipelines_run(reader, page):
    for shown in pipelines(page):
        whole = completed(shown)
        base = Path(whole.get("extends", "")).stem
        sets = [word for each in PARAMS.get(base, []) for word in ("--set", each)]
        serves = any(each and each.get("filter") == "serve" for each in whole["stages"].values())
        reader.write("shown.yaml", json.dumps(whole))
        if serves:
            reader("check", "shown.yaml")
        else:
            reader("sweep" if "sweep" in whole else "run", "shown.yaml", *sets, "--out", ".")
