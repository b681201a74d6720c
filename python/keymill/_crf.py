"""The scikit-learn estimator."""

import importlib
import importlib.util
import inspect
import itertools
import os
from collections.abc import Iterable, Iterator
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from ._errors import InputError, NotFittedError, NotFoundError
from ._model import threads
from ._process import Process, borrow
from ._progress import Progress
from ._tagger import Tagger, batches
from ._training_log import TrainingLog

# The parameters that are not settings of the training algorithm.
_OWN_PARAMETERS = {"algorithm", "verbose", "model_filename", "keep_tempfiles", "trainer_cls", "n_jobs", "warm_start"}


class CRF:
    """A linear-chain conditional random field, with the parameters, methods and attributes of sklearn_crfsuite.CRF.

    A parameter that is None has CRFsuite's default. Two parameters are new:

    n_jobs
        The threads for L-BFGS and for predict. The default is all cores. The model is the same with any number.
    warm_start
        If true, fit starts from the weights of the last fit, or of the model in model_filename.
    """

    def __init__(
        self,
        algorithm: str | None = None,
        min_freq: float | None = None,
        all_possible_states: bool | None = None,
        all_possible_transitions: bool | None = None,
        c1: float | None = None,
        c2: float | None = None,
        max_iterations: int | None = None,
        num_memories: int | None = None,
        epsilon: float | None = None,
        period: int | None = None,
        delta: float | None = None,
        linesearch: str | None = None,
        max_linesearch: int | None = None,
        calibration_eta: float | None = None,
        calibration_rate: float | None = None,
        calibration_samples: int | None = None,
        calibration_candidates: int | None = None,
        calibration_max_trials: int | None = None,
        pa_type: int | None = None,
        c: float | None = None,
        error_sensitive: bool | None = None,
        averaging: bool | None = None,
        variance: float | None = None,
        gamma: float | None = None,
        verbose: bool = False,
        model_filename: str | os.PathLike[str] | None = None,
        keep_tempfiles: bool = False,
        trainer_cls: None = None,
        n_jobs: int | None = None,
        warm_start: bool = False,
    ) -> None:
        given = locals()
        for name in _defaults(CRF):
            setattr(self, name, given[name])
        self.training_log_: TrainingLog | None = None
        self._tagger: Tagger | None = None

    algorithm: str | None
    verbose: bool
    model_filename: str | os.PathLike[str] | None
    keep_tempfiles: bool
    trainer_cls: None
    n_jobs: int | None
    warm_start: bool

    def fit(
        self, X: Iterable[Any], y: Iterable[Any], X_dev: Iterable[Any] | None = None, y_dev: Iterable[Any] | None = None
    ) -> "CRF":
        """Train on the sequences X with the labels y. Both may be generators. X_dev is scored in each iteration."""
        if (X_dev is None) != (y_dev is None):
            raise InputError("pass both X_dev and y_dev, or neither")
        if self.trainer_cls is not None:
            raise InputError("keymill has its own trainer, and cannot use trainer_cls: training_log_ has each iteration")
        if self.model_filename is not None and not Path(self.model_filename).parent.is_dir():
            raise NotFoundError(f"the folder of {self.model_filename} does not exist")
        start = self._opened() if self.warm_start else None
        log = TrainingLog()
        with borrow() as process, closing(Progress(False if self.verbose else None)) as progress:
            process.call("begin", algorithm=self.algorithm or "lbfgs", parameters=self._settings(), threads=threads(self.n_jobs))
            _send(process, progress, X, y, holdout=False)
            if X_dev is not None and y_dev is not None:
                _send(process, progress, X_dev, y_dev, holdout=True)
            for value in process.stream("fit", model=start.file if start else None):
                if isinstance(value, bytes):
                    tagger = Tagger(value, "the trained model")
                elif self.verbose:
                    print(log.add(value), flush=True)
                else:
                    progress.update(log.add(value))
        self._tagger, self.training_log_ = tagger, log
        if self.model_filename is not None:
            _replace(Path(self.model_filename), tagger.file.data)
        return self

    def _settings(self) -> dict[str, Any]:
        settings = {name: getattr(self, name) for name in _defaults(CRF) if name not in _OWN_PARAMETERS}
        return {name: str(value) for name, value in settings.items() if value is not None}

    def predict(self, X: Iterable[Any]) -> Any:
        """The labels of each sequence: a NumPy array of objects, or a list where NumPy is not installed."""
        return _as_array(self._each(X, marginals=False))

    def predict_single(self, xseq: Any) -> list[str]:
        labels: list[str] = self._fitted().one(xseq, marginals=False)
        return labels

    def predict_marginals(self, X: Iterable[Any]) -> Any:
        """For each token of each sequence, a dict of every label's probability."""
        return _as_array(self._each(X, marginals=True))

    def predict_marginals_single(self, xseq: Any) -> list[dict[str, float]]:
        marginals: list[dict[str, float]] = self._fitted().one(xseq, marginals=True)
        return marginals

    def score(self, X: Iterable[Any], y: Iterable[Any]) -> float:
        """The share of the tokens whose label is right."""
        right = total = 0
        for number, (predicted, labels) in enumerate(_pairs(self._each(X, marginals=False), y)):
            if len(predicted) != len(labels):
                raise InputError(f"sequence {number} has {len(predicted)} tokens and {len(labels)} labels")
            right += sum(a == b for a, b in zip(predicted, labels, strict=True))
            total += len(labels)
        if not total:
            raise InputError("there are no tokens to score")
        return right / total

    def _each(self, X: Iterable[Any], marginals: bool) -> list[Any]:
        results = []
        with closing(Progress()) as progress:
            for result in self._fitted().each(X, marginals, threads(self.n_jobs)):
                results.append(result)
                if len(results) % 1000 == 0:
                    progress.update(f"{len(results)} sequences")
        return results

    def _opened(self) -> Tagger | None:
        if self._tagger is None and self.model_filename is not None and os.path.exists(self.model_filename):
            self._tagger = Tagger(Path(self.model_filename).read_bytes(), os.fspath(self.model_filename))
        return self._tagger

    def _fitted(self) -> Tagger:
        if tagger := self._opened():
            return tagger
        if self.model_filename is not None:
            raise NotFoundError(f"there is no model in {self.model_filename}: call fit first")
        raise NotFittedError("this CRF has no model yet: call fit first")

    # As in sklearn-crfsuite, these are None until there is a model.

    @property
    def tagger_(self) -> Tagger | None:
        return self._opened()

    @property
    def classes_(self) -> list[str] | None:
        return self.tagger_.labels() if self.tagger_ else None

    @property
    def size_(self) -> int | None:
        """The size of the model's file in bytes."""
        return len(self.tagger_.file.data) if self.tagger_ else None

    @property
    def num_attributes_(self) -> int | None:
        return len(self.tagger_.info().attributes) if self.tagger_ else None

    @property
    def attributes_(self) -> list[str] | None:
        return list(self.tagger_.info().attributes) if self.tagger_ else None

    @property
    def state_features_(self) -> dict[tuple[str, str], float] | None:
        """{(attribute, label): weight}"""
        return self.tagger_.info().state_features if self.tagger_ else None

    @property
    def transition_features_(self) -> dict[tuple[str, str], float] | None:
        """{(label, next label): weight}"""
        return self.tagger_.info().transitions if self.tagger_ else None

    @property
    def modelfile(self) -> SimpleNamespace:
        """Its name is the path of the model in CRFsuite's format: model_filename, or a temporary file."""
        if self.model_filename is not None or self._tagger is None:
            return SimpleNamespace(name=self.model_filename)
        return SimpleNamespace(name=self._tagger.keep_file() if self.keep_tempfiles else self._tagger.temporary_file)

    # What scikit-learn asks of an estimator. Inheriting it would make scikit-learn a dependency.

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {name: getattr(self, name) for name in sorted(_defaults(type(self)))}

    def set_params(self, **params: Any) -> "CRF":
        for name, value in params.items():
            if name not in _defaults(type(self)):
                raise InputError(f"CRF has no parameter {name!r}")
            setattr(self, name, value)
        return self

    def __repr__(self) -> str:
        defaults = _defaults(type(self))
        changed = (f"{name}={value!r}" for name, value in self.get_params().items() if value is not defaults[name])
        return f"{type(self).__name__}({', '.join(changed)})"

    def __getstate__(self) -> dict[str, Any]:
        self._opened()  # so that the pickle holds the model, wherever it is opened
        return self.__dict__

    def __sklearn_is_fitted__(self) -> bool:
        return self._opened() is not None

    def __sklearn_tags__(self) -> Any:
        return importlib.import_module("sklearn.base").BaseEstimator().__sklearn_tags__()


