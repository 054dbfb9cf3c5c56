"""No work is lost: saving, undoing, and what was typed."""

import pytest
from playwright.sync_api import expect

from minutebook.model import wire
from page.steps import PHONE, another_tab, expect_chosen, open_tab, press, rule

pytestmark = pytest.mark.slow


def held_back(page, path):
    """The list of the writes to a path, each of which waits for `continue_` or `abort`."""
    held = []
    page.route(path, lambda route: route.continue_() if "dry_run" in route.request.post_data else held.append(route))
    return held


def test_a_save_shows_its_progress_and_cannot_be_cancelled(visit, dispute, alice):
    conflict = dispute("timeout")
    page = visit()
    expect_chosen(page, conflict)
    held = held_back(page, "**/resolve")
    rule(page, "1", "Measured")
    expect(page.get_by_role("button", name="Saving…")).to_be_visible()
    expect(page.get_by_role("button", name="Cancel")).to_be_disabled()
    page.keyboard.press("Escape")
    page.keyboard.press("Enter")
    expect(page.get_by_role("form", name="Ruling")).to_be_visible()
    (write,) = held
    write.continue_()
    expect(page.get_by_text("No open conflicts")).to_be_visible()

    open_tab(page, "Book")
    held = held_back(page, "**/entries")
    press(page, "Add an entry")
    page.get_by_label("Text").fill("The shop opens at nine")
    press(page, "Add")
    expect(page.get_by_role("button", name="Cancel")).to_be_disabled()
    for _ in range(2):
        page.keyboard.press("Escape")
    expect(page.get_by_role("button", name="Saving…")).to_be_visible()
    page.go_back()
    expect(page.get_by_role("dialog")).to_have_count(0)
    held[0].continue_()
    expect(page.locator(".toast")).to_contain_text(f"“Add an entry” was saved in {alice.name}.")


def test_a_write_whose_reply_was_lost_is_not_made_twice(visit, alice):
    page = visit("entries")
    page.clock.install()

    def lose_the_reply(route):
        route.fetch()
        page.clock.set_system_time("2099-01-01")  # past the page's own retries
        route.abort()

    press(page, "Add an entry")
    page.get_by_label("Text").fill("The build broke")
    page.get_by_role("dialog").get_by_label("Kind").select_option("episode")
    page.route("**/entries", lose_the_reply, times=1)
    press(page, "Add")
    expect(page.get_by_role("alert")).to_contain_text("did not confirm that this was saved")
    press(page, "Add")
    expect(page.get_by_role("dialog")).to_have_count(0)
    assert [event.type for event in alice.history()] == ["entry.recorded"]


def test_a_save_that_is_unconfirmed_after_its_form_closed_is_not_called_lost(visit, alice):
    page, held = visit(), []
    page.clock.install()
    open_tab(page, "Book")
    press(page, "Add an entry")
    page.get_by_label("Text").fill("The build broke")
    page.route("**/entries", lambda route: held.append(route), times=1)
    press(page, "Add")
    expect(page.get_by_role("button", name="Saving…")).to_be_visible()
    page.go_back()
    expect(page.get_by_role("dialog")).to_have_count(0)
    assert held[0].request.post_data_json["key"].startswith(wire.RETRY_KEY_PREFIX)
    held[0].fetch()
    page.clock.set_system_time("2099-01-01")  # past the page's own retries
    held[0].abort()
    expect(page.locator(".toast")).to_contain_text("may not have been saved")
    assert [entry.text for entry in alice.entries()] == ["The build broke"]


def test_undo_outlasts_back_a_reload_and_a_failure_of_the_network(visit, dispute, alice):
    conflict = dispute("timeout")
    page = visit()
    expect_chosen(page, conflict)
    rule(page, "1", "Measured")
    expect(page.get_by_text("No open conflicts")).to_be_visible()
    open_tab(page, "Health")
    expect(page.get_by_role("heading", name="Health")).to_be_visible()
    for step in (page.go_back, page.reload):
        step()
        expect(page.get_by_role("button", name="Undo", exact=True).first).to_be_visible()
    page.clock.install()
    page.route("**/reopen", lambda route: (page.clock.set_system_time("2099-01-01"), route.abort()), times=1)
    press(page, "Undo")
    expect(page.locator(".toast")).to_contain_text("did not confirm")
    press(page, "Undo")
    expect_chosen(page, conflict)
    assert alice.conflict(conflict.id).status == "open"


