"""From a fold to the decision: render the prompt, validate it, and say why."""

from typing import Any

from reorient.dialects.bypass import Bypass
from reorient.dialects.conversation import Conversation, Dialect, estimate_tokens
from reorient.dialects.writing import write
from reorient.engine.decision import Decision
from reorient.engine.fold import Fold
from reorient.engine.rendering import remember, render
from reorient.engine.validator import validate
from reorient.settings import Policy
from reorient.strategies import Flow


def conclude(conversation: Conversation, fold: Fold, dialect: Dialect, policy: Policy) -> Flow[Decision]:
    rendering = yield from render(conversation, fold, policy)
    newest = len(conversation.turns) - 1
    last = rendering.edits[-1] if rendering.edits else None
    step = fold.steps[-1] if fold.steps and fold.steps[-1].turn == newest else None
    reason = fold.reason
    if step and (last is None or last.turn < newest):
        reason = f"{step.plan.action} found nothing to restate, or no room for it."
    elif step and last and last.action != step.plan.action:
        reason = f"The call for {step.plan.action} gave nothing usable, so {last.action} is used."
    if last is None and not rendering.drops_reasoning:
        return unchanged_decision(conversation, fold, reason)

    prompt = rendering.messages
    checked = next((edit.first for edit in rendering.edits if not edit.is_known), newest + 1)
    validate(conversation, fold.entries, prompt, policy.max_added_tokens, checked)
    remember(rendering.edits, conversation)
    acted_at = max(
        [last.turn if last else 0, *[span.stop for span in fold.unbound[-1:] if rendering.drops_reasoning]]
    )
    carried = acted_at < newest or conversation.turns[-1].used_tools
    if last is None:
        reason = "Signed reasoning that was made under a changed prompt is left out."
    elif carried:
        reason = f"The prompt extends the {last.action} of turn {last.turn + 1}."
    sent = {message.position for message in prompt}
    turns = enumerate(conversation.turns, 1)
    return _decision(
        fold,
        write(prompt, conversation.messages, dialect),
        reason,
        action=last.action if last else "drop_reasoning",
        carried=carried,
        added_tokens=estimate_tokens(prompt) - conversation.tokens,
        dropped_replies=tuple(
            [number for number, turn in turns if turn.after and turn.after[0].position not in sent]
        ),
    )


def unchanged_decision(
    conversation: Conversation, fold: Fold, reason: str, bypass: Bypass | None = None
) -> Decision:
    return _decision(fold, as_they_came(conversation), reason, bypass=bypass)


def _decision(fold: Fold, messages: list[Any], reason: str, **other_fields: Any) -> Decision:
    entry = fold.entries[-1]
    judgement = entry.judgement
    probabilities = {
        "open": judgement.relations.open,
        "restart": judgement.relations.restart,
        "restate": judgement.relations.restate,
        "done": judgement.done,
    }
    return Decision(
        messages,
        signals=fold.signals or (),
        reason=reason,
        turn=entry.turn + 1,
        probabilities={name: min(round(value, 3), 1.0) for name, value in probabilities.items()}
        if entry.turn
        else {},
        request_turns=tuple(range(entry.request_start + 1, entry.turn + 2)),
        blocking_tools=entry.blocking_tools,
        **other_fields,
    )


def as_they_came(messages: Any) -> Any:
    if isinstance(messages, Conversation):
        return [message.raw for message in messages.messages]
    return list(messages) if isinstance(messages, list | tuple) else messages
