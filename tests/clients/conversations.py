"""Conversations as Chat Completions spells them, and their spelling in the other two APIs."""

import json

PIXEL = "iVBORw0KGgo="


def user(content):
    return {"role": "user", "content": content}


def assistant(content):
    return {"role": "assistant", "content": content}


def system(content):
    return {"role": "system", "content": content}


def tool_exchange(name, result, call_id="call_1"):
    call = {"id": call_id, "type": "function", "function": {"name": name, "arguments": '{"id": 7}'}}
    return [
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": call_id, "content": result},
    ]


STALE = "Assuming she started with 10 and ate 2, 10 - 2 = 8. The answer is 8."
LOST = [user("How many apples does Mia have left?"), assistant(STALE), user("Mia started with 12 apples.")]
REWRITTEN = "Given that Mia started with 12 apples, how many apples does Mia have left?"
RULE_BOUND = [
    user("Describe a harbour. Never use the word 'boat'."),
    assistant("A sheltered bay full of ships."),
    user("Now describe a lake."),
]

EXPERIMENT = {
    "name": "first",
    "control": "plain",
    "variants": {"plain": {"strategy": "off"}, "fresh": {"strategy": "consolidate"}},
}

_IMAGE = {"type": "image_url", "image_url": {"url": f"data:image/png;base64,{PIXEL}"}}
_PICTURED = user([{"type": "text", "text": "How many apples does Mia have left?"}, _IMAGE])

TABLE = {
    "first turn": [system("Be brief."), LOST[0]],
    "premature answer": LOST,
    "system prompt": [system("You solve word problems."), *LOST],
    "tutor": [system("You are a Socratic tutor. Guide the student and never give the answer."), *LOST],
    "four turns": [
        *LOST,
        assistant("Assuming she ate 2, the answer is 10."),
        user("She ate 3 of them. Do not round."),
        assistant("Which fruit do you mean?"),
        user("The red apples, caffè 🍎."),
    ],
    "refers to the reply": [
        user("Name three rivers."),
        assistant("Nile, Po, Ebro."),
        user("Make it shorter."),
    ],
    "image": [_PICTURED, *LOST[1:]],
    "tool used earlier": [
        user("Refund order 7."),
        *tool_exchange("refund", "refunded"),
        assistant("Order 7 is refunded."),
        *LOST,
    ],
    "tool used in the task": [LOST[0], *tool_exchange("basket", "unknown"), *LOST[1:]],
    "inside a tool loop": [*LOST, *tool_exchange("basket", "ate 3")],
}


def _apart(messages):
    prompts = [message["content"] for message in messages if message["role"] == "system"]
    return prompts, [message for message in messages if message["role"] != "system"]


def _respelled(content, text_type, image):
    if isinstance(content, str):
        return content
    return [{"type": text_type, "text": part["text"]} if "text" in part else image for part in content]


def as_responses(messages):
    prompts, rest = _apart(messages)
    image = {"type": "input_image", "image_url": _IMAGE["image_url"]["url"], "detail": "auto"}
    items = []
    for message in rest:
        if message["role"] == "tool":
            output = {"call_id": message["tool_call_id"], "output": message["content"]}
            items.append({"type": "function_call_output", **output})
        elif calls := message.get("tool_calls"):
            items += [{"type": "function_call", "call_id": call["id"], **call["function"]} for call in calls]
        else:
            items.append({**message, "content": _respelled(message["content"], "input_text", image)})
    return {"input": items, **({"instructions": prompts[0]} if prompts else {})}


def as_anthropic(messages):
    prompts, rest = _apart(messages)
    image = {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": PIXEL}}
    spelled = []
    for message in rest:
        if message["role"] == "tool":
            result = {"tool_use_id": message["tool_call_id"], "content": message["content"]}
            spelled.append(user([{"type": "tool_result", **result}]))
        elif calls := message.get("tool_calls"):
            spelled.append(assistant([_tool_use(call["id"], **call["function"]) for call in calls]))
        else:
            spelled.append({**message, "content": _respelled(message["content"], "text", image)})
    return {"messages": spelled, **({"system": prompts[0]} if prompts else {})}


def _tool_use(call_id, name, arguments):
    return {"type": "tool_use", "id": call_id, "name": name, "input": json.loads(arguments)}
