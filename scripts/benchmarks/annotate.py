"""Annotation

`coordinator annotate` with all layers, from text files to CoNLL-U, beside spaCy's en_core_web_sm
(tags, lemmas, entities and dependencies), on one core each. Both read SemEval-2010 training papers,
a word being what lies between spaces. Our time is the whole command's over all 144; spaCy's covers
every twelfth paper, and leaves out loading and output.
"""

from pathlib import Path

from harness import Bench


def words(papers: list[Path]) -> int:
    return sum(len(paper.read_text(encoding="utf-8").split()) for paper in papers)


def run(bench: Bench) -> None:
    papers = sorted(bench.data("semeval2010/train").glob("*.txt"))
    if bench.sliver:
        papers = papers[:1]
    ours = bench.measure([bench.coordinator, "annotate", *papers], repeat=3)
    sample = papers[::12]
    seconds = float(bench.measure([*bench.peer("spacy_annotate"), *sample]).stdout)
    bench.compare("all layers", words(papers) / ours.wall, "spaCy", words(sample) / seconds, "words/s", at_least=10)
