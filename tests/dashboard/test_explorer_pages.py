"""The conversation explorer and a conversation's page, in Chromium."""

import time

import pytest
from playwright.sync_api import expect

from reorient.experiments import Identity, Outcome, Usage
from reorient.experiments.identity import canonical_id, user_digest
from reorient.pages.explanations import ACTIONS, BYPASSES, PROBABILITIES, SIGNALS
from tests.experiments.samples import event, id_of, plant, rating
from tests.experiments.test_first_turns import ann, bob

pytestmark = pytest.mark.browser

ODD_ID = "Zoë 会話 #1/2"
RESTART = Outcome(
    "consolidate",
    ("premature_answer",),
    turn=3,
    added_tokens=-40,
    probabilities=(("open", 0.93), ("done", 0.01)),
    request_turns=(1, 2, 3),
    dropped_replies=(1, 2),
)


@pytest.fixture
def proxy(start):
    proxy = start()
    store = proxy.app.monitor.recorder.store
    lost = Identity(canonical_id(ODD_ID), user=user_digest("zoe"), sent_as=ODD_ID)
    store.add_events(
        [
            event(lost, "fresh", outcome=RESTART, model="gpt-4o", usage=Usage(1000, 100)),
            event(lost, "fresh", turn=4),
            event(Identity("zoe's other", user=lost.user)),
            event("signed", outcome=Outcome(bypass="signed_request")),
            event("recovered", recovered=True),
            event("paid", "plain", outcome=Outcome(blocking_tools=("pay", "search"))),
            event("searched", outcome=Outcome(blocking_tools=("search",))),
        ]
    )
    store.add_ratings([rating(ODD_ID, 1234567.891, "order_value"), rating("paid", 0)])
    return proxy


def ids(page):
    return page.locator("#conversations a.id")


def test_every_chart_leads_to_its_conversations(proxy, page):
    for link, expected in [
        ("#signals svg a", [ODD_ID]),
        ("#signals .legend a", [ODD_ID]),
        ("#actions svg a[href*=consolidate]", [ODD_ID]),
        ("#tokens svg a", [ODD_ID]),
        ("#bypasses a", ["signed"]),
        ("#tools a:has-text('pay')", ["paid"]),
        ("#recoveries a", ["recovered"]),
        (".stat:has-text('Changed')", [ODD_ID]),
        (".lifts a:has-text('fresh')", [ODD_ID]),
    ]:
        page.goto(f"{proxy.origin}/reorient/")
        page.locator(link).first.click()
        page.wait_for_url("**/conversations?*")
        assert ids(page).all_inner_texts() == expected, link


def test_the_overview_explains_its_words_and_names_the_tools_that_block_most(proxy, page):
    page.goto(f"{proxy.origin}/reorient/")
    expect(page.locator("#signals")).to_contain_text(SIGNALS["premature_answer"])
    expect(page.locator("#actions")).to_contain_text(ACTIONS["consolidate"])
    expect(page.locator("#bypasses")).to_contain_text(BYPASSES["signed_request"])
    expect(page.locator("#tools tr")).to_have_text(["search 2", "pay 1"], use_inner_text=True)
    expect(page.locator("#recoveries")).to_contain_text("Requests recovered: 1")
    expect(page.locator(".stat", has_text="Net cost")).to_contain_text("-$0.000100")


def test_the_form_filters_and_a_conversation_says_why(proxy, page):
    page.goto(f"{proxy.origin}/reorient/conversations")
    page.get_by_label("Signal").select_option("premature_answer")
    page.get_by_label("Variant").fill("fresh")
    page.get_by_label("Rating").fill("order_value>5")
    page.get_by_label("User").fill("zoe")
    page.get_by_role("button", name="Filter").click()
    expect(ids(page)).to_have_text([ODD_ID])
    expect(page.locator("#conversations")).to_contain_text(SIGNALS["premature_answer"])

    ids(page).click()
    expect(page.locator("h1")).to_have_text(ODD_ID)
    expect(page.locator("#feedback")).to_contain_text("order_value = 1234567.891")
    expect(page.locator("body")).to_contain_text("of first. All conversations")
    for words in (
        f"open 93.0% {PROBABILITIES['open']}",
        "Turns taken for the request 1-3",
        "Replies left out, by turn 1-2",
        "Cost $0.00350",
    ):
        assert words in " ".join(page.locator(".request").first.inner_text().split())


def test_a_cut_list_says_so_and_keeps_its_filters(proxy, page):
    store = proxy.app.monitor.recorder.store
    plant(store, {"plain": 0, "fresh": 0}, each=8)
    store.add_events([event("long", at=time.time() - 999 + turn, turn=turn) for turn in range(1, 204)])
    page.goto(f"{proxy.origin}/reorient/")
    expect(page.locator(".paging")).to_contain_text("Only the latest 12")
    page.goto(f"{proxy.origin}/reorient/conversations?variant=plain&limit=7")
    expect(page.locator(".paging")).to_contain_text("there are more")
    page.get_by_role("link", name="Older").click()
    expect(ids(page)).to_have_text(["plain-0", "paid"])
    page.goto(f"{proxy.origin}/reorient/conversations?id=long")
    expect(page.locator("#cut")).to_contain_text("Only requests 4 to 203 are shown")
    page.get_by_role("link", name="Earlier").click()
    expect(page.locator(".request h3")).to_have_text(["Turn 1", "Turn 2", "Turn 3"])


def test_a_shared_id_lists_its_conversations_and_one_is_deleted(start, page):
    proxy = start()
    proxy.app.monitor.recorder.store.add_events([*ann(), *bob()])
    page.goto(f"{proxy.origin}/reorient/conversations?id={id_of(ann()[0])}")
    expect(ids(page)).to_have_count(2)
    page.get_by_role("link", name=id_of(ann()[1])).click()
    page.get_by_text("Delete this conversation").click()
    page.get_by_role("button", name="Delete for good").click()
    expect(page.locator("main")).to_contain_text("deleted: 2")
    page.get_by_role("link", name="Conversations").click()
    expect(ids(page)).to_have_text([id_of(bob()[1])])


def test_a_user_is_deleted(proxy, page):
    page.goto(f"{proxy.origin}/reorient/conversations?id=zoe's other")
    page.get_by_role("link", name="All conversations of this user").click()
    page.get_by_text("Delete this user's conversations").click()
    page.get_by_role("button", name="Delete for good").click()
    expect(page.locator("main")).to_contain_text("deleted: 4")


def test_shadow_mode_says_that_no_experiment_enrols(start, page):
    page.goto(f"{start(shadow=True).origin}/reorient/")
    expect(page.locator("#shadow")).to_contain_text("no experiment enrols")
    expect(page.locator("main")).not_to_contain_text("is running")


def test_every_figure_is_in_view_on_a_phone(proxy, page):
    plant(proxy.app.monitor.recorder.store, {"plain": 0.4, "fresh": 0.7}, each=30)
    page.set_viewport_size({"width": 360, "height": 720})
    rightmost = "all => Math.max(...all.map(each => each.getBoundingClientRect().right))"
    for path in (
        "",
        "experiments/first",
        "conversations",
        "conversations?user=zoe",
        "conversations?id=paid",
    ):
        page.goto(f"{proxy.origin}/reorient/{path}")
        assert page.locator("td, dd, .stat, .badge").evaluate_all(rightmost) <= 360, path
