"""Cached chats through the whole engine: the client's marks survive a restart, and a document stays first."""

import json

import pytest

from reorient.dialects.anthropic import ANTHROPIC_API
from reorient.engine import Engine
from reorient.settings.policy import Policy
from tests.clients.provider_rules import check
from tests.scripted_judge import ScriptedJudge

TEXTS = (
    "What will the workshop cost in total?",
    "Assuming 10 guests at 20 each, the total is 200.",
    "There are 14 guests.",
    "Assuming 20 each, 14 x 20 = 280. The answer is 280.",
    "Each guest costs 35.",
)
RESTARTS = ("auto", "consolidate", "quote")


def chat(marks):
    blocks = [{"type": "text", "text": text} for text in TEXTS]
    for at, mark in marks.items():
        blocks[at]["cache_control"] = mark
    return [{"role": ("user", "assistant")[at % 2], "content": [block]} for at, block in enumerate(blocks)]


def decide(messages, strategy):
    engine = Engine(Policy(strategy=strategy, strict=True, time_limit=60), judge=ScriptedJudge())
    decision = engine.prepare(messages, dialect=ANTHROPIC_API.dialect)
    check("anthropic", {"max_tokens": 300, "messages": decision.messages})
    return decision


HOUR, MINUTES = {"type": "ephemeral", "ttl": "1h"}, {"type": "ephemeral"}


@pytest.mark.parametrize("strategy", RESTARTS)
@pytest.mark.parametrize("marks", [{0: HOUR, 4: MINUTES}, {3: HOUR}, {1: HOUR, 3: MINUTES}], ids=json.dumps)
def test_each_mark_survives_in_its_order(strategy, marks):
    (restart,) = decide(chat(marks), strategy).messages
    blocks = restart["content"]
    assert [block["cache_control"] for block in blocks if "cache_control" in block] == list(marks.values())


@pytest.mark.parametrize("strategy", RESTARTS)
@pytest.mark.parametrize("as_text", [False, True])
def test_a_cached_document_stays_first(strategy, as_text):
    words = "The hall seats ninety people and closes at ten. " * 200
    source = {"type": "text", "media_type": "text/plain", "data": words}
    document = {"type": "text", "text": words} if as_text else {"type": "document", "source": source}
    messages = chat({})
    messages[0]["content"].insert(0, {**document, "cache_control": HOUR})
    decision = decide(messages, strategy)
    # A reply may repeat a document, so it is never quoted in the user's message.
    assert decision.action == ("recap" if strategy == "quote" else "consolidate")
    assert decision.messages[0]["content"][0] == messages[0]["content"][0]
