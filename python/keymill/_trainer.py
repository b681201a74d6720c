"""Training a CRF: the function that does it, and python-crfsuite's Trainer around it."""

import os
from collections.abc import Callable, Iterable, Mapping
from contextlib import closing
from pathlib import Path
from typing import Any

import msgspec

from ._errors import InputError, NotFoundError
from ._process import ModelFile, borrow, query
from ._progress import Progress
from ._tagger import ItemSequence, batches, encode
from ._training_log import TrainingLog


def fit(
    pairs: Iterable[Any],
    holdout: Iterable[Any],
    log: TrainingLog,
    report: Callable[[str], None] | None,
    *,
    algorithm: str,
    parameters: Mapping[str, Any],
    filename: str | os.PathLike[str] | None,
    threads: int = 0,
    start: ModelFile | None = None,
) -> bytes:
    """Train on pairs of a sequence and its labels, and return the model's file. Report gets a line for each iteration."""
    if filename is not None and not Path(filename).parent.is_dir():
        raise NotFoundError(f"the folder of {filename} does not exist")
    kinds = _parameters(algorithm)
    values = {_NAMES.get(name, name): str(_convert(algorithm, kinds, name, value)) for name, value in parameters.items()}
    with borrow() as process, closing(Progress(False if report else None)) as progress:
        process.call("begin", algorithm=algorithm, parameters=values, threads=threads)
        for held_out, sequences in ((False, pairs), (True, holdout)):
            for first, batch in batches(sequences):
                process.call("add", b"".join(batch), holdout=held_out, first=first)
                progress.update(f"read {first} sequences")
        for value in process.stream("fit", model=start):
            if isinstance(value, bytes):
                model = value
            else:
                (report or progress.update)(log.add(value))
    if filename is not None:
        # In place, as CRFsuite writes: a rename would break a link or an open temporary file, and lose the file's mode.
        Path(filename).write_bytes(model)
    return model


# sklearn-crfsuite's names of parameters, where they differ from those of python-crfsuite and of the process.
_NAMES = {
    "min_freq": "feature.minfreq",
    "all_possible_states": "feature.possible_states",
    "all_possible_transitions": "feature.possible_transitions",
    "pa_type": "type",
} | {f"calibration_{name}": f"calibration.{name}" for name in ("eta", "rate", "samples", "candidates", "max_trials")}

_TYPES: dict[str, Callable[[Any], Any]] = {
    "float64": float,
    "int": lambda value: int(float(value)),
    "bool": lambda value: bool(int({"true": 1, "false": 0}.get(str(value).lower(), value))),
    "string": str,
}

_HELP = {
    "feature.minfreq": "A feature whose values add up to less is dropped.",
    "feature.possible_states": "Give each attribute a weight for every label, also for those that it never has.",
    "feature.possible_transitions": "Give every pair of labels a weight, also the pairs that never occur.",
    "c1": "The weight of the L1 penalty.",
    "c2": "The weight of the L2 penalty.",
    "type": "0 has no slack, 1 caps each step at c, and 2 softens it by c.",
    "c": "How large a step may be.",
    "error_sensitive": "Ask for a wider margin after more wrong labels.",
    "averaging": "Return the mean of the weights over all steps.",
    "variance": "The first variance of each weight.",
    "gamma": "The larger it is, the smaller the steps.",
    "max_iterations": "The most steps of L-BFGS, or passes of another algorithm.",
    "num_memories": "How many past steps L-BFGS keeps, up to 32.",
    "epsilon": "L-BFGS stops at a gradient this small beside the weights, and ap, pa and arow at a mean loss this small.",
    "period": "The number of iterations over which delta is measured.",
    "delta": "Stop once the loss falls by a smaller share than this.",
    "linesearch": "MoreThuente, Backtracking or StrongBacktracking. All three give one backtracking search.",
    "max_linesearch": "The most points that a line search tries.",
    "calibration.eta": "The first learning rate that is tried.",
    "calibration.rate": "The factor between the learning rates that are tried.",
    "calibration.samples": "How many sequences a learning rate is tried on.",
    "calibration.candidates": "How many helpful learning rates to find.",
    "calibration.max_trials": "The most learning rates that are tried.",
}


def _parameters(algorithm: str) -> dict[str, tuple[str, Any]]:
    """The type and the default of each of an algorithm's parameters."""
    (parameters,) = query(lambda process: process.call("parameters", algorithm=algorithm))
    return dict(parameters)


