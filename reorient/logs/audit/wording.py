"""Sentences and figures that the terminal and the page share."""

import math
from collections.abc import Sequence

from reorient.engine import TurnReport


def share(part: int, whole: int) -> str:
    return f"{part:,} ({percent(part, whole)})"


def percent(part: int, whole: int) -> str:
    return "<1%" if 0 < part < whole / 200 else f"{part / whole:.0%}"


def money(amount: float) -> str:
    """With enough digits to tell two small bills apart."""
    digits = 2 if amount >= 1 or amount <= 0 else 2 - math.floor(math.log10(amount))
    return f"${amount:,.{digits}f}"


def grounds(report: TurnReport) -> str:
    """What a decision rests on, beside its reason."""
    sentences = []
    if report.probabilities:
        figures = ", ".join(f"{name} {value:.1%}" for name, value in report.probabilities.items())
        sentences.append(f"Probabilities: {figures}.")
    if report.request_turns:
        sentences.append(f"The request is in {_turns(report.request_turns)}.")
    if report.dropped_replies:
        sentences.append(f"Left out: the replies to {_turns(report.dropped_replies)}.")
    if report.blocking_tools:
        sentences.append(f"Blocked by: {', '.join(report.blocking_tools)}.")
    return " ".join(sentences)


def _turns(numbers: Sequence[int]) -> str:
    if len(numbers) == 1:
        return f"turn {numbers[0]}"
    return f"turns {', '.join(map(str, numbers[:-1]))} and {numbers[-1]}"
