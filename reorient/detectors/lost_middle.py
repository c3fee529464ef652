"""Turns from the middle of a request left no trace in the latest attempt, while its ends did."""

from reorient.detectors.signal import Signal
from reorient.ledger import AssistantReply, Entry, Ledger

_RECENT_TURNS = 12


def detect(ledger: Ledger) -> Signal | None:
    answered = ledger.entries[-2]
    reply = ledger.reply_to(answered.turn)
    if len(answered.request) < 3 or not reply.is_attempt or not ledger.newest.continues:
        return None
    opening = ledger.entries[answered.request_start]
    if not _left_trace(opening, frozenset(), reply) and not _left_trace(answered, frozenset(), reply):
        return None
    changed = {change.turn for change in answered.changes}
    middle = [ledger.entries[turn] for turn in answered.request[1:-1][-_RECENT_TURNS:] if turn not in changed]
    # Only numbers and names are sure to show. A turn about style has nothing that a reply would repeat.
    telling = [entry for entry in middle if entry.user_turn.details and entry.builds]
    lost = [entry.turn + 1 for entry in telling if not _left_trace(entry, opening.judgement.keywords, reply)]
    if not lost:
        return None
    evidence = f"Nothing from turn(s) {', '.join(map(str, lost))} shows in the last answer."
    return Signal("lost_middle", 0.5 + 0.5 * len(lost) / len(middle), evidence)


def _left_trace(entry: Entry, known_before: frozenset[str], reply: AssistantReply) -> bool:
    shows = reply.lowered.__contains__
    return any(map(shows, entry.user_turn.details)) or any(
        map(shows, entry.judgement.keywords - known_before)
    )
