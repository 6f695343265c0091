import io
import json
import os
import pickle
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest

SAMPLES = Path(__file__).with_name("checkpoints")
SCRIPT = Path(__file__).parents[2] / "tools" / "convert_checkpoint.py"
TYPES = {"F32": "<f4", "F16": "<f2", "BF16": "<u2", "I64": "<i8"}


def convert(folder, content):
    (folder / "pytorch_model.bin").write_bytes(content)
    return subprocess.run([sys.executable, SCRIPT, folder], capture_output=True, text=True)


def refusal(folder, content):
    done = convert(folder, content)
    assert done.returncode == 2
    assert os.listdir(folder) == ["pytorch_model.bin"]
    return done.stderr


@pytest.mark.parametrize("name", ["zip.bin", "old.bin"])
def test_both_layouts_give_the_tensors_that_pytorch_saved(tmp_path, name):
    assert convert(tmp_path, (SAMPLES / name).read_bytes()).returncode == 0
    written = (tmp_path / "model.safetensors").read_bytes()
    start = 8 + int.from_bytes(written[:8], "little")
    header = json.loads(written[8:start])
    del header["__metadata__"]
    found = {
        key: np.frombuffer(written[start:][slice(*each["data_offsets"])], TYPES[each["dtype"]])
        .reshape(each["shape"])
        .tolist()
        for key, each in header.items()
    }
    table = np.arange(12).reshape(3, 4)
    assert found == {
        "table": table.tolist(),
        "turned": table.T.tolist(),
        "corner": [[6, 7], [10, 11]],
        "parameter": [0.5, -1],
        "half": [1.5, -2],
        "brain": [0x3FC0, 0xC000],
        "ids": [[0, 1, 2]],
    }


def test_code_in_a_checkpoint_is_refused_and_not_run(tmp_path):
    class Folder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "made"),)

    code = pickle.dumps({"weight": Folder()}, protocol=2)
    zipped = io.BytesIO()
    with zipfile.ZipFile(zipped, "w") as archive:
        archive.writestr("model/data.pkl", code)
    for content in (code, zipped.getvalue()):
        assert "'posix.mkdir', which is code" in refusal(tmp_path, content)


def test_a_damaged_checkpoint_is_refused_and_leaves_nothing(tmp_path):
    old = (SAMPLES / "old.bin").read_bytes()
    assert "is damaged: the file is cut off" in refusal(tmp_path, old[:-1])
    assert "cut off" in refusal(tmp_path, (SAMPLES / "zip.bin").read_bytes()[:-100])
    strides = b"K\x04K\x01\x86"
    assert strides in old
    assert "the tensor 'table'" in refusal(tmp_path, old.replace(strides, b"K\x09K\x01\x86", 1))
