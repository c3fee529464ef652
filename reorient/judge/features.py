"""What the judge sees of a turn: n-grams of each text, and numbers for their shapes and overlaps.

The shipped weights are fitted to exactly these. After any change here, run `python -m training.fit`.
"""

import re
from collections.abc import Sequence
from itertools import pairwise
from math import log1p

import numpy as np
from msgspec import Struct

from reorient.dialects.prefix import common_prefix_length
from reorient.judge.ngrams import BUCKETS, Buckets, block_ngrams, character_ngrams, ngrams, word_hashes
from reorient.judge.words import both_ends, split_words

RARE = 4
"""From this rarity on, a word is taken to carry content. Each step is about a third as frequent."""
RECENT_TURNS = 4

OVERLAPS = 31
DIFFERENCES = 9
"""How many numbers `overlaps` and `differences` return."""

_STEM = 5
_BLOCK_CHARS = 40
_HEAD_BLOCKS, _TAIL_BLOCKS = 9, 4
_MOST_COMPARED_CHARS = 120
_MOST_COMPARED_WORDS = 80
_MOST_WORDS = 48
_QUESTION_MARKS = ("?", "？", "؟")
_NUMBER = re.compile(r"\d+(?:[.,]\d+)*")
_START, _END, _IN_TURN, _IN_REPLY, _IN_BOTH, _UNSEEN, _NUMERAL, _ADDED = word_hashes(
    [f"<{name}>" for name in "start end turn reply both unseen numeral added".split()]
)


class TurnText(Struct, frozen=True):
    """A user's turn, read on its own."""

    whole: str
    lowered: str
    """Of a long turn, only its ends."""
    words: tuple[str, ...]
    hashes: tuple[int, ...]
    rarities: dict[str, int]
    """By stem."""
    numbers: frozenset[str]
    shape: tuple[float, ...]

    @property
    def keywords(self) -> frozenset[str]:
        return frozenset(
            [stem for stem, rarity in self.rarities.items() if rarity >= RARE and stem.isalpha()]
        )


class ReplyText(Struct, frozen=True):
    lowered: str
    shape: tuple[float, ...]


def read_turn(text: str, rarity: bytes) -> TurnText:
    """`rarity` gives that of each word's bucket."""
    text = text.strip()
    sample = both_ends(text, 700, 300)
    lowered = sample.lower()
    words = split_words(lowered)
    hashes = word_hashes(words)
    numbers = frozenset(_NUMBER.findall(lowered))
    rarities = {word[:_STEM]: rarity[value % BUCKETS] for word, value in zip(words, hashes, strict=True)}
    shape = (
        log1p(len(text)),
        log1p(len(words)),
        log1p(text.count("\n")),
        log1p(len(numbers)),
        float(lowered.endswith(_QUESTION_MARKS)),
        float(any(map(lowered.__contains__, _QUESTION_MARKS))),
        float(lowered.endswith((".", "。"))),
        float(text[:1].islower()),
        log1p(sum(map(lowered.count, "(){}=;_"))),
        sum(rarities.values()) / (len(rarities) + 1),
    )
    return TurnText(text, lowered, tuple(words), tuple(hashes), rarities, numbers, shape)


def read_reply(text: str) -> ReplyText:
    text = text.rpartition("</think>")[2].strip()
    lowered = both_ends(text, 3000, 1000).lower()
    ending = lowered[-200:]
    shape = (
        log1p(len(text)),
        log1p(lowered.count("\n")),
        log1p(sum(map(lowered.count, _QUESTION_MARKS))),
        float(any(map(ending.__contains__, _QUESTION_MARKS))),
        float(lowered.endswith(_QUESTION_MARKS)),
        float("```" in lowered),
        log1p(lowered.count("=")),
        log1p(lowered.count("(")),
        float(lowered[-1:].isalnum()),
    )
    return ReplyText(lowered, shape)


def turn_ngrams(turn: TurnText) -> Buckets:
    return character_ngrams(both_ends(turn.lowered, 200, 80))


def word_ngrams(turn: TurnText) -> Buckets:
    return ngrams(np.array([_START, *turn.hashes[:_MOST_WORDS], _END], np.uint32), 2)


def reply_blocks(reply: ReplyText) -> Buckets:
    """Rows of n-grams. Two neighbouring ones make a passage, which is about a sentence long."""
    return block_ngrams(reply.lowered, _BLOCK_CHARS)


def reply_ngrams(blocks: Buckets) -> Buckets:
    """Those of a reply's two ends."""
    return np.concatenate([blocks[:_HEAD_BLOCKS], blocks[_HEAD_BLOCKS:][-_TAIL_BLOCKS:]], axis=None)


def system_ngrams(text: str) -> Buckets:
    """An assistant's role is set at the top of its system prompt; what follows is often documents."""
    return character_ngrams(text[:400].strip().lower())


