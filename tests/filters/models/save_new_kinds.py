"""`make saved-models`: adds to saved/ a pair of files for each kind of model that has none."""

import shutil

from modelling import answers, train
from test_saved_models import FOLDER, ask, unsaved_kinds


def test_new_kinds_are_saved(sluice):
    for name in unsaved_kinds(sluice):
        rows = {"filter": "ingest.sample", "users": 12, "items": 16, "rows": 80}
        save = {"filter": "write.model", "from": "fit", "path": "model"}
        sluice.run({"rows": rows, "fit": train(name), "save": save})
        saved = sluice.write(f"{name}.sluice", (sluice.out / "model").read_bytes())
        answers(sluice, ask(sluice, saved))
        shutil.copy(sluice.out / "top.csv", FOLDER / f"{name}.csv")
        shutil.copy(saved, FOLDER)
