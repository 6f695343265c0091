"""Schemathesis against a server of the test's own. `make conformance` runs it."""

import os
import subprocess
from pathlib import Path


def test_the_server_does_what_its_openapi_file_says(sluice, serve):
    spots = "".join(f"i{at},{6 * at - 87},{12 * at - 179}\n" for at in range(25))
    places = sluice.write("places.csv", f"item,latitude,longitude\n{spots}")
    joining = {"from": {"rows": "log.items", "with": "spots"}, "on": "item", "unmatched": "keep"}
    sluice.run(
        {
            "log": {"filter": "ingest.sample", "users": 50, "items": 30, "rows": 500},
            "spots": {"filter": "ingest.table", "path": places, "as": "items"},
            "items": {"filter": "clean.join", **joining},
            "fit": {"filter": "train.item_knn", "from": "log"},
            "save": {"filter": "write.model", "from": {"model": "fit", "items": "items"}},
        }
    )
    server = serve(sluice.out / "model.sluice", "--accounts")
    program = Path(os.environ["SCHEMATHESIS"]).resolve()
    words = [program, "--config-file", Path(__file__).with_name("schemathesis.toml"), "run"]
    words += [f"{server.address}/v1/openapi.json", "-H", f"Authorization: Bearer {server.key}"]
    assert subprocess.call(words, cwd=sluice.folder) == 0
    assert "failed" not in server.log
