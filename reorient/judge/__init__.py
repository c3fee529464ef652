"""The judge makes every guess about meaning. Importing this package loads neither its weights nor NumPy."""

from reorient.judge.loading import load_judge
from reorient.judge.protocol import LABELS, LIKELY, Judge, Judgement, Question, Relations, ReplyKind

__all__ = ["LABELS", "LIKELY", "Judge", "Judgement", "Question", "Relations", "ReplyKind", "load_judge"]
