"""An imported rule starts with its headings: "Shop > Conventions: Use pnpm".

Some say what the rule is about, as "Uploads" does. Others only arrange a file, and would make two opposed rules look
as if they had different subjects.
"""

import re
from functools import lru_cache

from minutebook.records import Entry
from minutebook.workers.sentences import WORD, sentence

_HEADINGS = re.compile(r"([^\n:.]{1,200}):\s")
_ARRANGING = re.compile(
    r"(?:(?:and|our|general|project|code|coding|development|important|key|style|guide|conventions?|rules?|guidelines?"
    r"|standards?|instructions?|notes?|best|practices|principles|preferences|tooling|tools|tech|stack|commands|setup"
    r"|workflow)\b\W*)+",
    re.IGNORECASE,
)
_TOOL = re.compile(r"(?:claude|codex|copilot|cursor|gemini|windsurf|cline|agents?)(?:\.md)?")


def are_one_rule(one: str, other: str) -> bool:
    """Whether two imported rules differ only in their headings, their markup, or the tool that they address."""
    return _wording(one) == _wording(other)


@lru_cache(maxsize=1024)
def _wording(rule: str) -> tuple[str, ...]:
    body = rule[found.end() :] if (found := _HEADINGS.match(rule)) else rule
    return tuple(word for word in WORD.findall(body.casefold()) if not _TOOL.fullmatch(word))


def without_idle_headings(text: str, entry: Entry, other: Entry) -> str:
    """A sentence of `entry`, as it is to be compared with `other`. Above "Conventions" is a title, or else a scope."""
    found = _HEADINGS.match(text)
    is_imported = found and (entry.source or " > " in found[1]) and entry.text.startswith(found[0])
    if not (found and is_imported) or (entry.source and entry.source == other.source):  # there, headings part them
        return text
    headings = found[1].split(" > ")
    last = max((place for place, heading in enumerate(headings) if _ARRANGING.fullmatch(heading)), default=-1)
    kept = [heading for place, heading in enumerate(headings) if place > last or sentence(heading).scopes]
    return " > ".join(kept) + text[found.end(1) :] if kept else text[found.end() :]
