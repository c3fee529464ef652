"""The last reply breaks a rule or a ban that the user set, or drops what an earlier attempt had."""

import re

from reorient.constraints import Rule
from reorient.detectors.signal import Signal, excerpt
from reorient.ledger import AssistantReply, Entry, Ledger

_RECENT_TURNS = 12
_DENIAL = re.compile(
    r"\b(?:no|not|without|avoid\w*|instead|free|skip\w*|omit\w*|exclud\w*|remov\w*)\b|n['’]t"
)


def detect(ledger: Ledger) -> Signal | None:
    reply = ledger.reply_to(ledger.newest.turn - 1)
    if not reply.text:
        return None
    if broken := broken_rule(ledger):
        rule, breach = broken
        return Signal("drift", 0.9, f"The last reply breaks {excerpt(rule.source)}: {breach}.")
    if not reply.is_attempt or not ledger.newest.continues:
        return None
    changed = {change.turn for change in ledger.newest.changes}
    turns = ledger.newest.request[-_RECENT_TURNS:-1]
    requirements = [ledger.entries[turn] for turn in turns if turn not in changed]
    return _broken_ban(requirements, reply) or _dropped_detail(ledger, requirements, reply)


def broken_rule(ledger: Ledger) -> tuple[Rule, str] | None:
    """A rule that still holds and that the last reply broke, and how it did."""
    reply = ledger.reply_to(ledger.newest.turn - 1)
    for rule in ledger.entries[-2].rules:
        # A question back to the user is not the piece that a one-off rule was about.
        applies = rule in ledger.newest.rules and (rule.standing or not reply.only_asks)
        if applies and reply.text and (breach := rule.breach(reply.text)):
            return rule, breach
    return None


def _broken_ban(requirements: list[Entry], reply: AssistantReply) -> Signal | None:
    """A ban on a thing, as in "do not use mushrooms", which a reply may still name in order to deny it."""
    for entry in requirements:
        for banned in entry.user_turn.bans:
            thing = banned.lower().rstrip(".)")
            at = _first_mention(thing, reply.lowered)
            if at >= 0 and not _DENIAL.search(reply.lowered, max(0, at - 40), at + len(thing) + 8):
                evidence = f"The last reply has {excerpt(banned)}, which turn {entry.turn + 1} bans."
                return Signal("drift", 0.7, evidence)
    return None


def _first_mention(thing: str, lowered: str) -> int:
    """As a whole word, singular or plural: "ham" is neither in "graham" nor in "hammer"."""
    singular = thing.removesuffix("s")
    if not singular or singular not in lowered:
        return -1
    ending = "" if thing.endswith("(") else r"(?:s|s?es)?(?!\w)"
    found = re.search(rf"(?<!\w){re.escape(singular)}{ending}", lowered)
    return found.start() if found else -1


def _dropped_detail(ledger: Ledger, requirements: list[Entry], reply: AssistantReply) -> Signal | None:
    answered, attempts = ledger.entries[-2], ledger.attempts()
    # A correction or an edit is meant to drop something, and a far shorter reply drops much on purpose.
    if len(attempts) < 2 or not answered.builds or answered.corrects:
        return None
    before = ledger.reply_to(attempts[-2])
    if 3 * len(reply.text) < len(before.text):
        return None
    # Without separators, so that "1200" is found in "1,200".
    then, now = before.lowered.replace(",", ""), reply.lowered.replace(",", "")
    for entry in requirements:
        for detail in entry.user_turn.details if entry is not answered else ():
            if detail in then and detail not in now:
                evidence = f"{excerpt(detail)} from turn {entry.turn + 1} is gone from the last answer."
                return Signal("drift", 0.6, evidence)
    return None
