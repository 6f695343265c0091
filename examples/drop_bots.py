"""A cleaner.    sluice run examples/examples.yaml"""

import numpy as np

import sluice


def drop_bots(stage: sluice.Stage, *, most: int = 1000) -> None:
    """Drop users who have more rows than a person would."""
    rows = stage.read()
    _, users, counts = np.unique(rows["user"].codes, return_inverse=True, return_counts=True)
    human = counts[users] <= most
    sluice.tally("dropped", np.count_nonzero(~human), f"of users with more than {most}")
    stage.emit(rows[human])


sluice.run(drop_bots, inputs={"rows": "interactions"}, outputs={"rows": "interactions"})
