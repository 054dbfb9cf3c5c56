"""The agents and the book's health, in the browser."""

from datetime import UTC, datetime, timedelta

import pytest
from playwright.sync_api import expect

from page.steps import PHONE
from support.acts import ActingAgent
from support.browser import accessibility_faults

pytestmark = pytest.mark.slow


def assert_fits_and_is_accessible(page):
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
    assert accessibility_faults(page) == []


def test_what_an_agent_wrote_was_shown_and_has_not_yet_heard(visit, agent, alice):
    name = f"bob/<b>{'x' * 60}</b>?&#%"
    bob = agent(name)
    old = alice.remember("The cache holds 100 items").id
    bob.remember("The shop opens at nine")
    bob.get(old)
    page = visit("agents", viewport=PHONE)
    row = page.get_by_role("row").filter(has_text=name)
    expect(row.get_by_role("cell")).to_have_text(["1", "1", "none", "just now"])
    alice.supersede(old, "The cache holds 500 items")
    expect(row).to_contain_text("1 notice")
    assert_fits_and_is_accessible(page)

    row.get_by_role("link").click()
    expect(page.get_by_role("heading", level=1)).to_contain_text(name)
    wrote, shown, unheard = (page.get_by_role("region", name=part) for part in ("Wrote", "Was shown", "Not yet heard"))
    expect(wrote.locator(".entry-text")).to_have_text(["The shop opens at nine"])
    expect(shown.locator(".entry-text")).to_have_text(["The cache holds 100 items"])
    expect(unheard).to_contain_text("500 items")
    assert_fits_and_is_accessible(page)
    page.goto(f"{page.url}?as_of=2")
    expect(unheard).to_contain_text("No corrections are waiting")


def test_readings_and_acknowledgements_show_at_once_and_stay_on_record(visit, alice, bob):
    old = alice.remember("The cache holds 100 items").id
    page = visit("agents/bob")
    expect(page.get_by_text("It has been shown nothing")).to_be_visible()
    bob.get(old)
    expect(page.get_by_role("region", name="Was shown")).to_contain_text("100 items")
    alice.supersede(old, "The cache holds 500 items")
    unheard, told = (page.get_by_role("region", name=part) for part in ("Not yet heard", "Was told"))
    expect(unheard).to_contain_text("500 items")
    before = datetime.now(UTC)
    bob.ack(bob.inbox()[0].id)
    expect(unheard).to_contain_text("No corrections are waiting")
    expect(told).to_contain_text("500 items")
    assert datetime.fromisoformat(told.locator("time").last.get_attribute("datetime")) > before


def test_who_is_working_where_and_who_was_stopped_or_went_on(visit, plain_node, alice):
    rule = alice.decide("Cache with JSON", paths="src/**", forbid="pickle").id
    page = visit("agents", viewport=PHONE)
    expect(page.get_by_text("No agent has changed a file")).to_be_visible()
    bob, carol = (ActingAgent(plain_node, alice.name, name) for name in ("bob", "carol"))
    bob.read("src/cache.py")
    bob.edit("src/keys.py", "src/cache.py")
    carol.edit("src/cache.py")
    working = page.get_by_role("region", name="At work").get_by_role("listitem")
    expect(working.filter(has_text="bob")).to_contain_text("src/cache.py shared, src/keys.py")
    expect(working).to_have_count(2)

    assert carol.breach(rule, "src/cache.py").stop
    carol.override(rule, "src/cache.py")
    stops = page.get_by_role("region", name="Stops and overrides").get_by_role("listitem")
    expect(stops).to_have_count(2)
    alice.supersede(rule, "Cache with MessagePack")
    assert bob.intend("src/cache.py").stop
    said = ["bob was stopped, as this had been overturned", "carol went on", "carol was stopped by what this forbids"]
    expect(stops).to_contain_text(said)
    assert_fits_and_is_accessible(page)


def test_health_says_that_checking_is_off_or_running(visit, alice, detecting_node):
    alice.remember("The shop opens at nine")
    page = visit("health")
    expect(page.get_by_text("Checking for contradictions is off")).to_be_visible()
    expect(page.get_by_role("link", name="Open conflicts")).to_contain_text("none found, but checking is off")

    with detecting_node.connect(alice.name) as book:
        book.remember("The shop opens at nine")
    page = visit("health", node=detecting_node)
    expect(page.get_by_text("Checking for contradictions is running")).to_be_visible()
    expect(page.get_by_role("link", name="Open conflicts")).to_contain_text("none to settle")


def test_health_goes_from_empty_states_to_plots(visit, alice, bob):
    first = alice.decide("Deploy on Fridays", topic="deploy.day")
    page = visit("health", viewport=PHONE)
    for empty in ("No conflict opened", "timed no recall", "No entry is stale"):
        expect(page.get_by_text(empty)).to_be_visible()

    alice.remember("The sale is on", valid_until=datetime.now(UTC) - timedelta(minutes=1))
    alice.curate()
    bob.recall("deploy")
    bob.recall("sale")
    bob.decide("Deploy on Tuesdays", topic="deploy.day")
    expect(page.get_by_role("img", name="1 opened and 0 settled")).to_be_visible()
    expect(page.get_by_role("img", name="2 recalls").locator("circle")).to_have_count(2)
    expect(page.get_by_role("region", name="Stale entries")).to_contain_text("The sale is on")
    page.get_by_text("As a table").first.click()
    alice.pin(first.id)
    expect(page.locator(".tile strong")).to_have_text(["1", "2", "0", "1", "1", "0"])
    expect(page.get_by_role("columnheader", name="Opened")).to_be_visible()
    assert_fits_and_is_accessible(page)

    page.goto(f"{page.url}?as_of={first.seq}")
    expect(page.locator(".tile strong")).to_have_text(["0", "1", "0", "0", "0", "0"])
    for empty in ("No conflict opened", "timed no recall", "No entry is stale"):
        expect(page.get_by_text(empty)).to_be_visible()
