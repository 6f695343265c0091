"""ELECTRA-small as a cross encoder, with Transformers."""

from typing import Any

import numpy as np
import torch
from transformers import AutoTokenizer, ElectraForSequenceClassification

from bench.peers import call, timed
from bench.peers.text_pairs import Pairs, score_all

WARM_UP = 0.1  # of the steps


def tune(model: Any, tokenizer: Any, pairs: Pairs, options: dict[str, Any], halves: bool) -> None:
    """As train.cross_encoder does it, but that a batch holds pairs of about one length."""
    groups = [
        {"params": [it for it in model.parameters() if it.dim() > 1]},
        {"params": [it for it in model.parameters() if it.dim() == 1], "weight_decay": 0},
    ]
    adam = torch.optim.AdamW(
        groups, options["learning_rate"], weight_decay=options["l2"], fused=True
    )
    model.train()
    with timed():
        batches = pairs.batches(tokenizer, options["batch"])
        for step, at in enumerate(np.random.default_rng(0).permutation(len(batches))):
            rows, inputs = batches[at]
            done = step / len(batches)
            pace = min(0.1 + 0.9 * done / WARM_UP, (1 - done) / (1 - WARM_UP))
            for group in adam.param_groups:
                group["lr"] = options["learning_rate"] * pace
            with torch.autocast("cpu", torch.bfloat16, enabled=halves):
                logits = model(**{k: torch.from_numpy(v) for k, v in inputs.items()}).logits
            labels = torch.from_numpy(pairs.ratings[rows])
            adam.zero_grad()
            loss = torch.nn.functional.binary_cross_entropy_with_logits
            loss(logits[:, 0].float(), labels).backward()
            torch.nn.utils.clip_grad_norm_(model.parameters(), 1)
            adam.step()
    model.eval()


def main(
    folder: str, files: dict[str, str], batch: int, halves: bool, tuning: dict[str, Any] | None
) -> None:
    """Times the tuning if there is any, and otherwise the scoring."""
    torch.manual_seed(0)
    torch.set_flush_denormal(True)
    tokenizer = AutoTokenizer.from_pretrained(folder)
    dtype = torch.bfloat16 if halves and not tuning else torch.float32
    model = ElectraForSequenceClassification.from_pretrained(
        folder, num_labels=1, attn_implementation="sdpa", dtype=dtype
    )
    if tuning:
        tune(model, tokenizer, Pairs.read(files, "rows"), tuning, halves)

    def score(inputs: dict[str, Any]) -> Any:
        return model(**{k: torch.from_numpy(v) for k, v in inputs.items()}).logits.float().numpy()

    with torch.inference_mode():
        score_all(score, tokenizer, files, batch, counts=not tuning)


if __name__ == "__main__":
    call(main)
