"""Fits a correction to a judge's logits. It needs SciPy, from the extra `eval`."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import optimize, sparse, special

from reorient.judge.adapter import OUTPUTS, Adapter, AdapterInputs, fingerprint
from reorient.judge.inputs import Vector
from reorient.judge.learned import LearnedJudge
from reorient.judge.ngrams import BUCKETS, Buckets
from reorient.judge.protocol import LABELS

# Chosen by cross-validation within the training chats of sources that the judge had not seen.
_DENSE_PENALTY = 60.0
_NGRAM_PENALTY = 1.0
_BIAS_PENALTY = 1.0
_LEAST_CONVERSATIONS = 3
"""An n-gram gets a weight only if this many conversations have it, so that rare words leave no trace."""
_MOST_BUCKETS = 8000
_LEAST_SPREAD = 0.15
"""An input that hardly varied in the sample must not get a huge weight."""


@dataclass(frozen=True)
class LabelledInputs:
    """One labelled turn, as the correction sees it."""

    inputs: AdapterInputs
    letter: str
    """One of `LABELS`."""
    is_done: bool | None
    weight: float
    conversation: str


@dataclass(frozen=True)
class Targets:
    """Each list has an item a turn, which is None where the label is not known."""

    logits: Vector
    """Those to be corrected."""
    letters: Sequence[str | None]
    done: Sequence[bool | None]
    weights: Sequence[float]


def fit_adapter(turns: Sequence[LabelledInputs], base: LearnedJudge) -> Adapter:
    """Every weight is drawn towards zero, so with few labels the result stays close to `base`."""
    targets = Targets(
        np.array([turn.inputs.logits for turn in turns]),
        [turn.letter for turn in turns],
        [turn.is_done for turn in turns],
        [turn.weight for turn in turns],
    )
    used = _common_buckets(turns)
    ngrams = ngram_matrix([turn.inputs.ngrams for turn in turns])[:, used]
    dense = np.array([turn.inputs.dense for turn in turns])
    of_dense, of_ngrams, bias = fit_correction(targets, dense, _DENSE_PENALTY, ngrams, _LEAST_SPREAD)
    table = np.zeros((BUCKETS + 1, OUTPUTS), np.float32)
    table[used], table[-1] = of_ngrams, bias
    return Adapter(fingerprint(base), of_dense, table)


def _common_buckets(turns: Sequence[LabelledInputs]) -> NDArray[np.intp]:
    by_conversation = defaultdict(list)
    for turn in turns:
        by_conversation[turn.conversation].append(turn.inputs.ngrams)
    counts = np.zeros(BUCKETS, int)
    for ngrams in by_conversation.values():
        counts[np.unique(np.concatenate(ngrams))] += 1
    commonest = np.argsort(-counts, kind="stable")[:_MOST_BUCKETS]
    return commonest[counts[commonest] >= _LEAST_CONVERSATIONS]


def ngram_matrix(rows: Sequence[Buckets], bucket_count: int = BUCKETS) -> sparse.csr_array:
    """A row for each text, scaled as `inputs.score` scales it."""
    sizes = np.array([len(row) for row in rows])
    values = np.repeat(sizes**-0.5, sizes).astype(np.float32)
    starts = np.concatenate([[0], np.cumsum(sizes)]).astype(np.int32)
    matrix = sparse.csr_array(
        (values, np.concatenate(rows).astype(np.int32), starts), (len(rows), bucket_count)
    )
    matrix.sum_duplicates()
    return matrix


def fit_correction(
    targets: Targets,
    dense: Vector,
    dense_penalty: float,
    ngrams: sparse.csr_array | None = None,
    least_spread: float = 1e-3,
) -> tuple[Vector, Vector, Vector]:
    """The weights of the dense inputs and of the n-grams, and the bias, to add to the logits."""
    count, width = dense.shape
    mean, spread = dense.mean(axis=0), np.maximum(dense.std(axis=0), least_spread)
    scaled = np.hstack([np.ones((count, 1)), (dense - mean) / spread])
    ngrams = sparse.csr_array((count, 0)) if ngrams is None else ngrams
    widths = [1, width, ngrams.shape[1]]
    penalties = np.repeat([_BIAS_PENALTY, dense_penalty, _NGRAM_PENALTY], widths)[:, None]
    wanted, weights = _wanted_outputs(targets)

    def loss(flat: np.ndarray) -> tuple[float, np.ndarray]:
        found = flat.reshape(-1, OUTPUTS)
        logits = targets.logits + scaled @ found[: width + 1] + ngrams @ found[width + 1 :]
        of_relations, of_done = special.log_softmax(logits[:, :-1], axis=1), logits[:, -1:]
        errors = weights * (np.hstack([np.exp(of_relations), special.expit(of_done)]) - wanted)
        losses = np.hstack(
            [-of_relations * wanted[:, :-1], np.logaddexp(0, of_done) - of_done * wanted[:, -1:]]
        )
        gradient = np.vstack([scaled.T @ errors, ngrams.T @ errors]) + penalties * found
        return (weights * losses).sum() + (penalties * found**2).sum() / 2, gradient.ravel()

    start = np.zeros(len(penalties) * OUTPUTS)
    fitted = optimize.minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": 100}).x
    fitted = fitted.reshape(-1, OUTPUTS).astype(np.float32)
    of_dense = fitted[1 : width + 1] / spread[:, None]
    return of_dense, fitted[width + 1 :], fitted[0] - mean @ of_dense


def _wanted_outputs(targets: Targets) -> tuple[np.ndarray, np.ndarray]:
    """For each turn and output, the right probability and how much it counts."""
    wanted, is_known = [], []
    for letter, done in zip(targets.letters, targets.done, strict=True):
        wanted.append([*(letter == each for each in LABELS), bool(done)])
        is_known.append([*(letter is not None for _ in LABELS), done is not None])
    return np.array(wanted), np.array(is_known) * np.array(targets.weights)[:, None]
