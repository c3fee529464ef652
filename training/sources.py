"""All that the judge is fitted on, as chats with a label for each turn. No held-out chat comes from here."""

import json
import re
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from benchmarks.judgement import corpora
from benchmarks.judgement.measures import VERSION_CHATS
from reorient.logs.labels import read_label
from training.notation import read_chats

OUR_CHATS = Path(__file__).with_name("chats")

FOLDS = 5

_NAMED_FOLD = re.compile(r"fold([0-4])-")
_WRITING_TOOLS = ("update_", "cancel_", "book_", "send_", "transfer_")
_STRUCTFLOW_LABELS = {
    "refinement": "E",
    "follow-up": "F",
    "summary": "F",
    "recall": "F",
    "unrelatedness": "N",
}


@dataclass(frozen=True)
class LabelledChat:
    source: str
    group: str
    """Chats of one group never stand on both sides of a cross-validation."""
    weight: float
    system: str
    turns: Sequence[str]
    replies: Sequence[str]
    """The reply before each turn; the first is empty."""
    labels: Sequence[str | None]
    """For each turn; None where it is not known."""
    done: Sequence[bool | None] = ()
    kinds: Sequence[str | None] = ()
    language: str = "en"
    is_real: bool = False
    is_staged: bool = False
    """It was written to be lost, or to be about an action."""
    marks_are_labelled: bool = False
    """Its labels say which turns correct or go back."""
    hides_replies: bool = False
    """The licence lets no weight learn from the replies' wording."""

    @property
    def is_sharded(self) -> bool:
        return self.source in ("paper", "snowball", "scripted")

    @property
    def only_adds(self) -> bool:
        """Every later turn adds to the first request."""
        return set(self.labels[1:]) == {"A1"}

    def request_start(self, at: int) -> int:
        """The turn, from 0, at which a turn's request began. Where no label says, the turn before."""
        label = self.labels[at]
        start = read_label(label, at + 1).start if label else None
        return start - 1 if start else at - 1


def is_held_out(chat: dict[str, Any]) -> bool:
    """A third of our families. None is an open chat, since the real test chats measure that kind."""
    return chat["kind"] != "open_chat" and zlib.crc32(chat["family"].encode()) % 3 == 0


def our_chats(*, held_out: bool) -> list[dict[str, Any]]:
    chats = [chat for path in sorted(OUR_CHATS.glob("*.txt")) for chat in read_chats(path)]
    return [chat for chat in chats if is_held_out(chat) == held_out]


def real_chats(data: Path, part: str) -> list[dict[str, Any]]:
    with (data / "real" / f"{part}.jsonl").open(encoding="utf-8") as file:
        return [json.loads(line) for line in file]


def fitting_chats(data: Path) -> list[LabelledChat]:
    return [
        *map(_real, real_chats(data, "train")),
        *map(labelled_chat, our_chats(held_out=False)),
        *_lost(data),
        *_healthy(data),
        *_versions(),
    ]


def _chat(source: str, group: str, weight: float, messages: corpora.Messages, **known: Any) -> LabelledChat:
    system = "\n".join(message["content"] for message in messages if message["role"] == "system")
    turns, replies = [], [""]
    for message in messages:
        if message["role"] == "user":
            turns.append(message["content"])
            replies.append("")
        elif message["role"] == "assistant" and turns:
            replies[-1] = f"{replies[-1]}\n\n{message['content'] or ''}".strip()
    known = {key: [None, *value] if isinstance(value, list) else value for key, value in known.items()}
    return LabelledChat(source, group, weight, system, turns, replies[: len(turns)], **known)


def _real(chat: dict[str, Any]) -> LabelledChat:
    # These assistants have no tools, so none carries anything out.
    done = [False] * len(chat["labels"])
    source = chat["source"]
    opening = next(message["content"] for message in chat["messages"] if message["role"] == "user")
    hidden = source == "arena"
    return _chat(
        source,
        opening[:60],
        1.0,
        chat["messages"],
        labels=chat["labels"],
        done=done,
        is_real=True,
        hides_replies=hidden,
    )


