"""What a team can act on: the prompts, the bill, the obstacles and the settings."""

import json
import tomllib
from pathlib import Path

import pytest

import reorient
from reorient.ledger.own_words import without_template
from reorient.logs.audit.advice import looks_read_only
from reorient.logs.audit.templates import find_template
from reorient.settings import Settings
from tests.chats import APPLES, chat, tool_exchange
from tests.logs.audit.test_command import CALM, LOST, audit, lines, turns_of

WORDS = [
    "Make it for two people.",
    "We leave on Friday instead",
    "What about a room with a view?",
    "No, the cheaper one please",
    "Breakfast has to be included.",
    "Can dogs stay there too?",
    "Somewhere near the station",
    "I would rather pay on arrival.",
]
PAGES = [
    " ".join(f"{word}{n}{'abcdefgh'[k]}" for k, word in enumerate(text.split()) for n in range(4))
    for text in reversed(WORDS)
]


def summary_of(records, *flags):
    audit(lines(*records), "--summary", "summary.json", *flags)
    return json.loads(Path("summary.json").read_text())


def advice_of(records, *flags):
    return {each["setting"]: each["value"] for each in summary_of(records, *flags)["settings"]}


def test_a_change_shows_both_prompts_in_whole_messages():
    messages = chat(APPLES[0], APPLES[1] + " Really." * 200 + " END", APPLES[2], system="Be exact.")
    flags = ("--strategy", "consolidate")
    ((first, second),) = turns_of(audit(lines(messages), "--json", *flags))
    decision = reorient.prepare(messages, "consolidate")
    for left_out, prompt in (("added", messages), ("removed", decision.messages)):
        shown = [each for each in second["diff"] if each["change"] != left_out]
        assert [{"role": each["role"], "content": each["text"]} for each in shown] == prompt
    assert (first["diff"], second["request_turns"], second["dropped_replies"]) == (None, [1, 2], [1])
    assert second["probabilities"] == pytest.approx(decision.probabilities, abs=0.001)
    assert second["probabilities"].keys() == {"open", "restart", "restate", "done"}
    terminal = audit(lines(messages), "--html", "page.html", *flags).stdout
    for report in (terminal, Path("page.html").read_text(encoding="utf-8")):
        assert messages[2]["content"] in report
        assert "Probabilities: open" in report


def test_the_lines_keep_every_key_of_version_1():
    line = json.loads(audit(lines(LOST), "--json").stdout)
    assert line["version"] == 2
    assert line.keys() >= {"id", "where", "score", "tokens", "turns"}
    released = "action signals evidence reply_kind relation reason carried bypass prompt_tokens added_tokens"
    assert line["turns"][1].keys() >= set(released.split())


def test_worst_0_leaves_no_message_text_in_any_report():
    result = audit(lines(LOST), "--worst", "0", "--html", "page.html", "--summary", "summary.json")
    for report in (result.stdout, Path("page.html").read_text("utf-8"), Path("summary.json").read_text()):
        assert "apples" not in report


class TestBill:
    # 2,000, 1,000 and 100 tokens. A token costs 1 uncached, 0.1 cached and 4 as output.
    messages = chat("How many? " * 800, "It is 10. " * 400, "Add five. " * 40, "It is 15. " * 40)

    def bill(self, *flags, **fields):
        prices = "[recording.prices.house]\ninput = 1e6\ncached = 1e5\noutput = 4e6\n"
        Path("reorient.toml").write_text(prices)
        record = {"model": "house", "messages": self.messages, **fields}
        return summary_of([record], "--strategy", "off", *flags)["bill"]

    def test_the_second_request_reads_the_first_from_the_cache(self):
        bill = self.bill()
        assert bill["input_units_without"] == 2000 + 200 + 1100
        assert bill["cost_without"] == bill["cost_with"] == pytest.approx(3300 + 4 * 1100)
        assert self.bill("--no-cache")["cost_without"] == pytest.approx(5100 + 4 * 1100)

    def test_claude_caches_only_what_is_marked(self):
        assert self.bill(model="claude-sonnet-4-5")["input_units_without"] == 5100
        cached = self.bill("--cache", "--model", "claude-sonnet-4-5")
        assert cached["input_units_without"] == 2000 * 1.25 + 200 + 1100 * 1.25

    def test_a_long_pause_loses_the_cache(self):
        def units(pause):
            log = [{"ts": 1767225600 + pause * n, "messages": self.messages[: 1 + 2 * n]} for n in range(2)]
            return summary_of(log, "--strategy", "off")["bill"]["input_units_without"]

        assert (units(60), units(3600)) == (3300, 5100)

    def test_each_round_of_tools_is_a_request_and_an_unknown_model_has_no_price(self):
        bill = self.bill(model="nobody's", messages=[CALM[0], *tool_exchange("f"), CALM[1]])
        assert (bill["requests"], bill["priced_requests"], bill["cost_with"]) == (2, 0, None)

    def test_a_restart_can_cost_more_though_it_sends_fewer_tokens(self):
        texts = [APPLES[0] + " Think it over." * 600, APPLES[1] + " I checked it." * 20, APPLES[2]]
        summary = summary_of([{"model": "gpt-6", "messages": chat(*texts)}], "--strategy", "consolidate")
        assert summary["added_tokens"] < 0
        assert summary["bill"]["input_units_with"] > summary["bill"]["input_units_without"]


