"""Prints what transformers makes of some words: their pieces, and their vectors as keymill defines them.

Reads {"folder", "layers", "words", "spelled"} as JSON. It runs the Flax classes, which need no PyTorch.
"""

import json
import sys

import numpy as np
from transformers import AutoConfig, AutoTokenizer, FlaxAutoModel


def main() -> None:
    request = json.load(sys.stdin)
    tokenizer = AutoTokenizer.from_pretrained(request["folder"], add_prefix_space=True)  # type: ignore[no-untyped-call, unused-ignore]

    def split(words: list[str]) -> list[list[int]]:
        return [tokenizer.encode(word, add_special_tokens=False) or [tokenizer.unk_token_id] for word in words]

    config = AutoConfig.from_pretrained(request["folder"], num_hidden_layers=request["layers"])
    model = FlaxAutoModel.from_pretrained(request["folder"], config=config)
    pieces = split(request["words"])
    ids = [tokenizer.cls_token_id, *(piece for word in pieces for piece in word), tokenizer.sep_token_id]
    states = np.array(model(np.array([ids])).last_hidden_state[0, 1:-1])

    last = str(request["layers"] - 1)
    if config.model_type == "distilbert":
        norm = model.params["transformer"]["layer"][last]["output_layer_norm"]
    else:
        norm = model.params["encoder"]["layer"][last]["output"]["LayerNorm"]
    states = (states - np.array(norm["bias"])) / np.array(norm["scale"])
    by_word = np.split(states, np.cumsum([len(word) for word in pieces])[:-1])
    json.dump({"vectors": [word.mean(0).tolist() for word in by_word], "pieces": split(request["spelled"])}, sys.stdout)


main()
