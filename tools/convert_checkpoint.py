"""Writes model.safetensors beside the pytorch_model.bin of a Hugging Face folder.

It reads both of PyTorch's layouts, and needs only NumPy. No code in the checkpoint is run: the few
names that describe tensors lead to this file's own functions, and any other is refused.
"""

import argparse
import json
import math
import mmap
import pickle
import sys
import zipfile
from collections import OrderedDict
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np

OLD_LAYOUT = 0x1950A86A20F9469CFC6C
# PyTorch's storages, with their names in safetensors and the bytes of a number.
STORAGES = {
    "FloatStorage": ("F32", 4),
    "HalfStorage": ("F16", 2),
    "BFloat16Storage": ("BF16", 2),
    "DoubleStorage": ("F64", 8),
    "LongStorage": ("I64", 8),
    "IntStorage": ("I32", 4),
    "ByteStorage": ("U8", 1),
    "BoolStorage": ("BOOL", 1),
}


class Refusal(Exception):
    pass


class Storage(NamedTuple):
    key: str
    dtype: str
    size: int  # of a number
    length: int


class Tensor(NamedTuple):
    storage: Storage
    offset: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]


Fetch = Callable[[Storage], bytes]


class Reader(pickle.Unpickler):
    def __init__(self, file: IO[bytes]) -> None:
        super().__init__(file, encoding="utf-8")
        self.storages: dict[str, Storage] = {}

    def find_class(self, module: str, name: str) -> Any:
        if module == "torch" and name in STORAGES:
            return STORAGES[name]
        if (module, name) == ("collections", "OrderedDict"):
            return OrderedDict
        if module == "torch._utils" and name in ("_rebuild_tensor", "_rebuild_tensor_v2"):
            return lambda *fields: Tensor(*fields[:4])
        if (module, name) == ("torch._utils", "_rebuild_parameter"):
            return lambda tensor, *_: tensor
        raise Refusal(f"it names {f'{module}.{name}'!r}, which is code and not a tensor")

    def persistent_load(self, fields: Any) -> Storage:
        _, (dtype, size), key, _, length, *view = fields
        if (dtype, size) not in STORAGES.values() or any(view):
            raise Refusal("it has a storage of an unknown kind")
        return self.storages.setdefault(key, Storage(key, dtype, size, int(length)))


def open_zip(file: IO[bytes]) -> tuple[Any, Fetch]:
    archive = zipfile.ZipFile(file)
    root = archive.namelist()[0].partition("/")[0]
    if f"{root}/byteorder" in archive.namelist() and archive.read(f"{root}/byteorder") != b"little":
        raise Refusal("its numbers are big-endian")
    content = Reader(archive.open(f"{root}/data.pkl")).load()
    return content, lambda storage: archive.read(f"{root}/data/{storage.key}")


def open_old(file: IO[bytes]) -> tuple[Any, Fetch]:
    """Five pickles, and then each storage after its length."""
    if Reader(file).load() != OLD_LAYOUT:
        raise Refusal("it is not a PyTorch checkpoint")
    _version, _machine = Reader(file).load(), Reader(file).load()
    reader = Reader(file)
    content, keys = reader.load(), Reader(file).load()
    places, reached = {}, file.tell()
    for storage in (reader.storages[key] for key in keys):
        places[storage.key] = slice(reached + 8, reached + 8 + storage.length * storage.size)
        reached = places[storage.key].stop
    whole = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    return content, lambda storage: whole[places[storage.key]]


def numbers_of(tensor: Tensor, fetch: Fetch) -> bytes:
    """In row-major order. NumPy refuses strides that lead out of the storage."""
    size = tensor.storage.size
    stored = fetch(tensor.storage)
    if len(stored) != tensor.storage.length * size:
        raise ValueError("the file is cut off")
    if math.prod(tensor.shape) > tensor.storage.length:
        raise ValueError("it has more numbers than are stored")
    strides = [stride * size for stride in tensor.strides]
    return np.ndarray(tensor.shape, f"u{size}", stored, tensor.offset * size, strides).tobytes()


def write_tensors(tensors: dict[str, Tensor], fetch: Fetch, out: IO[bytes]) -> None:
    header: dict[str, Any] = {"__metadata__": {"format": "pt"}}
    reached = 0
    for name, tensor in tensors.items():
        place = [reached, reached + math.prod(tensor.shape) * tensor.storage.size]
        header[name] = {"dtype": tensor.storage.dtype, "shape": tensor.shape, "data_offsets": place}
        reached = place[1]
    text = json.dumps(header).encode()
    text += b" " * (-len(text) % 8)
    out.write(len(text).to_bytes(8, "little") + text)
    for name, tensor in tensors.items():
        try:
            out.write(numbers_of(tensor, fetch))
        except (ValueError, TypeError, KeyError, zipfile.BadZipFile) as fault:
            raise Refusal(f"the tensor {name!r} is damaged: {fault}") from fault


def convert(source: Path, target: Path) -> int:
    with source.open("rb") as file:
        start = file.peek(8)
        if start.startswith(b"version "):
            raise Refusal("this is Git LFS's pointer to the weights; run `git lfs pull`")
        content, fetch = (open_zip if start.startswith(b"PK") else open_old)(file)
        named = content.items() if isinstance(content, dict) else []
        tensors = {name: each for name, each in named if isinstance(each, Tensor)}
        if not tensors:
            raise Refusal("it is not a dictionary of tensors")
        partial = target.with_name(f".{target.name}.partial")
        try:
            with partial.open("wb") as out:
                write_tensors(tensors, fetch, out)
            partial.replace(target)
        finally:
            partial.unlink(missing_ok=True)
    return len(tensors)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="the folder, or the checkpoint itself")
    given = parser.parse_args().folder
    source = given / "pytorch_model.bin" if given.is_dir() else given
    target = source.with_name("model.safetensors")
    try:
        if target.exists():
            raise Refusal(f"{target} exists already; remove it first")
        print(f"wrote {convert(source, target)} tensors to {target}")
        return 0
    except (Refusal, OSError) as fault:
        print(f"{source}: {fault}", file=sys.stderr)
    except Exception as fault:  # a damaged pickle can raise nearly anything
        print(f"{source}: it is cut off, or not a checkpoint: {fault}", file=sys.stderr)
    return 2


if __name__ == "__main__":
    sys.exit(main())
