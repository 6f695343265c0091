"""The same scores with ONNX Runtime, in a process without PyTorch."""

import onnxruntime
from tokenizers import Tokenizer

from bench.peers import call
from bench.peers.text_pairs import score_all


def main(folder: str, model: str, files: dict[str, str], batch: int, threads: int) -> None:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    session = onnxruntime.InferenceSession(f"{folder}/{model}", options)
    tokenizer = Tokenizer.from_file(f"{folder}/tokenizer.json")
    score_all(lambda inputs: session.run(None, inputs)[0], tokenizer, files, batch, counts=True)


if __name__ == "__main__":
    call(main)
