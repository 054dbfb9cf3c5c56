"""The docs keep up with the code."""

import re
from typing import get_args

import pytest

import minutebook
from minutebook.config import settings
from minutebook.model import events, routes
from support.manual import MANUAL, PAGES, REFERENCE, ROOT, read
from support.manual.blocks import code_spans


def missing(names, page):
    """The names that start no code span on the page."""
    text = read(page)
    return [name for name in names if not re.search(rf"`{re.escape(name)}[`( ]", text)]


def test_the_format_page_names_every_event_type_and_field():
    types = get_args(events.AnyEvent)
    tags = [event.__struct_config__.tag for event in types]
    fields = [field for struct in (*types, events.Change, events.Words) for field in struct.__struct_fields__]
    assert missing([*tags, *fields], "docs/reference/log-format.md") == []


def test_the_python_page_names_every_public_name_and_call():
    calls = [name for name in vars(minutebook.Book) if not name.startswith("_")]
    assert missing([*minutebook.__all__, *calls], "docs/reference/python.md") == []


@pytest.mark.slow
def test_the_routes_that_the_pages_name_exist():
    served = {f"{route.method} {route.path.replace('/v1/books/{book}', '…')}" for route in routes.ROUTES}
    named = {span for page in PAGES for span in code_spans(read(page)) if re.match(r"(GET|POST) (…|/v1)", span)}
    assert named - served == set()


def test_the_settings_page_names_every_setting():
    assert missing([f"MINUTEBOOK_{key.upper()}" for key in settings._USER_KEYS], "docs/reference/settings.md") == []


def test_the_manual_has_at_most_16_pages_and_20000_words():
    assert len(MANUAL) <= 16
    assert sum(len(read(page).split()) for page in MANUAL) <= 20_000  # as `wc -w` counts
    assert {page.relative_to(ROOT).as_posix() for page in ROOT.glob("docs/**/*.md")} == {*MANUAL, *REFERENCE}


def test_every_page_is_listed():
    index = "docs/reference/README.md"
    assert [page for page in (*MANUAL, index) if f"({page})" not in read("README.md")] == []
    assert [page for page in REFERENCE if f"({page.rpartition('/')[2]})" not in read(index)] == [index]


def anchors(page):
    """As GitHub makes them."""
    headings = re.findall(r"^#+ (.*)", read(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", ["CHANGELOG.md", "CONTRIBUTING.md", *PAGES])
def test_links_lead_to_files_and_headings(page):
    def leads_somewhere(link):
        name, _, anchor = link.partition("#")
        target = (ROOT / page).parent / name if name else ROOT / page
        return target.exists() and (not anchor or anchor in anchors(target))

    links = set(re.findall(r"\]\((?!\w+:)([^)]+)\)", read(page)))
    assert [link for link in links if not leads_somewhere(link)] == []


@pytest.mark.slow
def test_the_source_files_that_the_pages_name_exist():
    folders = "agents|benchmarks|broker|cli|files|minutebook|projections|server|tests|workers"
    named = {
        span for page in PAGES for span in code_spans(read(page)) if re.fullmatch(rf"({folders})/[\w/]+\.\w+", span)
    }
    assert [name for name in named if not (ROOT / name).exists()] == []
