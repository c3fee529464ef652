"""The words of a text in any script, with no word list."""

import re

# Scripts without spaces are read a character at a time.
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
# `\w` leaves out the vowel signs of Indian scripts.
_WORD = re.compile(rf"[{_UNSPACED}]|(?:[^\W{_UNSPACED}]|[\u0900-\u0dff])+|[?？؟:!]")
_ASCII_WORD = re.compile(r"\w+|[?:!]", re.ASCII)


def both_ends(text: str, head: int, tail: int) -> str:
    """A text's start and end, where people and models say what they want or did."""
    return text if len(text) <= head + tail else f"{text[:head]} … {text[-tail:]}"


def split_words(lowered: str) -> list[str]:
    """Words, and the marks that show a question or a heading."""
    return (_ASCII_WORD if lowered.isascii() else _WORD).findall(lowered)
