import pytest

from reorient.judge import Relations
from tests.chats import APPLES, chat, newest, prepare

LOST = chat(*APPLES)
STATEMENT = "Mia started with 12 apples and gave 5 of them to Tom. How many apples does Mia have left?"
DOUBTFUL = Relations(adds=0.3, starts_new=0.7)


def test_the_history_stays_and_the_statement_joins_the_newest_message():
    prompts = []
    decision = prepare(LOST, "spec", ask=lambda prompt: prompts.append(prompt) or STATEMENT)
    assert decision.action == "spec"
    assert decision.messages[-2:] == chat("", APPLES[3], f"{APPLES[4]}\n\n{STATEMENT}")[1:]
    (prompt,) = prompts
    assert all(turn in prompt for turn in APPLES[::2])
    assert not any(reply in prompt for reply in APPLES[1::2])


@pytest.mark.parametrize("answer", ["NEW", "**New.**", "\nNEW\n\nIt asks about something else."])
def test_the_model_may_overrule_the_judge(answer):
    assert prepare(LOST[:3], "spec", ask=lambda _: answer).messages == LOST[:3]


def test_the_model_is_asked_where_the_judge_doubts_but_not_where_it_rules_the_turn_out():
    text = "Mia started with 12 apples. How many does she have left?"
    assert prepare(LOST[:3], "spec", labels={APPLES[2]: DOUBTFUL}, ask=lambda _: text).action == "spec"
    assert prepare(LOST[:3], "spec", labels={APPLES[2]: "N"}, ask=pytest.fail).action == "none"


def test_what_was_withdrawn_may_be_left_out():
    turn = "Forget the 5 that went to Tom."
    text = "Mia started with 12 apples. How many apples does Mia have left?"
    decision = prepare(chat(*APPLES, "7.", turn), "spec", labels={turn: "Ac"}, ask=lambda _: text)
    assert newest(decision) == f"{turn}\n\n{text}"


@pytest.mark.parametrize("answer", [None, "", "The answer is 7.", STATEMENT.replace("12", "21")])
@pytest.mark.parametrize("labels", [{}, {APPLES[4]: DOUBTFUL}])
def test_a_failure_means_auto(answer, labels):
    decision = prepare(LOST, "spec", labels=labels, ask=lambda _: answer)
    assert decision.messages == prepare(LOST, labels=labels).messages


@pytest.mark.parametrize("strategy", ["spec", "rewrite"])
@pytest.mark.parametrize(
    ("answer", "is_used"),
    [
        (f"{STATEMENT} She has 7 left.", False),
        (f"{STATEMENT} 答案是7个", False),
        (f"Message 1: {STATEMENT}", False),
        (
            "How many apples does Mia have left?\n1. She started with 12.\n2. She gave 5 of them to Tom.",
            True,
        ),
    ],
)
def test_a_statement_adds_no_result_and_none_of_our_frame(strategy, answer, is_used):
    assert (prepare(LOST, strategy, ask=lambda _: answer).action == strategy) == is_used


def test_calls_stop_at_the_cap():
    decision = prepare(LOST, "spec", ask=pytest.fail, rewrite={"max_calls": 1})
    assert decision.messages == prepare(LOST).messages
