"""Fits the judge's first stage: how rare each word is, and logistic regressions on each text's n-grams."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from math import log
from typing import get_args

import numpy as np

from reorient.judge import features
from reorient.judge.inputs import SCORES, NgramModels, Vector
from reorient.judge.ngrams import BUCKETS, CHARACTER_BUCKETS, word_hashes
from reorient.judge.protocol import ReplyKind
from reorient.judge.words import split_words
from training.linear import Rows, Targets, fit_table
from training.passages import fit_passage_tables
from training.sources import FOLDS, LabelledChat, fold_of

_RAREST = 7
_BUCKETS_OF_TEXT = {
    "turn": CHARACTER_BUCKETS,
    "words": BUCKETS,
    "marked": BUCKETS,
    "reply": CHARACTER_BUCKETS,
    "system": CHARACTER_BUCKETS,
}
_LETTERS_OF_SCORE = {
    "open": "ARE",
    "restart": "AR",
    "edits": "E",
    "follows_up": "F",
    "starts_new": "N",
    "chats": "G",
}


def fit_rarity(chats: Sequence[LabelledChat]) -> bytes:
    """A word is as rare as in the language that uses it most, so that no language is all rare words."""
    texts: dict[str, set[str]] = defaultdict(set)
    for chat in chats:
        texts[chat.language].update(turn[:300].lower() for turn in chat.turns)
    rarity = bytearray([_RAREST]) * BUCKETS
    for turns in texts.values():
        counts = Counter(word for turn in turns for word in set(split_words(turn)))
        for (_, count), value in zip(counts.items(), word_hashes(list(counts)), strict=True):
            if count >= 5:
                rarity[value % BUCKETS] = min(rarity[value % BUCKETS], int(log(len(turns) / count) - 0.5))
    return bytes(rarity)


def distinct_turns(chats: Sequence[LabelledChat]) -> Iterator[tuple[LabelledChat, list[bool]]]:
    """Each chat, and which of its turns no earlier chat had: alternatives share their history."""
    seen: set[tuple[object, ...]] = set()
    for chat in chats:
        keys = [(chat.source, *chat.turns[: at + 1], chat.replies[at]) for at in range(len(chat.turns))]
        yield chat, [key not in seen for key in keys]
        seen.update(keys)


def weight_of(chat: LabelledChat, turn: int) -> float:
    return chat.weight * (0.6 if "?" in (chat.labels[turn] or "") else 1.0)


def known(values: Sequence[object], at: int) -> object:
    return values[at] if at < len(values) else None


def _relation_targets(chat: LabelledChat, at: int, prefix: str = "") -> Targets:
    """Sharded sets hold little but additions, and would teach their topics. They have scores of their own."""
    label = known(chat.labels, at)
    if not isinstance(label, str) or chat.is_sharded:
        return {}
    return {prefix + name: label[0] in letters for name, letters in _LETTERS_OF_SCORE.items()}


def _turn_targets(chat: LabelledChat, at: int) -> Targets:
    label, next_done = chat.labels[at], known(chat.done, at + 1)
    targets = _relation_targets(chat, at) | _relation_targets(chat, at + 1, "next_")
    if not chat.is_staged:
        targets |= _relation_targets(chat, at, "open_chat_")
    targets["next_done"] = None if next_done is None else bool(next_done)
    if at == 0 or (label and label[0] != "N"):
        targets["opens"] = at == 0
    if chat.only_adds and len(chat.turns) > 2:
        targets["is_first_shard"] = at == 0
    if not label:
        return targets
    if chat.is_sharded or label[0] != "A":
        targets["is_shard"] = chat.is_sharded and label[0] == "A"
    targets["corrects"] = is_correction(chat, at)
    if chat.marks_are_labelled:
        return targets | {"goes_back": "b" in label}
    # Elsewhere the mark is not labelled, but most turns cannot be what it stands for.
    return targets | {"goes_back": None if label[0] in "EF" and at > 1 else False}


def is_correction(chat: LabelledChat, at: int) -> bool | None:
    """Known only for turns that go on with a request. A shard never takes anything back."""
    label = chat.labels[at]
    if not label or label[0] not in "AE" or not (chat.marks_are_labelled or chat.is_sharded):
        return None
    return "c" in label


def _reply_targets(chat: LabelledChat, at: int) -> Targets:
    done, kind = known(chat.done, at), known(chat.kinds, at)
    targets = _relation_targets(chat, at) | {"done": None if done is None else bool(done)}
    return targets | {name: name == kind for name in get_args(ReplyKind) if kind}


def _examples(chats: Sequence[LabelledChat], rarity: bytes) -> dict[str, Rows]:
    rows = {text: Rows(SCORES[text], count) for text, count in _BUCKETS_OF_TEXT.items()}
    for chat, is_new in distinct_turns([chat for chat in chats if chat.source != "spliced"]):
        fold = fold_of(chat.group)
        turns = [features.read_turn(turn, rarity) for turn in chat.turns]
        for at in np.flatnonzero(is_new).tolist():
            weight = weight_of(chat, at)
            targets = _turn_targets(chat, at)
            rows["turn"].add(features.turn_ngrams(turns[at]), fold, weight, targets)
            rows["words"].add(features.word_ngrams(turns[at]), fold, weight, targets)
            if at == 0:
                continue
            reply = features.read_reply(chat.replies[at])
            rows["marked"].add(features.marked_ngrams(turns[at], turns[at - 1], reply), fold, weight, targets)
            targets = _reply_targets(chat, at)
            if not chat.hides_replies:
                rows["reply"].add(features.reply_ngrams(features.reply_blocks(reply)), fold, weight, targets)
            if chat.system:
                rows["system"].add(features.system_ngrams(chat.system), fold, weight, targets)
    return rows


def fit_ngram_models(chats: Sequence[LabelledChat]) -> list[NgramModels]:
    """For each fold, the models that have not seen it. The second stage learns from their scores."""
    rarity = fit_rarity(chats)
    tables: list[dict[str, Vector]] = [{"passage": table} for table in fit_passage_tables(chats)]
    for text, rows in _examples(chats, rarity).items():
        matrix, counts = rows.matrix(), np.array(rows.counts)
        folds = np.array([fold for fold, _ in rows.index])
        for fold in range(FOLDS):
            rest = np.flatnonzero(folds != fold)
            tables[fold][text] = fit_table(matrix[rest], counts[rest], rows.names)
    return [NgramModels(rarity, each) for each in tables]


def averaged(models: Sequence[NgramModels]) -> NgramModels:
    """What ships: the mean of linear models is one linear model."""
    tables = {text: np.mean([each.tables[text] for each in models], axis=0) for text in SCORES}
    return NgramModels(models[0].rarity, tables)
