"""Documents for the sections on extraction. No speed was tuned on them."""

import gzip
import json
from collections.abc import Iterable
from pathlib import Path

from harness import Bench

Row = dict[str, str]


def write(bench: Bench, name: str, rows: Iterable[Row]) -> Path:
    path = bench.scratch / f"{name}.jsonl"
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def abstracts(bench: Bench, count: int, collection: str = "pubmed-longcovid") -> list[Row]:
    """Titles and abstracts of one of the keyword collections, which repeat if it has too few."""
    with gzip.open(bench.data(f"keyphrases/train/{collection}.jsonl.gz"), "rt") as lines:
        rows = [json.loads(line) for line in lines]
    count = min(count, 20) if bench.sliver else count
    return [{"id": str(i), "title": rows[i % len(rows)]["title"], "abstract": rows[i % len(rows)]["abstract"]} for i in range(count)]


def papers(bench: Bench, count: int) -> list[Row]:
    files = sorted(bench.data("semeval2010/test").glob("*.txt"))[: 2 if bench.sliver else count]
    return [{"id": file.stem, "text": file.read_text()} for file in files]


def as_texts(rows: Iterable[Row]) -> list[Row]:
    return [{"id": row["id"], "text": "\n\n".join(value for name, value in row.items() if name != "id")} for row in rows]


def words(rows: Iterable[Row]) -> int:
    return sum(len(row["text"].split()) for row in as_texts(rows))
