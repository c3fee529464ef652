"""reorient's own words, each explained in a plain sentence, for every page and report that shows them."""

from typing import Final, Literal

Kind = Literal["signal", "action", "bypass", "probability"]

SIGNALS: Final = {
    "premature_answer": "The model answered before it had the whole request, and may cling to that answer.",
    "scattered_request": "The request has arrived over several turns.",
    "bloat": "The answers to one request keep growing, by more than the user added.",
    "drift": "The last reply breaks a rule that the user set, or drops something that was asked for.",
    "lost_middle": "The last answer ignores something that the user said in the middle of the request.",
    "verbosity": "The replies are long while the request is still arriving, so they may be full of guesses.",
    "repetition": "The model gave the same reply twice, though the user had said something new.",
    "user_correction": "The user asks again for what the last reply missed, or repeats a turn.",
}

ACTIONS: Final = {
    "none": "The prompt was sent as it came.",
    "consolidate": "A restart: the user's turns were joined into one message, without the earlier replies.",
    "quote": "A restart in one message, with the earlier replies quoted for reference.",
    "rewrite": "A restart: a model merged the user's turns into one request.",
    "recap": "The history stayed, and the user's turns were restated in the newest message.",
    "snowball": "The history stayed, and each turn restates all the turns before it.",
    "spec": "The history stayed, and a model's statement of the request joined the newest message.",
    "clarify": "The history stayed, and the model was asked to ask before it assumes.",
    "drop_reasoning": "Only signed reasoning that an earlier change had made invalid was left out.",
}

BYPASSES: Final = {
    "unreadable": "The messages had no shape that reorient knows.",
    "several_speakers": "Several people speak in the chat.",
    "signed_reasoning": "The history held signed reasoning, which an earlier release did not edit.",
    "server_history": "The provider keeps the history, so reorient cannot see it.",
    "signed_request": "The request is signed as a whole (AWS SigV4), so it cannot be edited on its way.",
    "already_handled": "A wrapper in front had handled the request.",
    "time_limit": "Judging the chat ran past the time limit.",
    "overloaded": "Too many long chats were waiting to be judged.",
    "invalid_result": "The changed prompt failed the safety checks.",
    "upstream_refused": "The upstream refused the changed prompt, and got the original.",
    "error": "There was a fault in reorient: see the log.",
}

PROBABILITIES: Final = {
    "open": "The turn continues a request that is still open.",
    "restart": "A fresh answer, with no reply in view, would serve.",
    "restate": "Saying the request again would help rather than harm.",
    "done": "The last reply reports something carried out.",
}

EXPLANATIONS: Final[dict[Kind, dict[str, str]]] = {
    "signal": SIGNALS,
    "action": ACTIONS,
    "bypass": BYPASSES,
    "probability": PROBABILITIES,
}

_PLUG_INS: Final[dict[Kind, str]] = {
    "signal": "It was raised by one of the application's own detectors.",
    "action": "The prompt was made by one of the application's own strategies.",
}


def explain(kind: Kind, name: str) -> str:
    """What a name means, as in `explain("signal", "bloat")`. An unknown one is taken for a plug-in's."""
    return EXPLANATIONS[kind].get(name) or _PLUG_INS.get(kind, "")
