"""What tells an imported entry from others, and how its text is laid out. The importer and the node both rely on it."""

import re
from functools import lru_cache

from minutebook.model.records import Entry

ON_REQUEST = "on-request"  # the tag of what a tool loads only when a task calls for it
KEY_PREFIX = "import-"  # of the idempotency key of each entry that an import writes
REASON_PREFIX = "Import: "  # of the reason of each retraction and link by an import, to tell it from a person's
HEADINGS = re.compile(r"([^\n:.]{1,200}):\s")  # with which a rule starts: "Shop > Conventions: Use pnpm"
FORBIDS = re.compile(
    r"\b(?:not|no|never|none|nothing|cannot|dont|donts|avoid\w*|forbid\w*|prohibit\w*|ban(?:ned|s)?|disallow\w*"
    r"|refrain|unacceptable|off[- ]limits|anti[- ]?patterns?|den(?:y|ied)|blocked|rejected|discouraged"
    r"|nicht|kein\w*|nie(?:mals)?|verboten|vermeide\w*|nunca|jamás|prohibid\w+|evit[ae]r?|jamais|pas|interdit\w*"
    r"|évite[rz]|não|proibid\w+|vietat\w+|nooit|niet|не|нельзя|никогда|запрещ\w+)\b"
    r"|n['\u2019]ts?\b|[❌🚫⛔✗✘🛑👎]|不要|不得|不能|不允许|不可|禁止|严禁|切勿|避免|ない|금지|하지 ?마|않",
    re.IGNORECASE,
)
GIST_LENGTH = 400  # characters of a record's title and short statement, which is as much as a judge reads at once

_DOCUMENT = re.compile(
    r"\.(?:md[cx]?|markdown|mdown|rst|adoc|asciidoc|asc|txt)$|(?:^|/)\.[a-z]+rules$|/\d[^/. ]*$", re.IGNORECASE
)
_INSTRUCTIONS = re.compile(
    r"(?:^|/)(?:(?:AGENTS|CLAUDE|GEMINI)(?:\.\w+)?\.md$|\.[a-z]+rules(?:$|/)|\.\w+/rules/)|[.-]instructions\.md$"
)
_DATA = re.compile(r"\.(?:[ct]sv|jsonl?|ndjson)$", re.IGNORECASE)
_GIST = re.compile(r"[^\n]+\n\n(?!#|---)\S.*?(?=\n\n(?:#{2,6} |---\n))", re.DOTALL)
_WORD = re.compile(r"[\u2e80-\u9fff\uac00-\ud7af]|[^\W\u2e80-\u9fff]+(?:['\u2019./+#-]+[^\W\u2e80-\u9fff]+)*[+#]*")
_TOOL = re.compile(r"(?:claude|codex|copilot|cursor|gemini|windsurf|cline|agents?)(?:\.md)?")


def is_document(source: str | None) -> bool:
    """Whether a source is an instruction file or a decision record. A writer may give any, such as "the meeting"."""
    return source is not None and "://" not in source and bool(_DOCUMENT.search(source))


def is_file(source: str | None) -> bool:
    """Whether it is a document or a file of data."""
    return is_document(source) or (source is not None and "://" not in source and bool(_DATA.search(source)))


def is_background(entry: Entry) -> bool:
    """Reference text, and rules that apply only on request. They can be recalled, but are never news."""
    return is_document(entry.source) and (entry.kind == "fact" or ON_REQUEST in entry.tags)


def is_instruction(entry: Entry) -> bool:
    """Whether it is in a file that a coding client puts in an agent's context unasked, as it does AGENTS.md."""
    return bool(is_document(entry.source) and _INSTRUCTIONS.search(entry.source or "")) and ON_REQUEST not in entry.tags


def gist_end(text: str) -> int | None:
    """Where a decision record's title and short statement end, if more follows."""
    found = _GIST.match(text, 0, GIST_LENGTH + len("\n\n###### "))
    return found.end() if found else None


def words(text: str) -> list[str]:
    """Without case, markup and the names of coding tools. In Chinese and Japanese each character is a word."""
    return [word for word in _WORD.findall(text.casefold()) if not _TOOL.fullmatch(word)]


@lru_cache(maxsize=1024)
def wording(rule: str) -> tuple[str, ...]:
    """What two copies of one rule share. Of its headings, all that counts is whether they forbid it."""
    found = HEADINGS.match(rule)
    if not found:
        return tuple(words(rule))
    return (*(["never"] if FORBIDS.search(found[1]) else []), *words(rule[found.end() :]))
