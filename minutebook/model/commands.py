"""What an agent can ask a book's writer to do. A command that exists has passed the checks of its fields."""

from datetime import datetime
from typing import Annotated, Any, Literal

import msgspec
from msgspec import UNSET, UnsetType

from minutebook.model import limits, validation, wire
from minutebook.model.errors import Invalid, TooLarge
from minutebook.model.events import ActKind, Mark
from minutebook.model.records import KINDS
from minutebook.model.wire import ROLES

Seq = Annotated[int, msgspec.Meta(ge=0, le=2**62)]
Seconds = Annotated[float, msgspec.Meta(ge=0, le=limits.LONGEST_WAIT)]
Commit = Annotated[str, msgspec.Meta(pattern=r"^[0-9a-f]{7,64}$", max_length=64)]
# Fingerprints of the edits that a checkout held on top of its commit. Committing those does not make an entry stale.
Uncommitted = Annotated[
    tuple[Annotated[str, msgspec.Meta(pattern=r"^[0-9a-f]{12}$")], ...], msgspec.Meta(max_length=limits.LIST_ITEMS)
]


class Request(msgspec.Struct, kw_only=True, omit_defaults=True, forbid_unknown_fields=True):
    """The arguments of one call."""


class Command(Request, kw_only=True):
    key: str | None = None
    why: str | None = None

    def __post_init__(self) -> None:
        self.why = validation.why(self.why)
        if self.key is not None:
            validation.text("key", self.key, limits.LABEL_BYTES)


class Statement(Command, kw_only=True):
    """What every command that records an entry can say about it."""

    value: str | None = None
    paths: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    forbid: tuple[str, ...] = ()
    depends_on: tuple[str, ...] = ()
    valid_from: datetime | None = None
    valid_until: datetime | None = None
    source: str | None = None
    weight: Annotated[float, msgspec.Meta(ge=0.1, le=10)] = 1.0
    subject: str | None = None
    relation: str | None = None
    object: str | None = None
    review_by: datetime | None = None
    commit: Commit | None = None  # this and the next three say where the writer's checkout was
    uncommitted: Uncommitted = ()
    branch: str | None = None
    unmerged: bool = False
    wait: Seconds = limits.DEFAULT_WAIT

    def __post_init__(self) -> None:
        super().__post_init__()
        for field in ("value", "source", "subject", "relation", "object", "branch"):
            if (given := getattr(self, field)) is not None:
                setattr(self, field, validation.label(field, given))
        if not bool(self.subject) == bool(self.relation) == bool(self.object):
            raise Invalid("subject, relation and object go together")
        self.paths = self.paths and validation.each("paths", self.paths)
        self.tags = self.tags and validation.each("tags", self.tags)
        self.forbid = self.forbid and validation.forbidden(self.forbid)
        self.depends_on = self.depends_on and validation.each("depends_on", self.depends_on, validation.identifier)
        self.valid_from = self.valid_from and validation.moment("valid_from", self.valid_from)
        self.valid_until = self.valid_until and validation.moment("valid_until", self.valid_until)
        self.review_by = self.review_by and validation.moment("review_by", self.review_by)
        if self.unmerged and not self.branch:
            raise Invalid("`unmerged` needs a branch")
        if self.valid_from and self.valid_until and self.valid_until <= self.valid_from:
            raise Invalid("valid_until must be later than valid_from")


class Remember(Statement, kw_only=True):
    """Record an entry."""

    text: str
    kind: str = "fact"
    topic: str | None = None
    private: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        validation.text("text", self.text)
        validation.one_of("kind", self.kind, KINDS)
        self.topic = None if self.topic is None else validation.topic(self.topic)


class Check(Remember, kw_only=True):
    """Ask what an entry would contradict."""

    wait: Seconds = limits.CHECK_WAIT


class RememberMany(Request, kw_only=True):
    """Record several entries, each on its own."""

    items: list[Remember]

    def __post_init__(self) -> None:
        if len(self.items) > limits.BATCH_COMMANDS:
            raise TooLarge(f"the batch has {len(self.items):,} items, and the limit is {limits.BATCH_COMMANDS}")


