"""Writes the names in every second training abstract of SciERC, as a lexicon for each of four types.

Usage: scierc_lexicons.py DATA OUT

It writes OUT/TYPE.txt, and OUT/dev.json: the development split with the labels of those types alone.
"""

import json
import sys
from pathlib import Path

TYPES = ["Task", "Method", "Metric", "Material"]


def main() -> None:
    corpus, out = Path(sys.argv[1]) / "entities/scierc", Path(sys.argv[2])
    train, dev = (
        [json.loads(line) for line in (corpus / f"{split}.json").read_bytes().splitlines()] for split in ("train", "dev")
    )
    names: dict[str, set[str]] = {kind: set() for kind in TYPES}
    for abstract in train[::2]:
        words = [word for sentence in abstract["sentences"] for word in sentence]
        for first, last, kind in (mention for sentence in abstract["ner"] for mention in sentence):
            if kind in TYPES:
                names[kind].add(" ".join(words[first : last + 1]))
    for kind in TYPES:
        (out / f"{kind}.txt").write_text("".join(f"{name}\n" for name in sorted(names[kind])), encoding="utf-8")
    for abstract in dev:
        abstract["ner"] = [[mention for mention in sentence if mention[2] in TYPES] for sentence in abstract["ner"]]
        abstract["relations"] = [[] for _ in abstract["sentences"]]
    (out / "dev.json").write_text("".join(json.dumps(abstract) + "\n" for abstract in dev), encoding="utf-8")


if __name__ == "__main__":
    main()
