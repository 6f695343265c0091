"""Passes rows on unchanged."""

import sluice


def pass_through(stage: sluice.Stage) -> None:
    for batch in stage.batches():
        stage.emit(batch)


sluice.run(pass_through)
