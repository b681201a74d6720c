"""Extraction at scale

`coordinator extract --out FOLDER` with the built-in `keyphrases` model on two cores, whole
command, one run each. A document is a file of twelve sentences, and a record a JSON line
of one sentence, drawn at random from the SemEval-2010 training papers. No two are alike.
"""

import json
import random
import re
import shutil
from pathlib import Path

from harness import Bench, BenchError, Run


def run(bench: Bench) -> None:
    papers = sorted(bench.data("semeval2010/train").glob("*.txt"))
    text = " ".join(" ".join(paper.read_text(encoding="utf-8").split()) for paper in papers)
    sentences = [s for s in re.split(r"(?<=\.) ", text) if 40 <= len(s) <= 200]
    small, large, records = (20, 200, 2000) if bench.sliver else (2000, 20_000, 1_000_000)

    few, many = (extract(bench, write_documents(bench, sentences, count), count) for count in (small, large))
    bench.compare(f"{large:,} documents: time", many.wall, f"{small:,}", few.wall, "seconds", at_most=11)
    bench.compare(f"{large:,} documents: peak memory", many.peak_mb, f"{small:,}", few.peak_mb, "MB", at_most=1.3)

    rows = extract(bench, write_records(bench, sentences, records), records)
    bench.compare(f"{records:,} records: peak memory", rows.peak_mb, "limit", 1000, "MB", at_most=1)
    bench.record(f"{records:,} records", records / rows.wall, "records/s")


def write_documents(bench: Bench, sentences: list[str], count: int) -> Path:
    draw, folder = random.Random(count), bench.scratch / f"documents-{count}"
    folder.mkdir()
    for n in range(count):
        (folder / f"{n}.txt").write_text(f"Report {n}\n\n{' '.join(draw.sample(sentences, 12))}\n", encoding="utf-8")
    return folder


def write_records(bench: Bench, sentences: list[str], count: int) -> Path:
    draw, path = random.Random(count), bench.scratch / "records.jsonl"
    with path.open("w", encoding="utf-8") as out:
        out.writelines(json.dumps({"id": n, "text": f"{draw.choice(sentences)} See note {n}."}) + "\n" for n in range(count))
    return path


def extract(bench: Bench, source: Path, count: int) -> Run:
    out = bench.scratch / f"results-{source.stem}"
    result = bench.measure([bench.coordinator, "extract", "--out", f"{out}/", source], cores=2)
    written = json.loads((out / "manifest.json").read_text())["documents"]
    shutil.rmtree(out)  # another run would find its work done
    if written != count:
        raise BenchError(f"{source} gave {written} records, not {count}")
    return result
