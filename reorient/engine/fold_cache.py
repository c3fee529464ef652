"""Folds that were worked out before. A miss costs time and changes no prompt."""

import threading
from collections import OrderedDict
from collections.abc import Hashable

from reorient.dialects.conversation import Conversation, Message
from reorient.engine.fold import Fold
from reorient.engine.known_edit import MOST_KEPT_CHARS
from reorient.prices import message_tokens

_CAPACITY_BYTES = 64 * 2**20
_BYTES_A_CHARACTER = 3
_BYTES_A_TURN = 8000
_PREFIXES_TRIED = 3

Key = tuple[object, ...]


class Prefixes:
    """The keys of a conversation's prefixes. They hold the text itself, so two chats cannot be confused."""

    def __init__(self, conversation: Conversation, setting: Hashable) -> None:
        """`setting` is all else that the fold depends on."""
        self.turns = conversation.turns
        self._start = self.turns[0].start
        self._marks: Key = (setting, *[_mark(message) for message in conversation.messages[self._start :]])
        self.characters = sum([len(message.text) for message in conversation.messages[self._start :]])

    def key(self, turns: int) -> Key:
        """That of the first `turns` turns, without the reply to the last."""
        return self._marks[: self.turns[turns - 1].user.position - self._start + 2]

    def share(self, key: Key) -> None:
        """Use the strings of an equal prefix from now on, so that a chat's text is held once."""
        self._marks = key + self._marks[len(key) :]


def _mark(message: Message) -> Hashable:
    if message.text and len(message.parts) == 1 and not message.calls:
        return message.role, message.text
    return (
        message.role,
        message.text,
        message.calls,
        message.signed,
        len(message.media),
        message_tokens(message),
    )


class FoldCache:
    def __init__(self, capacity: int = _CAPACITY_BYTES) -> None:
        self._folds: OrderedDict[Key, tuple[Key, Fold, int]] = OrderedDict()
        self._room = self._capacity = capacity
        self._lock = threading.Lock()

    def longest(self, prefixes: Prefixes) -> Fold | None:
        """The fold of the most turns. That of all turns serves only if it has their signals."""
        count = len(prefixes.turns)
        with self._lock:
            for turns in range(count, max(0, count - _PREFIXES_TRIED), -1):
                found = self._folds.get(prefixes.key(turns))
                if found and (turns < count or found[1].signals is not None):
                    self._folds.move_to_end(found[0])
                    prefixes.share(found[0])
                    return found[1]
        return None

    def put(self, prefixes: Prefixes, fold: Fold) -> None:
        key = prefixes.key(len(fold.entries))
        characters = prefixes.characters + MOST_KEPT_CHARS * len(fold.steps)
        size = _BYTES_A_CHARACTER * characters + _BYTES_A_TURN * len(fold.entries)
        if size > self._capacity // 4:
            return
        with self._lock:
            _, _, replaced = self._folds.pop(key, (key, fold, 0))
            self._folds[key] = key, fold, size
            self._room += replaced - size
            while self._room < 0:
                self._room += self._folds.popitem(last=False)[1][2]
