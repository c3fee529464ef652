"""What must hold for every prompt that we change, whichever strategy made it."""

from collections.abc import Mapping, Sequence
from itertools import pairwise

from reorient.dialects.conversation import Conversation, Message, Turn, estimate_tokens
from reorient.errors import UnsafePromptError
from reorient.ledger import Entry
from reorient.ledger.builder import LONGEST_REQUEST
from reorient.ledger.safety import tools_used
from reorient.strategies.faithfulness import is_faithful
from reorient.strategies.quote import Quotation
from reorient.strategies.rewrite import Statement

_PROBE = 40
_SHORTEST_PROBE = 16
_SHORTEST_REQUEST = 8


def validate(
    conversation: Conversation,
    entries: Sequence[Entry],
    prompt: Sequence[Message],
    cap: int,
    checked_turns: int = 0,
) -> None:
    """Raise `UnsafePromptError` unless the prompt is safe.

    The edits of the first `checked_turns` have passed before, so their text is not read again.
    """
    original = conversation.messages
    _require(_only_user_text_is_edited(original, prompt), "a message was invented, moved or altered")
    sent = {message.position: message for message in prompt}
    _require(all(m.position in sent for m in original if m.role == "system"), "a system message is gone")
    _require(
        _tool_exchanges_are_whole(conversation.preamble, conversation.turns[checked_turns:], sent),
        "a tool call or its result is gone or out of place",
    )
    _require(_alternates(prompt) or not _alternates(original), "the roles no longer alternate")
    _require(_media(prompt) == _media(original), "media were lost, doubled or reordered")
    _require(estimate_tokens(prompt) - conversation.tokens <= cap + 1, "it adds more tokens than the cap")
    _require(_newest_turn_is_there(conversation, entries, prompt), "the newest user turn is gone")
    for entry in entries[checked_turns:]:
        for message in conversation.turns[entry.turn].sent:
            if message.position in sent and sent[message.position].edited:
                _check_edit(conversation, entries, entry, sent[message.position])


def _require(holds: bool, fault: str) -> None:
    if not holds:
        raise UnsafePromptError(f"The prompt is unsafe: {fault}.")


def _only_user_text_is_edited(original: Sequence[Message], prompt: Sequence[Message]) -> bool:
    last = -1
    for message in prompt:
        if not isinstance(message, Message) or not last < message.position < len(original):
            return False
        last, source = message.position, original[message.position]
        if message is source or (message.drops_reasoning and message == source.without_reasoning()):
            continue
        if not (message.edited and message.role == source.role == "user" and message.raw is source.raw):
            return False
    return True


def _tool_exchanges_are_whole(
    preamble: Sequence[Message], turns: Sequence[Turn], sent: Mapping[int, Message]
) -> bool:
    """All that follows a turn which used tools is there unedited, those written as text included."""
    for turn in turns:
        is_whole = all(m.position in sent and not sent[m.position].edited for m in turn.after)
        if not is_whole and tools_used(turn, ())[0]:
            return False
    return all(message.position in sent for message in preamble if message.calls or message.role == "tool")


def _alternates(messages: Sequence[Message]) -> bool:
    roles = [message.role for message in messages if message.role != "system"]
    return roles[:1] != ["assistant"] and all(a != b or a == "tool" for a, b in pairwise(roles))


def _media(messages: Sequence[Message]) -> list[int]:
    return [id(part.raw) for message in messages for part in message.parts if part.text is None]


def _newest_turn_is_there(
    conversation: Conversation, entries: Sequence[Entry], prompt: Sequence[Message]
) -> bool:
    turn = conversation.turns[-1]
    ending = prompt[-len(turn.after) - 1 :]
    if [message.position for message in ending] != [message.position for message in (turn.user, *turn.after)]:
        return False
    text = "".join(
        [part.text or "" for message in prompt if message.position >= turn.start for part in message.parts]
    )
    if all(part.text in text for message in turn.fragments for part in message.parts if part.text):
        return True
    statements = [part.text or "" for part in ending[0].parts if isinstance(part, Statement)]
    return bool(statements) and is_faithful(statements[0], entries[entries[-1].request_start :])


def _check_edit(conversation: Conversation, entries: Sequence[Entry], entry: Entry, message: Message) -> None:
    recent = conversation.turns[max(0, entry.turn - 2 * LONGEST_REQUEST) : entry.turn + 1]
    own = {id(part) for turn in recent for sent in turn.sent for part in sent.parts}
    added, unquoted = [], []
    for part in message.parts:
        if isinstance(part, Quotation):
            _require(
                entry.quotable_from <= part.turn < entry.turn, "a reply that may hold a document is quoted"
            )
            _require(_is_closed_once(part.text or ""), "a reply closes its own quotation")
            continue
        unquoted.append(part.text or "")
        if id(part) not in own and not isinstance(part, Statement):
            added.append(part.text or "")
    others = conversation.messages[recent[0].start : recent[-1].user.position + 1]
    _require(not _quotes_others(others, "".join(added)), "a reply is presented as the user's words")
    _require(not _reopens(entries, entry, "".join(unquoted), recent), "a request that was served is restated")


def _is_closed_once(quotation: str) -> bool:
    fence = quotation.partition("\n")[0]
    return len(fence) >= 3 and quotation.endswith(f"\n{fence}\n") and quotation.count(fence) == 2


def _quotes_others(messages: Sequence[Message], added: str) -> bool:
    if len(added.strip(" .\n")) < _SHORTEST_PROBE:
        return False
    for message in messages:
        text = message.text
        if message.role in ("assistant", "tool") and len(text) >= _SHORTEST_PROBE:
            middle = max(0, len(text) - _PROBE) // 2
            for probe in (text[:_PROBE], text[middle : middle + _PROBE], text[-_PROBE:]):
                if probe in added and not _echoes_user(messages, probe):
                    return True
    return False


def _echoes_user(messages: Sequence[Message], probe: str) -> bool:
    """Replies often repeat the user."""
    core = max(probe.split("\n"), key=len).strip(" ->.")
    return len(core) < _SHORTEST_PROBE or any(core in m.text for m in messages if m.role == "user")


def _reopens(entries: Sequence[Entry], entry: Entry, text: str, recent: Sequence[Turn]) -> bool:
    """Whether the text asks again for something that a tool served, or that a reply reported as done."""
    if not entry.closed_until:
        return False
    # The user may say the same again, and a standing rule is never served.
    still_open = [turn.text for turn in recent[entry.closed_until - entry.turn - 1 :]]
    still_open += [rule.source for rule in entry.rules]
    served = entries[max(0, entry.closed_until - LONGEST_REQUEST) : entry.closed_until]
    requests = [each.user_turn.text for each in served if len(each.user_turn.text) >= _SHORTEST_REQUEST]
    return any(request in text and not any(request in other for other in still_open) for request in requests)
