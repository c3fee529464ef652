"""The policy, the fold over turns and the validator. Deciding does no I/O."""

from reorient.dialects.bypass import Bypass
from reorient.engine.decision import Decision, TurnReport
from reorient.engine.drivers import arun, run
from reorient.engine.engine import Deciding, Engine
from reorient.engine.plugins import register_detector, register_strategy, strategy_names
from reorient.strategies import Flow, SideCall

__all__ = [
    "Bypass",
    "Deciding",
    "Decision",
    "Engine",
    "Flow",
    "SideCall",
    "TurnReport",
    "arun",
    "register_detector",
    "register_strategy",
    "run",
    "strategy_names",
]
