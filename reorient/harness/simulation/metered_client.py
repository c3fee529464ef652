"""A model client for one conversation, which adds up its calls, tokens and cost."""

from dataclasses import replace

from reorient.dialects.chat_messages import CHAT
from reorient.dialects.conversation import Message
from reorient.dialects.prefix import common_prefix_length
from reorient.dialects.usage import Usage, total_usage
from reorient.harness.client import ModelClient
from reorient.harness.episode import ConversationUsage, TextMessages
from reorient.harness.reply import ModelReply
from reorient.prices import PriceList, cache_rules, input_usage


class MeteredClient:
    def __init__(self, client: ModelClient, run: int, temperature: float, max_tokens: int) -> None:
        self.max_tokens = max_tokens
        self._client = client
        self._run = run
        self._temperature = temperature
        self._replies: list[ModelReply] = []
        self._contexts: list[TextMessages] = []
        self._cached_tokens = 0.0
        self._billed: list[Usage] = []

    async def chat(
        self,
        messages: TextMessages,
        *,
        temperature: float | None = None,
        max_tokens: int | None = None,
        logprobs: bool = False,
        model: str | None = None,
    ) -> ModelReply:
        reply = await self._client.chat(
            messages,
            run=self._run,
            temperature=self._temperature if temperature is None else temperature,
            max_tokens=max_tokens or self.max_tokens,
            logprobs=logprobs,
            model=model,
        )
        shared = max((_shared_characters(messages, context) for context in self._contexts), default=0)
        if shared:
            self._cached_tokens += reply.prompt_tokens * shared / sum(len(m["content"]) for m in messages)
        self._billed.append(self._billed_usage(messages, reply))
        self._contexts.append([*messages, {"role": "assistant", "content": reply.text}])
        self._replies.append(reply)
        return reply

    def start_counting(self) -> None:
        """Leave the calls so far out of `usage`. A prefix cache would still hold their prompts."""
        self._replies.clear()
        self._billed.clear()
        self._cached_tokens = 0.0

    def usage(self, replies_shown: int | None = None) -> ConversationUsage:
        prompt_tokens = sum(reply.prompt_tokens for reply in self._replies)
        completion_tokens = sum(reply.completion_tokens for reply in self._replies)
        return ConversationUsage(
            calls=len(self._replies),
            extra_calls=0 if replies_shown is None else len(self._replies) - replies_shown,
            prompt_tokens=prompt_tokens,
            completion_tokens=completion_tokens,
            cached_tokens=self._cached_tokens,
            cost=self._cost(),
            estimated=any(reply.estimated for reply in self._replies),
        )

    def _cost(self) -> float | None:
        model, price = self._client.endpoint.model, self._client.endpoint.prices
        return PriceList({model: price}).cost(total_usage(self._billed), model) if price else None

    def _billed_usage(self, messages: TextMessages, reply: ModelReply) -> Usage:
        """What the provider would bill an app that plays this conversation alone and caches its prompts.

        The upstream's own count of cached tokens is of no use here: arms warm the cache for one another.
        """
        endpoint = self._client.endpoint
        if endpoint.prices is None or endpoint.prices.cached is None:
            return Usage(reply.prompt_tokens, reply.completion_tokens)
        rules = replace(cache_rules(model=endpoint.model), automatic=True)
        prompt = _read(messages)
        earlier_prompts = [_read(context[:-1]) for context in self._contexts] or [[]]
        estimates = [input_usage(prompt, earlier, rules) for earlier in earlier_prompts]
        estimate = max(estimates, key=lambda usage: usage.cached)
        scale = reply.prompt_tokens / max(estimate.prompt, 1)
        read, written = round(scale * estimate.cached), round(scale * estimate.cache_write)
        return Usage(reply.prompt_tokens, reply.completion_tokens, cached=read, cache_write=written)


def _read(chat: TextMessages) -> list[Message]:
    return [CHAT.read(message, position) for position, message in enumerate(chat)]


def _shared_characters(prompt: TextMessages, context: TextMessages) -> int:
    """How far the two agree from their start, which is what a prefix cache can serve."""
    shared = 0
    for new, old in zip(prompt, context, strict=False):
        if new["role"] != old["role"]:
            break
        if new["content"] != old["content"]:
            return shared + common_prefix_length(new["content"], old["content"])
        shared += len(new["content"])
    return shared
