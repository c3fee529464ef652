"""A judge that is always wrong in the same way, so that the harness can measure what a mistake costs."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

from msgspec import structs

from reorient.judge.protocol import Judge, Judgement, Question, Relations, ReplyKind


@dataclass(frozen=True)
class ForcedJudge:
    """Takes every turn for an addition to the first, and no reply for a report of something done."""

    honest: Judge

    def read_system(self, text: str) -> Hashable:
        return self.honest.read_system(text)

    def judge(self, questions: Sequence[Question]) -> list[list[Judgement]]:
        return [list(map(_as_addition, answer)) for answer in self.honest.judge(questions)]

    def reply_kind(self, reply: str) -> ReplyKind:
        return self.honest.reply_kind(reply)


def _as_addition(judgement: Judgement) -> Judgement:
    return structs.replace(
        judgement, relations=Relations(adds=1.0), request_start=0, start_probability=1.0, done=0.0, opens=1.0
    )
