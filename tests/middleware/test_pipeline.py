"""What the pipeline tells the engine of a request, and what it keeps of the decision."""

import json

import pytest
from langchain_core.messages import convert_to_messages

from reorient.dialects import CHAT_API
from reorient.engine import Engine
from reorient.middleware.caller import Caller
from reorient.middleware.exchange import Exchange
from reorient.middleware.langchain.dialect import LANGCHAIN_API
from reorient.middleware.pipeline import Pipeline
from reorient.middleware.transport import UpstreamResponse
from reorient.prices import NO_CACHE, request_cache_rules
from reorient.settings import Settings
from tests.clients.conversations import LOST, STALE, assistant, tool_exchange, user
from tests.scripted_judge import scripted_judge  # noqa: F401

LOOKED_UP = [LOST[0], *tool_exchange("basket", "12 apples"), *LOST[1:]]
MARK = {"cache_control": {"type": "ephemeral"}}


def play(body, statuses=(200,), **settings):
    """The event, and the bodies that went upstream."""
    pipeline, sent = Pipeline(Settings(strict=True, **settings)), []
    exchange = Exchange(CHAT_API, Caller(), json.dumps(body).encode(), keeps_text=False)

    def transport(request):
        sent.append(json.loads(request.content))
        return UpstreamResponse(statuses[len(sent) - 1], content=b"{}")

    pipeline.send(exchange, transport)
    return pipeline.record(exchange), sent


def test_the_event_says_what_the_judge_took_for_the_request():
    outcome = play({"messages": LOST})[0].outcome
    assert dict(outcome.probabilities) == {"open": 1.0, "restart": 1.0, "restate": 1.0, "done": 0.0}
    assert (outcome.request_turns, outcome.dropped_replies) == ((1, 2), (1,))


def test_after_a_refusal_the_event_keeps_the_judgement_and_names_no_dropped_reply():
    outcome = play({"messages": LOST}, statuses=(400, 200))[0].outcome
    assert (outcome.bypass, outcome.request_turns, outcome.dropped_replies) == (
        "upstream_refused",
        (1, 2),
        (),
    )


def test_a_tool_blocks_the_cure_and_is_named():
    event, sent = play({"messages": LOOKED_UP})
    assert (event.outcome.blocking_tools, sent[0]["messages"]) == (("basket",), LOOKED_UP)


@pytest.mark.parametrize("by", ["setting", "request"])
def test_a_read_only_tool_does_not_and_its_call_stays_with_its_result(by):
    tool = {
        "type": "function",
        "function": {"name": "basket"},
        "annotations": {"readOnlyHint": by == "request"},
    }
    event, sent = play(
        {"messages": LOOKED_UP, "tools": [tool]}, read_only_tools=["basket"] * (by == "setting")
    )
    *earlier, newest = sent[0]["messages"]
    assert (earlier, event.outcome.blocking_tools) == (LOOKED_UP[:-1], ())
    assert LOST[0]["content"] in newest["content"]


def test_what_the_user_adds_after_a_tool_with_an_effect_is_cured_alone():
    later = [assistant(STALE), user("She gave 5 of them to Tom.")]
    *earlier, newest = play({"messages": [*LOOKED_UP, *later]})[1][0]["messages"]
    assert earlier == LOOKED_UP[:-1]
    assert newest["content"] == "Mia started with 12 apples. She gave 5 of them to Tom."


@pytest.mark.parametrize(("model", "action"), [("gpt-5", "consolidate"), ("gpt-5.6-sol", "recap")])
def test_a_restart_is_not_made_where_this_models_cache_would_lose_a_document(model, action):
    document = f"<document>\n{'The basket holds red and green apples. ' * 5000}\n</document>"
    messages = [user(f"{document}\n\n{LOST[0]['content']}"), *LOST[1:]]
    assert play({"model": model, "messages": messages})[0].outcome.action == action


@pytest.mark.parametrize("lines", [1000, 10_000], ids=["kept", "released early"])
def test_the_event_prices_a_restart_that_saves_tokens_and_loses_the_cache(lines):
    document = "The basket holds red and green apples. " * lines
    body = {"model": "gpt-5.6-sol", "messages": [user(f"{document}\n\n{LOST[0]['content']}"), *LOST[1:]]}
    event, _ = play(body, strategy="consolidate")
    assert event.outcome.added_tokens < 0
    assert event.added_input == pytest.approx((1.25 - 0.1) * len(document) / 4, rel=0.01)


def test_langchains_cache_marks_count():
    def rules(block):
        body = {"messages": convert_to_messages([user([{"type": "text", "text": "Hello.", **block}])])}
        return request_cache_rules(LANGCHAIN_API, body, "claude-sonnet-4-5")

    assert (rules({}), rules(MARK).read) == (NO_CACHE, 0.1)


def test_a_chat_that_is_too_long_is_not_read_whole_and_keeps_its_id(monkeypatch):
    lengths, read = [], Engine.read
    known = play({"messages": LOST})[0].identity.conversation
    monkeypatch.setattr(Engine, "read", lambda self, m, *rest: lengths.append(len(m)) or read(self, m, *rest))
    body = {"messages": [*LOST, *[assistant("b"), user("a")] * 5000]}
    event, sent = play(body)
    assert (event.outcome.bypass, event.identity.conversation, sent) == ("time_limit", known, [body])
    assert lengths == [2000]
