"""The compiled engine and the plain one look the same from outside. `--compiled` runs these on the first."""

import copy
import dataclasses
import os
import pickle

import pytest

import reorient
from reorient.engine import IS_COMPILED, plugins
from tests.chats import APPLES, chat


@pytest.fixture
def situation(monkeypatch):
    """What a user's strategy is given."""
    seen = []
    monkeypatch.setattr(plugins, "_plans", {})
    reorient.register_strategy("watch", seen.append)
    reorient.prepare(chat(*APPLES), "watch", strict=True)
    return seen[-1]


def test_these_tests_run_on_the_build_that_was_asked_for():
    assert IS_COMPILED is ("TESTS_ARE_COMPILED" in os.environ)


@pytest.mark.parametrize("twin_of", [copy.copy, copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
def test_a_plug_in_may_copy_what_it_is_given(situation, twin_of):
    newest = situation.ledger.newest
    for record in (situation, situation.history[-1], newest, newest.said, newest.heard, newest.task):
        twin = twin_of(record)
        assert twin == record
        assert twin is not record


def test_a_plug_in_may_treat_records_as_dataclasses(situation):
    said = situation.ledger.newest.said
    assert dataclasses.asdict(said)["text"] == APPLES[-1]
    assert dataclasses.replace(said, is_question=True).is_request
    assert APPLES[-1] in repr(situation.ledger)


def test_subclasses_of_the_usual_types_are_read_like_them():
    class Text(str):
        pass

    class Fields(dict):
        pass

    plain = chat(*APPLES)
    fancy = [Fields(role=Text(message["role"]), content=Text(message["content"])) for message in plain]
    decision = reorient.prepare(fancy, strict=True)
    assert decision.changed
    assert decision == reorient.prepare(plain)
