"""The check of one entry: which of its pairs the model reads, and which verdicts are raised."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from minutebook.model import imported, limits
from minutebook.model.commands import Flag
from minutebook.model.records import Entry
from minutebook.workers.detector import local_judge
from minutebook.workers.detector.candidates import Candidate
from minutebook.workers.detector.judge import Pair, Verdict

_READ, _READ_IN_ALL = 6, 1200  # pairs of each entry that reach the model, and the characters after which no more do
_OF_THE_BEST, _SUSPECT_ANYWAY = 0.45, 0.3  # a pair that is far less near than another is seldom the one
_BETWEEN_FILES = 0.3  # the least nearness of two imported rules
_LIKELY = 1.5  # the margin that an entry's second suspicion needs


@dataclass
class Case:
    """The check of one entry, as far as it has come. Verdicts and pairs are by the id of the other entry."""

    entry: str
    ask: bool  # its author is at work, and can be asked about a suspicion
    verdicts: dict[str, Verdict] = field(default_factory=dict)
    doubtful: dict[str, Pair] = field(default_factory=dict)  # what the model has yet to read, the most suspect first
    suspicion: float = 0  # the nearness of the most suspect pair
    only_questioned: set[str] = field(default_factory=set)

    def note(self, other: str, verdict: Verdict) -> None:
        self.verdicts[other] = replace(verdict, certain=verdict.certain and other not in self.only_questioned)

    @property
    def flags(self) -> tuple[Flag, ...]:
        """Every conflict, the likeliest suspicion, and any other that is likely in itself."""
        ranked = sorted(self.verdicts.items(), key=lambda found: -found[1].margin)
        suspected = [(other, verdict) for other, verdict in ranked if not verdict.certain][: limits.SUSPICIONS_RAISED]
        raised = [(other, verdict) for other, verdict in ranked if verdict.certain] + suspected[:1]
        raised += [(other, verdict) for other, verdict in suspected[1:] if verdict.margin >= _LIKELY]
        return tuple(
            Flag(entry=self.entry, other=other, reason=verdict.reason, certain=verdict.certain, ask=self.ask)
            for other, verdict in raised
        )


def open_case(entry: Entry, found: Sequence[Candidate], ask: bool) -> Case:
    """Start the check of an entry, with the verdicts that need no model."""
    case = Case(entry.id, ask and not entry.source)
    case.only_questioned = {each.entry.id for each in found if not each.may_conflict}
    suspects = []
    for each in (each for each in found if each.open):
        if verdict := local_judge.at_sight(each.pair):
            case.note(each.entry.id, verdict)
        elif _is_suspect(each):
            suspects.append(each)
    case.suspicion, length = max((each.pair.nearness for each in suspects), default=0), 0
    for other, pair in _ranked(suspects)[:_READ]:
        if length < _READ_IN_ALL and pair.nearness >= min(_OF_THE_BEST * case.suspicion, _SUSPECT_ANYWAY):
            case.doubtful[other] = pair
            length += sum(map(len, local_judge.as_read(pair)))
    return case


def _ranked(suspects: list[Candidate]) -> list[tuple[str, Pair]]:
    """Imported rules and agents' notes are ranked apart, or notes on the same work would hide a rule."""
    ranked = []
    for are_rules in (True, False):
        alike = [each for each in suspects if imported.is_document(each.entry.source) is are_rules]
        best = max((each.pair.nearness for each in alike), default=0)
        ranked += [(each.entry.id, replace(each.pair, behind=best - each.pair.nearness)) for each in alike]
    return sorted(ranked, key=lambda found: (found[1].behind, -found[1].nearness))


def _is_suspect(each: Candidate) -> bool:
    is_near = each.near and not (each.pair.imported and each.pair.nearness < _BETWEEN_FILES)
    return is_near and not each.at_sight_only and not local_judge.is_set_apart(each.pair)
