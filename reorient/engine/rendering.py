"""Turns a fold's steps into the prompt. Until a new step, each prompt extends the one before."""

from collections.abc import Generator, Sequence
from operator import is_not

from msgspec import Struct

from reorient.dialects.conversation import CHARS_PER_TOKEN, Conversation, Message
from reorient.engine.fold import Fold
from reorient.engine.known_edit import KnownEdit
from reorient.engine.plans import Plan, Scope
from reorient.engine.steps import Step, undo_from
from reorient.settings import Policy
from reorient.strategies import Flow, Prompt, Situation


class Edit(Struct, frozen=True):
    """What one step did: `messages` stand in place of the client's at `positions`."""

    step: Step
    first: int
    action: str
    positions: range
    messages: Sequence[Message]
    added: int
    """The characters that it and the edits before it add."""
    room: int
    is_known: bool = False
    """It has passed the validator at an earlier request."""

    @property
    def turn(self) -> int:
        return self.step.turn


class Rendering(Struct, frozen=True):
    messages: list[Message]
    edits: Sequence[Edit]
    drops_reasoning: bool


def render(conversation: Conversation, fold: Fold, policy: Policy) -> Flow[Rendering]:
    edits: list[Edit] = []
    unbound = fold.unbound
    for step in fold.steps:
        edit = yield from _make_edit(conversation, fold, policy, edits, step, step.plan)
        if edit is None and step.fallback:
            edit = yield from _make_edit(conversation, fold, policy, edits, step, step.fallback)
        if edit and edit.messages:
            # Only a fallback can reach further back than the fold has allowed for.
            altered = undo_from(edits, edit.first)
            if altered < step.first:
                unbound = (*unbound, range(altered, step.turn))
            edits.append(edit)
    messages: list[Message] = []
    taken = 0
    for edit in edits:
        messages += [*conversation.messages[taken : edit.positions.start], *edit.messages]
        taken = edit.positions.stop
    messages += conversation.messages[taken:]
    without = _without_unbound_reasoning(conversation, messages, unbound)
    return Rendering(without, edits, without is not messages)


def remember(edits: Sequence[Edit], conversation: Conversation) -> None:
    """Keep the edits of a prompt that has passed the validator."""
    for edit in edits:
        if not edit.is_known and edit.step.plan.is_repeatable:
            history = conversation.messages[edit.positions.start : edit.positions.stop]
            edit.step.known = KnownEdit.of(edit.messages, history, edit.room) or edit.step.known


def _make_edit(
    conversation: Conversation, fold: Fold, policy: Policy, earlier: Sequence[Edit], step: Step, plan: Plan
) -> Flow[Edit | None]:
    """None where the strategy failed; an edit without messages where it chose to change nothing."""
    turns, first = conversation.turns, plan.first_turn(fold.entries[step.turn])
    start = 0 if plan.scope is Scope.EVERYTHING else turns[first].start
    positions = range(start, turns[step.turn].user.position + 1)
    history = conversation.messages[positions.start : positions.stop]
    added = next((edit.added for edit in reversed(earlier) if edit.turn < first), 0)
    room = policy.max_added_tokens * CHARS_PER_TOKEN - max(added, 0)
    result: Prompt = step.known.repeat(history, room) if step.known else None
    is_known = result is not None
    if not is_known:
        replayed = step.turn < len(turns) - 1 or turns[step.turn].used_tools
        situation = Situation(
            conversation, fold.entries, step.turn, first, list(history), policy, room, replayed
        )
        outcome = plan.strategy(situation)
        result = (yield from outcome) if isinstance(outcome, Generator) else outcome
    if result is None:
        return None
    if len(result) == len(history) and not any(map(is_not, result, history)):
        return Edit(step, first, plan.action, positions, (), added, room)
    added = max(added, 0) + _size(result) - _size(history)
    return Edit(step, first, plan.action, positions, result, added, room, is_known)


def _without_unbound_reasoning(
    conversation: Conversation, messages: list[Message], unbound: Sequence[range]
) -> list[Message]:
    """The same list where no reasoning has to go."""
    if not unbound or not any(message.signed for message in messages):
        return messages
    turns = conversation.turns
    doomed = {message.position for span in unbound for turn in span for message in turns[turn].after}
    if not any(message.signed and message.position in doomed for message in messages):
        return messages
    return [message.without_reasoning() if message.position in doomed else message for message in messages]


def _size(messages: Sequence[Message]) -> int:
    return sum([len(message.text) for message in messages])
