"""How a user's turn relates to what came before. Where unsure, it refers."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Final

from reorient.ledger.cues import COMMANDS, DIRECTIONS, QUESTION_WORDS
from reorient.ledger.entries import Relation
from reorient.ledger.linear import Features, bucket, load_model, softmax
from reorient.ledger.reply import Reply
from reorient.ledger.utterance import Utterance
from reorient.ledger.words import FUNCTION_WORDS, POINTERS, START, stems_of

LEANING_CUES: Final = frozenset(
    {"refers", "edits", "accepts", "recalls", "versions", "protests", "pastes_error"}
)
_ALWAYS_LEANING: Final = LEANING_CUES - {"accepts"}
_SURE_TO_ADD: Final = 0.6
_CERTAIN_TO_ADD: Final = 0.85
_LIKELY_TO_ADD: Final = 0.4
_SURE_TO_SWITCH: Final = 0.5
_SURE_NOT_TO_ADD: Final = 0.15
_MAY_SWITCH: Final = 0.2
_SHORTEST_SENTENCE: Final = 4
_FACT_WORDS: Final = 20
_CERTAIN_TO_SWITCH: Final = 0.8
_LONG_REPLY_WORDS: Final = 60
_SUBJECTS: Final = frozenset(
    "i im we he she they it its there theres is are has have should must each the my".split()
)
_OPINIONS: Final = stems_of("think guess rather suppose believe prefer fine".split())


@dataclass(slots=True)
class Setting:
    """What a turn is judged against."""

    heard: Reply
    topic: set[str]
    """The stems of the task's turns so far."""
    earlier: list[Utterance]
    """The task's opening and its latest turns."""


@dataclass(slots=True, init=False)
class Judgement:
    relation: Relation
    leans: bool
    """It means nothing without the last reply."""
    unsure: bool
    guessed: bool
    """No cue settled it."""
    unjudged: bool

    def __init__(
        self,
        relation: Relation,
        leans: bool = False,
        unsure: bool = False,
        guessed: bool = False,
        unjudged: bool = False,
    ) -> None:
        self.relation, self.leans, self.unsure, self.guessed = relation, leans, unsure, guessed
        self.unjudged = unjudged


Guess = Callable[[Utterance, Setting], dict[str, float]]
"""The chances of "adds", "refers" and "switches", for a turn that no cue settles."""


def guess_from_words(said: Utterance, setting: Setting) -> dict[str, float]:
    return softmax(load_model("relation").scores(relation_features(said, setting)))


def judge(said: Utterance, setting: Setting, guess: Guess) -> Judgement:
    cues, heard = said.cues, setting.heard
    if said.english is False:
        return _weigh(said, heard, guess(said, setting))
    if "switches" in cues and not cues & {"recalls", "versions", "refers"}:
        return Judgement("switches")
    if "confirms" in cues and "revises" not in cues and not cues & LEANING_CUES - {"refers"}:
        says_more = len(said.stems) >= 3 and not said.is_question
        return Judgement("answers" if heard.asks else "adds" if says_more else "refers", leans=True)
    reports_back = "tried" in cues and heard.is_attempt and heard.form != "working"
    is_wordless = not said.stems and not said.numbers and said.length < 2 and not heard.only_asks
    if not cues.isdisjoint(_ALWAYS_LEANING) or reports_back or is_wordless or not said.length:
        return Judgement("refers", leans=True)
    if "accepts" in cues:
        thanked_and_moved_on = guess(said, setting)["switches"] >= _SURE_TO_SWITCH
        return Judgement("switches") if thanked_and_moved_on else Judgement("refers", leans=True)
    is_short_answer = heard.only_asks and not said.is_question and not _is_sentence(said)
    if ("revises" in cues or "withdraws" in cues) and QUESTION_WORDS.isdisjoint(said.heads):
        if _asks_for_something_else(said, setting):
            return Judgement("switches")
        is_edit = said.is_question and (heard.is_open_ended or "change" in said.heads)
        return Judgement("revises", leans=is_short_answer or is_edit)
    if is_short_answer and not (said.is_request and said.stems):
        return Judgement("answers", leans=True)
    if _asks_for_another(said, setting.earlier[0]) or _fills_same_form(said, setting):
        return Judgement("switches")
    if _asks_at_last(said, setting):
        return Judgement("adds")
    chances = guess(said, setting)
    directs = bool(said.heads) and said.heads[0] in DIRECTIONS
    if directs and (said.length <= _SHORTEST_SENTENCE or chances["switches"] < _CERTAIN_TO_SWITCH):
        chances = {**chances, "adds": chances["adds"] + chances["switches"], "switches": 0.0}
    return _weigh(said, heard, chances)


def _asks_for_something_else(said: Utterance, setting: Setting) -> bool:
    """Such as "never mind, I need a cake recipe"."""
    is_new = len(said.stems - setting.topic) >= 2 and not said.stems & setting.topic
    return is_new and ("tell" in said.words or (said.is_request and bool(_thing_wanted(said))))


def _asks_at_last(said: Utterance, setting: Setting) -> bool:
    """The question to facts that the user gave first."""
    if not said.is_question:
        return False
    is_about_them = bool(said.stems & setting.topic) or not POINTERS.isdisjoint(said.words)
    only_facts = all(e.states_facts and e.numbers and e.length <= _FACT_WORDS for e in setting.earlier)
    return is_about_them and only_facts


