"""The wrapper. Reads OPENAI_API_KEY, OPENAI_BASE_URL and MODEL."""

import os

from openai import OpenAI

import reorient

client = reorient.wrap(OpenAI(), on_decision=lambda decision: print(f"[{decision.action}] {decision.reason}"))

stream = client.chat.completions.create(
    model=os.environ.get("MODEL", "gpt-4.1-mini"),
    messages=[
        {"role": "user", "content": "How many apples does Mia have left?"},
        {
            "role": "assistant",
            "content": "Assuming she started with 10 and ate 2, 10 - 2 = 8. The answer is 8.",
        },
        {"role": "user", "content": "Mia started with 12 apples and ate 3."},
    ],
    stream=True,
)
for chunk in stream:
    for choice in chunk.choices:
        print(choice.delta.content or "", end="", flush=True)
print()
