"""Fits the judge's second stage: small networks on scores from n-gram models that had not seen the turn."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import get_args

import numpy as np
from scipy import optimize, special
from sklearn.neural_network import MLPClassifier

from reorient.judge import Question
from reorient.judge.inputs import COLUMNS, WIDTH, NgramModels, Reading, Vector, network_inputs
from reorient.judge.learned import REPLY_COLUMNS
from reorient.judge.protocol import LABELS, ReplyKind
from reorient.judge.weights import Network
from reorient.ledger.resending import compared_words, likeness
from training.first_stage import distinct_turns, is_correction, known, weight_of
from training.sources import FOLDS, LabelledChat, fold_of

UNKNOWN = -1

_REAL_WEIGHT = 2.0
"""Our chats teach the n-grams many wordings, but only real ones show how far to trust them."""
_WEIGHT_OF_SOURCE = {"paper": 10.0, "snowball": 5.0, "scripted": 5.0, "spliced": 2.0}
"""Sharded chats are few beside ours. The spliced ones keep them from teaching that every turn adds."""


@dataclass(frozen=True)
class Examples:
    inputs: Vector
    targets: dict[str, np.ndarray]
    """For each network, a class a row, or `UNKNOWN`."""
    weights: np.ndarray
    folds: np.ndarray
    hides_replies: np.ndarray
    is_real: np.ndarray
    is_resent: np.ndarray
    """The turn is its request's opening sent again, so that no restart joins the two."""
    readings: Sequence[tuple[Reading, Sequence[Reading]]]
    """Each turn's, with those of the recent turns before it."""


@dataclass(frozen=True)
class Shape:
    """How one network is fitted."""

    classes: int
    hidden: int
    dropout: float
    """The share of inputs that each epoch hides, so that no one number can make the network sure."""
    epochs: int
    members: int
    """Networks fitted for each fold. All of them are averaged."""
    columns: slice | None = None
    penalty: float = 0.2


SHAPES = {
    "relation": Shape(len(LABELS), hidden=72, dropout=0.2, epochs=14, members=2, penalty=0.01),
    "done": Shape(2, hidden=24, dropout=0.2, epochs=20, members=1),
    "corrects": Shape(2, hidden=12, dropout=0.1, epochs=30, members=1),
    "reply_kind": Shape(
        len(get_args(ReplyKind)), hidden=12, dropout=0.0, epochs=40, members=1, columns=REPLY_COLUMNS
    ),
}


def read_examples(chats: Sequence[LabelledChat], models: Sequence[NgramModels]) -> Examples:
    inputs, rows, contexts = [], [], []
    for chat, is_new in distinct_turns(chats):
        fold = fold_of(chat.group)
        model = models[fold]
        trust = _REAL_WEIGHT if chat.is_real else _WEIGHT_OF_SOURCE.get(chat.source, 1.0)
        for case in model.read([Question(model.read_system(chat.system), [], chat.replies, chat.turns)]):
            at = case.number
            if at and is_new[at]:
                inputs.append(network_inputs(case))
                weight = weight_of(chat, at) * trust
                opening = compared_words(chat.turns[chat.request_start(at)])
                resent = likeness(compared_words(chat.turns[at]), opening, opens_request=True) == "resent"
                rows.append((*_classes(chat, at), weight, fold, chat.hides_replies, chat.is_real, resent))
                contexts.append((case.reading, case.recent))
    *classes, weights, folds, hidden, is_real, repeats = map(np.array, zip(*rows, strict=True))
    targets = dict(zip(SHAPES, classes, strict=True))
    return Examples(np.array(inputs), targets, weights, folds, hidden, is_real, repeats, contexts)


def _classes(chat: LabelledChat, at: int) -> tuple[int, int, int, int]:
    label, done, kind = chat.labels[at], known(chat.done, at), known(chat.kinds, at)
    corrects = is_correction(chat, at)
    return (
        LABELS.index(label[0]) if label else UNKNOWN,
        UNKNOWN if done is None or chat.hides_replies else int(bool(done)),
        UNKNOWN if corrects is None else int(corrects),
        get_args(ReplyKind).index(kind) if kind in get_args(ReplyKind) else UNKNOWN,
    )


