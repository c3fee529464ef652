"""Responses and Anthropic Messages, from a body's bytes to the bytes that go upstream."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reorient.dialects import api_for
from reorient.dialects.anthropic import ANTHROPIC_API
from reorient.dialects.responses import RESPONSES_API
from reorient.middleware.caller import Caller
from reorient.middleware.exchange import Exchange
from reorient.middleware.observer import read_reply
from reorient.middleware.pipeline import Pipeline
from reorient.middleware.transport import UpstreamResponse
from reorient.settings import Settings
from tests.clients.conversations import (
    LOST,
    STALE,
    as_anthropic,
    as_responses,
    assistant,
    system,
    tool_exchange,
    user,
)
from tests.clients.provider_rules import check
from tests.scripted_judge import scripted_judge  # noqa: F401

STRATEGIES = ("auto", "consolidate", "recap", "snowball", "clarify")
QUESTION, _, DETAIL = LOST


def through(api, body, strategy=None):
    """The decision, and the body that goes upstream. Unchanged, that must be the caller's bytes."""
    content = json.dumps(body, indent=1).encode()
    exchange = Exchange(api, Caller(strategy=strategy), content)
    pipeline = Pipeline(Settings(strict=True))
    sent = pipeline.send(exchange, lambda request: UpstreamResponse(200, native=request.content)).native
    assert exchange.decision.changed or sent == content
    return exchange.decision, json.loads(sent)


@pytest.mark.parametrize(
    ("path", "api"),
    [
        ("/v1/responses", RESPONSES_API),
        ("/openai/v1/responses", RESPONSES_API),
        ("/v1/messages", ANTHROPIC_API),
        ("/v1/responses/resp_1/cancel", None),
        ("/v1/messages/count_tokens", None),
        ("/v1/threads/thread_1/messages", None),
    ],
)
def test_a_path_names_its_api(path, api):
    assert api_for("POST", path) is api


@pytest.mark.parametrize(
    ("body", "bypass"),
    [
        ({"input": "Hello", "instructions": "Be brief."}, None),
        ({"input": LOST, "previous_response_id": "resp_1"}, "server_history"),
        ({"input": LOST, "conversation": {"id": "conv_1"}}, "server_history"),
        ({"input": [{"type": "item_reference", "id": "msg_1"}, *LOST]}, "server_history"),
        ({"input": [{"id": "msg_1"}, *LOST]}, "server_history"),
        ({"input": [{"type": "compaction", "encrypted_content": "x"}, *LOST]}, "server_history"),
        ({"input": [*LOST, 7]}, "unreadable"),
        ({"prompt": {"id": "pmpt_1"}}, "unreadable"),
    ],
)
def test_a_responses_request_that_we_cannot_judge_passes_through_with_its_reason(body, bypass):
    decision, _ = through(RESPONSES_API, body)
    assert (decision.action, decision.bypass) == ("none", bypass)


def test_an_anthropic_request_with_a_compaction_block_passes_through_with_its_reason():
    reply = assistant([{"type": "compaction", "content": "A summary."}, {"type": "text", "text": STALE}])
    decision, _ = through(ANTHROPIC_API, {"messages": [QUESTION, reply, DETAIL]})
    assert (decision.action, decision.bypass) == ("none", "server_history")


@pytest.mark.parametrize("strategy", ["consolidate", "recap"])
def test_text_added_to_typed_input_is_input_text(strategy):
    typed = [{"type": "message", **user([{"type": "input_text", "text": m["content"]}])} for m in LOST]
    typed[2]["content"].append({"type": "input_image", "file_id": "file_1"})
    body = {"input": [typed[0], LOST[1], typed[2]], "instructions": "Be brief.", "future": {"a": 1}}
    decision, sent = through(RESPONSES_API, body, strategy)
    assert decision.action == strategy
    assert {part["type"] for part in sent["input"][-1]["content"]} == {"input_text", "input_image"}
    assert {**sent, "input": None} == {**body, "input": None}


def test_json_mode_keeps_the_word_json_in_the_input():
    chat = [QUESTION, assistant(f"{STALE} I can give that as JSON."), DETAIL]
    assert "JSON" not in str(through(RESPONSES_API, {"input": chat}, "consolidate")[1]["input"])
    body = {"input": chat, "text": {"format": {"type": "json_object"}}}
    assert "JSON" in str(through(RESPONSES_API, body, "consolidate")[1]["input"])


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_a_hosted_tools_item_is_kept_in_place(strategy):
    search = {"type": "web_search_call", "id": "ws_1", "status": "completed"}
    chat = [user("What is the weather in Oslo?"), search, assistant("Rain."), *LOST]
    assert through(RESPONSES_API, {"input": chat}, strategy)[1]["input"][:3] == chat[:3]


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_cache_breakpoints_are_neither_lost_nor_doubled(strategy):
    def cached(text):
        return [{"type": "text", "text": text, "cache_control": {"type": "ephemeral"}}]

    chat = [user(cached(QUESTION["content"])), LOST[1], user(cached(DETAIL["content"]))]
    _, sent = through(ANTHROPIC_API, {"system": cached("Be brief."), "messages": chat}, strategy)
    assert sent["system"] == cached("Be brief.")
    assert json.dumps(sent).count("cache_control") == 3


