"""The fixture `shelf`: a folder of versions, with ways to publish into it and to read it."""

import json
import random
from datetime import date, timedelta

import pytest


def log_text(users=60, days=20, first=date(2020, 3, 1)):
    """A row for each user and day. Users keep to one of four tastes, so popularity does badly."""
    lines = ["user,item,time,name\n"]
    for user in range(users):
        items = random.Random(user).sample(range(30), 30)
        for day in range(days):
            item = user % 4 * 30 + items[day]
            lines.append(f"u{user},i{item},{first + timedelta(day)},Item {item}\n")
    return "".join(lines)


class Shelf:
    def __init__(self, sluice):
        self.sluice = sluice
        self.folder = sluice.folder / "models"
        self.write_log()

    def write_log(self, more="", **shape):
        self.sluice.write("log.csv", log_text(**shape) + more)

    def stages(self, model="popular", **options):
        return {
            "log": {"filter": "ingest.table", "path": "log.csv"},
            "fit": {"filter": f"train.{model}", "from": "log"},
            "publish": {"filter": "write.model", "from": "fit", "folder": "models", **options},
        }

    def publish(self, model="popular", status=0, **options):
        return self.sluice.run(self.stages(model, **options), "--threads", 1, status=status).stderr

    def night(self, *sets, pipeline=None, flags=(), **how):
        pipeline = pipeline or self.sluice.root / "pipelines/nightly.yaml"
        changes = ("data=log.csv", "models=models", "model=item_knn", *sets)
        words = [word for change in changes for word in ("--set", change)]
        return self.sluice("run", pipeline, "--threads", 1, *words, *flags, **how).stderr

    def __call__(self, *words, **how):
        return self.sluice("models", "models", *words, **how)

    def entries(self):
        return {entry["version"]: entry for entry in json.loads(self("--json").stdout)}

    def current(self):
        history = self.folder / "current.json"
        return json.loads(history.read_text())["served"][-1] if history.exists() else None

    def names(self):
        return sorted(path.name for path in self.folder.iterdir() if path.name != ".lock")

    def rewrite(self, name, change):
        path = self.folder / name
        path.chmod(0o644)
        path.write_bytes(change(path.read_bytes()))

    def damage(self, number):
        self.rewrite(f"{number}/model.sluice", lambda old: old[:99] + b"\xfe" + old[100:])


@pytest.fixture
def shelf(sluice):
    return Shelf(sluice)
