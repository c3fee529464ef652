"""Keep the history, and add a model's statement of the request as it now stands."""

from collections.abc import Sequence

from reorient.dialects.conversation import Part
from reorient.ledger import Entry
from reorient.ledger.builder import LONGEST_REQUEST
from reorient.strategies.faithfulness import is_faithful
from reorient.strategies.rewrite import Statement, adds_to_turns, ask_about
from reorient.strategies.side_call import Flow
from reorient.strategies.situation import Prompt, Situation

_RULED_OUT = 0.2
"""Below this probability that the request is open, no call is spent on the turn."""
_STARTS_NEW = "NEW"
_INSTRUCTION = f"""\
These are the messages that a person sent to an assistant, in order. The assistant's replies are not shown.

{{messages}}

If the last message starts something new, or only asks or remarks about a reply, answer with the one word \
{_STARTS_NEW}. If it adds to or changes a request from the messages before it, write that request as it now \
stands: one message from that person, in their language. Keep every number, name, piece of code and negation \
exactly, and leave out what they withdrew. Add nothing, and do not answer the request.

Reply with that message only, or with {_STARTS_NEW}."""


def first_candidate(entries: Sequence[Entry], turn: int) -> int:
    """The first turn that the request may have begun at; `turn` itself where the judge rules that out."""
    floor = max(entries[turn].closed_until, turn - LONGEST_REQUEST + 1)
    first = turn
    while first > floor and entries[first].judgement.relations.open >= _RULED_OUT:
        first -= 1
    return first


def spec(situation: Situation) -> Flow[Prompt]:
    entries, turn = situation.entries, situation.turn
    first = first_candidate(entries, turn)
    text = yield from ask_about(situation, _INSTRUCTION, first)
    # Some models go on to give their reasons.
    if text.strip().partition("\n")[0].strip(" .*`\"'").upper() == _STARTS_NEW:
        return situation.history
    # The model says that the turn continues a request, so that holds at least the turn before.
    start = min(
        situation.entry.request_start, max(entries[turn - 1].request_start, situation.entry.closed_until)
    )
    if not is_faithful(text, entries[start : turn + 1]) or len(text) + 2 > situation.room:
        return None
    if adds_to_turns(text, entries[first : turn + 1]):
        return None
    *earlier, newest = situation.history
    return [*earlier, newest.with_parts([*newest.parts, Part("\n\n"), Statement(text)])]
