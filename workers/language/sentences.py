"""One sentence as the rules read it: its words, its numbers, its claim, whether that is negated, and its scopes."""

import re
from functools import lru_cache
from itertools import accumulate

from minutebook.projections.views.terms import STOP_WORDS, terms
from minutebook.workers.language import quantities

WORD = re.compile(
    r"[\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]|[^\W\u3040-\u9fff]+(?:['\u2019./+#-]+[^\W\u3040-\u9fff]+)*[+#]*"
)
_LONGEST_WHOLE = 400  # characters
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=[\u3002\uff01\uff1f])|\n\s*\n|\n(?=\s*[-*#])")
_SUFFIX = re.compile(r"(?<=[a-z]{3})(?:ations?|ings?|ies|ied|ed|es|s|ly|e|y)$")
REASON = re.compile(r",? (?:because|since|so that|so we|which|to avoid) |; |\. [A-Z]| \(")
NEGATION = re.compile(
    r"\b(?:not|no|never|cannot|nor|without|non|nicht|kein\w*|nie|nunca|pas|jamais|não|niet|geen|inte|не|нет)\b"
    r"|n['\u2019]t\b|不|没|禁止|无法|ない|ません|않",
    re.IGNORECASE,
)

# Members of one class exclude each other as scopes. A slash joins names for the same one.
_SCOPES = (
    "production/prod/生产/本番/producción/produktion staging/预发 development/dev/local/locally/开发 "
    "sandbox qa preview canary ci 测试",
    "ios/iphone android web/browser desktop windows macos/mac linux",
    "eu/europe/european uk/british usa/america/american canada/canadian australia/australian japan/japanese "
    "germany/german france/french spain/spanish india/indian brazil/brazilian china/chinese apac emea",
    "domestic international/overseas",
    "free trial starter basic pro premium enterprise",
    "frontend backend",
    "internal external/public",
    "inbound/incoming outbound/outgoing",
    "primary replica",
    "weekday/weekdays weekend/weekends",
)
_SCOPE_OF = {
    name: (kind, member)
    for kind, members in enumerate(_SCOPES)
    for member in members.split()
    for name in member.split("/")
}
_NAMED_SCOPE = re.compile(r"\b(?i:customer|client|tenant|account|partner|project|for) ([A-Z][\w-]+)")


class Sentence:
    def __init__(self, text: str) -> None:
        self.text = text
        self.quantities, rest = quantities.find(text)
        self.tokens: list[str] = WORD.findall(text)
        self.folded = [token.casefold() for token in self.tokens]
        self.frame = [word.casefold() for word in WORD.findall(NEGATION.sub(" ", rest))]
        self.content = list(dict.fromkeys(stems(rest)))
        claim = REASON.split(text, maxsplit=1)[0]
        self.claim = set(stems(claim))
        self.subject = set(stems(quantities.find(claim)[1]))
        self.negated = len(NEGATION.findall(claim)) % 2 == 1
        self.names = {token.casefold() for token in self.tokens[1:] if token != token.lower() and token[0].isalpha()}
        self.claim_terms = terms(claim)
        self.scopes = {_SCOPE_OF[term] for term in self.claim_terms if term in _SCOPE_OF}
        self.scopes |= {(-1, name) for name in _NAMED_SCOPE.findall(claim)}


sentence = lru_cache(maxsize=4096)(Sentence)


def stems(text: str) -> list[str]:
    return [_SUFFIX.sub("", term) for term in terms(text) if term not in STOP_WORDS]


def focus(passage: str, other: str, room: int = 0) -> str:
    """Of a long passage, the sentence with most to do with another text, and the next best that fit in `room`."""
    if len(passage) <= max(room, _LONGEST_WHOLE):
        return passage.strip()
    theirs = set(stems(other))
    parts = [part.strip(" \t#*->")[:_LONGEST_WHOLE] for part in _SENTENCE_END.split(passage)]
    shared = [len(theirs & set(stems(part))) / (len(part) + 100) ** 0.3 for part in parts]
    best = sorted(range(len(parts)), key=lambda place: -shared[place])
    fitting = sum(length <= room for length in accumulate(len(parts[place]) + 1 for place in best))
    return " ".join(parts[place] for place in sorted(best[: fitting or 1]))
