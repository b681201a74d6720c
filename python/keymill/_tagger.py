"""A trained CRF, with the calls of python-crfsuite's Tagger."""

import contextlib
import os
import tempfile
import weakref
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from ._errors import InputError
from ._process import ModelFile, borrow
from ._values import ENCODING_ERRORS, encode_features

_BATCH_BYTES = 1 << 20


def batches(sequences: Iterable[Any]) -> Iterator[tuple[int, bytes]]:
    """Yield runs of encoded sequences, each with the number of its first."""
    batch: list[bytes] = []
    first = size = 0
    for number, sequence in enumerate(sequences):
        batch.append(encode(sequence, number))
        size += len(batch[-1])
        if size >= _BATCH_BYTES:
            yield first, b"".join(batch)
            batch, first, size = [], number + 1, 0
    if batch:
        yield first, b"".join(batch)


def encode(sequence: Any, number: int = 0) -> bytes:
    try:
        return encode_features(sequence)
    except ENCODING_ERRORS as error:
        raise InputError(f"sequence {number}: {error}") from None


@dataclass(frozen=True)
class Info:
    """A model's labels and attributes with their numbers, and its weights that are not zero."""

    labels: dict[str, str]
    attributes: dict[str, str]
    transitions: dict[tuple[str, str], float]
    state_features: dict[tuple[str, str], float]


class Tagger:
    def __init__(self, data: bytes, name: str) -> None:
        self.file = ModelFile("open_crf", name, data)
        self._sequence = encode([])
        self._marginals: list[dict[str, float]] | None = None

    def __reduce__(self) -> tuple[type["Tagger"], tuple[bytes, str]]:
        return Tagger, (self.file.data, self.file.name)

    def _ask(self, operation: str, body: bytes = b"", **settings: Any) -> Any:
        with borrow() as process:
            (answer,) = process.call(operation, body, self.file, **settings)
        return answer

    def each(self, sequences: Iterable[Any], marginals: bool, threads: int) -> Iterator[Any]:
        """Yield each sequence's labels, or the probability of every label at each of its tokens."""
        for first, batch in batches(sequences):
            yield from self._ask("tag", batch, marginals=marginals, threads=threads, first=first)

    def one(self, sequence: Any, marginals: bool) -> Any:
        return self._ask("tag", encode(sequence), marginals=marginals)[0]

    def set(self, xseq: Any) -> None:
        """Choose the sequence that tag, marginal and probability are about."""
        self._sequence, self._marginals = encode(xseq), None

    def tag(self, xseq: Any = None) -> list[str]:
        if xseq is not None:
            self.set(xseq)
        labels: list[str] = self._ask("tag", self._sequence)[0]
        return labels

    def marginal(self, y: str, pos: int) -> float:
        if self._marginals is None:
            self._marginals = self._ask("tag", self._sequence, marginals=True)[0]
        return self._marginals[pos][y]

    def probability(self, yseq: Iterable[str]) -> float:
        return float(self._ask("probability", self._sequence, labels=[str(label) for label in yseq]))

    def labels(self) -> list[str]:
        return list(self._ask("labels"))

    def info(self) -> Info:
        return self._info

    @cached_property
    def _info(self) -> Info:
        weights = self._ask("weights")
        return Info(
            labels={label: str(i) for i, label in enumerate(self.labels())},
            attributes={name: str(i) for i, name in enumerate(weights["attributes"])},
            transitions={(a, b): float(weight) for a, b, weight in weights["transitions"]},
            state_features={(a, b): float(weight) for a, b, weight in weights["states"]},
        )

    @cached_property
    def temporary_file(self) -> str:
        """The path of a copy of the model, which is removed with this tagger unless keep_file is called."""
        with tempfile.NamedTemporaryFile(prefix="model", suffix=".crfsuite", delete=False) as file:
            file.write(self.file.data)
        self._remover = weakref.finalize(self, _remove, file.name, os.getpid())
        return file.name

    def keep_file(self) -> str:
        name = self.temporary_file
        self._remover.detach()
        return name


def _remove(path: str, owner: int) -> None:
    if os.getpid() == owner:  # a forked child leaves its parent's file
        with contextlib.suppress(FileNotFoundError):
            os.remove(path)
