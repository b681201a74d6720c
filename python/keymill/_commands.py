"""Training, scoring and any other command of the coordinator."""

import contextlib
import json
import os
import sys
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from ._errors import InputError
from ._model import Model, load
from ._process import borrow
from ._values import ENCODING_ERRORS, as_row, encode_json, rows_of

PathName = str | os.PathLike[str]
Corpus = PathName | Iterable[PathName | Mapping[str, Any]]


def run(*args: PathName, progress: bool = True, **options: Any) -> str:
    """Run a command of the coordinator, and return what it prints. Its progress goes to standard error.

    Each option is a flag: max_iter=5 is --max-iter=5, a list repeats its flag, and a dict gives NAME=VALUE pairs.
    """
    words = [os.fspath(arg) for arg in args]
    end = words.index("--") if "--" in words else len(words)
    words[end:end] = _flags(options)
    printed = []
    with borrow() as process:
        for value in process.stream("run", args=words, folder=os.getcwd()):
            if isinstance(value, bytes):
                printed.append(value)
            elif progress:
                print(value, file=sys.stderr, flush=True)
    return b"".join(printed).decode(errors="replace")


def train(corpus: Corpus, *, recipe: str, model: str, store: PathName | None = None, **options: Any) -> Model:
    """Train a model as "coordinator train" does, keep it in the store under that name, and return it.

    The corpus is a path, or paths, or dicts such as {"title": ..., "abstract": ..., "keywords": [...]}.
    """
    if "folds" in options:
        raise InputError('cross-validation makes no model: call keymill.run("train", ..., folds=5) for its scores')
    with _as_paths(corpus) as paths:
        version = run("train", "--", *paths, recipe=recipe, model=model, store=store, **options)
    return load(version.strip(), store=store)


def evaluate(gold: Corpus, predicted: Corpus, **options: Any) -> dict[str, Any]:
    """Score predictions as "coordinator eval --json" does. Each side is a path, or dicts such as a model's records."""
    with _as_paths(gold) as gold_paths, _as_paths(predicted) as predicted_paths:
        if len(gold_paths) != 1 or len(predicted_paths) != 1:
            raise InputError("the gold labels and the predictions must each be one path, or dicts")
        scores: dict[str, Any] = json.loads(run("eval", gold=gold_paths, pred=predicted_paths, json=True, **options))
    return scores


def _flags(options: Mapping[str, Any]) -> Iterator[str]:
    for name, setting in options.items():
        if isinstance(setting, Mapping):
            setting = [f"{key}={value}" for key, value in setting.items()]
        for value in setting if isinstance(setting, list | tuple) else [setting]:
            if value is not None:
                yield f"--{name.rstrip('_').replace('_', '-')}={value}"


@contextlib.contextmanager
def _as_paths(corpus: Corpus) -> Iterator[list[PathName]]:
    """Yield the corpus's paths. Its dicts go into one temporary file."""
    if isinstance(corpus, str | os.PathLike):
        yield [corpus]
        return
    with tempfile.TemporaryDirectory(prefix="keymill-") as folder:
        rows = Path(folder) / "documents.jsonl"
        paths: list[PathName] = []
        with rows.open("wb") as file:
            for number, entry in enumerate(rows_of(corpus)):
                if (row := as_row(entry)) is None:
                    paths.append(entry)
                    continue
                try:
                    # The ID is the one that extract_many gives, so that gold labels and records meet.
                    file.write(encode_json({"id": str(number), **row} if _lacks_id(row) else row) + b"\n")
                except ENCODING_ERRORS as error:
                    raise InputError(f"document {number}: {error}") from None
        yield [*paths, rows] if rows.stat().st_size else paths


def _lacks_id(row: Mapping[str, Any]) -> bool:
    return all(str(name).lower() != "id" for name in row)