def marked_ngrams(turn: TurnText, previous: TurnText, reply: ReplyText) -> Buckets:
    """N-grams of the turn's words, with each rare one replaced by where it was seen before.

    So "what about <unseen>?" and "<in reply> is wrong" are learned apart from any topic.
    """
    marked, changes = [_START], []
    for word, value in zip(turn.words[:_MOST_WORDS], turn.hashes, strict=False):
        stem = word[:_STEM]
        in_turn = stem in previous.rarities
        if word.isdigit():
            marked.append(_NUMERAL + in_turn)
        elif turn.rarities[stem] < RARE:
            marked.append(value)
        elif stem in reply.lowered:
            marked.append(_IN_BOTH if in_turn else _IN_REPLY)
        else:
            marked.append(_IN_TURN if in_turn else _UNSEEN)
        if not in_turn:
            changes.append(value ^ _ADDED)
    runs = ngrams(np.array([*marked, _END], np.uint32), 3)
    return np.concatenate([runs, ngrams(np.array(changes, np.uint32), 1)])


def overlaps(turn: TurnText, earlier: Sequence[TurnText], reply: ReplyText) -> list[float]:
    """How much of the turn was said before, and by whom. `earlier` holds the recent turns, in order."""
    *older, previous = earlier
    stems, before = turn.rarities, previous.rarities
    in_older = [stems.keys() & each.rarities.keys() for each in older]
    said_earlier = set[str]().union(*in_older)
    # Each list holds the rarities of its stems.
    shared, from_reply, from_older, unseen = list[int](), list[int](), list[int](), list[int]()
    for stem, rarity in stems.items():
        if stem in before:
            shared.append(rarity)
        elif stem in reply.lowered:
            from_reply.append(rarity)
        else:
            (from_older if stem in said_earlier else unseen).append(rarity)
    dropped = [rarity for stem, rarity in before.items() if stem not in stems]
    answered = [rarity for stem, rarity in before.items() if rarity and stem in reply.lowered]
    total, total_before = sum(stems.values()) + 1, sum(before.values()) + 1
    rare_shared, rare_dropped = _rare(shared), _rare(dropped)
    rare_from_reply, rare_unseen = _rare(from_reply), _rare(unseen)
    rare_added = rare_from_reply + _rare(from_older) + rare_unseen
    shorter = min(len(turn.lowered) + 1, len(previous.lowered) + 1, _MOST_COMPARED_CHARS)
    same_start = common_prefix_length(turn.lowered[:_MOST_COMPARED_CHARS], previous.lowered)
    same_end = common_prefix_length(turn.lowered[::-1][:_MOST_COMPARED_CHARS], previous.lowered[::-1])
    new_numbers = turn.numbers - previous.numbers
    return [
        sum(shared) / total,
        sum(shared) / total_before,
        max([sum(map(stems.__getitem__, each)) for each in in_older], default=0) / total,
        sum(from_reply) / total,
        sum(unseen) / total,
        *map(log1p, (rare_shared, rare_added, rare_dropped, rare_from_reply, rare_unseen)),
        rare_shared / (rare_shared + rare_dropped + 0.5),
        rare_shared / (rare_shared + rare_added + 0.5),
        *map(log1p, (len(stems) - len(shared), len(dropped), same_start, same_end)),
        same_start / shorter,
        same_end / shorter,
        turn.lowered == previous.lowered,
        previous.lowered.rstrip("?.! ") in turn.lowered,
        log1p(len(turn.numbers & previous.numbers)),
        log1p(len(previous.numbers - turn.numbers)),
        log1p(len(new_numbers)),
        log1p(sum(map(reply.lowered.__contains__, new_numbers))),
        sum(answered) / total_before,
        *_edits(previous.words[:_MOST_COMPARED_WORDS], turn.words[:_MOST_COMPARED_WORDS]),
    ]


def _rare(rarities: Sequence[int]) -> int:
    return len([rarity for rarity in rarities if rarity >= RARE])


def differences(turn: str, previous: str) -> list[float]:
    """What two whole turns share at each end, and what is left. A long frame can hide a series' item."""
    start = common_prefix_length(turn, previous)
    end = common_prefix_length(turn[start:][::-1], previous[start:][::-1])
    added, dropped = len(turn) - start - end, len(previous) - start - end
    return [
        *map(log1p, (start, end, added, dropped)),
        float(not added and not dropped),
        float(not dropped),
        float(not added),
        (start + end) / (len(previous) + 1),
        (start + end) / (len(turn) + 1),
    ]


def _edits(old: Sequence[str], new: Sequence[str]) -> list[float]:
    """A prompt sent again with words put in is narrowed; with words swapped, it is the next of a series."""
    inserted, deleted = _gaps(new, set(old)), _gaps(old, set(new))
    swapped = inserted & deleted
    same_pairs = len(set(pairwise(old)).intersection(pairwise(new)))
    return [
        log1p(len(swapped)),
        log1p(len(inserted - swapped)),
        log1p(len(deleted - swapped)),
        log1p(same_pairs),
        same_pairs / (len(old) + 1),
        same_pairs / (len(new) + 1),
    ]


def _gaps(words: Sequence[str], shared: set[str]) -> set[str]:
    """The shared words after which a run of other words begins; "" stands for the start."""
    return {
        before
        for before, word in pairwise(["", *words])
        if word not in shared and (not before or before in shared)
    }
