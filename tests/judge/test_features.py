from math import expm1

import pytest

from reorient.judge import features
from reorient.judge.ngrams import block_ngrams, character_ngrams

FRAME = "Follow the house style in every line. " * 60


@pytest.mark.parametrize(
    ("turn", "previous", "lengths"),
    [
        (f"{FRAME}pears{FRAME}", f"{FRAME}fig{FRAME}", [len(FRAME), len(FRAME), 5, 3]),
        ("a loop in java 8", "a loop in java", [14, 0, 2, 0]),
        ("aa", "aaa", [2, 0, 0, 1]),
        ("same", "same", [4, 0, 0, 0]),
        ("", "some", [0, 0, 0, 4]),
    ],
    ids=["item inside a long frame", "added", "dropped", "equal", "empty"],
)
def test_differences_give_the_shared_ends_and_what_is_left(turn, previous, lengths):
    found = features.differences(turn, previous)
    assert len(found) == features.DIFFERENCES
    assert [round(expm1(each)) for each in found[:4]] == lengths


@pytest.mark.parametrize("text", ["", "done.", "x" * 78, "advice. " * 50 + "已下单。" + "more advice. " * 50])
def test_the_blocks_hold_every_ngram_of_the_text(text):
    blocks = block_ngrams(text, 40)
    assert len(blocks) >= 2
    assert set(character_ngrams(text).tolist()) <= set(blocks.ravel().tolist())
