"""Cue words, which show that a sentence forbids, limits or annuls the rules below or above it."""

import re

from minutebook.files.readers.instructions.sentences import (
    ends_in_colon,
    is_bold,
    is_in_capitals,
    sentences,
    word_count,
)
from minutebook.model.imported import FORBIDS

ANNULS = re.compile(
    r"\bno longer (?:valid|appl\w+|in (?:force|effect)|follow\w*|h[eo]lds?|relevant|current|enforced|true|binding)"
    r"|\b(?:deprecated|obsolete|outdated|old|former|previous|retired|superseded|historical|archived)\W+(?:\w+ )?"
    r"(?:rules?|conventions?|guidelines?|instructions?|guidance|decisions?|polic(?:y|ies)|workflow|process)\b"
    r"|\b(?:rules?|conventions?|guidelines?|instructions?|section|file|document|these|following|below|above)\W+"
    r"(?:(?:is|are|was|were|has|have|been|now|all) )*(?:deprecated|obsolete|outdated|superseded|retired)\b"
    r"|\bkept (?:only )?for (?:history|historical)",
    re.IGNORECASE,
)
_PAST = re.compile(r"\b(?:deprecated|obsolete|outdated|legacy|superseded|retired|formerly|used to|ignore)\b", re.I)
_CONDITION = re.compile(
    r"\b(?:if|when(?:ever)?|unless|only|except|before|after|while|until|during|appl(?:y|ies) to)\b|^\W*(?:for|in|on) ",
    re.IGNORECASE,
)
_DISAPPROVES = re.compile(r"\b(?:bad|wrong|mistakes?|dangerous|unsafe|harmful|stop|against|ask|approval)\b", re.I)
_POINTS_DOWN = re.compile(
    r"\b(?:following|follows|below|these|here (?:is|are)|this (?:list|section|file|document)|any of|folgende\w*"
    r"|siguientes?|suivant\w*|seguintes?|следующ\w+)\b|以下|下列|如下|下記|次の|다음|아래",
    re.IGNORECASE,
)
_LIMITS_SECTION = re.compile(
    r"\b(?:(?:rules?|items?|points?|everything|anything|nothing|all|guid\w+|instructions?|things?|listed) "
    r"(?:\w+ )?below"
    r"|(?:in|of) this (?:section|file|document)|these (?:rules|guidelines|instructions))\b"
    r".{0,40}\b(?:only|when|unless|never|forbidden|prohibited|banned|not allowed)\b"
    r"|\bthis (?:section|file|document) (?:only )?(?:applies|is (?:only )?for)\b.*"
    r"|\b(?:never|ignore|do not|don't|only)\b.{0,30}\b(?:rules?|anything|everything|things|items) "
    r"(?:\w+ )?(?:below|in this)\b",
    re.IGNORECASE,
)
_POINTS_UP = re.compile(r"\babove\b|\b(?:any|none|all) of (?:these|those|them)\b|^\W*(?:these|those)\b|以上|上記", re.I)
_REFERS_BACK = re.compile(
    r"\W*(?:for (?:example|instance)|e\.g|examples?|such as|including|specifically|namely|in particular|that|this|these"
    r"|those|they|it|also|and|or|nor|note|why|because|reason|the same|likewise|similarly|which)\b|\(",
    re.IGNORECASE,
)
_APPROVES = re.compile(r"\b(?:always|do|dos|instead|must|should|use|prefer\w*|allowed|required|good)\b|[✅✔✓👍]", re.I)
_ENGLISH = re.compile(
    r"\b(?:the|an?|is|are|to|and|of|with|for|we|use|keep|run|all|this|that|see|it|be|from|by|you|should|must|can)\b",
    re.IGNORECASE,
)
_SIGN = re.compile(r"\W*[❌🚫⛔✗✘🛑👎✅✔✓👍]\W*")
_LABEL_WORDS = 8
_SHORT = 4  # words
_LONG = 20  # words; a sentence with more holds a condition of its own, and not one for the list below


def qualifies(text: str) -> bool:
    """Whether a text forbids, sets a condition, or speaks of the past."""
    return any(pattern.search(text) for pattern in (FORBIDS, _CONDITION, _PAST, ANNULS, _DISAPPROVES))


def forbids_or_approves(text: str) -> bool:
    """Whether a text is for or against something. Such a lead-in ends an earlier one, as "Always:" ends "Never:"."""
    return bool(FORBIDS.search(text) or _APPROVES.search(text))


