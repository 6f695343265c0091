"""The C library's switch keeps a whole run from AVX-512."""

from pathlib import Path

import pytest

STAGES = {
    "log": {"filter": "ingest.sample"},
    "split": {"filter": "clean.split", "from": "log"},
    "fit": {"filter": "train.ials", "from": "split.train"},
    "top": {"filter": "predict.top", "from": {"model": "fit", "users": "split.test"}},
    "quality": {"filter": "evaluate.ranking", "from": {"ranked": "top", "truth": "split.test"}},
}


@pytest.mark.skipif("avx512f" not in Path("/proc/cpuinfo").read_text(), reason="needs AVX-512")
def test_a_run_without_it_is_as_good_and_is_cached_apart(sluice, monkeypatch):
    sluice.run(STAGES, cache=True)
    wide = sluice.metrics()["quality"]
    monkeypatch.setenv("GLIBC_TUNABLES", "glibc.cpu.hwcaps=-AVX512F")
    sluice.run(STAGES, cache=True)
    assert not sluice.record()["stages"]["fit"]["cached"]
    assert sluice.metrics()["quality"] == pytest.approx(wide, rel=0.01)


def test_a_placement_file_that_withholds_it_is_cached_apart(sluice):
    sluice.run(STAGES, cache=True)
    text = "environment: {GLIBC_TUNABLES: glibc.cpu.hwcaps=-AVX512F}"
    sluice.run(STAGES, "--placement", sluice.write("placement.yaml", text), cache=True)
    assert not sluice.record()["stages"]["fit"]["cached"]
