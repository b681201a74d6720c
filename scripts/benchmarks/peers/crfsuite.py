"""Train or apply CRFsuite on a CRF++ template and column file, and print the outcome as JSON.

The clock covers CRFsuite alone: reading the file and expanding the template,
which Python does, are left out. Sequences are handed over one at a time, so
that the process's memory is CRFsuite's.
"""

import argparse
import json
import os
import re
import time
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from typing import NoReturn

import pycrfsuite  # type: ignore[import-not-found, import-untyped, unused-ignore]

MACRO = re.compile(r"%x\[(-?\d+),(\d+)\]")
Rule = tuple[str, list[tuple[int, int]]]


def read_rules(template: Path) -> list[Rule]:
    """Each unigram rule, as a format string and its cells."""
    lines = template.read_text().splitlines()
    if [line for line in lines if line.startswith("B")] != ["B"]:
        raise SystemExit(f"{template}: CRFsuite can match only a template whose one bigram rule is a plain B")
    return [
        (MACRO.sub("%s", line), [(int(row), int(column)) for row, column in MACRO.findall(line)])
        for line in lines
        if line.startswith("U")
    ]


def cell(rows: list[list[str]], row: int, column: int) -> str:
    if row < 0:
        return f"_B{row}"
    return rows[row][column] if row < len(rows) else f"_B+{row - len(rows) + 1}"


def read_sequences(template: Path, columns: Path) -> Iterator[tuple[list[list[str]], list[str]]]:
    """Each sequence's attributes, and its last column."""
    rules = read_rules(template)
    with columns.open("rb") as file:
        for filled, group in groupby((line.split() for line in file), key=bool):
            if filled:
                rows = [[word.decode() for word in row] for row in group]
                attributes = [
                    [text % tuple(cell(rows, token + row, column) for row, column in cells) for text, cells in rules]
                    for token in range(len(rows))
                ]
                yield attributes, [row[-1] for row in rows]


class Trainer(pycrfsuite.Trainer):  # type: ignore[misc]
    """Follows CRFsuite's log, and ends the process once the objective is low enough."""

    target = 0.0
    start = 0.0
    weights = 0
    iterations = 0
    objective = 0.0

    def message(self, message: str) -> None:
        name, _, value = message.partition(": ")
        if name == "Number of features":
            self.weights = int(value)
        elif name == "Loss":
            self.iterations += 1
            self.objective = float(value)
            if self.objective <= self.target:
                self.finish()

    def finish(self) -> NoReturn:
        seconds = time.perf_counter() - self.start
        outcome = {"seconds": seconds, "weights": self.weights, "iterations": self.iterations, "objective": self.objective}
        print(json.dumps(outcome), flush=True)
        os._exit(0)  # CRFsuite has no other way to stop from a callback


def train(args: argparse.Namespace) -> None:
    trainer = Trainer()
    for attributes, labels in read_sequences(args.template, args.columns):
        trainer.append(attributes, labels)
    if args.objective is not None:
        # CRF++'s model at C=1: a weight for every attribute and label, and the penalty |w|²/2.
        trainer.set_params({"c2": 0.5, "feature.possible_states": True, "feature.possible_transitions": True})
        trainer.set_params({"epsilon": 0.0, "delta": 0.0})
        trainer.target = args.objective
    if args.max_iterations:
        trainer.set("max_iterations", args.max_iterations)
    trainer.start = time.perf_counter()
    trainer.train(args.model)
    trainer.finish()


def tag(args: argparse.Namespace) -> None:
    tagger = pycrfsuite.Tagger()
    tagger.open(args.model)
    sequences = [pycrfsuite.ItemSequence(attributes) for attributes, _ in read_sequences(args.template, args.columns)]
    passes = []
    for _ in range(3):
        start = time.perf_counter()
        labels = [tagger.tag(sequence) for sequence in sequences]
        passes.append(time.perf_counter() - start)
    print(json.dumps({"seconds": sorted(passes)[1], "labels": labels}))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("action", choices=["train", "tag"])
    parser.add_argument("template", type=Path)
    parser.add_argument("columns", type=Path)
    parser.add_argument("model", help="empty, to write none")
    parser.add_argument("--objective", type=float, help="train CRF++'s model until this objective, not CRFsuite's default model")
    parser.add_argument("--max-iterations", type=int)
    args = parser.parse_args()
    (train if args.action == "train" else tag)(args)


if __name__ == "__main__":
    main()