def fit_networks(examples: Examples, name: str) -> list[Network]:
    """For each fold, a network that has not seen it. One temperature calibrates them all."""
    shape, targets = SHAPES[name], examples.targets[name]
    inputs = _without_hidden_replies(examples)[:, shape.columns or slice(None)]
    networks, logits = [], np.zeros((len(inputs), shape.classes))
    for fold in range(FOLDS):
        rest = (examples.folds != fold) & (targets != UNKNOWN)
        members = [
            _fit(
                inputs[rest], targets[rest], examples.weights[rest], shape, seed=fold * shape.members + member
            )
            for member in range(shape.members)
        ]
        networks.append(averaged(members))
        found = networks[-1].logits(inputs[examples.folds == fold])
        logits[examples.folds == fold, -found.shape[1] :] = found
    labelled = targets != UNKNOWN
    sharpness = _sharpness(logits[labelled], targets[labelled], examples.weights[labelled])
    return [
        Network(each.hidden, each.hidden_bias, each.output * sharpness, each.output_bias * sharpness)
        for each in networks
    ]


def averaged(networks: Sequence[Network]) -> Network:
    """Side by side, their hidden layers make one network whose logits are the mean of theirs."""
    return Network(
        np.hstack([each.hidden for each in networks]),
        np.hstack([each.hidden_bias for each in networks]),
        np.vstack([each.output for each in networks]) / len(networks),
        np.mean([each.output_bias for each in networks], axis=0),
    )


def _without_hidden_replies(examples: Examples) -> Vector:
    """Where no weight may learn from a reply's wording, its scores are those of an average reply."""
    inputs, hidden = examples.inputs.copy(), examples.hides_replies
    for offset in (0, WIDTH):
        columns = slice(offset + COLUMNS["passage"].start, offset + COLUMNS["reply"].stop)
        has_reply = inputs[:, columns].any(axis=1)
        seen = ~hidden & has_reply
        mean = np.average(inputs[seen, columns], axis=0, weights=examples.weights[seen])
        inputs[hidden & has_reply, columns] = mean
    return inputs


def _fit(inputs: Vector, targets: np.ndarray, weights: np.ndarray, shape: Shape, seed: int) -> Network:
    mean, spread = inputs.mean(axis=0), inputs.std(axis=0) + 1e-3
    model = MLPClassifier(
        (shape.hidden,),
        alpha=shape.penalty,
        batch_size=512,
        learning_rate_init=0.004,
        random_state=np.random.RandomState(seed),
    )
    scaled, chance, snapshots = (inputs - mean) / spread, np.random.default_rng(seed), []
    for _ in range(shape.epochs):
        is_shown = chance.random(scaled.shape, np.float32) >= shape.dropout
        shown = scaled * is_shown / np.float32(1 - shape.dropout)
        model.partial_fit(shown, targets, sample_weight=weights, classes=range(shape.classes))
        snapshots.append([part.copy() for part in (*model.coefs_, *model.intercepts_)])
    # The mean of the later epochs is steadier than the last.
    later = zip(*snapshots[shape.epochs // 2 :], strict=True)
    hidden, output, hidden_bias, output_bias = (np.mean(part, axis=0) for part in later)
    # The scaling of the inputs is folded into the first layer.
    parts = hidden / spread[:, None], hidden_bias - (mean / spread) @ hidden, output, output_bias
    return Network(*(part.astype(np.float32) for part in parts))


def _sharpness(logits: np.ndarray, targets: np.ndarray, weights: np.ndarray) -> float:
    def loss(factor: float) -> float:
        return float(
            -weights @ special.log_softmax(factor * logits, axis=1)[np.arange(len(targets)), targets]
        )

    return float(optimize.minimize_scalar(loss, bounds=(0.25, 4), method="bounded").x)
