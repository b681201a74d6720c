"""Time ONNX Runtime in float32 on the first layers of a BERT or RoBERTa, on one thread.

Arguments: the model's name and revision, the number of layers, and a file with a text on each line. The graph uses
ONNX Runtime's fused transformer operators. It prints the seconds and the last text's first vector as JSON.
"""

import json
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download
from onnx import TensorProto, helper, numpy_helper
from safetensors.numpy import load_file
from tokenizers import Tokenizer


def graph(config: dict[str, Any], tensors: dict[str, Any], layers: int) -> bytes:
    nodes: list[Any] = []
    constants: list[Any] = []

    def node(operator: str, *inputs: Any, **attributes: Any) -> str:
        names = []
        for value in inputs:
            if not isinstance(value, str):
                constants.append(numpy_helper.from_array(np.ascontiguousarray(value), f"c{len(constants)}"))
            names.append(value if isinstance(value, str) else constants[-1].name)
        domain = "" if operator in ("Gather", "MatMul") else "com.microsoft"
        nodes.append(helper.make_node(operator, names, [f"v{len(nodes)}"], domain=domain, **attributes))
        return f"v{len(nodes) - 1}"

    def norm(x: str, skip: str, name: str, *bias: Any) -> str:
        gain, shift = tensors[f"{name}.LayerNorm.weight"], tensors[f"{name}.LayerNorm.bias"]
        if name == f"encoder.layer.{layers - 1}.output":  # keymill leaves the last gain and bias out
            gain, shift = np.ones_like(gain), np.zeros_like(shift)
        return node("SkipLayerNormalization", x, skip, gain, shift, *bias, epsilon=config["layer_norm_eps"])

    def output(x: str, skip: str, name: str) -> str:
        return norm(node("MatMul", x, tensors[f"{name}.dense.weight"].T), skip, name, tensors[f"{name}.dense.bias"])

    first = config["pad_token_id"] + 1 if config["model_type"] == "roberta" else 0
    positions = tensors["embeddings.position_embeddings.weight"][first:] + tensors["embeddings.token_type_embeddings.weight"][0]
    x = norm(node("Gather", tensors["embeddings.word_embeddings.weight"], "ids"), node("Gather", positions, "places"), "embeddings")
    for layer in (f"encoder.layer.{i}" for i in range(layers)):
        weights, bias = (
            np.concatenate([tensors[f"{layer}.attention.self.{part}.{kind}"] for part in ("query", "key", "value")])
            for kind in ("weight", "bias")
        )
        x = output(node("Attention", x, weights.T, bias, num_heads=config["num_attention_heads"]), x, f"{layer}.attention.output")
        wide = node("MatMul", x, tensors[f"{layer}.intermediate.dense.weight"].T)
        x = output(node("BiasGelu", wide, tensors[f"{layer}.intermediate.dense.bias"]), x, f"{layer}.output")
    inputs = [helper.make_tensor_value_info(name, TensorProto.INT64, [1, "n"]) for name in ("ids", "places")]
    whole = helper.make_graph(nodes, "encoder", inputs, [helper.make_tensor_value_info(x, TensorProto.FLOAT, None)], constants)
    operators = [helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)]
    return bytes(helper.make_model(whole, opset_imports=operators, ir_version=8).SerializeToString())


def main() -> None:
    name, revision, layers, path = sys.argv[1:]
    config, weights, vocabulary = (hf_hub_download(name, f, revision=revision) for f in ("config.json", "model.safetensors", "tokenizer.json"))
    tensors = {key.removeprefix("roberta."): value for key, value in load_file(weights).items()}
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(graph(json.loads(Path(config).read_text()), tensors, int(layers)), options)
    tokenizer = Tokenizer.from_file(vocabulary)
    tokenizer.no_padding()
    tokenizer.no_truncation()

    texts = Path(path).read_text().splitlines()
    start = time.perf_counter()
    for text in texts:
        ids = np.array([tokenizer.encode(" " + text).ids])
        states = session.run(None, {"ids": ids, "places": np.arange(ids.size)[None]})[0]
    print(json.dumps({"seconds": time.perf_counter() - start, "vector": states[0, 1].tolist()}))


if __name__ == "__main__":
    main()
