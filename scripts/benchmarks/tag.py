"""Tagging CoNLL-2000

One core. Ours is the whole `tag` command, file to file: it loads the full model, reads the columns, applies
the template and writes the rows. The input is the training and test sets, eight times over. CRFsuite's is
its decoding alone, of the same two sets, with the attributes already built and in memory, and with its
default model, which is 16 times smaller. Each is the median of three runs.
"""

from crf_runs import conll, fit_crfsuite, fit_ours, tag_crfsuite
from harness import Bench, BenchError

COPIES = 8


def count_rows(text: str) -> int:
    return sum(1 for line in text.split("\n") if line)


def run(bench: Bench) -> None:
    template, train = bench.data("conll2000/chunking.template"), conll(bench, "train.txt")
    fit_ours(bench, template, train, "ours.model", repeat=1)
    # Under L2 no weight is zero, so more iterations would not change how fast the model decodes.
    fit_crfsuite(bench, template, train, "theirs.model", "--max-iterations", "5")

    text = train.read_text() + "\n" + conll(bench, "test.txt").read_text() + "\n"
    tokens = count_rows(text)
    (bench.scratch / "once.txt").write_text(text)
    (bench.scratch / "input.txt").write_text(text * COPIES)
    ours = bench.measure([bench.coordinator, "tag", "-m", "ours.model", "-o", "output.txt", "input.txt"], repeat=3)
    seconds, labels = tag_crfsuite(bench, template, bench.scratch / "once.txt", "theirs.model")
    if count_rows((bench.scratch / "output.txt").read_text()) != COPIES * tokens or sum(map(len, labels)) != tokens:
        raise BenchError("some tokens were not tagged")

    bench.compare(
        f"{COPIES * tokens:,} tokens", COPIES * tokens / ours.wall, "CRFsuite", tokens / seconds, "tokens/s", at_least=3
    )
    start = bench.measure([bench.coordinator, "tag", "-m", "ours.model"], repeat=3)
    bench.record("of that, starting and loading the model", 1000 * start.wall, "ms")
