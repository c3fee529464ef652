"""The wrapper around Anthropic's client. Reads ANTHROPIC_API_KEY, ANTHROPIC_BASE_URL and MODEL."""

import os

from anthropic import Anthropic

import reorient

client = reorient.wrap(Anthropic())

reply = client.messages.create(
    model=os.environ.get("MODEL", "claude-haiku-4-5"),
    max_tokens=200,
    system="Answer briefly.",
    messages=[
        {"role": "user", "content": "How many apples does Mia have left?"},
        {
            "role": "assistant",
            "content": "Assuming she started with 10 and ate 2, 10 - 2 = 8. The answer is 8.",
        },
        {"role": "user", "content": "Mia started with 12 apples and ate 3."},
    ],
)
print(f"[{reorient.last_decision().action}]", reply.content[0].text)
