"""The scorers of sklearn_crfsuite.scorers, for the scoring argument of scikit-learn's searches and cross-validation."""

from collections.abc import Iterable
from typing import Any

from . import metrics


def flat_accuracy(estimator: Any, X: Iterable[Any], y: metrics.Labels) -> Any:
    return metrics.flat_accuracy_score(y, estimator.predict(X))


def sequence_accuracy(estimator: Any, X: Iterable[Any], y: metrics.Labels) -> float:
    return metrics.sequence_accuracy_score(y, estimator.predict(X))
