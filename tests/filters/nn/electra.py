"""Makes electra.json with Transformers: python tests/filters/nn/electra.py

The sizes and tokens are those of test_encoder.c."""

import itertools

import torch
from reference import branch, write
from transformers import ElectraConfig, ElectraModel

STARTS = [0, 5, 6, 9]
WORDS = torch.tensor([2, 4, 4, 6, 1, 3, 2, 5, 4])
SEGMENTS = torch.tensor([0, 0, 0, 1, 1, 0, 0, 1, 1])
SEED = 7
NAMES = {
    "embeddings.word_embeddings.weight": "words",
    "embeddings.position_embeddings.weight": "positions",
    "embeddings.token_type_embeddings.weight": "segments",
    "embeddings.LayerNorm.weight": "embedded/gain",
    "embeddings.LayerNorm": "embedded",
    "embeddings_project": "projection",
    "encoder.layer.": "",
    "attention.self.query": "queries",
    "attention.self.key": "keys",
    "attention.self.value": "values",
    "attention.output.dense": "output",
    "attention.output.LayerNorm.weight": "attended/gain",
    "attention.output.LayerNorm": "attended",
    "intermediate.dense": "widen",
    "output.dense": "narrow",
    "output.LayerNorm.weight": "finished/gain",
    "output.LayerNorm": "finished",
    ".weight": "/weights",
    ".": "/",
}


def as_ours(named):
    found = {}
    for name, tensor in named:
        for theirs, ours in NAMES.items():
            name = name.replace(theirs, ours)
        found[f"encoder/{name}"] = tensor.T if "/weights" in name else torch.atleast_2d(tensor)
    return found


def mixed(bits):
    bits %= 2**64
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9 % 2**64
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EB % 2**64
    return bits ^ bits >> 31


def hashed(seed, index):
    return mixed(mixed(seed + 0x9E3779B97F4A7C15) + (index + 1) * 0x9E3779B97F4A7C15)


def mask(seed, rate, first, rows, step):
    """That of floats_drop, for whole rows."""
    key = mixed(seed)
    bits = (torch.arange(first * step, (first + rows) * step).numpy() * 0x9E3779B9).astype("u4")
    bits += key % 2**32
    bits = (bits ^ bits >> 16) * 0x85EBCA6B
    bits = (bits ^ bits >> 13 ^ key >> 32) * 0xC2B2AE35
    return torch.tensor(bits >= rate * 2**32).reshape(rows, step).double() / (1 - rate)


def our_dropout(sequence):
    """Transformers decides where to drop and at what rate; only the draws are Sluice's."""
    draws = itertools.count()

    def dropout(x, p, training, inplace=False):
        seed, length, width = hashed(SEED, next(draws)), *x.shape[-2:]
        if not training:
            return x
        if x.dim() == 3:
            return x * mask(seed, p, STARTS[sequence], length, width)
        heads = [hashed(seed, sequence * x.shape[1] + head) for head in range(x.shape[1])]
        return x * torch.stack([mask(it, p, 0, length, 16)[:, :length] for it in heads])

    return dropout


def case(model, rows):
    results = []
    for sequence, span in enumerate(itertools.starmap(slice, itertools.pairwise(STARTS))):
        torch.nn.functional.dropout = our_dropout(sequence)
        results.append(model(WORDS[None, span], token_type_ids=SEGMENTS[None, span])[0][0])
    result = torch.cat(results)[rows]
    model.zero_grad()
    (result.flatten() * (torch.arange(result.numel()) + 1.0).sin()).sum().backward()
    slopes = as_ours((name, it.grad) for name, it in model.named_parameters())
    return {"result": result, **branch("gradients", slopes)}


if __name__ == "__main__":
    torch.set_default_dtype(torch.float64)
    torch.manual_seed(0)
    config = ElectraConfig(
        vocab_size=7,
        max_position_embeddings=6,
        embedding_size=4,
        hidden_size=6,
        num_attention_heads=2,
        intermediate_size=10,
        num_hidden_layers=2,
        hidden_dropout_prob=0.125,
        attention_probs_dropout_prob=0.25,
        attn_implementation="eager",
    )
    model = ElectraModel(config)
    for each in model.parameters():
        each.data = (torch.randn_like(each) * 0.6).round(decimals=2)
    cases = {"weights": as_ours(model.named_parameters())}
    cases["dropped"] = case(model.train(), slice(None))
    cases["firsts"] = case(model.eval(), STARTS[:-1])
    write(__file__, cases)
