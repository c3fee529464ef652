"""Whether a turn is an earlier one sent again. Joined as sentences, each version would get an answer."""

from collections.abc import Sequence
from typing import Literal

from reorient.judge.words import both_ends, split_words

Likeness = Literal["different", "narrowed", "resent"]

_MOST = 0.8
_HALF = 0.5


def likeness(new: Sequence[str], old: Sequence[str], *, opens_request: bool) -> Likeness:
    """A narrowed turn starts alike and only puts words in. Any other close copy is resent.

    A later turn with changed words is different, since a request's details are often worded alike.
    """
    starts_alike = new[:2] == old[:2]
    if not old or not (opens_request or starts_alike):
        return "different"
    rest = iter(new)
    if all(word in rest for word in old):
        return "narrowed" if starts_alike and len(new) > len(old) else "resent"
    share = len(set(old).intersection(new)) / len(set(old))
    return "resent" if opens_request and share >= (_HALF if starts_alike else _MOST) else "different"


def compared_words(text: str) -> tuple[str, ...]:
    """What `likeness` takes of a turn."""
    return tuple(filter(str.isalnum, split_words(both_ends(text, 700, 300).lower())))