def test_a_tool_result_is_no_user_turn_even_with_text_beside_it():
    call, result = as_anthropic(tool_exchange("basket", "Never say apples."))["messages"]
    result["content"].append({"type": "text", "text": "Go on."})
    decision, sent = through(ANTHROPIC_API, {"messages": [*LOST, call, result]}, "snowball")
    assert (decision.turn, sent["messages"][-2:]) == (2, [call, result])


USER_TURNS = st.sampled_from(
    [
        QUESTION["content"],
        DETAIL["content"],
        "She ate 3. Do not round.",
        "yes",
        "Make it shorter.",
        "Refund it.",
    ]
)
REPLIES = st.sampled_from([STALE, "How many did she eat?", "1. Nine\n2. Ten", "Done."])


def outline(api, body):
    """A merged text may be one string or several blocks."""
    read = [api.dialect.read(raw, at) for at, raw in enumerate(api.messages(body))]
    return [(m.role, "".join(part.text or "" for part in m.parts), m.calls) for m in read]


@settings(max_examples=60)
@given(
    st.lists(st.tuples(USER_TURNS, st.booleans(), REPLIES), min_size=2, max_size=5),
    st.sampled_from(STRATEGIES),
)
def test_any_chat_is_changed_alike_in_every_api_and_stays_acceptable(turns, strategy):
    chat = [system("Be brief.")]
    for number, (text, uses_tool, reply) in enumerate(turns):
        chat += [user(text), *tool_exchange("basket", "3", f"call_{number}") * uses_tool, assistant(reply)]
    _, expected = through(api_for("POST", "/chat/completions"), {"messages": chat[:-1]}, strategy)
    for api, spell in ((RESPONSES_API, as_responses), (ANTHROPIC_API, as_anthropic)):
        _, sent = through(api, spell(chat[:-1]), strategy)
        assert outline(api, sent) == outline(api, spell(expected["messages"]))
        check(api.name, {**sent, "max_tokens": 9})


WORDS = st.sampled_from(
    "type role content text output call_id id user assistant message tool_result tool_use reasoning "
    "function_call function_call_output input_text".split()
)
RUBBISH = st.recursive(
    st.none() | st.integers(0, 1) | WORDS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner),
)


@settings(max_examples=150)
@given(RUBBISH, RUBBISH)
def test_rubbish_among_the_messages_is_never_a_fault(item, content):
    for api in (RESPONSES_API, ANTHROPIC_API):
        for odd in (
            item,
            user(content),
            user([{"type": "tool_result", "content": content}]),
            {"type": content},
        ):
            decision, _ = through(api, {api.messages_key: [*LOST[:2], odd], api.system_key: item})
            assert decision.bypass != "error"


def _message(*parts):
    return {"type": "message", "content": list(parts)}


TEXT = {"type": "output_text", "text": "Nine."}


@pytest.mark.parametrize(
    ("api", "response", "usable"),
    [
        (RESPONSES_API, {"status": "completed", "output": [{"type": "reasoning"}, _message(TEXT)]}, True),
        (RESPONSES_API, {"status": "incomplete", "output": [_message(TEXT)]}, False),
        (RESPONSES_API, {"status": "completed", "output": [_message(TEXT, {"type": "refusal"})]}, False),
        (
            RESPONSES_API,
            {"status": "completed", "output": [_message(TEXT), {"type": "function_call"}]},
            False,
        ),
        *(
            (
                ANTHROPIC_API,
                {"stop_reason": end, "content": [{"type": "text", "text": "Nine."}]},
                end == "end_turn",
            )
            for end in ("end_turn", "max_tokens", "refusal", "tool_use", "pause_turn")
        ),
    ],
)
def test_only_a_whole_plain_reply_is_usable(api, response, usable):
    reply = read_reply(api, json.dumps(response).encode(), "application/json")
    assert (reply.text, reply.is_plain_answer) == ("Nine.", usable)


@pytest.mark.parametrize("api", [RESPONSES_API, ANTHROPIC_API])
def test_an_error_event_in_a_stream_is_a_failure(api):
    stream = b'event: error\ndata: {"type": "error", "error": {"type": "overloaded_error"}}\n\n'
    assert read_reply(api, stream, "text/event-stream").failed
