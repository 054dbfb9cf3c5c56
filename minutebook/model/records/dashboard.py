"""What the HTTP API tells a person who oversees a team, as the review page does."""

from datetime import datetime

import msgspec

from minutebook.model.records import Conflict, Entry, Notice


class Identity(msgspec.Struct, kw_only=True, frozen=True):
    """Whom a request acts as."""

    agent: str
    role: str
    books: list[str]  # patterns


class SignInLink(msgspec.Struct, kw_only=True, frozen=True):
    """A path on the node that signs one browser in, once."""

    path: str
    expires: datetime


class Dispute(msgspec.Struct, kw_only=True, frozen=True):
    """An open conflict. Its `stake` counts those who read or back a side once, and each dependent entry thrice."""

    conflict: Conflict
    stake: int
    readers: int
    dependents: int


class Queue(msgspec.Struct, kw_only=True, frozen=True):
    """The open conflicts, by stake and then by age, each followed by those related to it.

    For the rest, ask again with `after` set to `next`.
    """

    items: list[Dispute]
    total: int
    suspicions: int  # how many are open
    as_of: int
    next: int | None = None


class Reliance(msgspec.Struct, kw_only=True, frozen=True):
    """Who and what rests on an entry. `told` would get a notice if it fell. Each list is cut at 200."""

    entry: str
    readers: list[str]
    dependents: list[Entry]
    told: list[str]


class Outcome(msgspec.Struct, kw_only=True, frozen=True):
    """A conflict, the time at which it got its status, and the live entries that its sides are or have become."""

    conflict: Conflict
    at: datetime
    holds: list[Entry]


class Match(msgspec.Struct, kw_only=True, frozen=True):
    """An entry that a search found, and the part of its text that matched, without Markdown."""

    entry: Entry
    excerpt: str


class Matches(msgspec.Struct, kw_only=True, frozen=True):
    """Part of a search, best first. The `total` stops at 1,000. For the rest, ask again with `after` set to `next`."""

    items: list[Match]
    total: int
    as_of: int
    next: int | None = None
    notes: list[str] = []


class Markup(msgspec.Struct, kw_only=True, frozen=True):
    """An HTML element, or with no `tag` some text. It lies in the last element before it that has a lesser `depth`."""

    depth: int
    tag: str | None = None
    text: str = ""
    attributes: dict[str, str] = {}


class Changed(msgspec.Struct, kw_only=True, frozen=True):
    """An entry, and the status that it had `before`; None if it was not yet written."""

    entry: Entry
    before: str | None


class AgentSummary(msgspec.Struct, kw_only=True, frozen=True):
    """How many entries an agent wrote and was shown, and how many notices it has yet to hear."""

    name: str
    wrote: int
    shown: int
    unheard: int
    last_at: datetime | None


class Told(msgspec.Struct, kw_only=True, frozen=True):
    """A notice, and when its agent acknowledged it."""

    notice: Notice
    at: datetime


class Stop(msgspec.Struct, kw_only=True, frozen=True):
    """An act that was denied, as entries had `fallen` or it was `forbidden`; or an `override` in some `paths`."""

    at: datetime
    agent: str
    kind: str
    entries: list[Entry]
    paths: list[str]


class Timing(msgspec.Struct, kw_only=True, frozen=True):
    """How long one recall took."""

    at: datetime
    seconds: float


class Webhook(msgspec.Struct, kw_only=True, frozen=True):
    """Where a book's new conflicts are posted. Only the reply that sets it has the `secret` that signs them."""

    host: str | None
    secret: str | None = None
