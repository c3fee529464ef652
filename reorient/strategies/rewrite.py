"""A restart whose merged request is written by a model, and used only if it loses no detail."""

import re
from collections.abc import Sequence

from reorient.dialects.conversation import Part
from reorient.ledger import Entry
from reorient.strategies.faithfulness import invents_number, is_faithful
from reorient.strategies.framing import restatement
from reorient.strategies.side_call import Flow, SideCall
from reorient.strategies.situation import Prompt, Situation

_INSTRUCTION = """\
A person sent one request in several messages. Write it as a single message from that person, in their \
language. Keep every number, name, piece of code and negation exactly. Where a later message changes an \
earlier one, keep only the later. Add nothing, and do not answer the request.

{messages}

Reply with the single message only."""
_OUR_NUMBERING = re.compile(r"^Message \d+:", re.MULTILINE)


class Statement(Part, frozen=True):
    """A model's statement of the request. It was written from the user's turns alone."""


def rewrite(situation: Situation) -> Flow[Prompt]:
    request = situation.entries[situation.entry.request_start : situation.turn + 1]
    # A model is not trusted to copy media, documents, or the turns that lead up to a reply that stays.
    if situation.first != request[0].turn or not all(entry.user_turn.is_plain for entry in request):
        return None
    text = yield from ask_about(situation, _INSTRUCTION, situation.first)
    if not is_faithful(text, request) or adds_to_turns(text, request):
        return None
    rules = restatement(situation, (), beside=situation.entry.request)
    return [situation.turns[situation.turn].user.with_parts([Part(rules), Statement(text)])]


def ask_about(situation: Situation, instruction: str, first: int) -> Flow[str]:
    """Show a model the user's turns from `first` on. The answer is empty if the call failed."""
    turns = situation.entries[first : situation.turn + 1]
    numbered = "\n".join(f"Message {n}: {entry.user_turn.text}" for n, entry in enumerate(turns, 1))
    settings = situation.policy.rewrite
    text = yield SideCall(
        instruction.format(messages=numbered), settings.model, settings.timeout, situation.replayed
    )
    return (text or "").strip()


def adds_to_turns(text: str, shown: Sequence[Entry]) -> bool:
    """Whether the model copied our frame around the turns that it was shown, or made up a number."""
    return _OUR_NUMBERING.search(text) is not None or invents_number(text, shown)
