"""Train or tag with python-crfsuite, for the tests that compare keymill with it.

Reads a JSON request on standard input, and writes a JSON answer.
"""

import json
import sys
from typing import Any

import pycrfsuite


def items(sequence: list[dict[str, Any]]) -> list[dict[str, float]]:
    """Return each token's attributes with their values."""
    result = []
    for token in sequence:
        item: dict[str, float] = {}
        for name, value in zip(token["Attributes"], token["Values"], strict=True):
            item[name] = item.get(name, 0) + value
        result.append(item)
    return result


def train(request: dict[str, Any]) -> dict[str, Any]:
    """Write the model file, and return the last loss and the number of features."""
    trainer = pycrfsuite.Trainer(request["Algorithm"], request["Parameters"], verbose=False)
    for sequence in request["Sequences"]:
        trainer.append(items(sequence), [token["Label"] for token in sequence])
    trainer.train(request["Model"])
    log = trainer.logparser
    return {"Loss": log.last_iteration["loss"], "Features": log.featgen_num_features}


def tag(request: dict[str, Any]) -> dict[str, Any]:
    """Return each sequence's tags, and the marginals of each token."""
    tagger = pycrfsuite.Tagger()
    tagger.open(request["Model"])
    tags, marginals = [], []
    for sequence in request["Sequences"]:
        tags.append(tagger.tag(items(sequence)))
        marginals.append([[tagger.marginal(label, t) for label in tagger.labels()] for t in range(len(sequence))])
    info = tagger.info()
    return {"Tags": tags, "Marginals": marginals, "Features": len(info.state_features) + len(info.transitions)}


if __name__ == "__main__":
    json.dump({"train": train, "tag": tag}[sys.argv[1]](json.load(sys.stdin)), sys.stdout)
