"""For `make parity`: the encoder against Transformers, on a random ELECTRA and on each folder."""

import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import torch
from reference import write
from tiny_encoder import write_encoder
from transformers import AutoModel, AutoTokenizer, logging

SMALL = dict(hidden=256, embedding=128, layers=12, heads=4, feed_forward=1024, positions=512)
PAIRS = [
    ("내일 면접에 입고 갈 단정한 옷을 추천해 주세요.", "허리선이 들어간 검은색 울 재킷"),
    ("Something warm for a walk by the sea, but not too heavy. " * 5, "A grey cardigan of wool."),
    ("a", "b"),
]


def write_case(folder, path):
    batch = AutoTokenizer.from_pretrained(folder)(
        *map(list, zip(*PAIRS, strict=True)), padding=True, return_tensors="pt"
    )
    real = batch["attention_mask"].bool()
    with torch.inference_mode():
        result = AutoModel.from_pretrained(folder)(**batch).last_hidden_state
    case = {
        "starts": torch.tensor([0, *real.sum(1).cumsum(0)]),
        "words": batch["input_ids"][real],
        "segments": batch["token_type_ids"][real],
        "result": result[real],
    }
    write(path, {"case": case}, digits=9)


def agrees(tests, folder, path):
    print(folder.name, flush=True)
    write_case(folder, path)
    named = {"ENCODER_FOLDER": str(folder), "ENCODER_CASE": str(path)}
    command = [tests, "--filter", "encoder/checkpoint"]
    return subprocess.run(command, env=os.environ | named).returncode == 0


def main(tests, *folders):
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    if not folders:
        print("Real weights are skipped: name their folders in ENCODERS.")
    with TemporaryDirectory() as scratch:
        random, path = Path(scratch, "random-electra-small"), Path(scratch, "case.json")
        write_encoder(random, deviation=0.05, **SMALL)
        verdicts = [agrees(tests, Path(each), path) for each in (random, *folders)]
    return int(not all(verdicts))


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
