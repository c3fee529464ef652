"""Whether a request that a model wrote holds what the user asked for, and no more."""

import re
from collections import Counter
from collections.abc import Sequence

from reorient.ledger import Entry
from reorient.ledger.details import numbers_in

_LEAST_KEPT = 0.4
"""The share of the keywords that it must keep; a refusal or an answer keeps fewer."""
_WORD = re.compile(r"\w+")
_SUBJECT = re.compile(
    r"\A(?!(?:It|He|She|Th\w+|What|Who|Where|How|Which|Each|One|Every\w*)\b)"
    r"([A-Z]\w+)(?:['’]s| is| has| was)\b"
)
_CODE_SPAN = re.compile(r"`+([^`]+)`")
_LIST_MARK = re.compile(r"^ *\d\d?[.)] ", re.MULTILINE)
_LONE_NUMBER = re.compile(r"(?<![A-Za-z\d_.,-])\d[\d.,]*+(?![A-Za-z_])")
_NUMBER_WORDS = {
    word: str(number)
    for number, word in enumerate(
        """two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen
        seventeen eighteen nineteen twenty""".split(),
        start=2,
    )
}
_NEGATIONS = frozenset(
    """no not never none nothing nobody neither nor without avoid except exclude excluding cannot cant dont
    doesnt didnt isnt arent wasnt wont shouldnt mustnt""".split()
)


def is_faithful(text: str, request: Sequence[Entry]) -> bool:
    """It keeps every number, name, code span and negation, but for those that a later turn changed."""
    lowered = text.lower()
    if not text.strip() or len(text) > 2 * sum([len(entry.user_turn.text) + 12 for entry in request]) + 200:
        return False
    keywords = {keyword for entry in request if not entry.corrects for keyword in entry.judgement.keywords}
    if sum(keyword in lowered for keyword in keywords) < _LEAST_KEPT * len(keywords):
        return False
    # Each correction excuses one earlier turn, and need not repeat that turn's values itself.
    unexcused: list[Entry] = []
    for entry in request:
        if entry.corrects:
            old = {detail for earlier in unexcused[-1:] for detail in earlier.user_turn.details}
            if any(not _has_detail(text, detail) for detail in entry.user_turn.details if detail not in old):
                return False
            unexcused = unexcused[:-1]
        elif not _keeps_turn(text, entry):
            unexcused.append(entry)
    return not unexcused


def invents_number(text: str, turns: Sequence[Entry]) -> bool:
    """A model that works the request out would pass its result off as the user's."""
    given = " ".join([entry.user_turn.text for entry in turns])
    spelled = {_NUMBER_WORDS[word] for word in _words(given) if word in _NUMBER_WORDS}
    stated = numbers_in(" ".join(_LONE_NUMBER.findall(_LIST_MARK.sub("", text))))
    return not stated <= {"1", *spelled, *numbers_in(given)}


def _keeps_turn(text: str, entry: Entry) -> bool:
    turn, words = entry.user_turn, Counter(_words(text))
    own_words = _words(turn.text)
    names = [name.lower() for name in _SUBJECT.findall(turn.text)] + ["json"] * ("json" in own_words)
    if not all(_has_detail(text, detail) for detail in (*turn.details, *names)):
        return False
    if any(
        word not in words and not _has_detail(text, _NUMBER_WORDS[word])
        for word in own_words
        if word in _NUMBER_WORDS
    ):
        return False
    if any(span.strip() not in text for span in _CODE_SPAN.findall(turn.text)):
        return False
    negated = [_negated(own_words, at, entry) for at, word in enumerate(own_words) if word in _NEGATIONS]
    return sum(words[word] for word in _NEGATIONS) >= len(negated) and all(
        each in text.lower() for each in negated
    )


def _has_detail(text: str, detail: str) -> bool:
    return detail in numbers_in(text) if detail[0].isdigit() else detail in text.lower()


def _words(text: str) -> list[str]:
    return _WORD.findall(text.lower().replace("'", "").replace("’", ""))


def _negated(words: Sequence[str], at: int, entry: Entry) -> str:
    """The last keyword close behind a negation: "onion" in "do not use onions"."""
    following = [word[:5] for word in words[at + 1 : at + 4] if word[:5] in entry.judgement.keywords]
    return following[-1] if following else ""
