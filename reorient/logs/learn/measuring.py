"""What the engine would send at labelled turns, and how two judges compare on them."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from reorient.dialects.chat_messages import CHAT
from reorient.engine import Engine
from reorient.harness.figures.bootstrap import Interval
from reorient.logs.intervals import conversation_interval
from reorient.logs.labels import FRESH
from reorient.logs.learn.turns import LabelledTurn
from reorient.logs.scoring import Rate, ScoredTurn, rates, score_prompt

DONE_RESTATED = "completed action restated"


@dataclass(frozen=True)
class MeasuredTurn:
    turn: LabelledTurn
    scored: ScoredTurn
    restate: float
    """The judge's probability that restating the request helps rather than harms."""
    restart: float
    """Its probability that a fresh answer would serve."""
    done: float
    """Its probability that the reply before the turn reports something as carried out."""


@dataclass(frozen=True)
class CatchGain:
    """How many more of the open requests one judge catches than another, in points."""

    points: float
    interval: Interval

    @property
    def is_clear(self) -> bool:
        return self.interval is not None and self.interval[0] > 0


def measure(engine: Engine, turns: Iterable[LabelledTurn]) -> list[MeasuredTurn]:
    measured = []
    for turn in turns:
        history = turn.conversation.until(turn.index)
        decision = engine.prepare(history)
        sent = [CHAT.read(raw, position) for position, raw in enumerate(decision.messages)]
        probabilities = [decision.probabilities.get(name, 0.0) for name in ("restate", "restart", "done")]
        measured.append(MeasuredTurn(turn, score_prompt(history.messages, sent, turn.label), *probabilities))
    return measured


def measured_rates(measured: Sequence[MeasuredTurn]) -> dict[str, Rate]:
    """Those of `scoring.rates`, and one more where the labels say what was carried out."""
    found = rates(each.scored for each in measured)
    after_action = [each.scored.is_restated for each in measured if each.turn.is_done]
    if after_action:
        found[DONE_RESTATED] = Rate(sum(after_action), len(after_action))
    return found


def catch_gain(new: Sequence[MeasuredTurn], old: Sequence[MeasuredTurn]) -> CatchGain:
    """Both hold the same turns, in the same order."""
    sizes, gains = Counter[str](), Counter[str]()
    for one, other in zip(new, old, strict=True):
        if one.turn.label.letter in FRESH:
            sizes[one.turn.group] += 1
            gains[one.turn.group] += one.scored.is_restated - other.scored.is_restated
    points = 100 * gains.total() / sizes.total() if sizes else 0.0
    return CatchGain(points, conversation_interval(list(gains.values()), list(sizes.values()), (-1, 1)))