class Reply(Statement, kw_only=True):
    """An answer to an entry: a new `text`, or `by` another entry that exists."""

    entry_id: str
    text: str | None = None
    by: str | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        self.entry_id = validation.identifier("entry_id", self.entry_id)
        if self.text is not None and self.by is None:
            validation.text("text", self.text)
        elif self.by is not None and self.text is None:
            self.by = validation.identifier("by", self.by)
            details = self.value, self.paths, self.tags, self.depends_on, self.valid_from, self.valid_until
            if any((*details, self.forbid, self.subject, self.source, self.review_by, self.weight != 1)):
                raise Invalid("`by` links an entry as it is: only `why` can go with it")
        else:
            raise Invalid("give either a text or `by`, the id of an entry that exists")


class Supersede(Reply, kw_only=True):
    """Replace an entry. The new one takes over its conflicts, except with the entries that it `agrees_with`."""

    agrees_with: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        super().__post_init__()
        self.agrees_with = self.agrees_with and validation.each("agrees_with", self.agrees_with, validation.identifier)


class Contradict(Reply, kw_only=True):
    """Dispute an entry."""


class EntryCommand(Command, kw_only=True):
    entry_id: str

    def __post_init__(self) -> None:
        super().__post_init__()
        self.entry_id = validation.identifier("entry_id", self.entry_id)


class Endorse(EntryCommand, kw_only=True):
    """Agree with an entry. That confirms a stale one, and restores an archived one."""

    commit: Commit | None = None
    uncommitted: Uncommitted = ()


class Retract(EntryCommand, kw_only=True):
    """Withdraw an entry."""


class Pin(EntryCommand, kw_only=True):
    """Protect an entry from being replaced by a writer, or stop doing so."""

    pinned: bool = True


class Restore(EntryCommand, kw_only=True):
    """Undo the archiving of an entry, or its merging into another."""


class Share(EntryCommand, kw_only=True):
    """Publish one of your private entries."""


class Erase(EntryCommand, kw_only=True):
    """Remove an entry's words, and every copy of them, for good. With `chain`, those of all its versions too."""

    chain: bool = False


class MarkStale(EntryCommand, kw_only=True):
    """Report that an entry's files have changed or gone since `commit`, at which it was written or confirmed."""

    cause: Literal["changed", "gone"]
    commit: Commit


class Move(EntryCommand, kw_only=True):
    """Follow a renaming of an entry's files. With `commit`, they are compared from there on."""

    paths: tuple[str, ...]
    commit: Commit | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if not (paths := validation.each("paths", self.paths)):
            raise Invalid("paths is empty")
        self.paths = paths


class EntriesCommand(Command, kw_only=True):
    entries: tuple[str, ...]

    def __post_init__(self) -> None:
        super().__post_init__()
        if not (entries := validation.each("entries", self.entries, validation.identifier)):
            raise Invalid("entries is empty")
        self.entries = entries


class Land(EntriesCommand, kw_only=True):
    """Note that the branch of these entries was merged."""


class Abandon(EntriesCommand, kw_only=True):
    """Retract the entries of an abandoned branch, and restore what they superseded."""


class SettleMerges(EntriesCommand, kw_only=True):
    """Accept or decline the proposals to merge these entries into others."""

    accept: bool


class EraseWords(Command, kw_only=True):
    """Erase all that an `author` and its subagents wrote; or the words of some `events`, such as comments."""

    author: str | None = None
    events: Annotated[tuple[Seq, ...], msgspec.Meta(max_length=limits.LIST_ITEMS)] = ()

    def __post_init__(self) -> None:
        super().__post_init__()
        if (self.author is None) == (not self.events):
            raise Invalid("give either an author or some events")
        self.author = None if self.author is None else validation.name("author", self.author)


class EraseBook(Request, kw_only=True):
    """Remove a whole book. `origin` is from its status, so that a retry cannot remove a new book of its name."""

    origin: str


class LoadLog(Request, kw_only=True):
    """Part of a book's log, one change to a line, of which `sent` have gone before. With `last`, all are written."""

    upload: str
    sent: Seq = 0
    lines: list[str] = []
    last: bool = False

    def __post_init__(self) -> None:
        self.upload = validation.identifier("upload", self.upload)


class Configure(Command, kw_only=True):
    """Change a book's settings."""

    secrets: Literal["refuse", "redact"] | None = None
    curator: bool | None = None


class SetWebhook(Command, kw_only=True):
    """Post each shared conflict that opens to a URL; or without one, stop."""

    url: str | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        self.url = None if self.url is None else validation.label("url", self.url)


