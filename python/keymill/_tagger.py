"""A trained CRF, with the calls of python-crfsuite's Tagger."""

import binascii
import contextlib
import itertools
import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import msgspec

from ._errors import InputError, NotFoundError, UnknownLabelError
from ._info import Info
from ._process import ModelFile, Process, borrow, query, turns
from ._values import ENCODING_ERRORS, encode_features

_BATCH_BYTES = 1 << 20


def batches(sequences: Iterable[Any]) -> Iterator[tuple[int, list[bytes]]]:
    """Yield runs of encoded sequences, each with the number of its first."""
    batch: list[bytes] = []
    first = size = 0
    for number, sequence in enumerate(sequences):
        batch.append(encode(sequence, number))
        size += len(batch[-1])
        if size >= _BATCH_BYTES:
            yield first, batch
            batch, first, size = [], number + 1, 0
    if batch:
        yield first, batch


def encode(sequence: Any, number: int = 0) -> bytes:
    try:
        return encode_features(sequence)
    except ENCODING_ERRORS as error:
        raise InputError(f"sequence {number}: {error}") from None


def decode_name(name: str) -> str:
    """A name as the process sends it, in base64. Bytes that are not UTF-8 become surrogates, as in file names."""
    return binascii.a2b_base64(name).decode(errors="surrogateescape")


class ItemSequence:
    """A sequence of features that is converted once, however often it is used."""

    def __init__(self, pyseq: Iterable[Any]) -> None:
        tokens = pyseq if isinstance(pyseq, list | ItemSequence) else list(pyseq)
        self.encoded, self._length = msgspec.Raw(encode(tokens)), len(tokens)

    def items(self) -> list[dict[str, float]]:
        """Each token's attributes, with their values."""
        (tokens,) = query(Process.call, "items", bytes(self.encoded))
        return [{decode_name(name): float(value) for name, value in token} for token in tokens]

    def __len__(self) -> int:
        return self._length

    def __repr__(self) -> str:
        return f"<ItemSequence of size {len(self)}>"


class Tagger:
    """Applies a model. The methods tag, marginal and probability answer for the sequence that was last set or tagged."""

    # Subclasses of python-crfsuite's Tagger need not call __init__.
    _file: ModelFile | None = None
    _labels: list[str] | None = None
    _info: Info | None = None
    _sequence = encode([])
    _marginals: list[list[float]] | None = None

    def __init__(self, data: bytes | None = None, name: str = "the model") -> None:
        if data is not None:
            self._file = ModelFile("open_crf", name, data)

    def __reduce__(self) -> tuple[Any, ...]:
        return Tagger, (self._file.data, self._file.name) if self._file else ()

    def open(self, name: str | os.PathLike[str]) -> contextlib.closing["Tagger"]:
        """Read a model's file. In a with statement, the tagger is closed at the end."""
        try:
            return self._open(Path(os.fsdecode(name)).read_bytes(), os.fsdecode(name))
        except FileNotFoundError as error:
            raise NotFoundError(error.errno, error.strerror, error.filename) from None

    def open_inmemory(self, value: bytes) -> contextlib.closing["Tagger"]:
        return self._open(bytes(value), "the model")

    def _open(self, data: bytes, name: str) -> contextlib.closing["Tagger"]:
        Tagger.close(self)
        self._file, self._labels = ModelFile("open_crf", name, data), Tagger(data, name).labels()  # which checks the model
        return contextlib.closing(self)

    def close(self) -> None:
        self._file = self._labels = self._info = self._marginals = None
        self._sequence = encode([])

    @property
    def file(self) -> ModelFile:
        if self._file is None:
            raise InputError("the tagger is not opened: call open first")
        return self._file

    def _ask(self, operation: str, body: bytes = b"", **settings: Any) -> Any:
        return query(lambda process: process.call(operation, body, self.file, **settings))[0]

    def labels(self) -> list[str]:
        if self._labels is None:
            self._labels = [decode_name(label) for label in self._ask("labels")]
        return list(self._labels)

    def _number(self, label: str | bytes) -> int:
        try:
            return self.labels().index(label.decode(errors="surrogateescape") if isinstance(label, bytes) else label)
        except ValueError:
            raise UnknownLabelError(f"the model has no label {label!r}") from None

    def set(self, xseq: Any) -> None:
        self._sequence, self._marginals = encode(xseq), None

    def tag(self, xseq: Any = None) -> list[str]:
        """The most probable labels."""
        sequence = self._sequence  # another thread may set its own
        if xseq is not None:
            self._sequence = sequence = encode(xseq)
            self._marginals = None
        labels = self._labels or self.labels()
        return [labels[number] for number in query(Process.viterbi, self.file, sequence)]

    def marginal(self, y: str | bytes, pos: int) -> float:
        """The probability that the token at pos has the label y."""
        if self._marginals is None:
            (self._marginals,) = self._ask("tag", self._sequence, ends=[len(self._sequence)], marginals=True)
        return self._marginals[pos][self._number(y)]

    def marginals(self, xseq: Any) -> list[dict[str, float]]:
        """Set a sequence, and return the probability of every label at each of its tokens."""
        self._sequence = sequence = encode(xseq)
        (rows,), labels = self._ask("tag", sequence, ends=[len(sequence)], marginals=True), self.labels()
        self._marginals = rows
        return [dict(zip(labels, row, strict=True)) for row in rows]

    def probability(self, yseq: Iterable[str | bytes]) -> float:
        """The probability of a labelling of the whole sequence."""
        return float(self._ask("probability", self._sequence, labels=[self._number(label) for label in yseq]))

    def each(self, sequences: Iterable[Any], marginals: bool, threads: int) -> Iterator[Any]:
        """Yield what tag or marginals would return for each sequence."""
        labels = self.labels()
        for first, batch in batches(sequences):
            ends = list(itertools.accumulate(map(len, batch)))
            with turns.cores, borrow() as process:
                (answers,) = process.call("tag", b"".join(batch), self.file, ends=ends, marginals=marginals, threads=threads, first=first)
            self._sequence, self._marginals = batch[-1], None
            for answer in answers:
                yield [dict(zip(labels, row, strict=True)) for row in answer] if marginals else [labels[n] for n in answer]

    def info(self) -> Info:
        if self._info is None:
            weights = self._ask("weights")
            attributes = [decode_name(name) for name in weights["attributes"]]
            self._info = Info.of(self.file.data, self.labels(), attributes, weights["transitions"], weights["states"])
        return self._info

    def dump(self, filename: str | os.PathLike[str] | None = None) -> None:
        """Write the model as `crfsuite dump` does, to a file or to standard output."""
        text = self.info().dump()
        if filename is None:
            print(text.encode(errors="backslashreplace").decode(), end="")
        else:
            Path(filename).write_bytes(text.encode(errors="surrogateescape"))
