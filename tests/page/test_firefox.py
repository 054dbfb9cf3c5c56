"""The main flows in Firefox."""

import pytest

from page.firefox import ENTER, firefox
from support.workers import suspect

pytestmark = pytest.mark.slow


def test_signing_in_ruling_searching_writing_and_signing_out(plain_node, dispute, alice, bob, tmp_path):
    conflict = dispute("timeout")
    record = alice.decide("Keep orders in Postgres\n\nIt is there.\n\n## Context\n\nWe **need** joins.", source="1.md")
    suspect(plain_node, bob, bob.remember("Orders are files").id, record.id, "Two stores")
    with firefox(tmp_path) as browser:
        browser.open(plain_node.url + plain_node.sign_in_link(alice.name))
        browser.wait_for("Keep this")
        browser.type("1Measured")
        browser.wait_for("Will fall: side 2 by bob")
        browser.reload()
        browser.wait_for("Will fall: side 2 by bob")
        browser.click("Keep")
        browser.wait_for("No open conflicts")
        assert alice.conflict(conflict.id).why == "Measured"
        browser.type("u")
        browser.wait_for(f"Reopened {conflict.id}")
        browser.type("sb")
        browser.wait_for("Cleared s")

        browser.click("Book")
        browser.wait_for("Newest first")
        browser.type("/joins")
        browser.wait_for("1 match")
        browser.click("Keep orders in Postgres")
        browser.wait_for("We need joins.")
        browser.click("Retract")
        browser.type(f"Moved{ENTER}")
        browser.wait_for("Why: Moved")
        browser.back()
        browser.wait_for("Include 1 no longer live")

        for tab, shown in (("History", "The book now"), ("Agents", "At work"), ("Health", "contradictions is off")):
            browser.click(tab)
            browser.wait_for(shown)
        dispute("lease")
        browser.wait_for("2 opened")
        browser.click("Sign out")
        browser.wait_for("Sign in to Minutebook")
        assert browser.faults == []
