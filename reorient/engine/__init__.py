"""The policy, the fold over turns and the validator. Deciding does no I/O."""

from reorient.dialects.bypass import Bypass
from reorient.engine.decision import Decision, TurnReport
from reorient.engine.drivers import advance, arun, run
from reorient.engine.engine import Engine
from reorient.engine.plugins import register_detector, register_strategy, strategy_names
from reorient.strategies import Flow, SideCall

__all__ = [
    "Bypass",
    "Decision",
    "Engine",
    "Flow",
    "SideCall",
    "TurnReport",
    "advance",
    "arun",
    "register_detector",
    "register_strategy",
    "run",
    "strategy_names",
]
