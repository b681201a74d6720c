"""Typed mentions and relations

`coordinator extract --model scienceie`, from text files to JSON Lines with annotation included, beside
spaCy's en_core_web_sm, on one core each. Both read SemEval-2010 training papers, a word being what lies
between spaces. Our time is the whole command's over all 144; spaCy's covers every twelfth paper, and leaves
out loading and output. The cold start is the whole command on one paper.
"""

from annotate import words
from harness import Bench, BenchError, median


def run(bench: Bench) -> None:
    papers = sorted(bench.data("semeval2010/train").glob("*.txt"))[: 2 if bench.sliver else None]
    extract = ["extract", "--model", "scienceie", "--format", "jsonl"]
    # Each run gets a store of its own, so that none finds the results of another.
    ours = median(
        [
            bench.measure([bench.coordinator, *extract, "--threads", "1", "--store", f"store{i}", *papers])
            for i in range(1 if bench.sliver else 3)
        ]
    )
    if ours.stdout.count('"mentions":[{') != len(papers):
        raise BenchError(f"expected mentions in each of {len(papers)} papers")
    sample = papers[::12]
    seconds = float(bench.measure([*bench.peer("spacy_annotate"), *sample]).stdout)
    bench.compare("text to results", words(papers) / ours.wall, "spaCy", words(sample) / seconds, "words/s", at_least=10.5)

    cold = bench.measure([bench.coordinator, *extract, papers[0]], repeat=9)
    bench.compare(f"one paper of {words(papers[:1]):,} words from a cold start", cold.wall, "the limit", 0.5, "s", at_least=1)
    bench.record("its peak memory", cold.peak_mb, "MB")
