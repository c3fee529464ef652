"""How far two texts agree from their start."""

from bisect import bisect_left


def common_prefix_length(one: str, other: str) -> int:
    if one[:1] != other[:1]:
        return 0
    # By halving, since a loop over the characters of a document is slow.
    return bisect_left(range(len(one)), True, key=lambda last: not other.startswith(one[: last + 1]))
