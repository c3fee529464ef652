"""Logistic regressions on hashed n-grams, as one table of weights."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from scipy import sparse
from sklearn.linear_model import LogisticRegression

from reorient.judge.adapting import ngram_matrix
from reorient.judge.inputs import Vector
from reorient.judge.ngrams import Buckets

_USUAL_FREEDOM = 2.0
_FREEDOM = {
    "done": 60.0,
    "next_done": 10.0,
    "corrects": 25.0,
    "goes_back": 25.0,
    "is_first_shard": 15.0,
    "opens": 4.0,
}
"""The inverse of the penalty. Scores whose labels have little noise can take more."""

Targets = dict[str, bool | None]


@dataclass
class Rows:
    """One text's examples. Equal texts share a row, which counts the weight for and against each score."""

    names: Sequence[str]
    bucket_count: int
    index: dict[tuple[int, bytes], int] = field(default_factory=dict)
    counts: list[Vector] = field(default_factory=list)

    def add(self, buckets: Buckets, fold: int, weight: float, targets: Targets) -> None:
        row = self.index.setdefault((fold, buckets.tobytes()), len(self.index))
        if row == len(self.counts):
            self.counts.append(np.zeros((2, len(self.names)), np.float32))
        for column, name in enumerate(self.names):
            if (target := targets.get(name)) is not None:
                self.counts[row][int(target), column] += weight

    def matrix(self) -> sparse.csr_array:
        return ngram_matrix([np.frombuffer(key, np.uint32) for _, key in self.index], self.bucket_count)


def fit_table(matrix: sparse.csr_array, counts: Vector, names: Sequence[str]) -> Vector:
    """One logistic regression a score. The last row is the bias."""
    # A text that recurs, such as a system prompt, must not count as many texts.
    counts = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    frequency = np.bincount(matrix.indices, minlength=matrix.shape[1])
    # Scaling by rarity holds frequent n-grams back, and is folded into the weights afterwards.
    scale = (np.log(matrix.shape[0] / (frequency + 1)) + 1) / 5 * (frequency >= 3)
    inputs = sparse.csr_array(
        (matrix.data * scale[matrix.indices], matrix.indices, matrix.indptr), matrix.shape
    )
    table = np.zeros((matrix.shape[1] + 1, len(names)), np.float32)
    for column, name in enumerate(names):
        rows, is_positive = np.nonzero(counts[:, :, column])
        if len(set(is_positive)) < 2:
            continue
        freedom = _FREEDOM.get(name, _USUAL_FREEDOM)
        model = LogisticRegression(
            C=freedom, solver="liblinear", dual=True, tol=0.1, max_iter=1000, random_state=0
        )
        model.fit(inputs[rows], is_positive, sample_weight=counts[rows, is_positive, column])
        table[:-1, column], table[-1, column] = model.coef_[0] * scale, model.intercept_[0]
    return table
