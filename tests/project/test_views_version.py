"""A node keeps its views until their version changes, so other tables or rows from one log need another version."""

import hashlib
from contextlib import closing

from minutebook.projections.views.apply import Views
from support.desk import replay
from support.stored import restore

RECORDED = 15, "d4be711fb96b"  # `Views.version`, and the digest of what that version makes
BOOKS = {"shop": 1, "curated": 1, "noisy": 1, "questioned": 2, "acted": 2, "judged": 2}  # with each one's format


def digest_of_views(book, path):
    with closing(replay(path, restore(BOOKS[book], book=book))) as views, views.snapshot() as (db, _):
        return sorted(table for table in views.digests(db).items() if table[0] != "place")


def test_views_that_differ_have_another_version(tmp_path):
    tables = [digest_of_views(book, tmp_path / f"{book}.db") for book in BOOKS]
    digest = hashlib.sha256(repr(tables).encode()).hexdigest()[:12]

    assert Views.version != RECORDED[0] or digest == RECORDED[1], "The views have changed: raise Views.version"
    assert (Views.version, digest) == RECORDED, "Set RECORDED to the new pair"
