"""Makes zip.bin and old.bin with PyTorch: python tests/tools/checkpoints/make.py"""

from pathlib import Path

import torch

table = torch.arange(12.0).reshape(3, 4)
tensors = torch.nn.Identity().state_dict()
tensors.update(
    table=table,
    turned=table.T,
    corner=table[1:, 2:],
    parameter=torch.nn.Parameter(torch.tensor([0.5, -1])),
    half=torch.tensor([1.5, -2], dtype=torch.float16),
    brain=torch.tensor([1.5, -2], dtype=torch.bfloat16),
    ids=torch.arange(3).expand(1, -1),
)
for name, zipped in (("zip.bin", True), ("old.bin", False)):
    torch.save(tensors, Path(__file__).with_name(name), _use_new_zipfile_serialization=zipped)
