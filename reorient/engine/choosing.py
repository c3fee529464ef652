"""The policy: from probabilities, signals and the price of a lost cache to an action."""

from msgspec import Struct, structs

from reorient.detectors.drift import broken_rule
from reorient.engine.plans import CONSOLIDATE, NAMED, QUOTE, RECAP, REMIND, Choice, Plan, Scope
from reorient.engine.signals import Signals
from reorient.ledger import Entry, Ledger
from reorient.prices import CacheRules
from reorient.settings import Policy
from reorient.strategies.spec import first_candidate


class Chooser(Struct, frozen=True):
    policy: Policy
    plan: Plan | None
    """That of a named strategy; None for `auto`."""
    cache: CacheRules

    def choose(self, ledger: Ledger, signals: Signals) -> Choice:
        if forbidding := signals.first(self.policy.thresholds.forbid_on):
            return Choice(None, f"{forbidding.name} forbids any change.", undoes_earlier=True)
        if self.plan is None:
            return self._auto(ledger, signals)
        if (ledger.newest.turn + 1) % self.policy.every:
            return Choice(None, f"The strategy acts every {self.policy.every} turns.")
        if self.policy.on_signals and not signals.first(self.policy.on_signals):
            return Choice(None, "None of the strategy's signals is raised.")
        return self._named(self.plan, ledger, signals)

    def _auto(self, ledger: Ledger, signals: Signals) -> Choice:
        """The more a mistake would cost, the surer the judge must be."""
        entry, limits = ledger.newest, self.policy.thresholds
        relations = entry.judgement.relations
        if entry.may_build:
            lost = entry.builds and signals.first(limits.restart_on, limits.restart)
            if lost and self._may_restart(CONSOLIDATE, ledger, relations.restart - limits.consolidate):
                return Choice(
                    CONSOLIDATE, f"{lost.name}: a fresh answer will serve, so the replies are left out."
                )
            if lost and self._may_restart(QUOTE, ledger, relations.open - limits.quote):
                return Choice(
                    QUOTE, f"{lost.name}: the request is open, so it is asked afresh with the replies quoted."
                )
            if relations.restate >= limits.recap and (
                sign := lost or signals.first(limits.restate_on, limits.restate)
            ):
                return Choice(RECAP, f"{sign.name}: the request is probably open, so it is restated.")
        if (
            "drift" in limits.restate_on
            and _broke_standing_rule(ledger)
            and signals.first(["drift"], limits.restate)
        ):
            return Choice(REMIND, "drift: the rules in force are restated.")
        return Choice(None, _why_not(entry))

    def _may_restart(self, plan: Plan, ledger: Ledger, margin: float) -> bool:
        """`margin` is how much surer the judge is than the plan's threshold asks."""
        if margin < 0 or plan.first_turn(ledger.newest) == ledger.newest.turn:
            return False
        return (
            margin >= self.policy.thresholds.cache_weight * _cost_of_restart(plan, ledger, self.cache) / 1000
        )

    def _named(self, plan: Plan, ledger: Ledger, signals: Signals) -> Choice:
        entry, chosen = ledger.newest, Choice(plan, f"The strategy is {plan.action}.")
        if plan.scope is Scope.EVERYTHING or plan is NAMED["clarify"]:
            return chosen
        if plan is NAMED["spec"]:
            without_call = self._auto(ledger, signals)
            is_ruled_out = first_candidate(ledger.entries, entry.turn) == entry.turn
            return without_call if is_ruled_out else structs.replace(chosen, fallback=without_call.plan)
        if not entry.continues:
            return Choice(None, _why_not(entry), undoes_earlier=plan.undoes_earlier)
        if plan.scope is Scope.TURN:
            return chosen
        if plan.first_turn(entry) == entry.turn:
            return Choice(RECAP, "The last reply must stay, so the request is restated.")
        return structs.replace(chosen, fallback=CONSOLIDATE) if plan.calls_model else chosen


def _broke_standing_rule(ledger: Ledger) -> bool:
    broken = broken_rule(ledger)
    return broken is not None and broken[0].standing


def _cost_of_restart(plan: Plan, ledger: Ledger, cache: CacheRules) -> float:
    """About how many input tokens' worth more a restart costs than going on, or less if below zero."""
    first = plan.first_turn(ledger.newest)
    earlier = ledger.entries[first:-1]
    # The text of the first turn stays at the front of its message, where most caches still find it.
    stays_cached = plan is CONSOLIDATE and first == earlier[0].request_start and not cache.whole_messages
    resent = sum([entry.user_turn.tokens for entry in (earlier[1:] if stays_cached else earlier)])
    *older, last = [ledger.reply_to(entry.turn).tokens for entry in earlier]
    if plan is QUOTE:
        return (cache.write - cache.read) * (resent + sum(older))
    return (cache.write - cache.read) * resent - cache.write * last


def _why_not(entry: Entry) -> str:
    if entry.blocking_tools:
        return "A tool served the request, so it is not restated."
    if entry.closed_until == entry.turn:
        return "The last reply may have carried something out, so the request is not restated."
    if entry.may_build:
        return "The request may be open, but the judge is not sure enough or no signal is raised."
    if entry.continues:
        return "The turn seems to need the last reply."
    return "The earlier request seems to be finished."