class Curate(Request, kw_only=True):
    """Run the curator now. A dry run may be for another time, `at`."""

    dry_run: bool = False
    at: datetime | None = None

    def __post_init__(self) -> None:
        if self.at and not self.dry_run:
            raise Invalid("`at` goes with a dry run")
        self.at = self.at and validation.moment("at", self.at)


class ConflictCommand(Command, kw_only=True):
    conflict_id: str

    def __post_init__(self) -> None:
        super().__post_init__()
        self.conflict_id = validation.identifier("conflict_id", self.conflict_id)


class Scope(Request, kw_only=True):
    """How one side of a conflict is to read, so that it no longer opposes the others.

    What is left out stays as it was. An empty list clears the paths, and null a date.
    """

    text: str
    paths: tuple[str, ...] | UnsetType = UNSET
    valid_from: datetime | UnsetType | None = UNSET
    valid_until: datetime | UnsetType | None = UNSET
    why: str | None = None
    source: str | None = None

    def __post_init__(self) -> None:
        validation.text("text", self.text)
        checked = Statement(**self.given)
        for field in self.given:
            setattr(self, field, getattr(checked, field))

    @property
    def given(self) -> dict[str, Any]:
        """The fields beside the text that were not left out."""
        return {f: value for f, value in msgspec.structs.asdict(self).items() if f != "text" and value is not UNSET}


class Ruling(ConflictCommand, kw_only=True):
    seen: Seq | None = None
    dry_run: bool = False  # only say what it would do


class Resolve(Ruling, kw_only=True):
    """Settle a conflict with one of `keep`, `merge`, `narrow` and `dismiss`."""

    keep: str | None = None
    merge: str | None = None
    narrow: dict[str, Scope] = {}
    dismiss: bool = False
    pair: tuple[str, str] | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if (self.keep is not None) + (self.merge is not None) + bool(self.narrow) + self.dismiss != 1:
            raise Invalid("give exactly one of keep (an entry id), merge (a new text), narrow and dismiss")
        if self.keep is not None:
            self.keep = validation.identifier("keep", self.keep)
        if self.merge is not None:
            validation.text("merge", self.merge)
        self.narrow = {validation.identifier("narrow", side): scope for side, scope in self.narrow.items()}
        if self.pair is not None:
            if not self.dismiss:
                raise Invalid("`pair` goes with dismiss")
            self.pair = validation.identifier("pair", self.pair[0]), validation.identifier("pair", self.pair[1])


class Concede(Ruling, kw_only=True):
    """Give up your own sides of a conflict, in favour of the entry `to`."""

    to: str | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        self.to = None if self.to is None else validation.identifier("to", self.to)


class Reopen(ConflictCommand, kw_only=True):
    """Undo one ruling on a conflict: the one at the seq `ruling`, or else the latest."""

    ruling: Seq | None = None


class AddComment(ConflictCommand, kw_only=True):
    """Add to the discussion of a conflict."""

    text: str
    backs: str | None = None
    evidence: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        super().__post_init__()
        validation.text("text", self.text, limits.WHY_BYTES)
        self.evidence = validation.each("evidence", self.evidence)
        self.backs = None if self.backs is None else validation.identifier("backs", self.backs)


class SuspicionCommand(Command, kw_only=True):
    suspicion_id: str

    def __post_init__(self) -> None:
        super().__post_init__()
        self.suspicion_id = validation.identifier("suspicion_id", self.suspicion_id)


class Confirm(SuspicionCommand, kw_only=True):
    """Answer a suspicion: its entries clash, so a conflict opens."""


class Clear(SuspicionCommand, kw_only=True):
    """Answer a suspicion: both entries hold."""


class ReopenSuspicion(SuspicionCommand, kw_only=True):
    """Undo the clearing of a suspicion."""


class MoveCursor(Command, kw_only=True):
    """Note that a named subscription has handled everything up to `after`."""

    name: str
    after: Seq

    def __post_init__(self) -> None:
        super().__post_init__()
        self.name = validation.name("name", self.name)


class Acknowledge(Command, kw_only=True):
    """Take a notice out of your inbox."""

    notice_id: str

    def __post_init__(self) -> None:
        super().__post_init__()
        self.notice_id = validation.identifier("notice_id", self.notice_id)


