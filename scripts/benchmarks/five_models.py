"""The five ScienceIE models

The `ntnu` recipe's columns and template for the training set, with C=1, on one core. Ours is five whole
`learn` commands, each the median of three runs, so it indexes the columns five times where `train` does so
once. CRFsuite's is its five training calls alone, each up to the objective that ours ended at.
"""

import shutil

from crf_runs import fit_crfsuite_like, fit_ours, read_rows, write_rows
from harness import Bench, BenchError

FEATURE_COLUMNS = 4
MODELS = 5


def run(bench: Bench) -> None:
    corpus = bench.data("scienceie/train")
    if bench.sliver:
        files, corpus = sorted(corpus.iterdir())[:40], bench.scratch / "corpus"
        corpus.mkdir()
        for file in files:
            shutil.copy(file, corpus)
    folder = bench.scratch / "ntnu"
    bench.measure([bench.coordinator, "featurize", "--recipe", "ntnu", "--out", folder, corpus])
    template, sequences = folder / "template", read_rows((folder / "columns.txt").read_text())
    if len(sequences[0][0]) != FEATURE_COLUMNS + MODELS:
        raise BenchError(f"featurize wrote {len(sequences[0][0])} columns, not {FEATURE_COLUMNS + MODELS}")

    ours, theirs = [], []
    for label in range(FEATURE_COLUMNS, FEATURE_COLUMNS + MODELS):
        one_label = [[[*row[:FEATURE_COLUMNS], row[label]] for row in rows] for rows in sequences]
        columns = write_rows(folder / "one-label.txt", one_label)
        fit = fit_ours(bench, template, columns, "model")
        ours.append(fit)
        theirs.append(fit_crfsuite_like(bench, fit, template, columns, fit.objective))

    seconds = [sum(fit.seconds for fit in fits) for fits in (ours, theirs)]
    bench.compare("five models, one thread", seconds[0], "CRFsuite", seconds[1], "s", at_least=6)
    bench.note(
        f"Each model has {ours[0].weights:,} weights. They end at the objectives {', '.join(f'{fit.objective:.1f}' for fit in ours)}, "
        f"after {sum(fit.iterations for fit in ours)} iterations in all; CRFsuite takes {sum(fit.iterations for fit in theirs)}."
    )