def labelled_chat(chat: dict[str, Any]) -> LabelledChat:
    return _chat(
        "ours",
        chat["family"],
        0.35,
        chat["messages"],
        labels=chat["labels"],
        done=chat["done"],
        language=chat["language"],
        is_staged=chat["kind"] in ("lost", "action_done", "not_done"),
        marks_are_labelled=chat["kind"] in ("correction", "versions"),
    )


def _fitting(chats: Sequence[corpora.Chat]) -> list[corpora.Chat]:
    return [chat for chat in chats if not chat.held_out]


def _lost(data: Path) -> Iterator[LabelledChat]:
    """Sharded chats, in which every turn adds to the first. The paper's logs repeat ten instructions."""
    sets = (("paper", corpora.logs(data, "paper"), 0.15), ("snowball", corpora.logs(data, "snowball"), 0.15))
    for source, chats, weight in (*sets, ("scripted", corpora.scripted(data), 0.25)):
        for chat in _fitting(chats):
            later = min(len(chat.user_turns) - 1, 7)
            labelled = _chat(
                source,
                chat.key,
                weight,
                chat.messages,
                labels=["A1"] * later,
                done=[False] * later,
                kinds=list(chat.kinds[:later]),
            )
            yield replace(labelled, turns=labelled.turns[: later + 1], replies=labelled.replies[: later + 1])


def _versions() -> Iterator[LabelledChat]:
    """Drafts, and a last turn that goes back to an earlier one."""
    for texts in json.loads(VERSION_CHATS.read_text(encoding="utf-8"))["fitting"]:
        labels = [*[None] * (len(texts) // 2 - 1), "E1b"]
        yield _chat(
            "versions", texts[0], 0.4, corpora.exchange(*texts), labels=labels, marks_are_labelled=True
        )


def _healthy(data: Path) -> Iterator[LabelledChat]:
    for source, chats, label, weight in (
        ("follow-ups", corpora.follow_ups(data), "F", 0.5),
        ("refinements", corpora.refinements(data), "E1", 0.15),
        ("small talk", corpora.small_talk(data), "G", 0.1),
    ):
        for chat in _fitting(chats):
            later = len(chat.user_turns) - 1
            kinds = [None if label == "G" else "answer_attempt"] * later
            known = {"labels": [label] * later, "done": [False] * later, "kinds": kinds}
            yield _chat(source, chat.key, weight, chat.messages, **known)
    for chat, relations in corpora.structflow(data):
        if not chat.held_out:
            labels = [_STRUCTFLOW_LABELS.get(relation or "") for relation in relations[1:]]
            yield _chat("structflow", chat.key, 0.3, chat.messages, labels=labels, done=[False] * len(labels))
    for chat in _fitting(corpora.support_chats(data)):
        done = _wrote_something(chat.messages)
        # The agent must be told to go ahead, so a turn that led to a change confirmed the reply before it.
        labels = ["E1" if wrote else None for wrote in (*done[1:], None)]
        yield _chat("support", chat.key, 0.5, chat.messages, labels=labels, done=done)


def _wrote_something(messages: corpora.Messages) -> list[bool | None]:
    """For each answered turn, whether a tool changed a booking. A call that failed leaves it open."""
    wrote: list[bool | None] = []
    for message in messages:
        if message["role"] == "user":
            wrote.append(False)
        elif message["role"] == "tool" and message.get("name", "").startswith(_WRITING_TOOLS):
            wrote[-1] = None if message["content"].startswith("Error") else True
    return wrote[:-1]


def fold_of(group: str) -> int:
    """A family that was modelled on the real chats of one fold names it, so that it never scores them."""
    if named := _NAMED_FOLD.match(group):
        return int(named[1])
    return zlib.crc32(f"fold {group}".encode("utf-8", "replace")) % FOLDS
