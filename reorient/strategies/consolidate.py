"""A restart: the request's turns merged word for word, without the replies between them."""

from reorient.dialects.conversation import Message
from reorient.strategies.framing import restatement
from reorient.strategies.merging import merge
from reorient.strategies.situation import Prompt, Situation


def consolidate(situation: Situation) -> Prompt:
    return [whole_request(situation)]


def whole_request(situation: Situation) -> Message:
    """The merged turns, after a quotation of the request's others, so that nothing is missing.

    Those are the turns before a reply that stays, and the earlier versions of a turn that was narrowed.
    """
    turns = range(situation.first, situation.turn + 1)
    narrowed = {earlier for turn in turns for earlier in situation.entries[turn].narrows}
    merged = [turn for turn in turns if turn not in narrowed]
    quoted = [turn for turn in situation.entry.request if turn not in merged]
    text = restatement(situation, quoted, beside=merged)
    if not 0 < len(text) <= situation.room:
        return merge(situation, turns)
    return merge(situation, merged).with_text(before=text)