def _convert(algorithm: str, kinds: Mapping[str, tuple[str, Any]], name: str, value: Any) -> Any:
    if (kind := kinds.get(_NAMES.get(name, name))) is None:
        raise InputError(f"the algorithm {algorithm} has no parameter {name}")
    try:
        return _TYPES[kind[0]](value)
    except (TypeError, ValueError, OverflowError):
        raise InputError(f"{name} cannot be {value!r}") from None


class Trainer:
    """Collects sequences, and trains a model on them. A label may be None where it is not known."""

    def __init__(self, algorithm: str | None = None, params: Mapping[str, Any] | None = None, verbose: bool = True) -> None:
        self.verbose = verbose
        self.logparser: TrainingLog | None = None
        self._pairs: list[tuple[int, msgspec.Raw]] = []  # each with its group
        self._handler: Callable[[str], None] = self.on_start
        self.select(algorithm or "lbfgs")
        self.set_params(params or {})

    def append(self, xseq: Any, yseq: Iterable[Any], group: int = 0) -> None:
        """Add a copy of a sequence and its labels."""
        features, labels = ItemSequence(xseq), list(yseq)
        if len(features) != len(labels):
            raise InputError(f"sequence {len(self._pairs)} has {len(features)} tokens and {len(labels)} labels")
        self._pairs.append((group, msgspec.Raw(encode((features.encoded, labels), len(self._pairs)))))

    def clear(self) -> None:
        self._pairs.clear()

    def select(self, algorithm: str, type: str = "crf1d") -> None:
        """Choose an algorithm, with its default parameters."""
        if type != "crf1d":
            raise InputError(f"the only type of model is crf1d, not {type!r}")
        self._algorithm, self._kinds = algorithm, _parameters(algorithm)
        self._values = {name: _TYPES[kind](value) for name, (kind, value) in self._kinds.items()}

    def _known(self, name: str) -> str:
        if name not in self._kinds:
            raise InputError(f"the algorithm {self._algorithm} has no parameter {name}")
        return name

    def params(self) -> list[str]:
        return [name for name in _HELP if name in self._kinds]

    def get(self, name: str) -> Any:
        return self._values[self._known(name)]

    def set(self, name: str, value: Any) -> None:
        self._values[name] = _convert(self._algorithm, self._kinds, self._known(name), value)

    def get_params(self) -> dict[str, Any]:
        return {name: self.get(name) for name in self.params()}

    def set_params(self, params: Mapping[str, Any]) -> None:
        for name, value in params.items():
            self.set(name, value)

    def help(self, name: str) -> str:
        return _HELP[self._known(name)]

    def train(self, model: str | os.PathLike[str], holdout: int = -1) -> None:
        """Train, and write the model to a file unless its name is empty. The group holdout is scored, and not learned."""
        self.logparser = log = TrainingLog()

        def report(line: str) -> None:
            if len(log.iterations) == 1:
                self._tell(self.on_featgen_end, f"Number of features: {log.featgen_num_features}\n")
                self._tell(self.on_prepared, f"Training with {self._algorithm}\n")
            self._tell(lambda text: self.on_iteration(text, log.iterations[-1]), line + "\n")

        self._tell(self.on_start, f"Reading {len(self._pairs)} sequences\n")
        learned = (pair for group, pair in self._pairs if group != holdout or holdout < 0)
        scored = (pair for group, pair in self._pairs if group == holdout and holdout >= 0)
        fit(learned, scored, log, report, algorithm=self._algorithm, parameters=self._values, filename=os.fsdecode(model) or None)
        self._tell(self.on_optimization_end, f"Total seconds required for training: {log.training_seconds:.3f}\n")
        self._tell(self.on_end, "Done\n")

    def _tell(self, handler: Callable[[str], None], text: str) -> None:
        self._handler = handler
        self.message(text)

    def message(self, message: str) -> None:
        """Called with each line of the log. If the trainer is verbose, it passes the line to one of the methods below."""
        if self.verbose:
            self._handler(message)

    def on_iteration(self, log: str, info: dict[str, Any]) -> None:
        print(log, end="", flush=True)

    def _print(self, log: str) -> None:
        print(log, end="", flush=True)

    on_start = on_featgen_end = on_prepared = on_optimization_end = on_end = _print
