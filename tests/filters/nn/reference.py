"""Writes what PyTorch gives as JSON, for the C tests to compare with; see reference.h."""

import json
from pathlib import Path

import torch


def weights(seed, **shapes):
    """Random doubles of two decimals that want gradients. In a name, `__` stands for `/`."""
    draws = torch.Generator().manual_seed(seed)
    return {
        name.replace("__", "/"): torch.randn(shape, generator=draws, dtype=torch.float64)
        .round(decimals=2)
        .requires_grad_()
        for name, shape in shapes.items()
    }


def branch(name, tensors):
    return {f"{name}/{key}": value.detach().clone() for key, value in tensors.items()}


def case(parameters, loss, **outputs):
    """The weights, the gradients of `loss`, and any named outputs."""
    slopes = torch.autograd.grad(loss, list(parameters.values()), materialize_grads=True)
    gradients = dict(zip(parameters, slopes, strict=True))
    return {**branch("weights", parameters), **branch("gradients", gradients), **outputs}


def matrix(tensor, digits):
    rows = tensor.reshape(-1, 1) if tensor.dim() < 2 else tensor
    return [[float(f"{number:.{digits}g}") for number in row] for row in rows.tolist()]


def write(script, cases, digits=6):
    """Writes the cases beside `script`, under its name, with one matrix a line."""
    lines = [
        f'"{name}/{key}":{json.dumps(matrix(tensor, digits), separators=(",", ":"))}'
        for name, tensors in cases.items()
        for key, tensor in tensors.items()
    ]
    Path(script).with_suffix(".json").write_text("{\n" + ",\n".join(lines) + "\n}\n")
