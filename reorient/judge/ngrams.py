"""Text as hashed n-grams, which need no word list and keep no text."""

import re
from collections.abc import Sequence
from math import ceil
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

BUCKETS = 1 << 16
CHARACTER_BUCKETS = 1 << 18
"""Twenty languages have far more runs of characters than of words, and in fewer buckets they collide."""

Buckets = NDArray[np.uint32]

_LONGEST_RUN = 5
# NumPy would turn plain numbers into arrays at each use.
_STEP = np.array(1_000_003, np.uint32)
_SCRAMBLE = np.array(2_654_435_761, np.uint32)
_SHIFTS = {count: np.array(33 - count.bit_length(), np.uint32) for count in (BUCKETS, CHARACTER_BUCKETS)}
"""From a hash to one of that many buckets. The top bits of a product are the best mixed."""
# With a plain first character, `re` skips ahead faster than it does for `[0-9]+`.
_DIGITS = re.compile(r"[0-9][0-9]*")


def word_hashes(words: Sequence[str]) -> list[int]:
    return [crc32(word.encode("utf-8", "replace")) for word in words]


def character_ngrams(
    lowered: str, longest: int = _LONGEST_RUN, bucket_count: int = CHARACTER_BUCKETS
) -> Buckets:
    return ngrams(_characters(_framed(lowered)), longest, bucket_count)


def block_ngrams(lowered: str, width: int) -> Buckets:
    """A row for each `width` characters, with the n-grams that start there. There are at least two rows."""
    text = _framed(lowered)
    rows = max(2, ceil(len(text) / width))
    # The text starts again to fill the last row, since any one filler would outweigh a short text.
    length = rows * width + _LONGEST_RUN
    runs = _runs(_characters((text * ceil(length / len(text)))[:length]), _LONGEST_RUN)
    hashes = np.concatenate([run[: rows * width] for run in runs]).reshape(-1, rows, width)
    return hashes.swapaxes(0, 1).reshape(rows, -1) >> _SHIFTS[CHARACTER_BUCKETS]


def ngrams(symbols: NDArray[np.uint32], longest: int, bucket_count: int = BUCKETS) -> Buckets:
    """The buckets of every run of 1 to `longest` symbols."""
    return np.concatenate(_runs(symbols, longest)) >> _SHIFTS[bucket_count]


def _framed(lowered: str) -> str:
    return f"\x02{_DIGITS.sub('0', lowered)}\x03"


def _characters(text: str) -> NDArray[np.uint32]:
    return np.frombuffer(text.encode("utf-32-le", "replace"), np.uint32)


def _runs(symbols: NDArray[np.uint32], longest: int) -> list[NDArray[np.uint32]]:
    """For each length, the hashes of all runs."""
    runs = [symbols * _SCRAMBLE]
    for length in range(1, longest):
        runs.append(runs[-1][:-1] * _STEP + runs[0][length:])
    return runs
