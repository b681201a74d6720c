"""These tests run against an installed package: see runPytest in cmd/coordinator."""

import os
import random
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
EXAMPLES = ROOT / "examples"


@pytest.fixture(scope="session", autouse=True)
def store(tmp_path_factory):
    os.environ["KEYMILL_STORE"] = str(tmp_path_factory.mktemp("store"))


def sentences(count, seed=1):
    """Sequences in every form of feature, whose labels depend on words, numbers and the label before."""
    rng = random.Random(seed)
    X, y = [], []
    for _ in range(count):
        xseq, yseq = [], []
        for _ in range(rng.randint(1, 9)):
            word, size = rng.randrange(30), rng.random()
            xseq.append({
                "bias": 1.0, "word": f"wö{word}", "even": word % 2 == 0, "size": size, "count": word % 3,
                "near": {"kind": "ab"[word % 2], "weight": 0.5, "deep": {"tags": ["x", f"t{word % 4}"]}},
                "set": {f"s{word % 5}"}, b"raw": b"bytes",
            })  # fmt: skip
            label = "I" if yseq[-1:] == ["B"] and size > 0.3 else "B" if word < 10 else "O"
            yseq.append(label if rng.random() > 0.1 else rng.choice("BIO"))
        X.append(xseq)
        y.append(yseq)
    return X, y
