"""Requests that arrive together share a call of the judge, and nothing else."""

import asyncio
from itertools import count

import pytest

from reorient.dialects import api_for
from reorient.engine import Engine, time_limit
from reorient.middleware.caller import Caller
from reorient.middleware.exchange import Exchange
from reorient.middleware.judge_queue import JudgeQueue
from reorient.middleware.pipeline import Pipeline
from reorient.middleware.transport import UpstreamResponse
from reorient.settings import Settings
from tests.chats import APPLES, chat
from tests.middleware.proxy.rig import CHAT, body

CHATS = [
    chat(*APPLES),
    chat("Hello there."),
    chat("Name a tree.", "An oak.", "And a fish?"),
    chat(*APPLES[:3]),
]
FAULTY = "The judge fails at this turn."


@pytest.fixture
def pipeline():
    return Pipeline(Settings(record=False))


@pytest.fixture
def batches(pipeline, monkeypatch):
    """How many questions each call of the judge had."""
    sizes, judge = [], type(pipeline.engine.judge)
    answer = judge.judge

    def watched(self, questions):
        sizes.append(len(questions))
        if any(FAULTY in question.turns for question in questions):
            raise ValueError
        return answer(self, questions)

    monkeypatch.setattr(judge, "judge", watched)
    return sizes


async def decision_for(pipeline, messages):
    async def transport(_):
        return UpstreamResponse(200)

    exchange = Exchange(api_for("POST", CHAT), Caller(), body(messages), may_wait_for_others=True)
    await pipeline.asend(exchange, transport, asyncio.to_thread)
    return exchange.decision


def decided_alone(chats):
    return [Engine(force=True).prepare(messages) for messages in chats]


async def test_each_chat_gets_the_decision_that_it_would_get_alone(pipeline, batches):
    decisions = await asyncio.gather(*[decision_for(pipeline, messages) for messages in CHATS])
    assert batches == [len(CHATS)]
    assert decisions == decided_alone(CHATS) and decisions[0].changed


async def test_a_chat_with_more_turns_than_one_question_holds_is_judged_to_its_end(pipeline, batches):
    messages = chat(*APPLES[:2] * 20, APPLES[2])
    decision = await decision_for(pipeline, messages)
    assert batches == [1, 1]
    assert [decision] == decided_alone([messages])


async def test_a_chat_at_which_the_judge_fails_spoils_no_other(pipeline, batches):
    faulty = chat(*APPLES[:2], FAULTY)
    failed, *others = await asyncio.gather(*[decision_for(pipeline, each) for each in (faulty, *CHATS)])
    assert batches[0] == len(CHATS) + 1
    assert (failed.bypass, failed.messages) == ("error", faulty)
    assert others == decided_alone(CHATS)


async def test_a_client_that_leaves_takes_no_other_with_it(pipeline):
    leaving, *staying = [asyncio.create_task(decision_for(pipeline, messages)) for messages in CHATS]
    await asyncio.sleep(0)
    leaving.cancel()
    assert await asyncio.gather(*staying) == decided_alone(CHATS[1:])
    assert leaving.cancelled()


async def test_the_time_spent_on_other_chats_does_not_count_towards_the_limit(pipeline, monkeypatch):
    spent = [0]
    monkeypatch.setattr(time_limit, "monotonic", count(step=60).__next__)
    monkeypatch.setattr(time_limit, "thread_time", lambda: spent[0])
    waiting = asyncio.create_task(decision_for(pipeline, CHATS[0]))
    await asyncio.sleep(0)
    spent[0] = 60
    assert not waiting.done()
    assert (await waiting).bypass is None


def test_the_proxy_lets_its_requests_wait_for_others(start, monkeypatch):
    asked, ask = [], JudgeQueue.ask
    monkeypatch.setattr(JudgeQueue, "ask", lambda queue, each: asked.append(each.turns) or ask(queue, each))
    assert start().chat(CHATS[0]).action != "none"
    assert asked == [list(APPLES[::2])]
