"""What the figures were taken on, and which BLAS kernels suit it."""

import os
import platform
import re
import sys
from functools import cache
from importlib.metadata import version
from pathlib import Path

import psutil

from bench.processes import THREADS, Command, run

PEERS = ("implicit", "faiss-cpu", "numpy", "scipy", "pyarrow", "duckdb", "polars")
LIST_KERNELS = """
import faiss, pathlib, scipy.linalg, threadpoolctl
for pool in threadpoolctl.threadpool_info():
    if pool["user_api"] == "blas":
        print(pathlib.Path(pool["filepath"]).parent.stem, pool.get("architecture"))
"""
# Each library's own switch. Sluice follows the C library's, which is also that of libm and libmvec.
AVX2_ALONE = {
    "GLIBC_TUNABLES": "glibc.cpu.hwcaps=-AVX512F,-AVX512VL,-AVX512BW,-AVX512DQ,-AVX512CD",
    "OPENBLAS_CORETYPE": "Haswell",
    "NPY_DISABLE_CPU_FEATURES": "X86_V4 AVX512_ICL AVX512_SPR",
    "ATEN_CPU_CAPABILITY": "avx2",
    "MKL_ENABLE_INSTRUCTIONS": "AVX2",
    "ONEDNN_MAX_CPU_ISA": "AVX2",
    "FBGEMM_ENABLE_INSTRUCTIONS": "AVX2",
    "FAISS_OPT_LEVEL": "avx2",
    "FAISS_SIMD_LEVEL": "AVX2",
    "ARROW_USER_SIMD_LEVEL": "AVX2",
}


def keep_to_avx2() -> None:
    """For all later processes. A library without a switch, such as ONNX Runtime, keeps AVX-512."""
    os.environ.update(AVX2_ALONE)


def has_avx512() -> bool:
    withheld = os.environ.get("GLIBC_TUNABLES") == AVX2_ALONE["GLIBC_TUNABLES"]
    return "avx512vl" in processor_field("flags").split() and not withheld


def processor_field(name: str) -> str:
    found = re.search(rf"^{name}\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    return found[1] if found else ""


def best_kernel_setting() -> dict[str, str]:
    """For an OpenBLAS that is older than the processor, and so picks a slow kernel."""
    if "avx2" not in processor_field("flags").split():
        return {}
    return {"OPENBLAS_CORETYPE": "SkylakeX" if has_avx512() else "Haswell"}


@cache
def sluice_kernel(binary: Path) -> str:
    words: list[str | Path] = ["sh", "-c", '"$0" --version 2>&1', binary]
    found = re.search(r"Core: (\w+)", run(Command(words, {"OPENBLAS_VERBOSE": "2"})))
    return found[1] if found else "unknown"


def sluice_kernel_setting(binary: Path) -> dict[str, str]:
    """What `sluice run` sets for its stages."""
    return best_kernel_setting() if sluice_kernel(binary) == "Prescott" else {}


def describe(binary: Path) -> dict[str, str]:
    processor = processor_field("model name") or platform.machine()
    memory = psutil.virtual_memory().total / 1e9
    kernel = sluice_kernel_setting(binary).get("OPENBLAS_CORETYPE", sluice_kernel(binary))
    kernels = sorted(run(Command([sys.executable, "-c", LIST_KERNELS])).splitlines())
    versions = [run(Command([binary, "--version"])).strip(), f"Python {platform.python_version()}"]
    return {
        "machine": f"{processor}, {THREADS} of {os.cpu_count()} processors, {memory:.0f} GB",
        "AVX-512": "used" if has_avx512() else "not used",
        "load at the start": f"{os.getloadavg()[0]:.1f}",
        "versions": ", ".join(versions + [f"{name} {version(name)}" for name in PEERS]),
        "default BLAS kernels": ", ".join([f"sluice {kernel}", *kernels]),
    }
