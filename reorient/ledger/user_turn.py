"""A user's turn, as the ledger keeps it."""

from collections.abc import Sequence
from functools import cached_property

from msgspec import Struct

from reorient.dialects.conversation import Turn
from reorient.ledger.details import bans_in, names_in, numbers_in
from reorient.ledger.own_words import without_material, without_template
from reorient.ledger.resending import compared_words
from reorient.prices import message_tokens

_MOST_DETAILS = 64


class UserTurn(Struct, frozen=True, dict=True):
    text: str
    """The user's own words: no template of the app's, and a pointer in place of long material."""
    has_template: bool
    has_material: bool
    """It holds a long paste."""
    media: int
    tokens: int
    """Those of all that was sent."""

    @cached_property
    def words(self) -> tuple[str, ...]:
        return compared_words(self.text)

    @cached_property
    def numbers(self) -> frozenset[str]:
        return numbers_in(self.text)

    @cached_property
    def details(self) -> tuple[str, ...]:
        """Its numbers and names, in lower case."""
        return (*sorted(self.numbers), *map(str.lower, names_in(self.text)))[:_MOST_DETAILS]

    @cached_property
    def bans(self) -> tuple[str, ...]:
        return bans_in(self.text)

    @property
    def is_plain(self) -> bool:
        """`text` is all that it holds."""
        return not (self.has_template or self.has_material or self.media)


def read_user_turn(turn: Turn, delimiters: Sequence[tuple[str, str]]) -> tuple[UserTurn, str]:
    """The record, and all that the user typed or pasted."""
    typed, has_template = without_template(turn.text, delimiters)
    own = without_material(typed)
    media = sum([len(message.media) for message in turn.fragments])
    return UserTurn(own, has_template, own != typed, media, sum(map(message_tokens, turn.fragments))), typed