def test_undo_in_one_tab_leaves_a_later_ruling_from_another(visit, dispute, alice):
    conflict = dispute("timeout")
    first = visit()
    expect_chosen(first, conflict)
    second = another_tab(first)
    expect_chosen(second, conflict)
    second.keyboard.press("2")
    rule(first, "1", "At first")
    expect(second.get_by_text("rita settled this first")).to_be_visible()
    press(second, "Reopen")
    expect(second.get_by_text(f"Reopened {conflict.id}")).to_be_visible()
    press(second, "Keep")  # her own reopening is no news to her
    expect(second.get_by_text("No open conflicts")).to_be_visible()

    first.keyboard.press("u")
    expect(first.locator(".toast")).to_have_attribute("data-tone", "danger")
    assert alice.conflict(conflict.id).kept == conflict.entries[1].id


def test_typed_text_outlasts_a_reload_and_the_rewording_of_a_side(visit, dispute, alice, bob):
    conflict = dispute("timeout")
    page = visit()
    expect_chosen(page, conflict)
    page.get_by_label("Comment").fill("Who measured this?")
    press(page, "Narrow the scopes")
    page.get_by_label("Text").last.fill("For uploads, the timeout is 60 seconds")
    page.get_by_label("Paths").last.fill("uploads/**")
    page.reload()
    expect(page.get_by_label("Comment")).to_have_value("Who measured this?")
    bob.supersede(conflict.entries[1].id, "The timeout is one minute")
    expect(page.get_by_text("bob reworded a side")).to_be_visible()
    press(page, "I have read it")
    press(page, "Narrow")
    expect(page.get_by_text("No open conflicts")).to_be_visible()
    narrowed = list(alice.entries())[-1]
    assert (narrowed.text, narrowed.paths) == ("For uploads, the timeout is 60 seconds", ["uploads/**"])

    for view, opener in (("entries", "Add an entry"), (f"entries/{narrowed.id}", "Supersede")):
        page = visit(view)
        press(page, opener)
        page.get_by_label("Text").fill("Half a thought")
        page.reload()
        expect(page.get_by_label("Text")).to_have_value("Half a thought")
        press(page, "Cancel")
        press(page, opener)
        expect(page.get_by_label("Text")).not_to_have_value("Half a thought")


def test_a_refusal_names_the_fields_as_a_person_knows_them(visit, dispute):
    conflict = dispute("timeout")
    page = visit()
    expect_chosen(page, conflict)
    page.keyboard.press("n")
    page.get_by_label("From").first.fill("2099-06-15")
    page.get_by_label("Until").first.fill("2099-06-01")
    press(page, "Narrow")
    expect(page.get_by_role("alert")).to_have_text("The end date must be later than the start date")


def is_uncovered(button):
    return button.evaluate("""(button) => {
      const { x, y, width, height } = button.getBoundingClientRect();
      return [y + 1, y + height - 1].every((at) => button.contains(document.elementFromPoint(x + width / 2, at)));
    }""")


def test_on_a_phone_nothing_covers_a_forms_buttons_and_the_bulk_bar_stays(visit, dispute, agent):
    for number in range(20):
        dispute(f"limit{number}")
    page = visit(viewport=PHONE)
    page.locator(".queue-rows input").last.check()
    assert page.evaluate("scrollY") > PHONE["height"]
    assert is_uncovered(page.get_by_role("button", name="Dismiss 1"))

    page.locator(".queue-rows a").first.click()
    press(page, "Dismiss")
    press(page.get_by_role("form", name="Ruling"), "Dismiss")
    expect(page.locator(".toast")).to_be_visible()
    press(page, "Write a merged text")
    merge = page.get_by_role("button", name="Merge", exact=True)
    expect(page.locator(".told")).to_contain_text("Will fall")
    expect(merge).to_be_in_viewport(ratio=1)
    assert is_uncovered(merge)

    agent("carol").decide("It is 90 seconds", topic="limit1")
    expect(page.get_by_text("carol added a side")).to_be_visible()
    page.get_by_label("Comment").fill("A third opinion")
    merge.evaluate("(button) => button.scrollIntoView({ block: 'start' })")
    assert is_uncovered(merge)
