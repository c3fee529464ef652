"""`prepare` with any other client; here, none at all. Reads OPENAI_API_KEY, OPENAI_BASE_URL and MODEL."""

import json
import os
from urllib.request import Request, urlopen

import reorient

history = [
    {"role": "user", "content": "How many apples does Mia have left?"},
    {"role": "assistant", "content": "Assuming she started with 10 and ate 2, 10 - 2 = 8. The answer is 8."},
    {"role": "user", "content": "Mia started with 12 apples and ate 3."},
]

# Send the decision's messages, and keep your own history as it is.
decision = reorient.prepare(history)

request = Request(
    os.environ.get("OPENAI_BASE_URL", "https://api.openai.com/v1") + "/chat/completions",
    json.dumps({"model": os.environ.get("MODEL", "gpt-4.1-mini"), "messages": decision.messages}).encode(),
    {"content-type": "application/json", "authorization": f"Bearer {os.environ['OPENAI_API_KEY']}"},
)
with urlopen(request, timeout=600) as response:
    print(f"[{decision.action}]", json.load(response)["choices"][0]["message"]["content"])
