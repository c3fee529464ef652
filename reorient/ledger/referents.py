"""Which replies a turn leans on."""

import re
from collections.abc import Sequence
from typing import Final

from reorient.ledger.entries import BUILDING, Ledger, Task
from reorient.ledger.relations import Judgement
from reorient.ledger.reply import Reply
from reorient.ledger.utterance import Utterance
from reorient.ledger.words import POINTERS, clip, names_in, starts_a_word, stems_of

_REPLIES_IN_MIND: Final = 12
_QUOTATION: Final = re.compile(r"[\"“`]([^\"“”`\n]{8,200})[\"”`]")
_TELLING_STEM: Final = 4
_STEER_WORDS: Final = 8
_FRAGMENT_WORDS: Final = 5
_STATING: Final = frozenset("is are was were has have had should must will the".split())
_NODS: Final = ("", "ok", "okay", "sure", "noted", "got it", "understood")


def find_referents(
    said: Utterance, judgement: Judgement, task: Task, ledger: Ledger, heard: Reply, topic: set[str]
) -> Sequence[int]:
    """`task` is the one that the turn belongs to or leaves, and `ledger` ends with the turn before."""
    number, latest = len(ledger.entries), task.request[-1]
    resumed = task.opening != ledger.task.opening
    cues = said.cues
    if "recalls" in cues or (not resumed and ("versions" in cues or "goes_back" in cues)):
        return range(number)
    if judgement.unjudged or (said.english is False and judgement.leans):
        return range(number)
    # These are the replies that a restart has left out, or is about to.
    doubtful = [*task.stale[-_REPLIES_IN_MIND:], *([] if task.work is None else [task.work])]
    replies = {turn: ledger.reply_to(turn) for turn in doubtful}
    replies[latest] = ledger.reply_to(latest) if resumed else heard
    ideas = {turn: reply for turn, reply in replies.items() if reply.is_open_ended}
    # People have endless ways to go back to a draft or an idea, so any hint is enough to keep them all.
    is_clear = judgement.relation in BUILDING or not judgement.guessed
    earlier = [reply for turn, reply in ideas.items() if turn != latest]
    if earlier and ("looks_back" in cues or not is_clear):
        return range(number)
    if any(reply.is_draft for reply in earlier) and _has_read_a_draft(task, ledger):
        return range(number)
    borrowed = [stem for stem in said.stems if stem not in topic and len(stem) >= _TELLING_STEM]
    if ideas and not resumed and _picks_from_older(borrowed, ledger, heard):
        return range(number)
    if not resumed and any(
        _names_steer(said, ledger, turn) for turn in task.open_turns[-_REPLIES_IN_MIND:-1]
    ):
        return range(number)
    quotations = [quoted.lower() for quoted in _QUOTATION.findall(said.text)[:4]] if judgement.leans else []
    found = {turn for turn, reply in replies.items() if any(quoted in reply.lowered for quoted in quotations)}
    found |= {turn for turn, reply in ideas.items() if _borrows(borrowed, reply)}
    is_empty = judgement.guessed and replies[latest].lowered.strip(" .!") in _NODS
    if (judgement.leans and not is_empty) or (latest in ideas and "looks_back" in cues):
        found.add(latest)
    if not task.writes:
        found |= {turn for turn, reply in ideas.items() if _takes_up(said, reply, topic, turn == latest)}
    return tuple(sorted(found))


def _picks_from_older(stems: Sequence[str], ledger: Ledger, heard: Reply) -> bool:
    """Also the replies that stay anyway: whoever picks from an older one is moving between versions."""
    number = len(ledger.entries)
    older = [ledger.reply_to(turn) for turn in range(max(0, number - _REPLIES_IN_MIND), number - 1)]
    picked = [stem for stem in stems if stem not in heard.lowered]
    return any(reply.is_open_ended and _borrows(picked, reply) for reply in older)


def _takes_up(said: Utterance, idea: Reply, topic: set[str], is_latest: bool) -> bool:
    """The reply proposed something by a name that the user had not given, and the turn speaks of that."""
    if idea.form != "short":
        return False
    proposed = stems_of([name.lower() for name in names_in(clip(idea.text))]) - topic
    # "It must be cheap" describes what is wanted, not what was proposed.
    points = is_latest and not POINTERS.isdisjoint(said.words) and "requires" not in said.cues
    return bool(proposed) and (points or not proposed.isdisjoint(said.stems))


def _borrows(stems: Sequence[str], reply: Reply) -> bool:
    """The turn names something that the reply brought up. Code is full of words that anyone might use."""
    return reply.form != "code" and any(starts_a_word(stem, reply.lowered) for stem in stems)


def _names_steer(said: Utterance, ledger: Ledger, turn: int) -> bool:
    """People call a draft by the word that led to it: "the formal one", after "more formal"."""
    steer = ledger.entries[turn]
    if steer.said.length > _STEER_WORDS or turn == steer.task.opening:
        return False
    # Outside a piece of writing, facts and figures are details, which share words all the time.
    is_fact = steer.said.length > _FRAGMENT_WORDS or not _STATING.isdisjoint(steer.said.words)
    if not steer.task.writes and (is_fact or steer.said.numbers):
        return False
    return not said.stems.isdisjoint(steer.fresh_stems) and ledger.reply_to(turn).is_draft


def _has_read_a_draft(task: Task, ledger: Ledger) -> bool:
    """Whoever has talked about one draft is choosing among them, and no longer only giving details."""
    recent = [ledger.entries[turn] for turn in task.open_turns[-_REPLIES_IN_MIND:]]
    return any(e.relation == "refers" and e.heard and e.heard.is_draft for e in recent)
