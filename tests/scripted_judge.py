"""A judge that says what a test tells it to, so that tests of logic do not depend on the shipped weights."""

from dataclasses import dataclass, field

import pytest
from msgspec import structs

from reorient import api
from reorient.engine import engine
from reorient.judge import LABELS, Question, Relations, load_judge

SHIPPED, _ = load_judge()

STOCK_LABELS = {
    "Make it shorter.": "E",
    "Why do you say that?": "F",
    "Thanks!": "G",
    "What is the capital of Peru?": "N",
    "What will the workshop cost in total?": "N",
    "How many apples does Mia have left?": "N",
    "Now describe a lake.": "N",
}


@dataclass
class ScriptedJudge:
    """`labels` gives a turn's `Relations`, or its label as in training/README.md. Any other turn adds."""

    labels: dict = field(default_factory=dict)
    done: tuple = ()
    """The replies that report something as carried out."""
    judged: list = field(default_factory=list)

    def read_system(self, text):
        return None

    def judge(self, questions):
        return list(map(self._answer, questions))

    def _answer(self, question):
        earlier = list(question.earlier[-1:])
        for number, texts in enumerate(
            zip(question.replies, question.turns, strict=True), len(question.earlier)
        ):
            earlier.append(self._judgement(number, earlier, *texts))
        return earlier[-len(question.turns) :]

    def _judgement(self, number, earlier, reply, turn):
        self.judged.append(turn)
        label = self.labels.get(turn, "A" if earlier else "N")
        relations, marks = (label, "") if isinstance(label, Relations) else (_sure_of(label[0]), label[1:])
        return structs.replace(
            SHIPPED.judge([Question(SHIPPED.read_system(""), [], [""], [turn])])[0][0],
            relations=relations,
            request_start=earlier[-1].request_start if earlier and relations.open >= 0.5 else number,
            done=float(reply in self.done),
            reply_kind=self.reply_kind(reply),
            corrects=float("c" in marks),
            goes_back=float("b" in marks),
            opens=float(relations.starts_new >= 0.5),
        )

    def reply_kind(self, reply):
        if not reply:
            return "missing"
        return "clarification" if reply.endswith("?") else "answer_attempt"


def _sure_of(letter):
    return Relations(*(float(letter == each) for each in LABELS))


@pytest.fixture(scope="module", autouse=True)
def scripted_judge():
    """Every engine that this process makes gets a `ScriptedJudge` with the stock labels."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(engine, "load_judge", lambda *_, **__: (ScriptedJudge(STOCK_LABELS), {}))
        # `prepare` keeps its engines.
        patch.setattr(api, "_engine_for", api._engine_for.__wrapped__)
        yield