def is_english(text: str) -> bool:
    return bool(_ENGLISH.search(text))


def refers_back(text: str) -> bool:
    """Whether a text only remarks on what came before it."""
    return bool(_REFERS_BACK.match(text) or re.search(r"\b(?:instead|like this|example|e\.g\.)\W*$", text, re.I))


def points_down(text: str) -> bool:
    return bool(_POINTS_DOWN.search(text))


def is_blanket_qualifier(lead_in: str) -> bool:
    """Whether a lead-in qualifies all that follows, and has no subject of its own, as in "Never:" or "Avoid these"."""
    return qualifies(lead_in) and (points_down(lead_in) or word_count(lead_in) <= 2)


def is_label(line: str) -> bool:
    """A line that does a heading's job: one in bold or in capitals, a lone sign, or a bare "Forbidden"."""
    is_capitals = (
        is_in_capitals(line) and word_count(line) <= _LABEL_WORDS and "`" not in line and not ends_in_colon(line)
    )
    is_sentence = line.rstrip("*_ ").endswith((".", "!", "\u3002", "\uff01"))
    is_bare = word_count(line) <= 2 and bool(
        FORBIDS.fullmatch(" ".join(re.findall(r"[\w']+", line)).removeprefix("Do "))
    )
    return bool(_SIGN.fullmatch(line)) or (
        (is_bold(line) or is_capitals or (is_bare and not ends_in_colon(line))) and not is_sentence
    )


def section_notice(paragraph: str) -> str:
    """The sentences of a paragraph that limit or annul all the rest of its section, subsections included."""
    found = (s for s in sentences(paragraph) if (_LIMITS_SECTION.search(s) and qualifies(s)) or _annuls_rest(s))
    return " ".join(found)


def afterword(paragraph: str) -> str:
    """The first sentence of a paragraph, if it forbids or annuls the list above, as in "Never do any of these"."""
    first = sentences(paragraph)[0]
    is_against = FORBIDS.search(first) or ANNULS.search(first)
    return first if is_against and _POINTS_UP.search(first) and word_count(first) <= 2 * _LABEL_WORDS else ""


def lead_in(paragraph: str, before_list: bool) -> tuple[str, str]:
    """Split a paragraph into its own rule and its lead-in to what follows. A sentence can be in both."""
    *earlier, last = said = sentences(paragraph)
    if re.search(r"(?:^|\s)@\S*[^\s:]$", last):  # an include
        return paragraph, ""
    is_open = ends_in_colon(last) or (before_list and not re.search(r"[.!?\u3002)]\W{0,3}$", last))
    if not (is_open or before_list):
        return (paragraph, last) if qualifies(last) and _is_about_what_follows(last) else (paragraph, "")
    reaches_on = is_open or points_down(last) or _may_govern(last)
    first = len(earlier) if reaches_on else len(said)
    for at in reversed(range(len(earlier))):
        if qualifies(said[at]) and (
            points_down(said[at]) or (refers_back(said[at + 1]) and first >= at + 1 >= len(earlier) - 1)
        ):
            first = at
    lead = said[first:]
    own = [
        s
        for at, s in enumerate(said)
        if at < first or not (points_down(s) or refers_back(s) or _is_fragment(s, is_open and s is last))
    ]
    return " ".join(own), " ".join(lead)


def _annuls_rest(sentence: str) -> bool:
    is_banner = bool(re.fullmatch(r"\W*(?:deprecated|obsolete|outdated|superseded)\W*(?:[:.].*)?", sentence, re.I))
    return is_banner or bool(ANNULS.search(sentence) and (points_down(sentence) or word_count(sentence) <= _SHORT))


def _is_about_what_follows(sentence: str) -> bool:
    return bool(re.search(r"\b(?:the following|below)\W*$|\bthe following (?:is|are)\b", sentence, re.IGNORECASE))


def _is_fragment(sentence: str, is_open: bool) -> bool:
    return is_open or word_count(sentence) <= 2


def _may_govern(sentence: str) -> bool:
    """Whether a whole sentence just above a list may apply to that list. Any may that is not in English."""
    is_terse = word_count(sentence) <= _LONG
    return bool(FORBIDS.search(sentence) or (is_terse and qualifies(sentence)) or not is_english(sentence))
