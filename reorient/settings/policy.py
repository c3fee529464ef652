"""The settings that shape a decision. An experiment's variant is one whole `Policy`."""

from collections.abc import Mapping
from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field


class Section(BaseModel):
    """A group of settings: immutable, hashable, and strict about unknown keys."""

    model_config = ConfigDict(frozen=True, extra="forbid")


class Frame(Section):
    """How the user's turns are laid out when they are merged or restated."""

    layout: Literal["prose", "lines", "bullets"] = "prose"
    opening: Literal["last", "first"] = "last"
    heading: str = ""
    recap_heading: str = ""
    """A line above a restatement, in English chats."""


class Thresholds(Section):
    """How sure the judge must be for each of `auto`'s actions, and the signals that must be raised."""

    consolidate: float = Field(default=0.9, ge=0)
    """That a fresh answer would serve. Above 1, `auto` never takes the action, here and below."""
    quote: float = Field(default=1.1, ge=0)
    """That the request is open."""
    recap: float = Field(default=0.81, ge=0)
    """That restating the request helps rather than harms."""
    done: float = Field(default=0.002, gt=0, le=1)
    """From this probability on, a reply is taken to report something as carried out."""
    restart_on: tuple[str, ...] = ("premature_answer", "bloat")
    restate_on: tuple[str, ...] = (
        "scattered_request",
        "drift",
        "lost_middle",
        "repetition",
        "user_correction",
    )
    forbid_on: tuple[str, ...] = ()
    """Where one of these signals is raised, no strategy changes anything."""
    restart: float = Field(default=0.5, ge=0)
    """The score that a signal in `restart_on` must reach."""
    restate: float = Field(default=0.5, ge=0)
    cache_weight: float = Field(default=0.15, ge=0)
    """Added to a restart's probability threshold for every 1,000 tokens that the lost cache would cost."""


class Rewrite(Section):
    """The side call of `rewrite` and `spec`."""

    model: str | None = None
    """The model that writes the merged request; by default the one that the caller asked for."""
    timeout: float = Field(default=10.0, gt=0)
    max_calls: int = Field(default=8, ge=0)
    """Calls in one conversation; after them, `rewrite` is `consolidate` and `spec` is `auto`."""


class Policy(Section):
    strategy: str = "auto"
    on_signals: tuple[str, ...] = ()
    """If given, a named strategy acts only where one of these signals is raised."""
    every: int = Field(default=1, ge=1)
    """A named strategy acts only on every Nth user turn."""
    thresholds: Thresholds = Thresholds()
    frame: Frame = Frame()
    rewrite: Rewrite = Rewrite()
    verify: bool = False
    judge: str | None = None
    """The path of a file from `reorient learn`, in place of the judge that ships."""
    semantic: bool = False
    read_only_tools: tuple[str, ...] = ()
    """Tools that only look something up, so that a request which used them may still be restated."""
    done_markers: tuple[Annotated[str, Field(min_length=1)], ...] = ()
    """A reply that holds one of these texts reports something as carried out, whatever the judge says."""
    pinned_messages: int = Field(default=0, ge=0)
    """Messages after the system prompt that are examples, and no part of the user's request."""
    context_delimiters: tuple[tuple[str, str], ...] = (
        ("<context>", "</context>"),
        ("<documents>", "</documents>"),
        ("<document", "</document>"),
        ("<search_results>", "</search_results>"),
        ("<retrieved", "</retrieved>"),
        ("<system-reminder>", "</system-reminder>"),
        ("<environment_details>", "</environment_details>"),
    )
    max_added_tokens: int = Field(default=2000, ge=0)
    time_limit: float = Field(default=1.0, gt=0)
    """Seconds of processor time that the engine may spend on a request before it passes through."""
    strict: bool = False
    """Raise our own faults instead of sending the original request. For tests."""

    def with_default_thresholds(self, defaults: Mapping[str, float]) -> Self:
        """A threshold that was moved from its usual default keeps its value."""
        usual = Thresholds()
        changes = {
            name: value
            for name, value in defaults.items()
            if getattr(self.thresholds, name) == getattr(usual, name)
        }
        return self.model_copy(update={"thresholds": self.thresholds.model_copy(update=changes)})
