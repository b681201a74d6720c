"""What a weight budget costs

F1 by `coordinator train --folds 3` on the training splits, as `--max-weights` falls.
Nothing here is timed.
"""

import re

from harness import Bench, BenchError

BUDGETS = [0, 1_000_000, 250_000, 60_000, 15_000]


def run(bench: Bench) -> None:
    keys, papers = bench.data("semeval2010/keys/train.combined.json"), bench.data("semeval2010/train")
    corpora = {
        "`ntnu` on ScienceIE": ["--recipe", "ntnu", str(bench.data("scienceie/train"))],
        "`bhaskar-extended` on SemEval-2010": ["--recipe", "bhaskar", "--template", "bhaskar-extended", "--keys", str(keys), str(papers)],
    }
    rows = [f"| `--max-weights` | {' | '.join(f'{n:,}' if n else 'no limit' for n in BUDGETS)} |", "| ---" * (len(BUDGETS) + 1) + " |"]
    for name, flags in corpora.items():
        flags += ["--sample", "9"] if bench.sliver else []
        rows.append(f"| {name} | {' | '.join(score(bench, flags, budget) for budget in BUDGETS)} |")
    bench.note("\n".join(rows))


def score(bench: Bench, flags: list[str], budget: int) -> str:
    done = bench.measure([bench.coordinator, "train", "--model", "m", "--folds", "3", "--max-weights", str(budget), *flags], cores=2)
    found = re.search(r"^new +(\S+)", done.stdout, re.MULTILINE)
    if not found:
        raise BenchError(f"train printed no score: {done.stdout[-500:]}")
    cutoffs = [int(n) for n in re.findall(r"raised -f from \d+ to (\d+)", done.stderr)]
    return f"{float(found[1]):.3f}" + (f" (`-f {max(cutoffs)}`)" if cutoffs else "")
