"""What a reviewer does in several tests."""

from playwright.sync_api import expect

PHONE = {"width": 360, "height": 740}


def expect_chosen(page, conflict):
    expect(page.get_by_role("region", name=f"Conflict {conflict.id}")).to_be_visible()


def rule(page, key, why):
    page.keyboard.press(key)
    page.keyboard.type(why)
    page.keyboard.press("Enter")


def press(within, name):
    within.get_by_role("button", name=name, exact=True).click()


def open_tab(page, name):
    page.get_by_role("navigation", name="Views").get_by_role("link", name=name).click()


def another_tab(page):
    other = page.context.new_page()
    other.goto(page.url)
    expect(other.get_by_text("Live", exact=True)).to_be_visible()
    return other
