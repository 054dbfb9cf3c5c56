"""Lines, sentences and list items as their authors wrote them, less the markup that says nothing."""

import re
import textwrap

from minutebook.files.readers import parser

_SENTENCE_END = re.compile(
    r"(?<!e\.g\.)(?<!i\.e\.)(?<!^\d\.)(?:(?<=[.!?])|(?<=[.!?]\))|(?<=[.!?]\*\*))\s+(?!\(?[a-z\s])|(?<=\u3002)(?=.)"
)
_LABEL = re.compile(r"[^\w*]{0,4}(\*\*|__)(?:(?!\1).)+\1[^\w*]{0,4}")
_CODE_OR_BOLD = re.compile(r"(`+)[^`]+\1|(?<![\w/*])\*\*(?=[^\s/*])((?:`[^`]*+`|[^`])+?)(?<=[^\s/])\*\*(?![\w/])")
_OPENS_BLOCK = re.compile(r"\s*([-*+] |\d+[.)] |```|~~~|[>|])")
_UNSPACED = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]")
_LONGEST_LABEL = 300


def sentences(text: str) -> list[str]:
    return _SENTENCE_END.split(text)


def word_count(text: str) -> float:
    """Chinese and Japanese have no spaces, and about two characters to a word."""
    spaced, unspaced = _UNSPACED.subn(" ", text)
    return len(spaced.split()) + unspaced / 2


def is_in_capitals(line: str) -> bool:
    """An acronym amid a script that has no capitals does not make it so."""
    return line.isupper() and all(letter.isupper() for letter in line if letter.isalpha())


def ends_in_colon(text: str) -> bool:
    return text.rstrip("*_ ").endswith((":", "\N{FULLWIDTH COLON}"))


def is_bold(line: str) -> bool:
    return len(line) <= _LONGEST_LABEL and bool(_LABEL.fullmatch(line))


def without_bold(text: str) -> str:
    """The text without bold markup. Asterisks in code and in globs stay."""
    if len(text) > _LONGEST_LABEL:
        return text
    return _CODE_OR_BOLD.sub(lambda found: found[2] or found[0], text)


def unmarked(item: str) -> str:
    """A list's item without its marker, and with its first paragraph on one line, so that rewrapping is no edit."""
    first, _, rest = item.lstrip().partition("\n")
    first = re.sub(r"^\[[ xX]\] +", "", parser.LIST_MARKER.sub("", first, count=1))
    lines = textwrap.dedent(rest).split("\n")
    ends = (at for at, line in enumerate(lines) if not line.strip() or _OPENS_BLOCK.match(line))
    wrapped = 0 if first.startswith(("```", "~~~")) else next(ends, len(lines))
    return "\n".join([" ".join([first.rstrip(), *map(str.strip, lines[:wrapped])]), *lines[wrapped:]]).strip()


def prose(text: str) -> list[str]:
    """Each run of text that is not code."""
    outside_fences = re.sub(r"(?ms)^\s*(```|~~~).*?^\s*\1", "", text)
    return [token.content for token in parser.parse_inline(outside_fences) if token.type == "text"]


def is_noise(text: str) -> bool:
    """Whether a text has only images and links within the page, as a badge or a table of contents does."""
    return not re.search(
        r"[^\W\d]", re.sub(r"!\[[^\[\]]*+\]\([^()]*+\)(?:\]\([^()]*+\))?|\[[^\[\]]*+\]\(#[^()]*+\)", "", text)
    )
