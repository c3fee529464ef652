"""Writes the ledger, one turn at a time, at a cost that does not grow with the conversation."""

from collections import deque
from collections.abc import Sequence

from reorient.constraints import Rule
from reorient.constraints.in_force import may_repeat_action, rules_after
from reorient.dialects.conversation import Turn
from reorient.judge import LIKELY, Judge, Judgement, Question
from reorient.ledger import safety
from reorient.ledger.assistant_reply import AssistantReply
from reorient.ledger.entries import Entry
from reorient.ledger.resending import likeness
from reorient.ledger.revisions import find_changes
from reorient.ledger.scene import Scene
from reorient.ledger.user_turn import UserTurn, read_user_turn
from reorient.prices import message_tokens
from reorient.settings import Policy

LONGEST_REQUEST = 48
"""After this many turns, a request's earlier ones are settled: they stay as they are."""

_JUDGED_AT_ONCE = 16
"""More would save little time, and the time limit is checked only in between."""
_LONGEST_RULE_TEXT = 8000
_SURELY_MIDWAY = 0.05
_MAY_BE_MIDWAY = 0.1


class LedgerBuilder:
    def __init__(
        self, policy: Policy, judge: Judge, scene: Scene, turns: Sequence[Turn], entries: Sequence[Entry]
    ) -> None:
        """`entries` are those of the first of `turns`."""
        self.policy, self.judge, self.scene, self.turns = policy, judge, scene, turns
        self.entries = list(entries)
        self._judgements = [entry.judgement for entry in entries]
        self._asked: deque[tuple[UserTurn, str]] = deque()

    def question(self) -> Question:
        """The next turns that lack a judgement. Give the judge's answer to `take`."""
        first, delimiters = len(self._judgements), self.policy.context_delimiters
        numbers = range(first, min(first + _JUDGED_AT_ONCE, len(self.turns)))
        self._asked = deque([read_user_turn(self.turns[number], delimiters) for number in numbers])
        replies = [self.turns[number - 1].reply if number else "" for number in numbers]
        return Question(self.scene.system, self._judgements, replies, [typed for _, typed in self._asked])

    def take(self, judgements: Sequence[Judgement]) -> None:
        self._judgements += judgements

    def add(self) -> Entry:
        """Enter the first turn that the ledger lacks."""
        number, turns = len(self.entries), self.turns
        if number == len(self._judgements):
            self.take(*self.judge.judge([self.question()]))
        (user_turn, typed), judgement = self._asked.popleft(), self._judgements[number]
        typed = typed if len(typed) <= _LONGEST_RULE_TEXT else user_turn.text
        if number:
            entry = self._later_entry(turns[number - 1], turns[number], user_turn, typed, judgement)
        else:
            entry = self._first_entry(user_turn, typed, judgement)
        self.entries.append(entry)
        return entry

    def _first_entry(self, user_turn: UserTurn, typed: str, judgement: Judgement) -> Entry:
        return Entry(
            turn=0,
            user_turn=user_turn,
            previous_reply=None,
            judgement=judgement,
            request_start=0,
            closed_until=0,
            droppable_from=0,
            quotable_from=0,
            saw_documents=self.scene.has_documents or not user_turn.is_plain,
            blocking_tools=(),
            rules=rules_after((), typed, opens=True)[0],
            changes=(),
            narrows=(),
        )

    def _later_entry(
        self, answered: Turn, turn: Turn, user_turn: UserTurn, typed: str, judgement: Judgement
    ) -> Entry:
        previous, number = self.entries[-1], len(self.entries)
        reply = AssistantReply(answered.reply, judgement.reply_kind, sum(map(message_tokens, answered.after)))
        used_tools, with_effect = safety.tools_used(answered, self.policy.read_only_tools)
        carried_out = bool(with_effect) or self._reports_done(reply, judgement)

        start = max(judgement.request_start, previous.request_start)
        if carried_out or number - start >= LONGEST_REQUEST:
            start = number
        request = self.entries[start:]
        saw_documents = previous.saw_documents or used_tools or not user_turn.is_plain

        narrows, is_resent = _earlier_versions(user_turn, request)
        may_merge = bool(request) and not (used_tools or is_resent)
        may_merge = may_merge and self._may_merge(answered, turn, user_turn, request)
        may_drop = may_merge and self._may_drop(reply, judgement, request)
        # An app may put its documents into the newest message alone, so earlier replies saw others.
        may_quote = may_merge and not saw_documents

        in_force = self._rules_carried(previous, goes_on=bool(request), carried_out=carried_out)
        rules, ended = rules_after(in_force, typed, opens=judgement.relations.starts_new >= LIKELY)
        changes = (*previous.changes, *find_changes(user_turn, judgement, request, ended)) if request else ()
        return Entry(
            turn=number,
            user_turn=user_turn,
            previous_reply=reply,
            judgement=judgement,
            request_start=start,
            closed_until=number if carried_out else previous.closed_until,
            droppable_from=previous.droppable_from if may_drop else number,
            quotable_from=previous.quotable_from if may_quote else number,
            saw_documents=saw_documents,
            blocking_tools=with_effect if judgement.relations.open >= LIKELY else (),
            rules=rules,
            changes=changes,
            narrows=narrows,
        )

    def _reports_done(self, reply: AssistantReply, judgement: Judgement) -> bool:
        is_marked = any(marker in reply.text for marker in self.policy.done_markers)
        return is_marked or judgement.done >= self.policy.thresholds.done

    def _may_merge(self, answered: Turn, turn: Turn, user_turn: UserTurn, request: Sequence[Entry]) -> bool:
        """Whether the turn may join the one before, with the reply between them taken from its place."""
        if not safety.is_plain_reply(answered):
            return False
        if safety.holds_system_message(answered) or safety.holds_system_message(turn):
            return False
        return user_turn.media + sum([entry.user_turn.media for entry in request]) <= safety.MOST_MERGED_MEDIA

    def _may_drop(self, reply: AssistantReply, judgement: Judgement, request: Sequence[Entry]) -> bool:
        relations = judgement.relations
        if relations.edits + relations.follows_up + relations.chats >= LIKELY:
            return False
        if request[0].turn == 0 and self._has_lost_its_start():
            return False
        return not safety.gives_its_word(reply.text, (entry.user_turn.text for entry in request))

    def _has_lost_its_start(self) -> bool:
        """Under a sliding window, only the replies still hold what the first turns asked for."""
        least = _MAY_BE_MIDWAY if self.scene.has_greeting else _SURELY_MIDWAY
        return self.scene.lost_start or self.entries[0].judgement.opens < least

    def _rules_carried(self, previous: Entry, *, goes_on: bool, carried_out: bool) -> tuple[Rule, ...]:
        if goes_on or not previous.rules:
            return previous.rules
        standing = [rule for rule in previous.rules if rule.standing]
        if not carried_out:
            return tuple(standing)
        served = [entry.user_turn.text for entry in self.entries[previous.request_start :]]
        return tuple(
            rule
            for rule in standing
            if not (may_repeat_action(rule) and any(rule.source in text for text in served))
        )


def _earlier_versions(turn: UserTurn, request: Sequence[Entry]) -> tuple[tuple[int, ...], bool]:
    """The turns that this one narrows, and whether it sends one again in any other way."""
    narrows = []
    for entry in (*request[:1], *request[1:][-1:]):
        found = likeness(turn.words, entry.user_turn.words, opens_request=entry is request[0])
        # A quotation holds nothing but the user's own words.
        if found == "narrowed" and entry.user_turn.is_plain:
            narrows.append(entry.turn)
        elif found != "different":
            return (), True
    return tuple(narrows), False
