"""What happened in each iteration of CRF.fit, in the form of python-crfsuite's log."""

from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any, NamedTuple


class LabelScore(NamedTuple):
    match: int
    model: int
    ref: int
    precision: float
    recall: float
    f1: float


@dataclass
class TrainingLog:
    iterations: list[dict[str, Any]] = field(default_factory=list)
    log: list[str] = field(default_factory=list)
    featgen_num_features: int = 0
    training_seconds: float = 0

    @property
    def last_iteration(self) -> dict[str, Any] | None:
        return self.iterations[-1] if self.iterations else None

    def add(self, iteration: dict[str, Any]) -> str:
        """Record an iteration as keymill's process reports it, and return its line."""
        self.featgen_num_features = iteration.pop("features")
        self.training_seconds += iteration["time"]
        iteration["scores"] = {label: LabelScore(*score) for label, score in iteration["scores"].items()}
        line = f"Iter {iteration['num']:<3} time={iteration['time']:.2f}  loss={iteration['loss']:<8.2f}"
        line += f" active={iteration['active_features']:<5}"
        if "avg_f1" in iteration:
            for name in ("item_accuracy", "instance_accuracy"):
                iteration[name] = Fraction(*iteration[name])
                iteration[f"{name}_float"] = float(iteration[name])
            line += f" F1={iteration['avg_f1']:.3f}"
            line += f"  Acc(item/seq)={iteration['item_accuracy_float']:.3f} {iteration['instance_accuracy_float']:.3f}"
        self.iterations.append(iteration)
        self.log.append(line + "\n")
        return line
