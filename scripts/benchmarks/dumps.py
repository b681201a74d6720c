"""Dumps and exports against JSON Lines

`coordinator extract --out FOLDER` with the built-in `keyphrases` model on two cores, whole
command, the median of three alternating runs. Every file holds the same 5,000 titles and
abstracts. JSON Lines, CSV, S2ORC, Excel and Parquet hold nothing else; in the others, each
record has all the fields of its sample export's median record. Text formats are gzipped.
"""

from dump_files import BASELINE, read_papers, writers
from harness import Bench, median
from scale import extract


def run(bench: Bench) -> None:
    count = 50 if bench.sliver else 5000
    papers, files = list(read_papers(bench, count)), writers(bench, share=0.5)
    for name, write in files.items():
        write(bench.scratch / name, papers)
    rounds = [[extract(bench, bench.scratch / name, count) for name in files] for _ in range(1 if bench.sliver else 3)]
    rates = {name: count / median(runs).wall for name, runs in zip(files, zip(*rounds, strict=True), strict=True)}
    baseline = rates.pop(BASELINE)
    for name, rate in rates.items():
        bench.compare(name, rate, "JSON Lines", baseline, "records/s", at_least=0.8)