def test_a_blocking_tool_is_named_and_the_advised_setting_frees_the_turn():
    def using(tool):
        return [LOST[0], *tool_exchange(tool), *LOST[1:]]

    log = [using("search_orders"), using("search_orders"), using("refund")]
    summary = summary_of(log)
    assert summary["cannot_act"] == {"first_turn": 3, "tool_call": 3}
    assert summary["blocking_tools"] == {"search_orders": 2, "refund": 1}
    assert advice_of(log) == {"read_only_tools": ["search_orders"]}
    Path("reorient.toml").write_text('read_only_tools = ["search_orders"]')
    assert (summary_of(log)["blocking_tools"], advice_of(log)) == ({"refund": 1}, {})


def test_only_a_name_that_does_nothing_but_look_is_advised():
    assert all(map(looks_read_only, ["getWeather", "kb.search", "mcp__crm__list_users", "web_search"]))
    assert not any(
        map(looks_read_only, ["get_or_create", "findAndDelete", "checkout", "budget", "", "sql_query"])
    )


def test_a_history_on_the_server_is_an_obstacle_until_it_is_remembered():
    def response(name, text):
        content = [{"type": "output_text", "text": text}]
        return {"id": name, "output": [{"type": "message", "role": "assistant", "content": content}]}

    log = [
        {"request": {"model": "m", "input": APPLES[0]}, "response": response("r1", APPLES[1])},
        {"request": {"model": "m", "input": APPLES[2], "previous_response_id": "r1"}},
    ]
    summary = summary_of(log, "--strategy", "consolidate")
    assert (summary["changed"], summary["cannot_act"]) == (0, {"first_turn": 1, "server_history": 1})
    assert advice_of(log) == {"remember_responses": True}
    Path("reorient.toml").write_text("remember_responses = true")
    assert (summary_of(log, "--strategy", "consolidate")["changed"], advice_of(log)) == (1, {})


TEMPLATES = [
    "### Hotel notes\n{page}\n### The guest writes\n{words}\n### Be polite, and cite the notes.",
    "Gast: {words}\n\n[[wissen]]\n{page}\n[[ende]]",
    "{words}\n\n--- house rules ---\n{page}\n--- end of the rules ---",
    "Stay in character as our concierge. Guest: {words}",
    "Today is day {n}. Notes:\n- from the desk: {page}\n- from the desk: {page}\nGuest line => {words}",
]


@pytest.mark.parametrize("template", TEMPLATES)
def test_the_delimiters_that_are_found_leave_the_users_words(template):
    def filled(n):
        return template.format(words=WORDS[n], page=PAGES[n], n=n)

    found = find_template([*map(filled, range(7)), "a stray message"], ())
    assert without_template(filled(7), found.delimiters)[0] == WORDS[7]


@pytest.mark.parametrize("wrapped_turns", [(0, 1, 2), (2,)])
def test_a_template_is_advised_as_settings_that_load(wrapped_turns):
    def messages(n):
        texts = [WORDS[(n + turn) % 8] for turn in range(3)]
        for turn in wrapped_turns:
            texts[turn] = TEMPLATES[0].format(words=texts[turn], page=PAGES[(n + 3 * turn) % 8])
        return chat(texts[0], f"Noted {n}.", texts[1], "Certainly.", texts[2])

    log = list(map(messages, range(5)))
    printed = audit(lines(*log)).stdout
    start = printed.index("context_delimiters = [")
    setting = printed[start : printed.index("\n  ]", start) + 4]
    assert tomllib.loads(setting) == advice_of(log)
    assert (
        len(Settings(**tomllib.loads(setting)).context_delimiters) == len(Settings().context_delimiters) + 2
    )
    assert advice_of(log, "--worst", "0") == {"context_delimiters": None}
    Path("reorient.toml").write_text(setting)
    assert advice_of(log) == {}


def test_no_template_is_found_in_plain_words_or_where_the_engine_knows_it():
    assert find_template(WORDS, ()) is None
    assert find_template([f"Step {n}: add {n + 7} apples" for n in range(9)], ()) is None
    known = [f"Context: {page}\nQuestion: {words}" for page, words in zip(PAGES, WORDS, strict=True)]
    assert find_template(known, ()) is None


def test_examples_that_open_every_chat_are_to_be_pinned():
    examples = ("Good day", "Guten Tag", "Thanks", "Danke")
    assert advice_of([chat(*examples, words) for words in WORDS]) == {"pinned_messages": 4}
    assert advice_of([chat(*APPLES)] * 8) == {}


def test_the_apps_own_id_is_advised_as_the_conversation_key():
    log = [{"messages": CALM, "metadata": {"thread_id": "t"}}]
    assert advice_of(log) == {"recording.conversation_key": "thread_id"}
