"""The small linear models that take over where word lists run out. scripts/train_models.py rebuilds them."""

import json
import math
from bisect import bisect_right
from collections.abc import Collection, Mapping
from functools import cache
from importlib import resources

Features = dict[str, Collection[str]]
"""The features that are present, by group."""

_THOUSANDTHS = 1000
"""Weights are added as whole numbers: a set's order differs between processes, and the sum must not."""


class LinearModel:
    def __init__(self, weights: Mapping[str, Mapping[str, Mapping[str, float]]]) -> None:
        """`weights[label][group][feature]`; the group "bias" has the one feature ""."""
        self._weights = weights
        self._rows: dict[str, dict[str, list[int]]] = {}
        for column, groups in enumerate(weights.values()):
            for group, table in groups.items():
                rows = self._rows.setdefault(group, {})
                for feature, weight in table.items():
                    rows.setdefault(feature, [0] * len(weights))[column] = round(weight * _THOUSANDTHS)

    def scores(self, features: Features) -> dict[str, float]:
        present = [self._rows["bias"][""]]
        for group, found in features.items():
            rows = self._rows[group]
            for feature in found:
                if (row := rows.get(feature)) is not None:
                    present.append(row)
        return {
            label: sum([row[column] for row in present]) / _THOUSANDTHS
            for column, label in enumerate(self._weights)
        }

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
    return bisect_right(edges, value)
