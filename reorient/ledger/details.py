"""The numbers and names in a text, which an answer or a rewrite is expected to repeat, and its bans."""

import re

_NAME = re.compile(r"[A-Z](?<=[a-z,] .)\w{2,40}")
_NUMBER = re.compile(r"\d\d*(?:[.,]\d+)*")
_BAN = re.compile(
    r"\b(?:(?:do not|don['’]t|never) (?:use|include|add|mention|put|suggest)|avoid(?: using)?|leave out) "
    r"(?:(?:any|the|my|our) )?`?(?!(?:it|th(?:at|em|is|ose))\b)"
    r"([\w.]{3,40}(?:\(\))?)`?(?:[.,!]|$| (?:in|at|please)\b)",
    re.IGNORECASE,
)
_BAN_HINTS = ("not", "n't", "n’t", "ever", "void", "eave")


def numbers_in(text: str) -> frozenset[str]:
    return frozenset([number.replace(",", "") for number in _NUMBER.findall(text)])


def names_in(text: str) -> tuple[str, ...]:
    """Words with a capital inside a sentence, once each."""
    return tuple(dict.fromkeys(_NAME.findall(text)))


def bans_in(text: str) -> tuple[str, ...]:
    """The things that it bans, as in "do not use mushrooms"."""
    return tuple(_BAN.findall(text)) if any(map(text.__contains__, _BAN_HINTS)) else ()
