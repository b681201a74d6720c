"""Ranked keyphrases

The built-in `keyphrases` model and YAKE, with its defaults, each turn the 100 SemEval-2010 test
papers from text files into lists of 15 phrases, on one core. Rates are words, as white space
parts them, per second of the whole command; YAKE's leaves out the start of Python. The cold
start is the whole command on one of those papers.
"""

import shutil

from harness import Bench, BenchError


def run(bench: Bench) -> None:
    papers = sorted(bench.data("semeval2010/test").glob("*.txt"))[: 2 if bench.sliver else None]
    folder, empty = bench.scratch / "papers", bench.scratch / "empty"
    folder.mkdir()
    empty.mkdir()
    for paper in papers:
        shutil.copyfile(paper, folder / paper.name)
    words = sum(len(paper.read_text().split()) for paper in papers)

    ours = bench.measure([bench.coordinator, "extract", "--threads", "1", "--format", "jsonl", folder], repeat=5)
    yake = bench.measure([*bench.peer("yake_keyphrases"), folder])
    start = bench.measure([*bench.peer("yake_keyphrases"), empty], repeat=3)
    for result in (ours, yake):
        if result.stdout.count('"keyphrases"') != len(papers):
            raise BenchError(f"expected a list for each of {len(papers)} papers")
    bench.compare("text to keyphrases", words / ours.wall, "YAKE", words / (yake.wall - start.wall), "words/s", at_least=8)

    cold = bench.measure([bench.coordinator, "extract", "--format", "jsonl", papers[0]], repeat=9)
    bench.compare("one paper from a cold start", cold.wall, "the limit", 0.5, "s", at_least=1)
    bench.record("its peak memory", cold.peak_mb, "MB")
