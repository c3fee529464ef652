"""The fold does no more work than a decision needs, and its short cuts change no prompt."""

import sys

import pytest

from reorient.detectors import BUILT_IN
from reorient.dialects.turns import read
from reorient.engine import Engine
from reorient.engine.fold import Fold
from reorient.engine.fold_cache import FoldCache, Prefixes
from reorient.settings import Policy
from tests.chats import APPLES, chat, scripted_engine
from tests.scripted_judge import ScriptedJudge

POLICY = Policy(strict=True, time_limit=60)
LONG = (*APPLES, "10 - 5 = 5.", "She bought 7 more apples.", "5 + 7 = 12.", "She lost 3 apples on the way.")


@pytest.fixture
def judge():
    return ScriptedJudge()


def test_a_warm_request_judges_only_its_new_turn(judge):
    engine = Engine(POLICY, judge=judge)
    for end in range(1, len(LONG) + 1, 2):
        engine.prepare(chat(*LONG[:end], system=f"It is day {end}."))
    assert judge.judged == list(LONG[::2])


def test_context_in_the_newest_message_costs_one_more_turn(judge):
    engine = Engine(POLICY, judge=judge)
    for end in range(0, len(LONG), 2):
        judge.judged.clear()
        engine.prepare(chat(*LONG[:end], f"<context>page {end}</context>{LONG[end]}"))
    assert judge.judged == [LONG[-3], LONG[-1]]


def test_a_detector_runs_at_an_earlier_turn_only_if_a_choice_needs_it(monkeypatch):
    turns = []
    monkeypatch.setitem(BUILT_IN, "verbosity", lambda ledger: turns.append(ledger.newest.turn))
    scripted_engine().prepare(chat(*LONG))
    assert turns == [4]


def test_a_turn_from_the_middle_of_a_cached_chat_gets_its_signals():
    engine = scripted_engine()
    engine.prepare(chat(*LONG))
    decision = engine.prepare(chat(*LONG[:-2]))
    assert decision.signals and decision == scripted_engine().prepare(chat(*LONG[:-2]))


def calls_made(turns, label):
    texts = [text for n in range(turns) for text in (f"Item {n} weighs {n} kg.", f"The total is {n * n}.")]
    engine = scripted_engine(dict.fromkeys(texts[2::2], label), time_limit=600)
    calls = []
    sys.setprofile(lambda *_: calls.append(None))
    try:
        engine.prepare(chat(*texts[:-1]))
    finally:
        sys.setprofile(None)
    return len(calls)


@pytest.mark.parametrize("label", "AEN")
def test_the_work_is_linear_in_the_turns(label):
    assert calls_made(392, label) < 4.3 * calls_made(98, label)


def test_a_plug_in_cannot_alter_a_cached_record(monkeypatch):
    ledgers = []
    monkeypatch.setitem(BUILT_IN, "verbosity", ledgers.append)
    scripted_engine().prepare(chat(*APPLES))
    entry = ledgers[0].newest
    for record, name in [(entry, "turn"), (entry.said, "text"), (entry.previous_reply, "text")]:
        with pytest.raises(AttributeError, match="immutable"):
            setattr(record, name, "altered")


def prefixes(*turns):
    return Prefixes(read(chat(*turns)), "auto")


def fold_of(turns):
    return Fold(entries=(None,) * turns, signals=())


def test_the_cache_is_bounded_and_forgets_the_oldest():
    fold, cache = fold_of(1), FoldCache(capacity=100_000)
    chats = [prefixes(f"Question {number}?") for number in range(100)]
    for each in chats:
        cache.put(each, fold)
    assert cache.longest(chats[0]) is None
    for _ in range(100):
        cache.put(chats[99], fold)
    assert cache.longest(chats[98]) is cache.longest(chats[99]) is fold


def test_the_cache_holds_the_text_of_a_chat_once():
    fold, cache = fold_of(2), FoldCache()
    cache.put(prefixes(*APPLES), fold)
    later = prefixes(*[text.encode().decode() for text in APPLES])
    assert not any(text is APPLES[1] for _, text in later.key(3)[1:])
    assert cache.longest(later) is fold
    assert any(text is APPLES[1] for _, text in later.key(3)[1:])
