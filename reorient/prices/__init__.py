"""The one price model: what a prompt will cost under a provider's cache, and what a call did cost."""

from reorient.prices.cache_rules import (
    DEFAULT_CACHE_RULES,
    NO_CACHE,
    CacheRules,
    cache_rules,
    request_cache_rules,
)
from reorient.prices.money import PriceList, load_list_prices, usage_cost
from reorient.prices.prompt_cost import input_cost, input_usage
from reorient.prices.tokens import message_tokens

__all__ = [
    "DEFAULT_CACHE_RULES",
    "NO_CACHE",
    "CacheRules",
    "PriceList",
    "cache_rules",
    "input_cost",
    "input_usage",
    "load_list_prices",
    "message_tokens",
    "request_cache_rules",
    "usage_cost",
]
