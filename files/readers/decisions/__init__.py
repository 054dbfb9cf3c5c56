"""Decision records, one statement each. docs/reference/file-formats.md gives the rules."""

import re
from collections import defaultdict
from datetime import datetime
from pathlib import Path, PurePosixPath
from typing import Literal

from minutebook.files.readers.decisions import entry_text, governed_paths
from minutebook.files.readers.decisions.date_search import DATE, shared_orders
from minutebook.files.readers.decisions.governed_paths import suggest_records
from minutebook.files.readers.decisions.record import NUMBERED, Record, record_of
from minutebook.files.readers.decisions.succession import successors
from minutebook.files.readers.dialects import ASCIIDOC, MARKDOWN
from minutebook.files.readers.statements import Document, Reading, Statement
from minutebook.files.readers.words import plain_words
from minutebook.model import limits
from minutebook.model.errors import Invalid
from minutebook.util.dates import WrittenDate

SUFFIXES = {*MARKDOWN, *ASCIIDOC, ".rst", ".txt"}
RECORD_NAME = re.compile(r"(?:adr|rfc|decision) ?\d|adr \w|0\d{2,4} \w|.* adr$")
GUIDE_NAME = re.compile(
    r"readme(?: \w\w)?|index|toc|summary|contents|overview|contributing|process|changelog|licen[sc]e|agents|claude"
)
TEMPLATE_WORDS = (
    r"\d+|x+|n{3,}|y{4}\w*|mm|dd|m?adr\d*|rfc|architecture|decisions?|records?|short|long|full|bare|minimal|md"
)
TEMPLATE_NAME = re.compile(
    rf"(?:(?:{TEMPLATE_WORDS}) )*+(?:template|skeleton|example|sample)(?: (?:{TEMPLATE_WORDS}))*+"
)
PLACEHOLDER_TITLE = re.compile(
    r"(?:adr\W{0,3})?(?:\[[^\]]*\]|\{.*\}|<.*>)|.*[\[{<][^\]}>]{0,20}\btitle\b[^\]}>]*[\]}>]"
    r"|(?:(?:adr\W{0,3})?(?:n{3,}|x{3,}|number)\W+)?(?:short )?title(?: of .*| here)?",
    re.I,
)
CUT_MARK = "\n\n[The rest is in the file.]"


def may_hold_record(path: Path) -> bool:
    """Whether a file is worth opening, by its name and folder alone."""
    has_no_extension = not path.suffix[1:].isalnum() and not path.name.startswith(".")
    if path.suffix.lower() not in SUFFIXES and not has_no_extension:
        return False
    return suggest_records(path.parts[:-1]) or bool(RECORD_NAME.match(plain_words(path.stem)))


def read(documents: list[Document], named: bool, root: Path | None = None) -> Reading:
    """Read all the candidates of one import. `named` means that the user pointed at them or at their folder.

    The paths that a record mentions are looked for under `root`.
    """
    reading = Reading()
    records = []
    for document in documents:
        try:
            record = record_of(document)
        except Invalid as error:
            reading.faults.append((document.source, str(error)))
            continue
        except (ValueError, LookupError) as error:  # a bug in this reader must not stop the other files
            reading.faults.append((document.source, f"could not be read as a decision record: {error!r}"))
            continue
        if reason := _why_not_a_record(record, named):
            reading.skipped.append((document.source, reason))
        else:
            records.append(record)

    links = successors(sorted(records, key=lambda record: record.source), reading.problems)
    dates: dict[str, list[WrittenDate]] = defaultdict(list)
    for record in records:
        dates[record.folder] += filter(None, [record.date()])
    orders = {folder: shared_orders(written) for folder, written in dates.items()}

    for record in records:
        successor = links.get(record)
        if record.status and record.stage == "unknown" and not successor:
            problem = f'its status ({record.status.word}) is not understood, so it is not in force; try "accepted"'
            reading.problems.append((record.source, problem))
        reading.statements.append(
            Statement(
                source=record.source,
                text=_text(record, reading.problems),
                kind="decision",
                paths=governed_paths.paths(record, root),
                valid_from=_date(record, orders[record.folder], reading.problems),
                standing="superseded" if successor else _standing(record),
                status=record.status.word if record.status else None,
                superseded_by=successor.source if successor else None,
            )
        )
    return reading


def _why_not_a_record(record: Record, named: bool) -> str | None:
    name, folders = plain_words(record.name)[:200], PurePosixPath(record.source).parts[:-1]
    number = None if DATE.match(record.name) else NUMBERED.match(record.name)
    has_decision = "decision" in record.roles
    has_status = record.stage not in (None, "unknown")
    if not (record.decision or record.rest) and not has_status:
        return "it has no text below a title"
    if _is_template(record, name, bool(number and int(number["number"]))) or (
        not named and folders[-1:] in (("template",), ("templates",))
    ):
        return "it is a template"
    if GUIDE_NAME.fullmatch(name) or (
        GUIDE_NAME.fullmatch(name.lstrip("0123456789 ").removeprefix("adr ")) and not (has_decision or has_status)
    ):
        return "it is an index or a guide, not a decision record"
    if record.records_within > 1 and not number and not DATE.match(record.name):
        return "it holds or lists several records; only one record a file is read"

    has_context = bool(record.roles & {"context", "proposal"})
    if has_decision and ("status" in record.roles or has_context):
        return None
    is_called_one = bool(re.match(r"adr ?\d", name) or re.match(r"adr\b", plain_words(record.title)))
    if named or suggest_records(folders):
        is_numbered = bool(number and (len(number["number"]) >= 3 or is_called_one))
        is_filed = bool(number or DATE.match(record.name) or is_called_one)
        if is_numbered or has_decision or (has_status and (is_filed or has_context or "date" in record.roles)):
            return None
        if is_filed and has_context:
            return None
    elif is_called_one and (has_status or has_decision or has_context):
        return None
    return "it has neither the status nor the sections of a decision record"


def _is_template(record: Record, name: str, is_numbered: bool) -> bool:
    return bool(
        TEMPLATE_NAME.fullmatch(name)
        or PLACEHOLDER_TITLE.fullmatch(record.subject)
        or (not is_numbered and "template" in name.split() and record.stage != "accepted")
        or re.match(r"(?:adr )?(?:x{3,}|n{3,}) (?:title|short|my)", name)
    )


def _standing(record: Record) -> Literal["in force", "superseded", "not in force"]:
    if record.stage in (None, "done", "accepted"):
        return "in force"
    return "superseded" if record.stage == "superseded" else "not in force"


def _text(record: Record, problems: list[tuple[str, str]]) -> str:
    text = entry_text.text_of(record)
    encoded = text.encode(errors="replace")
    if len(encoded) <= limits.TEXT_BYTES:
        return text
    problems.append((record.source, f"only its first {limits.TEXT_BYTES // limits.KIB} KiB were taken"))
    return encoded[: limits.TEXT_BYTES - len(CUT_MARK)].decode(errors="ignore") + CUT_MARK


def _date(record: Record, orders: frozenset[str], problems: list[tuple[str, str]]) -> datetime | None:
    written = record.date()
    if written is None:
        if unread := [text for text in record.dates.get("date", ()) if re.search(r"\d", text)]:
            problems.append((record.source, f'its date "{unread[0][:40]}" is not understood; write it as YYYY-MM-DD'))
        return None
    day = written.read(orders)
    if day is None:
        problem = f'its date "{written.text}" can be read in more than one way, and is left out; write it as YYYY-MM-DD'
        problems.append((record.source, problem))
    return day
