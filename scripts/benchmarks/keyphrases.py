"""Ranked keyphrases

The built-in `keyphrases` model, the last release's, YAKE and yake-rust turn PubMed abstracts, and the 100
SemEval-2010 test papers, into lists of 15 phrases, on one core and with their defaults. Rates are words, as white
space parts them, per second of the whole command, in the median of three alternating runs. The peers' leave out the
start of Python. YAKE reads a part of the documents. The cold start is the whole command on one paper.
"""

import samples
from harness import Bench, BenchError, Command

PUBMED_ABSTRACTS = 37_000_000


def run(bench: Bench) -> None:
    abstracts = samples.abstracts(bench, 4000)
    seconds = race(bench, "abstracts", abstracts, yake_reads=400, at_least=25)
    race(bench, "full papers", samples.papers(bench, 100), yake_reads=20, at_least=30)

    paper = min(bench.data("semeval2010/test").glob("*.txt"))
    cold, before = bench.alternate([[program, "extract", paper] for program in (bench.coordinator, bench.last_release)], rounds=9)
    bench.compare("one paper from a cold start", cold.wall, "the last release", before.wall, "s")
    bench.record("its peak memory", cold.peak_mb, "MB")
    rate = len(abstracts) / seconds
    bench.note(f"{rate:,.0f} abstracts a second. Projected, {PUBMED_ABSTRACTS:,} take {PUBMED_ABSTRACTS / rate / 3600:.1f} core-hours.")


def race(bench: Bench, what: str, rows: list[samples.Row], yake_reads: int, at_least: float) -> float:
    few = rows[:yake_reads]
    ours, texts = samples.write(bench, "rows", rows), samples.write(bench, "texts", samples.as_texts(rows))
    part, empty = samples.write(bench, "part", samples.as_texts(few)), samples.write(bench, "empty", [])
    yake, rust = bench.peer("yake_keyphrases"), bench.peer("yake_rust_keyphrases")
    commands: list[tuple[Command, int]] = [
        ([bench.coordinator, "extract", ours], len(rows)), ([bench.last_release, "extract", ours], len(rows)),
        ([*yake, part], len(few)), ([*yake, empty], 0), ([*rust, texts], len(rows)), ([*rust, empty], 0),
    ]  # fmt: skip
    runs = bench.alternate([command for command, _ in commands])
    if any(result.stdout.count('"keyphrases":') != documents for result, (_, documents) in zip(runs, commands, strict=True)):
        raise BenchError("a document got no list")
    now, before, yake_all, yake_start, rust_all, rust_start = (result.wall for result in runs)
    words = samples.words(rows)
    bench.compare(what, words / now, "YAKE", samples.words(few) / (yake_all - yake_start), "words/s", at_least=at_least)
    bench.compare(what, words / now, "yake-rust", words / (rust_all - rust_start), "words/s", at_least=1)
    bench.compare(what, words / now, "the last release", words / before, "words/s", at_least=0.8)
    return now
