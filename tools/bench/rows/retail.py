"""The whole of pipelines/retail-next-month.yaml, on Online Retail II."""

from collections.abc import Iterator
from functools import cache

from bench import scoring
from bench.commands import ROOT, Options, peer
from bench.contest import Contest, Side, Target
from bench.processes import Command, run
from bench.rows.settings import RETAIL, SEEDED
from bench.workshop import Workshop


def whole_job(shop: Workshop) -> Iterator[Contest]:
    data = shop.public("online-retail-ii/online_retail_ii.csv.gz")
    truth = cache(lambda: scoring.read_retail_months(data))

    def side(name: str, command: Command) -> Side:
        def hit_rate() -> float:
            (shop.sluice.out / "backtest.csv").unlink(missing_ok=True)
            run(command)
            return scoring.monthly_hit_rate(shop.sluice.out / "backtest.csv", truth())

        return Side(name, command, hit_rate)

    pipeline = ROOT / "pipelines" / "retail-next-month.yaml"
    ours = shop.sluice.pipeline(pipeline, {"data": data} | RETAIL)
    given = {name.partition(".")[2]: value for name, value in RETAIL.items()}
    arguments: Options = {"data": data, "given": given, "out": shop.sluice.out}
    yield Contest(
        "retail, whole job: ten months' lists and the next month's",
        Target(ratio=5, megabytes=1000, tolerance=SEEDED),
        side("Sluice", ours),
        [side("pandas, SciPy, LightGBM", peer("retail", arguments, whole=True))],
        metric="hit@3",
    )
