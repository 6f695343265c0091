"""Writes an ELECTRA-small as a Hugging Face folder: a random one, or one that Sluice has tuned."""

from typing import Any

import numpy as np
import torch
from onnxruntime.quantization import quantize_dynamic
from onnxruntime.transformers.optimizer import optimize_model
from transformers import BertTokenizer, ElectraConfig, ElectraForSequenceClassification

from bench.peers import call

# Applied in this order, they turn a name of Transformers into Sluice's.
RENAMINGS = {
    "electra.embeddings.word_embeddings.weight": "encoder.words",
    "electra.embeddings.position_embeddings.weight": "encoder.positions",
    "electra.embeddings.token_type_embeddings.weight": "encoder.segments",
    "LayerNorm.weight": "LayerNorm.gain",
    "electra.embeddings.LayerNorm": "encoder.embedded",
    "electra.embeddings_project": "encoder.projection",
    "electra.encoder.layer": "encoder",
    "attention.self.query": "queries",
    "attention.self.key": "keys",
    "attention.self.value": "values",
    "attention.output.dense": "output",
    "attention.output.LayerNorm": "attended",
    "intermediate.dense": "widen",
    "output.dense": "narrow",
    "output.LayerNorm": "finished",
    "classifier.dense": "head.hidden",
    "classifier.out_proj": "head.last",
    ".weight": ".weights",
    ".": "/",
}


def renamed(name: str) -> str:
    for theirs, ours in RENAMINGS.items():
        name = name.replace(theirs, ours)
    return name


def take_weights(model: Any, arrays: Any) -> None:
    for name, parameter in model.named_parameters():
        if not name.endswith("key.bias"):
            values = torch.from_numpy(arrays[renamed(name)])
            turned = values.T if renamed(name).endswith("/weights") else values
            parameter.data.copy_(turned.reshape(parameter.shape))


def export(model: Any, folder: str) -> None:
    """With ONNX Runtime's fusions for BERT; and then in int8."""
    mask = torch.tensor([[1, 1, 1], [1, 1, 0]])
    inputs = {"input_ids": mask * 7, "attention_mask": mask, "token_type_ids": mask * 0}
    torch.onnx.export(
        model,
        tuple(inputs.values()),
        f"{folder}/plain.onnx",
        input_names=list(inputs),
        dynamic_axes={name: {0: "pairs", 1: "tokens"} for name in inputs},
        dynamo=False,
    )
    sizes = model.config.num_attention_heads, model.config.hidden_size
    fused = optimize_model(f"{folder}/plain.onnx", "bert", *sizes)
    assert fused.get_fused_operator_statistics()["Attention"] == model.config.num_hidden_layers
    fused.save_model_to_file(f"{folder}/float32.onnx")
    quantize_dynamic(
        f"{folder}/float32.onnx", f"{folder}/int8.onnx", extra_options={"DefaultTensorType": 1}
    )


def main(folder: str, words: str, weights: str | None = None) -> None:
    torch.manual_seed(0)
    with open(words) as file:
        vocabulary = {word: at for at, word in enumerate(file.read().split())}
    # ONNX Runtime fuses only eager attention. The folder does not record this choice.
    config = ElectraConfig(vocab_size=len(vocabulary), num_labels=1, attn_implementation="eager")
    model = ElectraForSequenceClassification(config).eval()
    if weights:
        take_weights(model, np.load(weights))
    (model if weights else model.electra).save_pretrained(folder)
    BertTokenizer(vocabulary, do_lower_case=False).save_pretrained(folder)
    if weights:
        export(model, folder)


if __name__ == "__main__":
    call(main)
