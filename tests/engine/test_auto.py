"""The more a mistake would cost, the surer the judge must be."""

import pytest

from reorient.judge import Relations
from reorient.prices import CacheRules
from tests.chats import APPLES, chat, essay, newest, prepare, scripted_engine

LOST = chat(*APPLES[:3])
THRESHOLDS = {"consolidate": 0.9, "quote": 0.85, "recap": 0.7}


def action(relations, **thresholds):
    return prepare(LOST, labels={APPLES[2]: relations}, thresholds=THRESHOLDS | thresholds).action


@pytest.mark.parametrize(
    ("relations", "expected"),
    [
        (Relations(adds=0.95, starts_new=0.05), "consolidate"),
        (Relations(adds=0.5, repeats=0.45, starts_new=0.05), "consolidate"),
        (Relations(adds=0.6, edits=0.3, starts_new=0.1), "quote"),
        (Relations(adds=0.6, edits=0.15, starts_new=0.25), "recap"),
        (Relations(adds=0.6, starts_new=0.4), "none"),
        (Relations(adds=0.3, edits=0.6, starts_new=0.1), "recap"),
        (Relations(adds=0.3, edits=0.5, starts_new=0.2), "none"),
        (Relations(adds=0.1, edits=0.9), "none"),
        (Relations(edits=1.0), "none"),
    ],
)
def test_each_action_has_its_threshold(relations, expected):
    assert action(relations) == expected


def test_a_threshold_above_one_switches_its_action_off():
    sure = Relations(adds=1.0)
    assert action(sure, consolidate=1.1) == "quote"
    assert action(sure, consolidate=1.1, quote=1.1) == "recap"
    assert action(sure, consolidate=1.1, quote=1.1, recap=1.1) == "none"
    assert action(sure, restart=1.1) == "recap"


def test_a_model_that_only_asked_is_not_restarted():
    assert prepare(chat(APPLES[0], "How many did she start with?", APPLES[2])).action == "recap"


@pytest.mark.parametrize("strategy", ["auto", "consolidate", "quote", "rewrite"])
@pytest.mark.parametrize(
    ("first", "again"),
    [
        ("What is 14 * 3 + 2", "What is 14 * 2 + 3"),
        ("capital of Austria", "Capital of Australia?"),
        ("Who wrote Emma?", "Who wrote Emma?"),
        ("写一首关于春天的短诗", "写一首关于秋天的短诗"),
    ],
)
def test_a_request_is_never_joined_with_a_copy_of_itself(strategy, first, again):
    messages = chat(first, "Here is an answer.", again)
    sent = prepare(messages, strategy).messages
    assert sent == [*messages[:2], {"role": "user", "content": f"> {first}\n\n{again}"}]


@pytest.mark.parametrize("strategy", ["auto", "consolidate"])
def test_a_restart_quotes_the_versions_that_a_turn_narrows(strategy):
    turns = "the largest planet", "the largest rocky planet", "the largest rocky planet by mass", "In kg."
    messages = chat(turns[0], "Jupiter.", turns[1], "Mars.", turns[2], "Earth.", turns[3])
    expected = "> {}\n> {}\n\n{}. {}".format(*turns)
    assert prepare(messages, strategy).messages == [{"role": "user", "content": expected}]


def test_a_later_turn_is_never_joined_with_a_copy_of_itself():
    turns = "Can you help me?", "Write a loop over a list in Java", "Write a loop over a list in Java"
    messages = chat(turns[0], "Gladly.", turns[1], "Use for.", turns[2])
    recap = {"role": "user", "content": "> {}\n> {}\n\n{}".format(*turns)}
    assert prepare(messages).messages[-2:] == [messages[-2], recap]


def test_details_that_are_worded_alike_are_joined():
    messages = chat(
        "Get some prices.", "Gold is 9.", "Add the price of tin.", "Tin is 2.", "Add the price of zinc."
    )
    assert prepare(messages).action == "consolidate"


def test_a_detail_that_shares_words_with_the_request_is_joined_with_it():
    messages = chat("Calculate the area of a lawn", "About 50.", "The lawn has a width of 4 metres.")
    assert prepare(messages).action == "consolidate"


def test_a_restart_that_loses_a_long_cache_needs_a_surer_judge():
    messages = chat(APPLES[0], APPLES[1], essay("orchards", 300), *APPLES[3:])
    labels = {messages[2]["content"]: Relations(adds=0.6, starts_new=0.4)}
    labels[APPLES[4]] = Relations(adds=0.95, starts_new=0.05)
    engine = scripted_engine(labels)
    assert engine.prepare(messages, cache=CacheRules(read=0.1)).action == "recap"
    assert engine.prepare(messages, cache=CacheRules(read=1.0)).action == "consolidate"


def test_a_broken_standing_rule_is_restated_alone():
    rule = "From now on, do not use any commas."
    messages = chat(rule, "ok", "Describe Mars.", "Red, cold.", "Describe Venus.")
    decision = prepare(messages, labels={"Describe Mars.": "N", "Describe Venus.": "N"})
    assert newest(decision) == f"> {rule}\n\nDescribe Venus."


@pytest.mark.parametrize("strategy", ["auto", "consolidate"])
def test_a_signal_can_forbid_any_change(strategy):
    messages = chat(APPLES[0], APPLES[1], APPLES[2], APPLES[1], APPLES[4])
    decision = prepare(messages, strategy, thresholds={"forbid_on": ["repetition"]})
    assert (decision.messages, decision.reason) == (messages, "repetition forbids any change.")


def test_a_decision_says_why():
    labels = {APPLES[4]: Relations(adds=0.9, repeats=0.05, edits=0.03, chats=0.02)}
    decision = prepare(chat(*APPLES), labels=labels)
    assert decision.probabilities == {"open": 0.98, "restart": 0.95, "restate": 0.979, "done": 0.0}
    assert (decision.request_turns, decision.dropped_replies) == ((1, 2, 3), (1, 2))
    assert "premature_answer" in decision.reason and "apples" not in decision.reason
