"""What the sections on CRF training and tagging share: column files, and a fit by each toolkit."""

import json
import re
from dataclasses import dataclass
from pathlib import Path

from harness import Bench, BenchError


@dataclass(frozen=True)
class Fit:
    seconds: float
    peak_mb: float
    weights: int
    iterations: int
    objective: float


def read_rows(text: str) -> list[list[list[str]]]:
    """The cells of each row of each sequence of a column file."""
    blocks = text.strip("\n").split("\n\n")
    return [[re.split("[ \t]+", line) for line in block.split("\n")] for block in blocks]


def write_rows(path: Path, sequences: list[list[list[str]]]) -> Path:
    path.write_text("".join("".join(" ".join(row) + "\n" for row in rows) + "\n" for rows in sequences))
    return path


def conll(bench: Bench, name: str) -> Path:
    """A column file of CoNLL-2000, or its first sentences in a trial."""
    path = bench.data(f"conll2000/{name}")
    return write_rows(bench.scratch / name, read_rows(path.read_text())[:100]) if bench.sliver else path


def fit_ours(bench: Bench, template: Path, columns: Path, model: str, threads: int = 1, repeat: int = 3) -> Fit:
    """Time the whole learn command, with its default settings."""
    run = bench.measure([bench.coordinator, "learn", "-p", str(threads), template, columns, model], threads, repeat)
    weights = re.search(r"Number of features: +(\d+)", run.stdout)
    objectives = re.findall(r"^iter=.* obj=(\S+)", run.stdout, re.MULTILINE)
    if not weights or not objectives:
        raise BenchError(f"learn printed no size or no objective: {run.stdout[-500:]}")
    return Fit(run.wall, run.peak_mb, int(weights[1]), len(objectives), float(objectives[-1]))


def fit_crfsuite(bench: Bench, template: Path, columns: Path, model: str, *flags: str) -> Fit:
    run = bench.measure([*bench.peer("crfsuite"), "train", template, columns, model, *flags])
    return Fit(peak_mb=run.peak_mb, **json.loads(run.stdout))


def fit_crfsuite_like(bench: Bench, ours: Fit, template: Path, columns: Path, objective: float) -> Fit:
    """Time CRFsuite to an objective on the model that we fitted, and check that the race was fair."""
    if ours.objective > objective:
        raise BenchError(f"learn stopped at the objective {ours.objective}, short of {objective}")
    theirs = fit_crfsuite(bench, template, columns, "", "--objective", str(objective))
    if theirs.weights != ours.weights:
        raise BenchError(f"the models differ: ours has {ours.weights} weights and CRFsuite's {theirs.weights}")
    if theirs.objective > objective:
        raise BenchError(f"CRFsuite stopped at the objective {theirs.objective}, short of {objective}")
    return theirs


def tag_crfsuite(bench: Bench, template: Path, columns: Path, model: str) -> tuple[float, list[list[str]]]:
    """CRFsuite's seconds of decoding, and its labels."""
    outcome = json.loads(bench.measure([*bench.peer("crfsuite"), "tag", template, columns, model]).stdout)
    return outcome["seconds"], outcome["labels"]
