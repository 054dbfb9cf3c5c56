"""In the browser: the work that rested on an entry, and what an entry forbids."""

import pytest
from playwright.sync_api import expect

from support.acts import ActingAgent
from support.browser import accessibility_faults

pytestmark = pytest.mark.slow


def test_a_fallen_entry_lists_its_files_and_commits_and_apart_its_overrides(visit, alice, plain_node):
    rule = alice.decide("Cache with JSON", paths="src/**", forbid=["pickle", "<b>"]).id
    bob, marked_up = ActingAgent(plain_node, alice.name, "bob"), f"src/<b>{'long' * 30}.py"
    bob.read("src/cache.py")
    bob.edit(*(f"src/old/{number}.py" for number in range(21)))
    bob.commit("ab12" * 10, marked_up, "README.md")
    bob.override(rule, "src/legacy.py")
    bob.override(rule, None)
    page = visit(f"entries/{rule}", viewport={"width": 360, "height": 740})
    expect(page.get_by_role("region", name="Details")).to_contain_text("Forbidspickle, <b>")
    expect(page.get_by_role("region", name="Files that rest on it")).to_be_visible()

    alice.supersede(rule, "Cache with MessagePack")
    files = page.get_by_role("region", name="Files that rested on it")
    expect(files.get_by_role("listitem")).to_have_count(20)
    files.get_by_text("2 more").click()
    expect(files.get_by_role("listitem")).to_have_count(22)
    expect(files.get_by_role("listitem").first).to_contain_text(f"{marked_up}bob")
    expect(files).not_to_contain_text("legacy")
    commits = page.get_by_role("region", name="Commits that rested on it").get_by_role("listitem")
    expect(commits).to_contain_text([f"ab12ab12ab{marked_up}bob"])
    places = "a command", "src/legacy.py"
    overrides = page.get_by_role("region", name="Stops and overrides").get_by_role("listitem")
    expect(overrides).to_contain_text([f"bob went on against what this forbids, in {place}" for place in places])
    expect(page.get_by_role("main")).not_to_contain_text("README.md")
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert accessibility_faults(page) == []

    page.goto(page.url.replace(f"entries/{rule}", "agents/bob"))
    page.get_by_role("link", name="22 files and 1 commit rested on it").click()
    expect(files).to_be_visible()


def test_no_form_drops_a_forbid_silently(visit, alice, bob):
    items = ["sudo ", "re:(a|b), c"]
    page = visit("entries")
    dialog = page.get_by_role("dialog")

    def write(opener, label, text, forbids=None):
        page.get_by_role("button", name=opener).click()
        dialog.get_by_label("Text").fill(text)
        if forbids is not None:
            dialog.get_by_label("Forbids").fill(forbids)
        dialog.get_by_role("button", name=label).click()
        expect(dialog).to_have_count(0)
        expect(page.locator(".entry-text, .statement-text").first).to_have_text(text)
        (entry,) = alice.entries()
        return entry

    assert write("Add an entry", "Add", "No root", "\n\n".join(items)).forbid == items
    page.get_by_role("link", name="No root").click()
    assert write("Supersede", "Supersede", "Never run as root").forbid == items
    assert write("Supersede", "Supersede", "Root is fine", "").forbid == []

    alice.decide("Cache with JSON", topic="cache", forbid="pickle")
    (conflict,) = bob.decide("Cache with anything", topic="cache").conflicts
    page = visit(f"queue/{conflict.id}")
    expect(page.get_by_role("article", name="Side 1")).to_contain_text("Forbidspickle")
    page.keyboard.press("m")
    expect(page.get_by_role("form", name="Ruling")).to_contain_text("A merge no longer forbids pickle.")
