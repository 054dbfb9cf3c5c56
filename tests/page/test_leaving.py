"""Nothing of one book, moment or person stays on the screen, or acts, once the page shows another."""

import pytest
from playwright.sync_api import expect

from page.steps import another_tab, expect_chosen, open_tab, press, rule

pytestmark = pytest.mark.slow


def test_a_form_a_count_and_an_undo_stay_with_their_book_and_moment(visit, dispute, plain_node, alice):
    first, _ = dispute("timeout"), dispute("lease")
    page = visit()
    expect_chosen(page, first)
    with plain_node.connect(f"{alice.name}-new") as other:
        other.remember("Another book")
        expect(page.get_by_label("Book").get_by_role("option", name=other.name)).to_have_count(1)
        rule(page, "1", "")
        expect(page.locator(".toast")).to_contain_text("Undo")
        expect(page.locator(".count")).to_have_text("1")
        page.get_by_label("Book").select_option(other.name)
        expect(page.get_by_text("No open conflicts")).to_be_visible()
        expect(page.locator(".count")).to_be_empty()
        expect(page.get_by_role("button", name="Undo")).to_have_count(0)

    for before in (f"{other.name}/entries", f"{alice.name}/entries?as_of=1"):
        page.goto(f"{plain_node.url}/#/{before}")
        page.goto(f"{plain_node.url}/#/{alice.name}/entries")
        press(page, "Add an entry")
        page.get_by_label("Text").fill("Only for this book")
        page.go_back()
        expect(page.get_by_role("dialog")).to_have_count(0)
    page.get_by_role("link", name="Back to the present").click()
    press(page, "Add an entry")
    expect(page.get_by_label("Text")).to_have_value("Only for this book")


def test_every_tab_follows_a_sign_in_and_a_sign_out(visit, agent, alice):
    agent("rita").remember("Rita's own note", private=True)
    first = visit("entries")
    expect(first.get_by_text("Rita's own note")).to_be_visible()
    press(first, "Add an entry")
    first.get_by_label("Text").fill("Typed by Rita")

    agent("ana").remember("Ana's own note", private=True)
    second = visit(agent="ana", role="writer", page=first.context.new_page())
    expect(first.get_by_role("banner")).to_contain_text("ana writer")
    expect(first.locator(".toast")).to_contain_text("Another tab signed in as ana")
    expect(first.locator(".entry-text")).to_have_text(["Ana's own note"])
    expect(first.get_by_role("dialog")).to_have_count(0)

    press(second, "Sign out")
    expect(first.get_by_role("alert")).to_have_text("You have been signed out.")
    assert "own note" not in first.content()
    assert "Typed by" not in first.evaluate("JSON.stringify(sessionStorage)")
    assert list(alice.entries()) == []


def test_erased_words_leave_a_past_view_a_form_and_a_draft(visit, dispute, alice):
    conflict = dispute("timeout", "Ask the hotline about timeouts")
    entry = conflict.entries[0]
    past, form, draft = visit(f"entries?as_of={entry.seq}"), visit(f"entries/{entry.id}"), visit()
    expect(past.get_by_text("hotline")).to_be_visible()
    press(form, "Supersede")
    press(draft, "Write a merged text")
    press(draft, "side 1")
    alice.erase(entry.id)
    expect(past.get_by_text("hotline")).to_have_count(0)
    expect(form.get_by_role("dialog")).to_have_count(0)
    expect(draft.get_by_label("Merged text")).to_be_empty()
    expect(draft.get_by_text("hotline")).to_have_count(0)


def test_an_erased_book_leaves_the_screen(visit, alice):
    entry = alice.remember("The shop opens at nine")
    pages = [visit(view) for view in ("entries", f"history?as_of={entry.seq}")]
    for page in pages:
        expect(page.get_by_text("opens at nine").first).to_be_visible()
    alice.erase_book()
    for page in pages:
        expect(page.locator(".toast")).to_contain_text(f"The book {alice.name} was erased.")
        expect(page.get_by_text("opens at nine")).to_have_count(0)


def test_a_sign_in_lands_on_a_book_that_the_token_may_open(window, plain_node, alice):
    alice.remember("The shop opens at nine")
    page = window()
    page.goto(f"{plain_node.url}/#/payroll/entries")
    token = plain_node.issue("ana", f"{alice.name}*", "reader")["secret"]
    page.get_by_role("textbox", name="Token", exact=True).fill(token)
    page.keyboard.press("Enter")
    expect(page.get_by_text("No open conflicts")).to_be_visible()
    expect(page.locator(".toast")).to_contain_text(f"Your token is not for payroll, so this is {alice.name}.")


def test_back_finds_the_place_in_a_list_with_its_filters_and_ticks(visit, dispute, alice):
    for number in range(52):
        dispute(f"limit{number}")
    page = visit("entries")
    page.get_by_label("Author").fill("alice")
    rows = page.locator(".entry-row")
    expect(rows.first).to_contain_text("alice")
    press(page, "Show more")
    rows.nth(51).locator(".entry-text").click()
    expect(page.get_by_role("article")).to_be_visible()
    page.go_back()
    expect(rows.nth(51)).to_be_in_viewport()
    page.go_forward()
    page.get_by_role("link", name="The book").click()
    expect(page.get_by_label("Author")).to_have_value("alice")

    open_tab(page, "Queue")
    press(page, "Show more")
    page.locator(".queue-rows input").nth(51).check()
    page.get_by_role("article", name="Side 1").get_by_role("link", name="alice").click()
    expect(page.get_by_role("region", name="Wrote")).to_be_visible()
    page.go_back()
    expect(page.locator(".queue-rows input").nth(51)).to_be_checked()


def test_eight_tabs_are_all_live(visit, alice):
    alice.remember("The shop opens at nine")
    tabs = [visit("entries")]
    tabs += [another_tab(tabs[0]) for _ in range(7)]
    alice.remember("The shop shuts at five")
    for tab in tabs:
        expect(tab.locator(".entry-row")).to_have_count(2)
