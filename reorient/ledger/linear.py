"""The small linear models that take over where word lists run out. scripts/train_models.py rebuilds them."""

import json
import math
from collections.abc import Collection, Mapping
from functools import cache
from importlib import resources
from typing import Final

Features = dict[str, Collection[str]]
"""The features that are present, by group."""

_THOUSANDTHS: Final = 1000
"""Weights are added as whole numbers: a set's order differs between processes, and the sum must not."""
_LANE: Final = 1 << 20
"""One number holds a feature's weights for all labels, so one addition serves. A score stays within ±524."""


class LinearModel:
    def __init__(self, weights: Mapping[str, Mapping[str, Mapping[str, float]]]) -> None:
        """`weights[label][group][feature]`; the group "bias" has the one feature ""."""
        self._weights = weights
        self._packed: dict[str, dict[str, int]] = {}
        for lane, groups in enumerate(weights.values()):
            for group, table in groups.items():
                packed = self._packed.setdefault(group, {})
                for feature, weight in table.items():
                    packed[feature] = packed.get(feature, 0) + round(weight * _THOUSANDTHS) * _LANE**lane

    def scores(self, features: Features) -> dict[str, float]:
        total = self._packed["bias"][""]
        for group, found in features.items():
            packed = self._packed[group]
            for feature in found:
                if (weights := packed.get(feature)) is not None:
                    total += weights
        scores = {}
        for label in self._weights:
            score = (total + _LANE // 2) % _LANE - _LANE // 2
            scores[label], total = score / _THOUSANDTHS, (total - score) // _LANE
        return scores

    def vector(self, label: str) -> list[float]:
        """The weights of a dense input, in order."""
        return list(self._weights[label]["vector"].values())


def softmax(scores: dict[str, float]) -> dict[str, float]:
    top = max(scores.values())
    powers = {label: math.exp(score - top) for label, score in scores.items()}
    total = sum(powers.values())
    return {label: power / total for label, power in powers.items()}


@cache
def load_model(name: str) -> LinearModel:
    return LinearModel(
        json.loads((resources.files("reorient.ledger") / "weights" / f"{name}.json").read_bytes())
    )


def bucket(value: float, *edges: float) -> int:
    """How many of the rising edges the value reaches."""
    reached = 0
    for edge in edges:
        if value < edge:
            break
        reached += 1
    return reached
