"""Text as words. It runs on every message, so it leans on string methods and avoids patterns."""

import re
import string
from collections.abc import Iterable
from typing import Final

START: Final = "^"
END: Final = "$"
"""Markers in a list of words: a sentence's real start, and the end of the text."""

_LONGEST_READ: Final = 40_000
_PUNCTUATION: Final = string.punctuation.replace("'", "").encode()
_TO_SPACES: Final = bytes.maketrans(_PUNCTUATION, b" " * len(_PUNCTUATION))
# A pattern that opens with a few plain characters is tried only where one of them stands.
_SENTENCE_END: Final = re.compile(
    r"[.!?:;\n](?:(?<=\n)|(?<!\b[MmDd][rs]\.)(?<!\b[Mm]rs\.)(?<!\be\.g\.)(?<!\bvs\.)\s)"
)
_NAME: Final = re.compile(r"[A-Z](?<=[a-z,] .)\w{2,40}")
_NUMBER: Final = re.compile(r"\d\d*(?:[.,]\d+)*")
_ASCII_NUMBER: Final = re.compile(_NUMBER.pattern, re.ASCII)

NOTHING: Final[frozenset[str]] = frozenset()
"""Each empty set takes 216 bytes, and the engine remembers thousands of turns."""
FUNCTION_WORDS: Final = frozenset(
    """a about above actually after again against all already also always am an and another any anything
    are arent around as at back be because been before being below between both but by can cannot cant could
    did didnt do does doesnt doing dont down during each either else even ever every few for from further get
    gets give go going got had has hasnt have havent having he hello her here heres hers hes hey hi him his
    how however i id if ill im in instead into is isnt it its itself ive just know let lets like many may
    maybe me might more most much must my myself need needs neither never next no nor not nothing now of off
    oh ok okay on once one ones only or other others our out over own per please really same shall she shes
    should shouldnt since so some something still such sure than thank thanks that thats the their them then
    there theres these they theyre this those though through to too under until up upon us very want was
    wasnt way we well were weve what whats when where whether which while who whom whose why will with
    within without wont would yeah yes yet you youd youll your youre yours youve""".split()
)
POINTERS: Final = frozenset("it its this that these those them they their he she his her each both".split())
_LEAD_INS: Final = frozenset(
    """actually ah also alright additionally and but finally first hey hi hmm just kindly lastly next now
    oh ok okay please plus right so then um wait well""".split()
)
_MODALS: Final = frozenset("can could would will".split())


def clip(text: str, limit: int = _LONGEST_READ) -> str:
    """The two ends of a very long text; its middle tells us nothing more."""
    return text if len(text) <= limit else f"{text[: limit // 2]}\n{text[-limit // 2 :]}"


def split_words(lowered: str) -> list[str]:
    """Words without punctuation or apostrophes: "don't" becomes "dont"."""
    if not lowered.isascii():
        lowered = lowered.replace("’", "'")
        for mark in "“”‘—–…¿¡":
            lowered = lowered.replace(mark, " ")
    return lowered.replace("'", "").encode("utf-8", "replace").translate(_TO_SPACES).decode().split()


def split_sentences(text: str) -> list[str]:
    sentences, start = [], 0
    for found in _SENTENCE_END.finditer(text):
        end = found.end()
        sentences.append(text[start : end - 1])
        start = end
    sentences.append(text[start:])
    return [sentence for sentence in sentences if sentence and not sentence.isspace()]


def mark_words(lowered: str) -> list[str]:
    """Words, with START where each sentence gets going: "ok, now can you add" has one before "add"."""
    marked: list[str] = []
    for sentence in split_sentences(lowered):
        words = split_words(sentence)
        at = 0
        while at < len(words):
            if words[at] in _LEAD_INS:
                at += 1
            elif words[at] in _MODALS and words[at + 1 : at + 2] in (["you"], ["u"], ["we"]):
                at += 2
            else:
                break
        words.insert(at, START)
        marked += words
    marked.append(END)
    return marked


def stems_of(words: Iterable[str]) -> frozenset[str]:
    """Content words, cut so that "pizza" and "pizzas" meet. Each stem is a prefix of its word."""
    content = [word for word in words if len(word) > 2 and word not in FUNCTION_WORDS and word[0].isalpha()]
    return frozenset([stem for word in content if (stem := word.rstrip("s")[:5])])


def starts_a_word(stem: str, lowered: str) -> bool:
    """Also after a line break, a quotation mark or Markdown's stars."""
    at = lowered.find(stem)
    while at > 0 and lowered[at - 1].isalnum():
        at = lowered.find(stem, at + 1)
    return at >= 0


def numbers_in(text: str) -> frozenset[str]:
    found = (_ASCII_NUMBER if text.isascii() else _NUMBER).findall(text)
    return frozenset([number.replace(",", "") for number in found]) if found else NOTHING


def names_in(text: str) -> tuple[str, ...]:
    """Words with a capital inside a sentence, once each."""
    names = _NAME.findall(text)
    return tuple(dict.fromkeys(names) if len(names) > 1 else names)


def overlap(first: frozenset[str] | set[str], second: frozenset[str] | set[str]) -> float:
    """Jaccard's index."""
    shared = len(first & second)
    return shared / (len(first) + len(second) - shared) if shared else 0.0


def excerpt(text: str, limit: int = 60) -> str:
    """A short quotation on one line, for evidence."""
    line = " ".join(text[: limit * 4].split())
    return f"“{line}”" if len(line) <= limit else f"“{line[: limit - 1]}…”"
