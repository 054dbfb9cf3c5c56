"""History in the browser: the live timeline, time travel, and the changes between two moments."""

import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

from support.browser import accessibility_faults

pytestmark = pytest.mark.slow


def test_the_timeline_is_live_and_has_words_for_every_event(visit, alice, bob):
    first = alice.decide("Deploy on <b>Fridays</b>", topic="deploy.day").id
    page = visit("history", viewport={"width": 360, "height": 740})
    events = page.locator(".event")
    expect(events).to_contain_text([f"alice recorded decision {first}Deploy on <b>Fridays</b>"])
    page.get_by_label("Topic").fill("deploy.day")
    second = bob.decide("Deploy on Tuesdays", topic="deploy.day")
    expect(events.first).to_contain_text(f"opened conflict {second.conflicts[0].id} between {first} and {second.id}")
    expect(page.get_by_label("Topic")).to_be_focused()
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert accessibility_faults(page) == []
    page.get_by_label("Agent").fill("alice")
    expect(events).to_have_count(1)

    documented = (Path(__file__).parents[2] / "docs/reference/log-format.md").read_text()
    types = re.findall(r"`(\w+\.\w+)`", " ".join(re.findall(r"(?m)^\| (.*?) \|", documented)))
    said = page.evaluate(
        """async (types) => {
          const { eventRow } = await import("./page/history/events.js");
          const event = { at: "2026-03-01T09:30:00Z", agent: "ana", entry: "e1", entries: ["e1"], conflict: "c2" };
          return types.map((type) => eventRow({ ...event, type })[1].querySelector("p").textContent);
        }""",
        [*types, "entry.sung"],
    )
    assert len(types) >= 30
    assert [words for words in said if re.search(r"the event|[{}\[\]]", words)] == [
        "ana caused the event entry.sung, on e1"
    ]


def test_an_invalid_moment_gets_an_error_and_no_banner(visit, alice):
    alice.remember("The shop opens at nine")
    page = visit("queue?as_of=2h")
    expect(page.get_by_role("alert")).to_contain_text("The moment to show is not valid. Give an event's number")
    expect(page.locator(".past")).to_be_hidden()


def test_time_travel_and_what_changed_between_two_moments(visit, alice):
    old = alice.remember("The cache holds 100 items")
    new = alice.supersede(old.id, "The cache holds 500 items")
    alice.remember("The shop opens at nine")
    page = visit("history", timezone_id="Asia/Kolkata")
    slider, texts = page.get_by_role("slider"), page.locator(".entry-text")
    expect(texts).to_have_text(["The shop opens at nine", "The cache holds 500 items"])

    track = slider.bounding_box()
    page.mouse.move(track["x"] + track["width"] - 8, track["y"] + 12)
    page.mouse.down()
    page.mouse.move(track["x"] + track["width"] / 4, track["y"] + 12)
    expect(page.get_by_role("heading", name="The book then")).to_be_visible()
    page.mouse.move(track["x"], track["y"] + 12)  # the same drag, though the page has changed under it
    page.mouse.up()
    expect(page.get_by_text("Before the first entry")).to_be_visible()
    page.keyboard.press("ArrowRight")
    expect(texts).to_have_text(["The cache holds 100 items"])
    expect(page.get_by_text("This is the book as of event 1")).to_be_visible()
    expect(slider).to_be_focused()
    assert page.url.endswith("history?as_of=1")

    page.get_by_role("navigation").get_by_role("link", name="Book").click()
    page.get_by_role("searchbox").fill("cache")
    expect(page.get_by_text("1 match")).to_be_visible()
    page.get_by_role("link", name="100 items").click()
    expect(page.get_by_role("article")).to_contain_text("active")
    expect(page.get_by_role("article").get_by_role("button")).to_have_count(0)

    page.goto(f"{page.url.split('/entries')[0]}/history?since={old.seq}&as_of={new.seq}")
    expect(page.locator(".change")).to_have_text(["active → superseded", "new"])
    assert accessibility_faults(page) == []
    page.get_by_role("button", name="Now").click()
    expect(page.locator(".change")).to_have_count(3)
    alice.remember("The shop shuts at five")
    expect(page.locator(".change")).to_have_count(4)

    page.get_by_label("Show the book as of").fill("2020-01-01T12:00")
    expect(page.locator(".change")).to_have_text(["new"])  # the two moments are now in the other order
    expect(texts).to_have_text(["The cache holds 100 items"])
    assert "as_of=2020-01-01T06%3A30%3A00.999Z" in page.url
