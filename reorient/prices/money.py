"""What a call cost in money: as the upstream says, else by the operator's prices, else by list prices."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Final

from reorient.dialects.usage import Usage
from reorient.prices.cache_rules import cache_rules
from reorient.settings.experiment import Price

_MILLION: Final = 1_000_000
# Small enough to stay below every long-context tier.
_PROBE_TOKENS: Final = 1000


class PriceList:
    """The prices of models.

    >>> prices = PriceList({"house": Price(input=1, output=2)})
    >>> prices.cost(Usage(prompt=1000, completion=500), "house-large")
    0.002
    """

    def __init__(self, prices: Mapping[str, Price] | None = None) -> None:
        """`prices` are the operator's, by a model's name or the start of one."""
        self._prices = prices or {}
        self.price = lru_cache(maxsize=1024)(self._find)
        """A model's price for a million tokens, or None if it is unknown."""

    def cost(self, usage: Usage, model: str) -> float | None:
        """What `usage` cost on `model`, or None if that is unknown."""
        return usage_cost(usage, self.price(model))

    def _find(self, model: str) -> Price | None:
        start = max((name for name in self._prices if model.startswith(name)), key=len, default=None)
        price = _list_price(model) if start is None else self._prices[start]
        return price and _with_cache_writes(price, model)


def usage_cost(usage: Usage, price: Price | None) -> float | None:
    """The cost that the upstream named, or else that at `price`; None without either."""
    if usage.cost is not None or price is None:
        return usage.cost
    read = min(usage.cached, usage.prompt)
    written = min(usage.cache_write, usage.prompt - read)
    written_long = min(usage.cache_write_long, written)
    read_price = price.input if price.cached is None else price.cached
    write_price = price.input if price.cache_write is None else price.cache_write
    long_write_price = write_price if price.cache_write_long is None else price.cache_write_long
    spent = (
        (usage.prompt - read - written) * price.input
        + read * read_price
        + (written - written_long) * write_price
        + written_long * long_write_price
        + usage.completion * price.output
    )
    return spent / _MILLION


def _with_cache_writes(price: Price, model: str) -> Price:
    """Where no price is given for cache writes, the provider's usual multiple of the input price holds."""
    rules = cache_rules(model=model)
    usual = {"cache_write": price.input * rules.write, "cache_write_long": price.input * rules.write_long}
    return Price.model_validate({**usual, **price.model_dump(exclude_none=True)})


def load_list_prices() -> None:
    """Load their table now, and not when a price is first wanted."""
    _list_price("any")


@lru_cache(maxsize=1024)
def _list_price(model: str) -> Price | None:
    """From the table that ships in genai-prices; nothing is fetched."""
    if not model:
        return None
    import genai_prices

    # Gateways put the provider in front: "openai/gpt-4o". Bedrock's names are "us.anthropic.claude-…".
    name = model.rpartition("/")[2]
    provider = "aws" if name.partition(".")[0].isalpha() and "." in name else None

    def per_million(*kinds: str) -> float:
        usage = genai_prices.Usage(**dict.fromkeys(kinds, _PROBE_TOKENS))
        bill = genai_prices.calc_price(usage, name, provider_id=provider)
        return float(bill.total_price) * _MILLION / _PROBE_TOKENS

    try:
        return Price(
            input=per_million("input_tokens"),
            output=per_million("output_tokens"),
            cached=per_million("input_tokens", "cache_read_tokens"),
            cache_write=per_million("input_tokens", "cache_write_tokens"),
        )
    except (LookupError, ValueError):
        return None
