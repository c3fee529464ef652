"""The judge is tested by its rates on chats that it was not fitted on, never by one sentence."""

import pytest

from benchmarks.judgement import cases, our_chats
from benchmarks.judgement.measures import Measures
from benchmarks.judgement.real_chats import real_rates
from reorient.engine import Engine
from reorient.logs import scoring
from reorient.settings import Policy
from training.sources import real_chats

ENGINE = Engine(Policy(strict=True, time_limit=60))


def share(found):
    held = [holds for holds, _ in found]
    return sum(held) / len(held)


@pytest.fixture(scope="module")
def real(shared_data):
    return real_rates(ENGINE, real_chats(shared_data, "test"))


@pytest.fixture(scope="module")
def public(shared_data):
    return Measures(ENGINE, shared_data, "held-out")


@pytest.mark.parametrize(
    ("name", "most"),
    [(scoring.REPLY_MISSING, 0.005), (scoring.FINISHED_RESTATED, 0.02), (scoring.EARLIER_PULLED_IN, 0.1)],
)
def test_real_chats_are_seldom_harmed(real, name, most):
    assert real[name].share <= most


def test_restarts_of_real_chats_are_mostly_right(real):
    assert real[scoring.RESTART_RIGHT].share >= 0.8


def test_real_open_requests_are_caught(real):
    assert real[scoring.CAUGHT].share >= 0.3


@pytest.mark.parametrize(
    ("measure", "least"),
    [
        ("all_restated", 0.9),
        ("no_stale_reply", 0.75),
        ("last_reply_kept", 0.95),
        ("untouched", 0.85),
        ("versions_kept", 0.85),
        ("tools_and_confirmations_kept", 1),
        ("switch_found", 0.9),
        ("bloat_found", 0.9),
    ],
)
def test_the_public_sets_keep_their_rates(public, measure, least):
    assert share(getattr(public, measure)()) >= least


def test_turns_within_one_request_are_seldom_taken_for_a_switch(public):
    assert share(public.false_switch()) <= 0.03


def test_the_hard_cases_hold_and_all_those_about_an_action():
    failed = [outcome for outcome in cases.outcomes(ENGINE) if not outcome.holds]
    assert len(failed) <= 2
    assert not any(outcome.is_about_an_action for outcome in failed)


@pytest.mark.parametrize("strategy", ["auto", "recap", "consolidate"])
def test_a_completed_action_is_almost_never_restated(strategy):
    rate = our_chats.completed_actions_restated(ENGINE, strategy)
    assert rate.total >= 300
    assert rate.share <= (0 if strategy == "auto" else 0.0015)


def test_lost_chats_are_caught_about_as_often_in_other_languages():
    english = our_chats.lost_chats_caught(ENGINE, ["en"]).share
    assert english >= 0.65
    assert our_chats.lost_chats_caught(ENGINE, our_chats.other_languages()).share >= english - 0.15


def test_our_finished_requests_are_seldom_changed():
    languages = {"en", *our_chats.other_languages()}
    assert our_chats.last_turns_changed(ENGINE, "FNG", languages).share <= 0.04


def test_a_reply_that_our_chats_need_is_seldom_dropped():
    assert our_chats.last_replies_dropped(ENGINE, "EFG").share <= 0.01


def test_a_lost_chat_that_ends_in_an_edit_or_a_remark_mostly_keeps_its_reply():
    assert our_chats.replies_dropped_after_lost_chats(ENGINE).share <= 0.07