def _weigh(said: Utterance, heard: Reply, chances: dict[str, float]) -> Judgement:
    # A follow-up taken for a switch loses nothing, but a missed switch could be merged into the old task.
    if chances["switches"] >= (_MAY_SWITCH if chances["adds"] < _SURE_NOT_TO_ADD else _SURE_TO_SWITCH):
        return Judgement("switches", guessed=True)
    if chances["adds"] < _needed_to_add(said, heard):
        states = not said.is_question and not said.commands
        return Judgement(
            "refers", leans=True, unsure=states or chances["refers"] < _SURE_TO_ADD, guessed=True
        )
    is_bare = said.length == 1 or (heard.asks and said.length == 2)
    return Judgement("answers" if heard.only_asks else "adds", leans=is_bare, guessed=True)


def _needed_to_add(said: Utterance, heard: Reply) -> float:
    if said.is_question:
        return _SURE_TO_ADD if QUESTION_WORDS.isdisjoint(said.heads) else _CERTAIN_TO_ADD
    # A call, a sum or a few lines of code give a plain statement little to lean on.
    is_plain = heard.form in ("call", "code", "working") and not heard.is_work
    return (
        _LIKELY_TO_ADD
        if is_plain and not (said.commands and heard.words > _LONG_REPLY_WORDS)
        else _SURE_TO_ADD
    )


def _is_sentence(said: Utterance) -> bool:
    """Unlike "about 40" or "twice a year, in spring", it says what it is about."""
    if said.length < _SHORTEST_SENTENCE or not said.stems - _OPINIONS:
        return False
    names_subject = said.text[0].isupper() and said.heads[0] not in FUNCTION_WORDS and len(said.stems) >= 3
    return names_subject or not _SUBJECTS.isdisjoint(said.words[:6]) or said.length > 2 * _SHORTEST_SENTENCE


def _fills_same_form(said: Utterance, setting: Setting) -> bool:
    """Examples and batches repeat a label, as in "Review: …", or the very shape of the first."""
    label, colon, _ = said.text[:20].partition(":")
    if colon and label.replace(" ", "").isalpha() and setting.earlier[-1].text.startswith(label + colon):
        return True
    opening = setting.earlier[0]
    if opening.is_request or said.length < 3 or said.heads[:1] == opening.heads[:1]:
        return False
    shape = [_word_class(word) for word in said.words[:6]]
    return not FUNCTION_WORDS.isdisjoint(shape) and shape == [_word_class(word) for word in opening.words[:6]]


def _asks_for_another(said: Utterance, opening: Utterance) -> bool:
    """Such as "I need a cover letter for the bank" after "write a cover letter for the museum"."""
    if not said.is_request or "pairs" in said.cues or len(said.stems - opening.stems) < 2:
        return False
    wanted = _thing_wanted(said)
    return len(said.stems & opening.stems) >= 2 and bool(wanted & _thing_wanted(opening))


def _thing_wanted(said: Utterance) -> frozenset[str]:
    """The stems after an early "a" or "some"."""
    at = next((at for at, word in enumerate(said.words[:10]) if word in ("a", "an", "some")), None)
    return frozenset() if at is None else stems_of(said.words[at + 1 : at + 3])


def relation_features(said: Utterance, setting: Setting) -> Features:
    """Function words and shapes only, so that no weight hangs on a data set's subject matter."""
    words = [_word_class(word) for word in said.words[:40]]
    start = words.index(START) + 1 if START in words else 0
    opening = [*words[start : start + 3], "$", "$", "$"]
    mood = "question" if said.is_question else "command" if opening[0] in ("VERB", "lets") else "statement"
    count = len(said.stems)
    new = [stem for stem in said.stems if stem not in setting.topic]
    shared, echoed = count - len(new), len([stem for stem in new if stem in setting.heard.lowered])
    on_topic = bucket(shared / count, 0.01, 0.25, 0.5) if count else -1
    in_reply = bucket(echoed / count, 0.01, 0.3, 0.6) if count else -1
    known = bucket((shared + echoed) / count, 0.01, 0.25, 0.5, 0.75) if count else -1
    length = bucket(said.length, 3, 5, 8, 12, 18, 30)
    names = [detail.lower() for detail in said.details if detail[0].isalpha()]
    seen = " ".join([earlier.text.lower() for earlier in setting.earlier]) if names else ""
    shape = [
        f"{mood} length {length}",
        f"{mood} topic {on_topic}",
        f"{mood} reply {in_reply}",
        f"{mood} known {known}",
        f"{mood} numbers {bool(said.numbers)}",
        f"known {known} length {length}",
        f"shared {bucket(shared, 1, 2, 3)}",
        f"sentences {bucket(len(said.heads), 2, 3)}",
        f"{mood} after {bucket(len(setting.earlier), 2, 3)}",
        f"{mood} unanswered {setting.heard.only_asks}",
        f"{mood} new names {any(name not in seen for name in names)}",
        f"{mood} new words {bucket(count - shared - echoed, 1, 2, 3, 5)}",
        f"{mood} points back {not POINTERS.isdisjoint(words)}",
        f"{mood} short {said.length <= 6} early {len(setting.earlier) < 4}",
        f"{mood} ends {_ending(said.words[-2:][0])} short {said.length <= 4}",
        f"starts {_ending(said.heads[0]) if said.heads else ''}",
        f"{mood} opening {bucket(setting.earlier[0].length, 8, 16, 30)}",
        *said.cues,
    ]
    return {
        "lead": words[: start - 1],
        "start": [opening[0], " ".join(opening[:2]), " ".join(opening[:3]), "=" + "".join(said.heads[:1])],
        "words": set(words),
        "shape": shape,
    }


def _word_class(word: str) -> str:
    if word in FUNCTION_WORDS or word in QUESTION_WORDS or not word[0].isalnum():
        return word
    return "NUMBER" if word[0].isdigit() else "VERB" if word in COMMANDS else "WORD"


def _ending(word: str) -> str:
    if word in FUNCTION_WORDS or not word.isalpha():
        return "other"
    return "ing" if word.endswith("ing") else "ed" if word.endswith("ed") else "s" * word.endswith("s")
