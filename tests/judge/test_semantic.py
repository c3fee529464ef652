"""The `semantic` extra, with its real encoder."""

import pytest

from benchmarks.judgement import our_chats
from reorient.engine import Engine
from reorient.errors import ReorientError
from reorient.settings import Policy
from tests.chats import APPLES, chat
from tests.fixtures.availability import unavailable

pytestmark = pytest.mark.semantic

EVERY_NTH_CHAT = 16


@pytest.fixture(scope="module")
def engine():
    try:
        return Engine(Policy(semantic=True, strict=True, time_limit=60))
    except ReorientError as error:
        unavailable(str(error))


@pytest.fixture
def sample(monkeypatch):
    chats = our_chats.held_out()[::EVERY_NTH_CHAT]
    monkeypatch.setattr(our_chats, "held_out", lambda: chats)
    return {each["language"] for each in chats}


def test_the_encoder_moves_the_probabilities_of_the_same_judge(engine):
    with_encoder, without = (each.prepare(chat(*APPLES[:3])) for each in (engine, Engine()))
    assert with_encoder.probabilities.keys() == without.probabilities.keys()
    assert with_encoder.probabilities != without.probabilities


def test_it_catches_most_of_the_lost_chats_of_all_languages(engine, sample):
    assert our_chats.lost_chats_caught(engine, sample).share >= 0.55


def test_it_seldom_changes_a_finished_request(engine, sample):
    assert our_chats.last_turns_changed(engine, "FNG", sample).share <= 0.05
