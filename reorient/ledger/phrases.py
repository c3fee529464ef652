"""Find many phrases in one pass over a text's words."""

import itertools
import re
from collections.abc import Iterator, Mapping
from functools import lru_cache


class _Node:
    __slots__ = ("following", "labels")

    def __init__(self) -> None:
        self.following: dict[str, _Node] = {}
        self.labels: tuple[str, ...] = ()


class Phrases:
    """Phrases by label, one a line or parted by ";".

    `a|b` is a choice of words, `a|b?` may be left out, and `a_b` is two words within a choice.
    """

    def __init__(self, phrases: Mapping[str, str]) -> None:
        self._root = _Node()
        for label, text in phrases.items():
            for pattern in re.split(r"[;\n]", text):
                for phrase in _expand(pattern):
                    node = self._root
                    for word in phrase:
                        if word not in node.following:
                            node.following[word] = _Node()
                        node = node.following[word]
                    node.labels = (*node.labels, label)

    def find(self, words: list[str]) -> set[str]:
        """The labels whose phrases occur."""
        return set(self.locate(words))

    def locate(self, words: list[str]) -> dict[str, int]:
        """For each label that occurs, the word at which its last phrase starts."""
        found: dict[str, int] = {}
        first, count = self._root.following, len(words)
        for start, word in enumerate(words):
            node, at = first.get(word), start
            while node is not None:
                for label in node.labels:
                    found[label] = start
                at += 1
                node = node.following.get(words[at]) if at < count else None
        return found


@lru_cache(maxsize=4096)
def shared(labels: frozenset[str]) -> frozenset[str]:
    """One object for equal sets: few of them occur, and the engine remembers thousands of turns."""
    return labels


def _expand(pattern: str) -> Iterator[list[str]]:
    slots = [slot.rstrip("?").split("|") + [""] * slot.endswith("?") for slot in pattern.split()]
    for choice in itertools.product(*slots):
        if phrase := " ".join(choice).replace("_", " ").split():
            yield phrase
