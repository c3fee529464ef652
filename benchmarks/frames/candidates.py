"""The last prompts that are compared. Each takes a chat that ends with the user's newest turn."""

import re
from collections.abc import Callable
from functools import cache, partial

from reorient.engine import Engine
from reorient.harness.episode import TextMessages
from reorient.settings import Policy

_FRAME = re.compile(
    r'</?reply>|earlier_assistant|^> |^"""|for reference only|my (new message|earlier messages|request):',
    re.IGNORECASE | re.MULTILINE,
)


def copies_frame(reply: str) -> bool:
    return _FRAME.search(reply) is not None


@cache
def _forced_engine() -> Engine:
    return Engine(Policy(strict=True), force=True)


def _shipped(strategy: str, chat: TextMessages) -> TextMessages:
    """What the product sends where its judge takes every turn for part of one request."""
    return _forced_engine().prepare(chat, strategy=strategy).messages


def _texts(chat: TextMessages, role: str) -> list[str]:
    return [message["content"] for message in chat if message["role"] == role]


def _recap_with_headings(chat: TextMessages) -> TextMessages:
    *earlier, newest = _texts(chat, "user")
    bullets = "".join(f"- {turn}\n" for turn in earlier)
    text = f"For context, my earlier messages:\n{bullets}\nMy new message:\n{newest}"
    return [*chat[:-1], {"role": "user", "content": text}]


def _quote_in_tags(chat: TextMessages) -> TextMessages:
    *system, request = _shipped("consolidate", chat)
    replies = "".join(f"<reply>\n{reply}\n</reply>\n" for reply in _texts(chat, "assistant"))
    block = f"<earlier_assistant_replies for_reference_only>\n{replies}</earlier_assistant_replies>\n\n"
    return [*system, {"role": "user", "content": block + request["content"]}]


def _joined_as_sentences(chat: TextMessages) -> TextMessages:
    turns = [turn if turn.endswith((".", "?")) else f"{turn}." for turn in _texts(chat, "user")]
    return [chat[0], {"role": "user", "content": " ".join(turns)}]


# In this order, each prompt shares as much as it can with the one before, which a local server reuses.
CANDIDATES: dict[str, Callable[[TextMessages], TextMessages]] = {
    "as it is": lambda chat: chat,
    "recap": partial(_shipped, "recap"),
    "recap with headings": _recap_with_headings,
    "consolidate": partial(_shipped, "consolidate"),
    "quote": partial(_shipped, "quote"),
    "quote in tags": _quote_in_tags,
    "joined as sentences": _joined_as_sentences,
}
OF_FRAMES = [name for name in CANDIDATES if name != "joined as sentences"]
OF_RESENDING = ["as it is", "recap", "consolidate", "joined as sentences"]
