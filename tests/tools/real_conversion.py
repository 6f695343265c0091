"""Saves a random ELECTRA in both of PyTorch's layouts, and compares what the converter makes."""

import subprocess
import sys
import tempfile
from pathlib import Path

import torch
from safetensors.torch import load_file
from transformers import ElectraConfig, ElectraForPreTraining

wanted = ElectraForPreTraining(ElectraConfig(vocab_size=35000)).state_dict()
for zipped in (True, False):
    with tempfile.TemporaryDirectory() as folder:
        torch.save(wanted, Path(folder, "pytorch_model.bin"), _use_new_zipfile_serialization=zipped)
        subprocess.run([sys.executable, "tools/convert_checkpoint.py", folder], check=True)
        found = load_file(Path(folder, "model.safetensors"))
    torch.testing.assert_close(found, dict(wanted), rtol=0, atol=0)
print(f"the converter keeps all {len(wanted)} tensors, from both layouts")
