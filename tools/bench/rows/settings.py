"""Each model's settings, in the words of both sides."""

from dataclasses import dataclass, replace

from bench.commands import Options

# Sluice's recall may fall short of the peer's by this share: rounding and ties, or seed noise.
EXACT = 0.002
SEEDED = 0.01
# Likewise for an RMSE, which seeds move far less.
SEEDED_ERROR = 0.003


@dataclass(frozen=True)
class Settings:
    model: str
    sluice: Options
    peer: Options
    seeds: int = 1  # accuracy is the mean over this many

    def with_epochs(self, epochs: int) -> "Settings":
        ours, theirs = self.sluice | {"epochs": epochs}, self.peer | {"iterations": epochs}
        return replace(self, sluice=ours, peer=theirs)


# implicit takes three conjugate gradient steps, and its alpha is a liked pair's whole weight.
IALS = Settings(
    "ials",
    {"factors": 64, "l2": 100, "l2_exponent": 0, "alpha": 30, "steps": 3},
    {"factors": 64, "regularization": 100, "alpha": 31},
    seeds=3,
).with_epochs(15)

# These discounts choose neighbours by cosine. implicit counts an item among its own neighbours.
ITEM_KNN = Settings(
    "item_knn", {"neighbors": 100, "user_discount": 0, "item_discount": 0.5}, {"K": 101}
)

USER_KNN = Settings(
    "user_knn", {"neighbors": 20, "feedback": "count", "ratings": "share"}, {"neighbors": 20}
)

BPR = Settings(
    "bpr",
    {"factors": 64, "learning_rate": 0.05, "l2": 0.01},
    {"factors": 64, "learning_rate": 0.05, "regularization": 0.01},
)

EASE = Settings("ease", {"l2": 300}, {"l2": 300})


def pointwise(model: str, sizes: Options, own: Options) -> Settings:
    """One epoch. With their negatives, 410 liked pairs make a batch of 2,050 examples."""
    both = sizes | {"epochs": 1, "batch": 410, "negatives": 4, "learning_rate": 0.001}
    return Settings(model, both | {"l2": 0, "dropout": 0, "validation": 0} | own, both)


DMF = pointwise("dmf", {"factors": 64, "hidden": [64]}, {})
NEUMF = pointwise("neumf", {"factors": 32, "hidden": [64, 32]}, {"sparse_updates": "false"})

# Every item goes through its layers, which take as long however little they have learned.
SLOWEST_SERVED = Settings("neumf", {"epochs": 1, "negatives": 1, "validation": 0}, {})

# GF-CF as published.
PROJECTION: Options = {"factors": 256, "low_pass": 0.3}
GRAPH_FILTER = Settings(
    "graph_filter",
    PROJECTION | {"user_discount": 1, "item_discount": 0.5, "sharpening": 0},
    PROJECTION,
)


def graph_network(model: str, shared: Options, own: Options) -> Settings:
    """One epoch of BPR, at the published settings."""
    both = {"factors": 64, "layers": 3, "batch": 2048, "learning_rate": 0.001, "l2": 1e-4} | shared
    both |= {"epochs": 1, "negatives": 1}
    ours = both | {"loss": "bpr", "schedule": "constant", "validation": 0} | own
    return Settings(model, ours, both)


LIGHTGCN = graph_network("lightgcn", {}, {})
NGCF = graph_network("ngcf", {"message_dropout": 0.1}, {"node_dropout": 0})
LONGER: Options = {"epochs": 15, "learning_rate": 0.005}
NGCF_TRAINED = Settings("ngcf", NGCF.sluice | LONGER, NGCF.peer | LONGER, seeds=5)

PLACES: Options = {"weight": "satisfaction", "factors": 64, "hide": 0.2, "negatives": 512}
PLACES |= {"batch": 160, "learning_rate": 0.003, "l2": 0.1}
# As in pipelines/places.yaml, and two of the paper's.
PLACE_NETWORKS: dict[str, Options] = {
    "place GNN": PLACES
    | {
        "graph": "star",
        "values": ["stay", "revisit", "recommend", "satisfaction"],
        "layers": ["embed dropout=0.3", "sage 64 relu residual"],
    },
    "place GNN M1": PLACES
    | {
        "graph": "clique",
        "values": ["stay", "revisit", "recommend"],
        "layers": ["gcn 16 relu dropout=0.5", "gat 32 heads=4 relu dropout=0.5", "gcn 64"],
    },
}


def dual_transfer(model: str, own: Options) -> Settings:
    """About the defaults on Douban, without validation."""
    both: Options = {"factors": 16, "hidden": [32], "alpha": 0.1, "rating_factors": 6} | own
    both |= {"rating_l2": 30, "batch": 1024, "learning_rate": 0.003, "l2": 0.7}
    return Settings(model, both | {"validation": 0}, both)


DDTCDR = dual_transfer("ddtcdr", {})
KTCDR = dual_transfer("ktcdr", {"clusters": 5, "layers": 1, "heads": 2})

# As in pipelines/retail-next-month.yaml. The peer reads the same names, without the stages.
RETAIL: Options = {
    "windows.warm_up": 12,
    "windows.shortest": 2,
    "neighbors.neighbors": 20,
    "stack.own": 12,
    "stack.popular": 3,
    "stack.from_models": 3,
    "stack.rounds": 12,
    "stack.refit": 3,
    "stack.trees": 40,
    "stack.depth": 5,
    "stack.bins": 32,
    "stack.learning_rate": 0.18,
    "stack.input_share": 0.5,
    "stack.leaf_weight": 10,
    "stack.l2": 10,
    "stack.variety": 0.7,
}
