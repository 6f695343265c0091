"""The layers of docs/architecture.md, checked from the source's include lines."""

import graphlib
import re
from collections import defaultdict
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
# From the bottom up. A file may include its own layer, and those before it.
LAYERS = ["pipes/", "filters/math/", "filters/nn/", "filters/models/", "filters/", "tools/"]
COMPUTING = ("filters/math/", "filters/nn/", "filters/models/")

SOURCES = {
    str(path.relative_to(ROOT)): path.read_text(encoding="utf-8")
    for top in ("pipes", "filters", "tools/sluice")
    for path in (ROOT / top).rglob("*.[ch]")
}
INCLUDES = [
    (name, header)
    for name, text in SOURCES.items()
    for header in re.findall(r'^#include ["<](.+?)[">]', text, re.MULTILINE)
]
OWN_INCLUDES = [(name, header) for name, header in INCLUDES if header in SOURCES]


def height(name):
    return next(at for at, layer in enumerate(LAYERS) if name.startswith(layer))


def test_no_file_includes_a_layer_above_it():
    assert ("filters/registry.c", "filters/registry.h") in OWN_INCLUDES
    assert [pair for pair in OWN_INCLUDES if height(pair[0]) < height(pair[1])] == []


def test_the_folders_of_filters_include_each_other_in_no_circle():
    needs = defaultdict(set)
    for pair in OWN_INCLUDES:
        own, other = ("/".join(name.split("/")[:2]) for name in pair)
        if own != other and own.startswith("filters/"):
            needs[own].add(other)
    assert "filters/models" in needs["filters/train"]
    graphlib.TopologicalSorter(needs).prepare()


@pytest.mark.parametrize(
    ("headers", "home"),
    [(r"(cblas|lapacke?|\w+intrin|arm_neon)\.h", "filters/math/"), (r"yaml\.h", "tools/")],
    ids=["vectors", "yaml"],
)
def test_a_library_stays_in_its_layer(headers, home):
    users = [name for name, header in INCLUDES if re.fullmatch(headers, header)]
    assert users
    assert [name for name in users if not name.startswith(home)] == []


def test_models_know_no_sockets():
    sockets = r"(zmq|microhttpd|netdb|sys/socket|pipes/(edge|host|inlet|outlet))\.h"
    users = [name for name, header in INCLUDES if re.fullmatch(sockets, header)]
    assert users
    assert [name for name in users if name.startswith(COMPUTING)] == []


def test_kernels_are_in_math():
    kernel = re.compile(r"\b(KERNEL|FOR_EACH|omp simd|target_clones|vector_size)\b")
    users = [name for name, text in SOURCES.items() if kernel.search(text)]
    assert users
    assert [name for name in users if not name.startswith("filters/math/")] == []
