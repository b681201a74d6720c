"""Divide the keyword collections into what the built-in keyphrases models learn from and what they are scored on.

Usage: keyphrase_data.py DATA FOLDER. It writes the collections to FOLDER/train, their keys to FOLDER/keys.jsonl, and
the records that are set aside to FOLDER/set-aside.jsonl. FOLDER/sample has at most about 5,000 records of each
collection, for the model with an encoder.
"""

import gzip
import hashlib
import json
import sys
from pathlib import Path

BIOMEDICAL = {"elife", "pmc-crops", "pmc-trials", "pmc-neuro", "pubmed-longcovid"}
# This collection stands for fields that the model has not seen.
LEFT_OUT = "pmc-mixed"
SAMPLE_SIZE = 5000
# --balance repeats a collection until it nears the largest file. Against all of ACM-CR in one file, the network
# saw the small ones so often that it did worse on the development sets.
FILE_SIZE = 20_000


def is_set_aside(collection: str, record_id: str) -> bool:
    return collection in BIOMEDICAL and int.from_bytes(hashlib.sha256(record_id.encode()).digest()[:8], "big") % 10 == 0


def divide(data: Path, folder: Path) -> None:
    for part in ("train", "sample"):
        (folder / part).mkdir(parents=True)
    with (folder / "keys.jsonl").open("w") as keys, (folder / "set-aside.jsonl").open("wb") as aside:
        for file in sorted((data / "keyphrases/train").glob("*.jsonl.gz")):
            collection = file.name.removesuffix(".jsonl.gz")
            if collection == LEFT_OUT:
                continue
            kept = []
            with gzip.open(file) as lines:
                for line in lines:
                    record = json.loads(line)
                    if is_set_aside(collection, record["id"]):
                        aside.write(line)
                    else:
                        kept.append(line)
                        print(json.dumps({"id": record["id"], "keywords": record["keywords"]}), file=keys)
            (folder / f"sample/{collection}.jsonl").write_bytes(b"".join(kept[:: max(1, len(kept) // SAMPLE_SIZE)]))
            for start in range(0, len(kept), FILE_SIZE):
                (folder / f"train/{collection}-{start}.jsonl").write_bytes(b"".join(kept[start : start + FILE_SIZE]))


if __name__ == "__main__":
    divide(Path(sys.argv[1]), Path(sys.argv[2]))
