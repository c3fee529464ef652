"""Fits the model that finds the report of an action in one passage of a reply."""

import random
from collections.abc import Sequence

import numpy as np

from reorient.judge import features
from reorient.judge.inputs import SCORES, Vector, passage_scores
from reorient.judge.ngrams import CHARACTER_BUCKETS, Buckets
from training.linear import Rows, fit_table
from training.sources import FOLDS, LabelledChat, fold_of

_SHORT_REPLY_BLOCKS = 3
_PASSAGE_ROUNDS = 2


def fit_passage_tables(chats: Sequence[LabelledChat]) -> list[Vector]:
    """For each fold, the table that has not seen it."""
    replies = _distinct_replies(chats)
    return [
        _fit_passage_table([(blocks, is_done) for blocks, is_done, its_fold in replies if its_fold != fold])
        for fold in range(FOLDS)
    ]


def _distinct_replies(chats: Sequence[LabelledChat]) -> list[tuple[Buckets, bool, int]]:
    """Each reply's blocks, whether it reports an action, and its fold."""
    found = {
        reply: (done, fold_of(chat.group))
        for chat in chats
        if not chat.hides_replies
        for reply, done in zip(chat.replies, chat.done, strict=False)
        if done is not None
    }
    return [(features.reply_blocks(features.read_reply(reply)), *rest) for reply, rest in found.items()]


def _fit_passage_table(replies: Sequence[tuple[Buckets, bool]]) -> Vector:
    """Labels do not say which passage is the report. So short replies teach a first model, which picks it."""
    chance = random.Random(0)
    innocent = [_passage(blocks, chance.randrange(len(blocks) - 1)) for blocks, done in replies if not done]
    reports = [_passage(blocks, 0) for blocks, done in replies if done and len(blocks) <= _SHORT_REPLY_BLOCKS]
    table = _fit_reports(reports, innocent)
    for _ in range(_PASSAGE_ROUNDS):
        picks = [(_passage(blocks, passage_scores(table, blocks).argmax()), done) for blocks, done in replies]
        innocent += [passage for passage, done in picks if not done]
        table = _fit_reports([passage for passage, done in picks if done], innocent)
    return table


def _passage(blocks: Buckets, first: int | np.intp) -> bytes:
    return blocks[first : first + 2].tobytes()


def _fit_reports(reports: Sequence[bytes], innocent: Sequence[bytes]) -> Vector:
    rows = Rows(SCORES["passage"], CHARACTER_BUCKETS)
    for passages, is_done in ((reports, True), (innocent, False)):
        for passage in passages:
            rows.add(np.frombuffer(passage, np.uint32), 0, 1.0, {"done": is_done})
    return fit_table(rows.matrix(), np.array(rows.counts), rows.names)
