"""What the judge says of a few fixed chats. A test compares it with what it said when it was fitted."""

from pathlib import Path

from reorient.judge import Judge, Question
from training.notation import read_chats
from training.sources import labelled_chat

CHATS = Path(__file__).with_name("probe_chats.txt")
EXPECTED = Path(__file__).with_name("probe.json")


def probe(judge: Judge) -> list[list[float]]:
    """For each turn, its probabilities, and then every input of the networks."""
    rows = []
    for chat in map(labelled_chat, read_chats(CHATS)):
        [judgements] = judge.judge([Question(judge.read_system(chat.system), [], chat.replies, chat.turns)])
        for found in judgements:
            numbers = *found.relations, found.done, found.corrects, found.goes_back, *found.notes.scores
            rows.append([round(float(number), 3) for number in numbers])
    return rows