def _defaults(estimator: type) -> dict[str, Any]:
    parameters = inspect.signature(estimator).parameters.values()
    return {p.name: p.default for p in parameters if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)}


def _pairs(X: Iterable[Any], y: Iterable[Any]) -> Iterator[tuple[Any, list[Any]]]:
    missing: Any = object()
    for number, (xseq, yseq) in enumerate(itertools.zip_longest(X, y, fillvalue=missing)):
        if xseq is missing or yseq is missing:
            raise InputError(f"sequence {number} is in {'y but not in X' if xseq is missing else 'X but not in y'}")
        if not isinstance(yseq, Iterable):
            raise InputError(f"sequence {number}: its labels must be a list, not of the type {type(yseq).__name__}")
        yield xseq, list(yseq)


def _send(process: Process, progress: Progress, X: Iterable[Any], y: Iterable[Any], holdout: bool) -> None:
    for first, batch in batches(_pairs(X, y)):
        process.call("add", batch, holdout=holdout, first=first)
        progress.update(f"read {first} sequences")


def _replace(path: Path, data: bytes) -> None:
    """Write a file whole or not at all."""
    partial = path.with_name(f".{path.name}.{os.urandom(4).hex()}")
    try:
        partial.write_bytes(data)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def _as_array(results: list[Any]) -> Any:
    if importlib.util.find_spec("numpy") is None:
        return results
    return importlib.import_module("numpy").array(results, dtype=object)
