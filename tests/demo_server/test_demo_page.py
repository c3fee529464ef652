"""What the page shows of a chat that goes well."""

import pytest
from playwright.sync_api import expect

from reorient.demo_server.app import load_samples
from reorient.pages.explanations import ACTIONS, PROBABILITIES, SIGNALS
from tests.demo_server.running import GUESS, LOST_CHAT
from tests.demo_server.stand_ins import chunk, responding, saying, stalling, streaming
from tests.upstream import completion, events, say

pytestmark = pytest.mark.browser

LOST_TURNS = [message["content"] for message in LOST_CHAT[::2]]
RULED = "Name three sea animals. Do not use any commas."


def test_a_lost_chat_shows_its_restart_why_it_came_and_both_prompts(open_demo, upstream):
    demo = open_demo(thresholds={"consolidate": 0.9})
    upstream.handler = saying(GUESS)
    demo.talk(*LOST_TURNS)
    cured = demo.side()
    expect(cured.locator(".action")).to_have_text("consolidate")
    cured.get_by_text("Why:").click()
    cured.get_by_text("Prompt sent: 1 message").click()
    shown = cured.inner_text()
    for words in (SIGNALS["premature_answer"], ACTIONS["consolidate"], "request is turns 1 and 2"):
        assert words in shown
    assert "its answer to turn 1" in shown
    expect(cured.locator("[data-name=restart]")).to_have_text(
        f"100.0% {PROBABILITIES['restart']} consolidate needs 90.0% or more."
    )
    expect(cured.locator("[data-name=done]")).to_contain_text("From 0.2% on")
    assert demo.prompt_shown("plain") == LOST_CHAT
    assert sorted(demo.prompts[-2:], key=len) == [demo.prompt_shown(), LOST_CHAT]


def test_a_turn_that_is_left_alone_says_why(open_demo, upstream):
    demo = open_demo(done_markers=["Booked"])
    upstream.handler = saying("Booked: one room.")
    demo.talk("Book a room.", "In Porto.")
    expect(demo.side().locator(".action")).to_have_text("left alone")
    expect(demo.side().locator(".reason")).to_contain_text("carried")
    expect(demo.side().locator(".probability")).to_have_count(4)
    assert demo.prompt_shown() == demo.prompt_shown("plain")


def test_a_sample_plays_with_one_click(demo):
    sample = load_samples()[0]
    demo.button(sample["title"]).click()
    expect(demo.page.locator("#expected")).to_contain_text(sample["expected"])
    said = [message["content"] for message in demo.prompt_shown("plain") if message["role"] != "assistant"]
    assert said == [sample["system"], *sample["turns"]]
    assert len(demo.prompts) == 2 * len(sample["turns"])


@pytest.mark.parametrize("second_try_works", [True, False])
def test_with_verify_the_prompt_shown_is_the_one_that_was_answered(open_demo, upstream, second_try_works):
    second_try = saying("Fish and crabs.") if second_try_works else responding(500, {})

    def answer(request, seen):
        is_first_try = seen.json["messages"][-1]["content"] == RULED
        return (saying("Fish, crabs.") if is_first_try else second_try)(request, seen)

    upstream.handler = answer
    demo = open_demo(verify=True)
    demo.talk(RULED)
    first, _, second = sorted(demo.prompts, key=lambda prompt: len(prompt[0]["content"]))
    reply, prompt = ("Fish and crabs.", second) if second_try_works else ("Fish, crabs.", first)
    expect(demo.side().locator(".reply")).to_have_text(reply)
    expect(demo.side().locator(".verify")).to_have_text("asked again")
    assert (demo.prompt_shown(), demo.prompt_shown("plain")) == (prompt, first)
    expect(demo.page.locator(".chance")).to_be_hidden()


def test_after_a_refused_change_the_prompt_shown_is_the_original(demo, upstream):
    def refuse_changes(request, seen):
        is_original = seen.json["messages"] in (LOST_CHAT[:1], LOST_CHAT)
        return (saying(GUESS) if is_original else responding(400, {}))(request, seen)

    upstream.handler = refuse_changes
    demo.talk(*LOST_TURNS)
    expect(demo.side().locator(".bypass")).to_have_text("upstream_refused")
    assert demo.prompt_shown() == LOST_CHAT


def test_a_difference_is_put_down_to_chance_only_where_the_prompts_were_the_same(demo, upstream):
    upstream.handler = lambda request, seen: say(request, seen, GUESS + "!" * len(upstream.requests))
    demo.talk(*LOST_TURNS)
    assert [note.is_visible() for note in demo.page.locator(".chance").all()] == [True, False]


def test_a_reply_cut_at_the_length_limit_is_marked_and_kept(demo, upstream):
    upstream.handler = responding(200, completion("One, two", "length"))
    demo.talk("Count.", "Go on.")
    expect(demo.side().locator(".problem")).to_contain_text("Cut off")
    assert demo.prompt_shown("plain")[1]["content"] == "One, two"


def test_reasoning_shows_as_thinking(demo, upstream):
    upstream.handler = stalling(chunk({"content": None, "reasoning_content": "Hmm"}))
    demo.send("Hello")
    expect(demo.side().locator(".waiting")).to_contain_text("The model is thinking")


def test_markdown_is_rendered(demo, upstream):
    upstream.handler = saying(
        "**Sum**: 14*5 + 20*3\n\n- one\n- two\n\n|a|b|\n|-|-|\n|1|2|\n\n```sql\nx<1\n```"
    )
    demo.talk("Hello")
    reply = demo.side().locator(".reply")
    expect(reply.locator("strong, li, td, pre")).to_have_text(["Sum", "one", "two", "1", "2", "x<1"])
    expect(reply).to_contain_text("14*5 + 20*3")


def test_markup_runs_nothing_and_fetches_nothing_however_the_stream_is_split(demo, upstream):
    markup = '<img src=x onerror="throw 1"> é🙂'
    picture = f"{upstream.origin}/picture.png"
    text = f"{markup}\n\n![dot]({picture}) [run](javascript:throw(1)) [site]({upstream.origin}/)"
    body = b"".join(events(text)).replace(b"\n", b"\r\n").replace(rb"\u00e9", "é".encode())
    upstream.handler = streaming(*(body[at : at + 7] for at in range(0, len(body), 7)))
    demo.talk(markup)
    reply = demo.side().locator(".reply")
    expect(demo.page.locator(".user-turn")).to_have_text(markup)
    expect(reply).to_have_text(f"{markup} [image: dot] ({picture}) [run](javascript:throw(1)) site")
    expect(reply.locator("a")).to_have_attribute("target", "_blank")
    expect(demo.page.locator("#turns img")).to_have_count(0)
    assert [seen.method for seen in upstream.requests] == ["POST", "POST"]


def test_a_reload_or_a_visit_to_the_dashboard_keeps_the_chat(open_demo, upstream, tmp_path):
    demo = open_demo(record=True, db=str(tmp_path / "events.db"))
    page = demo.page
    upstream.handler = saying(GUESS)
    demo.talk(LOST_TURNS[0])
    page.get_by_label("Message").fill(LOST_TURNS[1])
    shown = page.locator("#turns").inner_text()
    page.reload()
    expect(page.locator("#turns")).to_have_text(shown, use_inner_text=True)
    page.get_by_role("link", name="Dashboard").click()
    page.wait_for_url("**/reorient/")
    page.go_back()
    expect(page.locator("#turns")).to_have_text(shown, use_inner_text=True)
    demo.button("Send").click()
    demo.finish()
    assert (len(demo.prompts), demo.prompt_shown("plain")) == (4, LOST_CHAT)
