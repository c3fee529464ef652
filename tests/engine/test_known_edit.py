"""An edit is made once and then repeated, which changes no prompt."""

import pytest

import reorient
from reorient.dialects.anthropic import ANTHROPIC_API
from reorient.dialects.chat_messages import CHAT
from reorient.dialects.conversation import Part
from reorient.dialects.turns import read
from reorient.engine import plugins, rendering, validator
from reorient.engine.known_edit import MOST_KEPT_CHARS, KnownEdit
from reorient.errors import UnsafePromptError
from tests.chats import APPLES, chat, essay, scripted_engine

LONG = (*APPLES, "10 - 5 = 5.", "She bought 7 more apples.", "5 + 7 = 12.", "She lost 3 apples on the way.")
STRATEGIES = ("auto", "snowball", "consolidate", "quote", "clarify")


def spy_on(monkeypatch, module, name):
    calls, real = [], getattr(module, name)
    monkeypatch.setattr(module, name, lambda *arguments: calls.append(arguments) or real(*arguments))
    return calls


def with_keys(messages, **keys):
    """Each user message as a block that has these keys."""
    return [
        {**message, "content": [{"type": "text", "text": message["content"], **keys}]}
        if message["role"] == "user"
        else message
        for message in messages
    ]


def test_a_warm_request_makes_and_checks_only_its_new_edit(monkeypatch):
    engine = scripted_engine(strategy="snowball")
    engine.prepare(chat(*LONG[:-2]))
    made, checked = spy_on(monkeypatch, rendering, "Situation"), spy_on(monkeypatch, validator, "_check_edit")
    decision = engine.prepare(chat(*LONG))
    assert len(made) == len(checked) == 1
    assert decision == scripted_engine(strategy="snowball").prepare(chat(*LONG))


@pytest.mark.parametrize("dialect", [CHAT, ANTHROPIC_API.dialect])
@pytest.mark.parametrize("strategy", STRATEGIES)
def test_chats_with_the_same_text_do_not_get_each_others_edits(strategy, dialect):
    texts = ("Plan a party", essay("parties", 40), "for 12 guests", "Here is a plan.", "on 3 May")
    plain = chat(*texts)
    spellings = [
        plain,
        chat(*texts, system="Be brief."),
        [{**message, "id": number} for number, message in enumerate(plain)],
        with_keys(plain, citations=[]),
        with_keys(plain, cache_control={"type": "ephemeral"}),
        [*plain[:-1], *with_keys(plain[-1:], cache_control={"type": "ephemeral"})],
    ]
    for first in spellings:
        for second in spellings:
            warm, cold = scripted_engine(strategy=strategy), scripted_engine(strategy=strategy)
            warm.prepare(first, dialect=dialect)
            assert warm.prepare(second, dialect=dialect) == cold.prepare(second, dialect=dialect)


def test_an_edit_that_the_validator_refused_is_checked_again(monkeypatch):
    monkeypatch.setattr(validator, "_quotes_others", lambda *_: True)
    engine = scripted_engine(strategy="snowball")
    for _ in range(2):
        with pytest.raises(UnsafePromptError):
            engine.prepare(chat(*APPLES))


def test_a_models_text_is_asked_for_at_every_request():
    engine = scripted_engine(strategy="rewrite")
    for text in ("Mia had 12 apples and gave 5 to Tom. How many are left?", "Of 12 apples Mia gave Tom 5."):
        text += " How many apples does Mia have left?"
        assert engine.prepare(chat(*APPLES), call=lambda _, text=text: text).messages == chat(text)


def test_a_plug_in_runs_at_every_request(monkeypatch):
    monkeypatch.setattr(plugins, "_plans", {})
    reorient.register_strategy("echo", lambda given: given.with_newest_text(after=given.history[0].text))
    engine = scripted_engine(strategy="echo")
    for system in ("Be brief.", "Be kind."):
        assert engine.prepare(chat(*APPLES, system=system)).messages[-1]["content"].endswith(system)


def test_it_is_repeated_only_with_the_same_room():
    history = read(chat("Hello.")).messages
    result = [history[0].with_text(after=" Again.")]
    known = KnownEdit.of(result, history, room=100)
    assert known.repeat(history, room=100) == result
    assert known.repeat(history, room=5) is None


def test_it_holds_a_bounded_text_and_nothing_of_the_clients():
    history = read(chat("Hello.")).messages
    known = KnownEdit.of([history[0].with_text(after=" Again.")], history, room=100)
    assert known.messages == ((0, (0, Part(" Again."))),)
    assert KnownEdit.of([history[0].with_text(after="!" * (MOST_KEPT_CHARS + 1))], history, 10**6) is None


def test_a_new_edit_after_known_ones_is_still_checked(monkeypatch):
    engine = scripted_engine(strategy="snowball")
    engine.prepare(chat(*LONG[:-2]))
    monkeypatch.setattr(validator, "_quotes_others", lambda *_: True)
    with pytest.raises(UnsafePromptError, match="presented as the user's"):
        engine.prepare(chat(*LONG))
