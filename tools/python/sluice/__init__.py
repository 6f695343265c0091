"""Write Sluice filters and models in Python. See docs/extending.md."""

from sluice.columns import MISSING, Array, Table, Text
from sluice.features import Features
from sluice.link import Refusal, metric, note, point, progress, tally
from sluice.models import Queries, Sparse, Training, Weights, factors, item_weights, train
from sluice.options import Option, OutputPath
from sluice.stages import Stage, run

__all__ = [
    "MISSING",
    "Array",
    "Features",
    "Option",
    "OutputPath",
    "Queries",
    "Refusal",
    "Sparse",
    "Stage",
    "Table",
    "Text",
    "Training",
    "Weights",
    "factors",
    "item_weights",
    "metric",
    "note",
    "point",
    "progress",
    "run",
    "tally",
    "train",
]
