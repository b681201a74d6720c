"""Training from lexicons and raw text, on workers

`coordinator train --recipe scienceie --unlabelled` with the diseases and chemicals of `biomedical`'s lexicons, the whole
command, on two workers of one thread over a real NATS server and MinIO. All processes share two cores. The text
is `keyphrases/train` without its set-aside records: KEYMILL_BENCH_DOCUMENTS of its documents at even distances (1,000
by default), or with 0 all of them, which takes about half an hour. Memory is the peak of the largest process, MinIO's aside.
"""

import gzip
import os
import re
import subprocess
import sys
from pathlib import Path

from harness import ROOT, Bench
from keyphrase_training import train


def run(bench: Bench) -> None:
    documents = 100 if bench.sliver else int(os.environ.get("KEYMILL_BENCH_DOCUMENTS", "1000"))
    subprocess.run(["go", "run", "./tools/build-lexicons", bench.data("lexicons"), bench.scratch], cwd=ROOT, check=True)
    lexicons = [f"--lexicon={name}={bench.scratch}/{name}.tsv" for name in ("Chemical", "Disease")]
    training = train(bench, 2, raw_text(bench, documents), ["--recipe", "scienceie", *lexicons, "--unlabelled"])
    folder = bench.scratch / "raw-on-2"
    shown = bench.measure([bench.coordinator, "models", "show", folder / "model"]).stdout
    for count, unit in re.findall(r"([\d,]+) (documents|tokens)", shown):
        bench.record("the text", int(count.replace(",", "")), unit)
    bench.record("two workers", training.seconds, "s")
    bench.record("the store", sum(file.stat().st_size for file in (folder / "minio/keymill").rglob("*") if file.is_file()) / 1e6, "MB")
    bench.compare("the largest process", training.peak_mb, "limit", 2048, "MB", at_most=1)


def raw_text(bench: Bench, count: int) -> Path:
    corpus, path = bench.scratch / "corpus", bench.scratch / "raw.jsonl"
    subprocess.run([sys.executable, "-B", ROOT / "scripts/keyphrase_data.py", bench.data("."), corpus], check=True)
    lines = []
    for file in sorted((corpus / "train").iterdir()):
        lines += (gzip.decompress(file.read_bytes()) if file.suffix == ".gz" else file.read_bytes()).splitlines(keepends=True)
    path.write_bytes(b"".join(lines[:: max(1, len(lines) // count)][:count] if count else lines))
    return path
