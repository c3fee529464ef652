"""The request has arrived over several turns, whatever the replies between them were."""

from reorient.detectors.signal import Signal
from reorient.ledger import Ledger


def detect(ledger: Ledger) -> Signal | None:
    newest = ledger.newest
    if not newest.may_build:
        return None
    evidence = f"The request is spread over turns {newest.request_start + 1} to {newest.turn + 1}."
    return Signal("scattered_request", newest.judgement.relations.restate, evidence)
