"""Gets the fold of a conversation: from the cache as far as that goes, and turn by turn from there."""

from collections.abc import Generator
from functools import partial

from reorient.detectors import BUILT_IN, Detector, Signal
from reorient.dialects.conversation import Conversation
from reorient.engine import plugins
from reorient.engine.choosing import Chooser
from reorient.engine.fold import Fold, Folder
from reorient.engine.fold_cache import FoldCache, Prefixes
from reorient.engine.time_limit import TimeLimit
from reorient.judge import Judge, Judgement, Question
from reorient.ledger import Ledger
from reorient.ledger.builder import LedgerBuilder
from reorient.ledger.scene import read_scene
from reorient.prices import CacheRules
from reorient.settings import Policy

_NO_TURNS = Fold()


class Folding:
    def __init__(self, policy: Policy, judge: Judge) -> None:
        self._policy, self._judge = policy, judge
        self._folds = FoldCache()

    def fold(
        self, conversation: Conversation, strategy: str, cache: CacheRules, *, asks_caller: bool = False
    ) -> Generator[Question, list[Judgement], Fold]:
        """With `asks_caller`, the first question for the judge is yielded. An empty answer will do."""
        count = len(conversation.turns)
        # The cache's keys cover what our own detectors read; an app's may read anything.
        if plugins.own_detectors():
            folder = self.from_start(conversation, strategy, cache)
            return folder.advance(count, TimeLimit(self._policy.time_limit))
        scene, plan = read_scene(conversation, self._policy, self._judge), plugins.find_plan(strategy)
        prefixes = Prefixes(conversation, (scene, plan, cache))
        fold = self._folds.longest(prefixes) or _NO_TURNS
        if len(fold.entries) == count:
            return fold
        builder = LedgerBuilder(self._policy, self._judge, scene, conversation.turns, fold.entries)
        if asks_caller:
            builder.take((yield builder.question()))
        folder = Folder(fold, builder, Chooser(self._policy, plan, cache), BUILT_IN)
        # It starts only now, since the thread may have served other chats meanwhile.
        limit = TimeLimit(self._policy.time_limit)
        # The turn before serves edits, and apps that put context into the newest message only.
        if len(fold.entries) < count - 1:
            self._folds.put(prefixes, folder.advance(count - 1, limit, with_signals=False))
        fold = folder.advance(count, limit)
        self._folds.put(prefixes, fold)
        return fold

    def from_start(self, conversation: Conversation, strategy: str, cache: CacheRules) -> Folder:
        """A folder that has nothing from the cache, and runs the app's own detectors too."""
        scene = read_scene(conversation, self._policy, self._judge)
        builder = LedgerBuilder(self._policy, self._judge, scene, conversation.turns, ())
        chooser = Chooser(self._policy, plugins.find_plan(strategy), cache)
        own = {
            key: partial(_run_own, detect, conversation) for key, detect in plugins.own_detectors().items()
        }
        return Folder(_NO_TURNS, builder, chooser, {**BUILT_IN, **own})


def _run_own(detect: Detector, conversation: Conversation, ledger: Ledger) -> Signal | None:
    return detect(conversation.until(ledger.newest.turn), Ledger(tuple(ledger.entries)))