class CreateToken(Command, kw_only=True):
    """Issue a token for an agent and its subagents. `books` are names, in which "*" stands for any characters."""

    agent: str
    books: tuple[str, ...]
    role: str
    expires: datetime | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        self.agent = validation.holder(self.agent)
        self.books = validation.each("books", self.books, lambda _, pattern: validation.book_pattern(pattern))
        if not self.books:
            raise Invalid("a token needs a book, or a pattern such as '*'")
        validation.one_of("role", self.role, ROLES)
        self.expires = self.expires and validation.moment("expires", self.expires)
        self.why = validation.label("why", self.why) if self.why else None


class RevokeToken(Request, kw_only=True):
    """Revoke a token; with `issued`, also those that it issued, and so on."""

    token_id: str
    issued: bool = False

    def __post_init__(self) -> None:
        if self.token_id.startswith(wire.TOKEN_PREFIX):  # an error must not repeat it, nor a URL carry it
            raise Invalid("give the token's id, not the token. `minutebook token list` shows the ids")
        self.token_id = validation.identifier("token_id", self.token_id)


# Only the node gives the commands below; no route takes them.


class NoteShown(Command, kw_only=True):
    """Put on record that an agent was shown some entries."""

    entries: tuple[str, ...]
    as_of: int
    at: datetime


class MarkContext(Command, kw_only=True):
    """Put on record what one context of an agent has met. `events.ContextMarked` describes the fields."""

    context: str
    as_of: int
    marks: dict[Mark, tuple[str, ...]]


class RecordAct(Command, kw_only=True):
    """Put on record what an agent did. `events.ActRecorded` describes the fields."""

    kind: ActKind
    context: str
    at: datetime
    paths: tuple[str, ...] = ()
    rested_on: dict[str, tuple[int, ...]] = {}
    commit: str | None = None
    branch: str | None = None
    task: str | None = None


class NoteAsked(Command, kw_only=True):
    """Put on record that an update asked an agent about some suspicions."""

    suspicions: tuple[str, ...]


class Flag(Request, kw_only=True):
    """The detector's finding that the entry which it checked contradicts another, or if not `certain`, may do."""

    entry: str
    other: str
    reason: str
    certain: bool
    ask: bool = False  # the entry's author is to be asked about a suspicion


class ReportChecks(Command, kw_only=True):
    """What the detector found, and the entries that it has finished with."""

    detector: str
    flags: tuple[Flag, ...] = ()
    checked: tuple[str, ...] = ()
    told: bool = False  # the flagged entry's author is waiting for this in a receipt


class ReportOpinions(Command, kw_only=True):
    """What the second judge made of an entry. `events.LlmRead` describes the other fields."""

    detector: str
    entry: str
    as_of: int
    flags: tuple[Flag, ...] = ()
    cleared: dict[str, str] = {}  # the reason for each suspicion
    refused: bool = False


class NoteSpent(Command, kw_only=True):
    """Put on record what a request to the second judge cost."""

    tokens: int


class WithdrawPair(ConflictCommand, kw_only=True):
    """The detector no longer finds that two sides of a conflict oppose each other."""

    pair: tuple[str, str]


class Publish(Remember, kw_only=True):
    """A `Share`, with the words of its entry, which the rules do not have."""

    entry_id: str


class KeepWebhook(SetWebhook, kw_only=True):
    """A `SetWebhook` that the node has accepted, with the secret that it made."""

    secret: str | None = None
    trusted: bool = False  # set with the node's own token, so it may lead to a private address


class EraseEntries(EntriesCommand, kw_only=True):
    """Erase an author's entries, private ones included."""


# The curator's commands. It plans on views that may be behind, so the rules skip whatever no longer applies.


class Archive(EntryCommand, kw_only=True):
    pass


class BringBack(EntryCommand, kw_only=True):
    """Restore an archived entry of a sort that must never be archived."""


class Lapse(EntryCommand, kw_only=True):
    """Mark an entry as stale, since its validity or its review date has passed."""

    cause: Literal["expired", "review"]


class Promote(Remember, kw_only=True):
    """Make lasting knowledge of some episodes. The text is that of the first."""

    sources: tuple[str, ...]


class Offer(EntryCommand, kw_only=True):
    """Suggest to its author that a private entry be shared."""


class ProposeMerge(EntryCommand, kw_only=True):
    into: str
