import copy
import subprocess
import sys
from itertools import count
from time import thread_time

import pytest
from msgspec import structs

import reorient
from reorient.engine import Engine, plugins, time_limit
from reorient.errors import SettingsError
from tests.chats import APPLES, chat, tool_exchange

LOST = chat(*APPLES, system="Be brief.")


@pytest.mark.parametrize(
    "messages",
    [
        None,
        "hello",
        [1],
        [{"role": "critic", "content": "x"}],
        [{"role": ["user"]}],
        [{"role": "user", "content": 5}],
        [{"role": "user", "content": [{"type": "text"}]}],
        [{"role": "assistant", "tool_calls": 3}],
    ],
)
async def test_messages_that_cannot_be_read_come_back_as_they_were(messages):
    for decision in (reorient.prepare(messages), await reorient.aprepare(messages)):
        assert (decision.action, decision.bypass, decision.messages) == ("none", "unreadable", messages)


def test_past_the_time_limit_the_request_passes_through():
    decision = reorient.prepare(LOST, time_limit=1e-9)
    assert (decision.bypass, decision.messages) == ("time_limit", LOST)


@pytest.mark.parametrize(("seconds_a_reading", "bypass"), [(0.001, None), (2, "time_limit")])
def test_only_the_engines_own_processor_time_counts(monkeypatch, seconds_a_reading, bypass):
    monkeypatch.setattr(time_limit, "monotonic", count(step=60).__next__)
    monkeypatch.setattr(time_limit, "thread_time", count(step=seconds_a_reading).__next__)
    assert Engine().prepare(LOST).bypass == bypass


@pytest.mark.parametrize(
    "filler", [" ", "`", "\n", "1", "1,", "$", "(", "a(", "*", '"', "<context>", "ok ", "\ud800", "."]
)
def test_no_text_exhausts_the_engine(monkeypatch, filler):
    monkeypatch.setattr(time_limit, "thread_time", thread_time)
    text = filler * (300_000 // len(filler))
    assert (
        reorient.prepare(chat(text, text, f"x{text}", f"{text}x", text), time_limit=5, strict=True).bypass
        is None
    )


@pytest.mark.parametrize(
    ("settings", "named"),
    [
        ({"strategy": "recapp"}, "recapp"),
        ({"evry": 2}, "evry"),
        ({"on_signals": ["blot"]}, "blot"),
        ({"every": 0}, "every"),
    ],
)
def test_wrong_settings_are_named(settings, named):
    with pytest.raises(SettingsError, match=named):
        reorient.prepare(LOST, **settings)


def test_importing_the_package_loads_no_server_and_no_extra():
    heavy = "fastapi", "aiohttp", "sqlalchemy", "numpy", "torch", "langchain_core", "tiktoken"
    code = f"import sys, reorient; print([name for name in {heavy} if name in sys.modules])"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "[]\n"


@pytest.fixture
def registry(monkeypatch):
    monkeypatch.setattr(plugins, "_detectors", {})
    monkeypatch.setattr(plugins, "_plans", {})


def test_a_detector_that_raises_sends_the_original_and_leaks_no_text(registry, caplog):
    def broken(conversation, ledger):
        raise ValueError(conversation.messages[-1].text)

    reorient.register_detector("broken", broken)
    decision = reorient.prepare(LOST)
    assert (decision.bypass, decision.messages) == ("error", LOST)
    assert "ValueError" in caplog.text and "Tom" not in caplog.text + decision.reason
    with pytest.raises(ValueError, match="Tom"):
        reorient.prepare(LOST, strict=True)


def test_a_users_detector_can_drive_a_users_strategy(registry):
    reorient.register_detector(
        "tom", lambda c, _: reorient.Signal("tom", 1, "") if "Tom" in c.messages[-1].text else None
    )
    reorient.register_strategy("nudge", lambda s: [*s.history[:-1], s.history[-1].with_text(after=" Think.")])
    assert reorient.prepare(LOST[:-2], "nudge", on_signals=["tom"]).action == "none"
    decision = reorient.prepare(LOST, "nudge", on_signals=["tom"])
    assert (decision.action, decision.messages[-1]["content"]) == ("nudge", APPLES[-1] + " Think.")


def test_plug_ins_load_from_entry_points(tmp_path):
    (tmp_path / "nudge.py").write_text(
        "def go(s): return [*s.history[:-1], s.history[-1].with_text(after='!')]"
    )
    (info := tmp_path / "nudge-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: nudge\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[reorient.strategies]\nnudge = nudge:go\n")
    code = f"import sys, reorient; sys.path.append({str(tmp_path)!r}); "
    code += f"print(reorient.prepare({LOST}, 'nudge').action)"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "nudge\n"


@pytest.mark.parametrize("name", ["auto", "recap", "a b", "x\r\ny", ""])
def test_a_name_that_is_taken_or_unfit_for_a_header_is_refused(registry, name):
    with pytest.raises(SettingsError):
        reorient.register_strategy(name, print)


def mutate(history):
    history[1].raw["content"] = "changed"


BUSY = [
    *chat("Refund order 17 for me please.", system="Be brief."),
    *tool_exchange("refund", "The refund of order 17 went through to the card."),
    {"role": "assistant", "content": "Done: you will see the money within a week."},
    {
        "role": "user",
        "content": [{"type": "text", "text": "Look."}, {"type": "image_url", "image_url": {"url": "x"}}],
    },
    *chat("", "I can see a parcel that has been left outside.", "It got wet.")[1:],
]


@pytest.mark.parametrize(
    ("spoil", "fault"),
    [
        (lambda h: h[1:], "system message is gone"),
        (lambda h: [h[0].with_text(after=h[-1].text), *h[1:]], "altered"),
        (lambda h: [*h[:3], *h[4:]], "tool call"),
        (lambda h: [*h[:-2], h[-1]], "alternate"),
        (lambda h: [*h[:5], h[-1]], "media"),
        (lambda h: [*h[:-1], h[-1].with_parts([])], "newest user turn"),
        (lambda h: [*h[:-2], structs.replace(h[-2], text="Sure!"), h[-1]], "invented"),
        (lambda h: [*h[:-1], h[-1].with_text(before=h[-2].text)], "presented as the user's"),
        (lambda h: [*h[:-1], h[-1].with_text(before=h[3].text)], "presented as the user's"),
        (lambda h: [*h[:-1], h[-1].with_text(before=h[1].text)], "served"),
        (lambda h: [*h[:-1], h[-1].with_text(after="pad " * 3000)], "cap"),
        (mutate, "altered the client's"),
    ],
)
def test_the_validator_stops_an_unsafe_strategy(registry, spoil, fault):
    reorient.register_strategy("unsafe", lambda situation: spoil(list(situation.history)))
    messages = copy.deepcopy(BUSY)
    decision = reorient.prepare(messages, "unsafe")
    assert decision.bypass == "invalid_result" and fault in decision.reason
    assert decision.messages == messages == BUSY
