"""Finding entries, and reading decision records."""

from datetime import UTC, datetime

import pytest
from playwright.sync_api import expect

from page.steps import PHONE, press
from support.browser import accessibility_faults

pytestmark = pytest.mark.slow

RECORD = f"""Keep `orders` in one database

We will use **Postgres** for orders.

## Context

{"The shop has grown, and so have its files. " * 30}

## Consequences

3. Backups are taken by [pgBackRest](https://pgbackrest.example/guide), as [the runbook](../runbook.md) says.
4. ![A diagram](https://images.example/a.png) <img src=x onerror=alert(1)> [Run](javascript:alert(1))

| store | cost |
| --- | --- |
| Postgres | low |

```sql
SELECT '<b>' FROM orders;
```
"""


def test_filters_apply_before_the_best_are_chosen(visit, alice, agent):
    alice.remember_many({"text": f"Postgres {number}", "kind": "episode"} for number in range(250))
    emile = agent("Émile")
    emile.remember_many(
        {"text": f"Job {n} of the nightly export reads from Postgres", "kind": "episode"} for n in range(114)
    )
    page = visit("entries?q=Postgres")
    expect(page.get_by_text("364 matches")).to_be_visible()
    page.get_by_label("Author").fill("éMILE")
    expect(page.get_by_text("114 matches")).to_be_visible()
    expect(page.locator("datalist option")).to_have_count(2)
    for rows in (100, 114):
        press(page, "Show more")
        expect(page.locator(".entry-row")).to_have_count(rows)
    assert len(set(page.locator(".entry-text").all_inner_texts())) == 114


def test_search_finds_fallen_entries_and_a_filter_pinned_ones(visit, alice):
    old, gone = alice.remember("The cache holds 100 items"), alice.remember("The cache is cold on Mondays")
    alice.pin(alice.supersede(old.id, "The cache holds 500 items").id)
    alice.retract(gone.id)
    page = visit("entries?q=cache")
    texts = page.locator(".entry-text")
    expect(texts).to_have_count(1)
    page.get_by_role("link", name="Include 2 no longer live").click()
    expect(texts).to_have_count(3)
    page.get_by_label("Only pinned").check()
    expect(texts).to_have_text(["The cache holds 500 items"])
    page.get_by_label("Only pinned").uncheck()
    page.locator("[name=status]").select_option("retracted")
    expect(texts).to_have_text(["The cache is cold on Mondays"])


def test_a_record_has_its_title_in_a_search_and_is_rendered_safely_with_its_date(visit, alice):
    alice.decide(RECORD, source="docs/adr/0001-orders.md", valid_from=datetime(2024, 3, 1, tzinfo=UTC))
    page = visit("entries?q=backups", timezone_id="America/Los_Angeles", locale="en-GB", viewport=PHONE)
    expect(page.locator(".record-title")).to_have_text("Keep orders in one database")
    expect(page.locator(".excerpt")).to_contain_text("Backups are taken by pgBackRest, as the runbook says.")
    page.locator(".entry-text").click()
    record = page.locator(".rendered")
    expect(record.get_by_role("heading")).to_have_text(["Context", "Consequences"])
    expect(record.locator("strong")).to_have_text("Postgres")
    expect(record.locator("ol")).to_have_attribute("start", "3")
    expect(record.get_by_role("cell")).to_have_text(["Postgres", "low"])
    expect(record.locator("pre")).to_have_text("SELECT '<b>' FROM orders;")
    expect(record.get_by_role("link")).to_have_attribute("href", "https://pgbackrest.example/guide")
    expect(record).to_contain_text("A diagram <img src=x onerror=alert(1)> [Run](javascript:alert(1))")
    expect(record.locator("img, b")).to_have_count(0)
    expect(page.get_by_role("region", name="Details").get_by_text("1 Mar 2024", exact=True)).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
    assert accessibility_faults(page) == []
