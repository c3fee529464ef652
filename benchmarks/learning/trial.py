"""Learns from some labelled chats, and scores the judge on others before and after."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks.judgement.__main__ import print_table
from reorient.judge.adapter_file import read_adapter, to_json
from reorient.judge.learned import LearnedJudge
from reorient.logs import scoring
from reorient.logs.labels import FINISHED
from reorient.logs.learn.labelled import LabelledChat
from reorient.logs.learn.learning import auto_engine, learn
from reorient.logs.learn.measuring import MeasuredTurn, catch_gain, measure, measured_rates
from reorient.logs.learn.terminal import spelled_gain, spelled_rate
from reorient.logs.learn.thresholds import LOOSEST, LOWEST, HarmLimit
from reorient.logs.learn.turns import LabelledTurn, labelled_turns
from reorient.settings import Policy

Chat = dict[str, Any]
Results = dict[str, list[MeasuredTurn]]
"""By the name of a row."""

_POLICY = Policy(strict=True)
_LIMIT = HarmLimit(0.02)

_DEFAULTS = "Before, default thresholds"
_RETUNED = "Before, thresholds for 2% from the training chats"
_LEARNED = "The learned file"
_BEFORE_MATCHED = "Before, at 2% of these turns"
_LEARNED_MATCHED = "Learned, at 2% of these turns"
_LATER = "The shipped weights alone"
_LEARNED_LATER = "The learned file over the shipped weights"
_COMPARED_WITH = {_LEARNED: _RETUNED, _LEARNED_MATCHED: _BEFORE_MATCHED, _LEARNED_LATER: _LATER}


def run_trial(
    train: Sequence[Chat], test: Sequence[Chat], base: LearnedJudge, later: LearnedJudge | None = None
) -> Results:
    """`later` stands for the weights of a later release, under which the file is still in use."""
    learned = learn(_labelled(train), base, _POLICY, _LIMIT)
    with TemporaryDirectory() as folder:
        path = Path(folder) / "judge.json"
        path.write_text(to_json(learned.adapter))
        adapter = read_adapter(path)
    judge = adapter.over(base)
    turns = labelled_turns(_labelled(test), auto_engine(_POLICY, base, {}))
    families = {id(chat["messages"][-1]): chat["family"] for chat in test if "family" in chat}
    turns = [
        replace(turn, group=families.get(id(turn.conversation.messages[-1].raw), turn.group))
        for turn in turns
    ]
    rows = {
        _DEFAULTS: (base, {}),
        _RETUNED: (base, learned.retuned.thresholds),
        _LEARNED: (judge, adapter.thresholds_over(base)),
        _BEFORE_MATCHED: (base, _matched_thresholds(base, turns)),
        _LEARNED_MATCHED: (judge, _matched_thresholds(judge, turns)),
    }
    if later:
        rows |= {_LATER: (later, {}), _LEARNED_LATER: (adapter.over(later), adapter.thresholds_over(later))}
    return {name: measure(auto_engine(_POLICY, *row), turns) for name, row in rows.items()}


def print_results(title: str, trials: Sequence[Results]) -> None:
    rows = {name: [turn for trial in trials for turn in trial[name]] for name in trials[0]}
    measures = [scoring.CAUGHT, scoring.FINISHED_RESTATED, scoring.REPLY_MISSING]
    measures += [name for name in measured_rates(rows[_LEARNED]) if name not in scoring.rates([])]
    table = [[title, *measures, "caught, against the row above"]]
    for name, turns in rows.items():
        rates = measured_rates(turns)
        gain = spelled_gain(catch_gain(turns, rows[_COMPARED_WITH[name]])) if name in _COMPARED_WITH else ""
        table.append([name, *(spelled_rate(rates[each]) for each in measures), gain])
    print_table(table)


def _labelled(chats: Sequence[Chat]) -> list[LabelledChat]:
    return [
        LabelledChat(chat["id"], chat["messages"], tuple(chat["labels"]), chat.get("done")) for chat in chats
    ]


def _matched_thresholds(judge: LearnedJudge, turns: Sequence[LabelledTurn]) -> dict[str, float]:
    """The lowest that keep to the limit on the scored turns themselves. They only serve to compare."""
    finished = [turn for turn in turns if turn.label.letter in FINISHED]
    measured = measure(auto_engine(_POLICY, judge, LOOSEST), finished)
    restated = sorted((each.restate for each in measured if each.scored.is_restated), reverse=True)
    allowed = int(_LIMIT.restated * len(finished))
    # A decision's probabilities have three digits.
    threshold = restated[allowed] + 0.001 if len(restated) > allowed else LOWEST
    return dict.fromkeys(("recap", "consolidate", "quote"), threshold)
