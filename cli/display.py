"""How each kind of record looks to a person."""

import textwrap
from datetime import datetime

import click

from minutebook.cli.output import COLOURS, excerpt, note, safe, table
from minutebook.config.settings import Settings
from minutebook.model import conflict_groups
from minutebook.model.records import (
    Act,
    BookStatus,
    Conflict,
    Entry,
    Event,
    ModelStatus,
    Receipt,
    SecondJudge,
    Suspicion,
)
from minutebook.prompt.render import age, check_marks, marks, quoted
from minutebook.util.wording import counted, listed

_SIDES_IN_A_RECEIPT = 5
_NAMED = 12  # ids or agents in one sentence
_ERASED = "(erased)"
_SHORT_COMMIT = 10


def moment(at: datetime) -> str:
    try:
        return at.astimezone().strftime("%Y-%m-%d %H:%M:%S")
    except (OverflowError, ValueError, OSError):  # 9999-12-31, as "for ever", has no local time east of UTC
        return at.isoformat(" ", "seconds")


def name_list(names: list[str]) -> str:
    return safe(listed(names, _NAMED))


def _status(status: str) -> str:
    return click.style(status, fg=COLOURS.get(status))


def _indented(text: str, depth: int) -> str:
    return textwrap.indent(safe(text), " " * depth)


def _marks(entry: Entry) -> list[str]:
    branch = _own_branch() if entry.unmerged else None
    return [*(["private"] if entry.private else []), *marks(entry, branch), *check_marks(entry)]


def _own_branch() -> str | None:
    """The branch that is checked out, read once for each command."""
    kept = click.get_current_context().meta
    if "minutebook.branch" not in kept:
        kept["minutebook.branch"] = Settings().position.branch
    branch: str | None = kept["minutebook.branch"]
    return branch


def entry_in_short(entry: Entry, lead: str = "", length: int = 400) -> None:
    facts = [entry.kind, entry.agent, age(entry.at), entry.topic, entry.source, *_marks(entry)]
    against = f" by {', '.join(entry.opposes[:3])}" if entry.opposes else ""
    about = click.style(safe(" · ".join(filter(None, facts))), dim=True)
    click.echo(f"{lead}{click.style(entry.id, bold=True)}  {_status(entry.status)}{against}  {about}")
    click.echo(_indented(excerpt(entry.text or _ERASED, length), len(lead) + 2))
    if entry.why:
        click.secho(_indented(f"why: {excerpt(entry.why, length)}", len(lead) + 2), dim=True)
    if entry.forbid:
        forbidden = excerpt(", ".join(map(quoted, entry.forbid)), length)
        click.secho(_indented(f"forbids: {forbidden}", len(lead) + 2), dim=True)


def entries_in_short(entries: list[Entry]) -> None:
    for entry in entries:
        entry_in_short(entry)


def entry_in_full(entry: Entry) -> None:
    click.echo(f"{click.style(entry.id, bold=True)}  {_status(entry.status)}  {entry.kind}")
    click.echo(f"\n{_indented(entry.text or _ERASED, 2)}\n")
    fields = {
        "by": f"{entry.agent}, {moment(entry.at)} (seq {entry.seq})",
        "why": entry.why,
        "topic": entry.topic,
        "value": entry.value,
        "marks": ", ".join(_marks(entry)),
        "shaken by": ", ".join(entry.shaken_by),
        "paths": ", ".join(entry.paths),
        "forbids": ", ".join(map(quoted, entry.forbid)),
        "tags": ", ".join(entry.tags),
        "depends on": ", ".join(entry.depends_on),
        "valid from": entry.valid_from and moment(entry.valid_from),
        "valid until": entry.valid_until and moment(entry.valid_until),
        "review by": entry.review_by and moment(entry.review_by),
        "branch": entry.branch,
        "commit": entry.commit,
        "promoted from": ", ".join(entry.sources),
        "coauthors": ", ".join(entry.coauthors),
        "weight": None if entry.weight == 1 else f"{entry.weight:g}",
        "source": entry.source,
        "endorsed by": ", ".join(entry.endorsed_by),
        "superseded by": entry.superseded_by,
        "conflicts": ", ".join(entry.conflicts),
        "opposes": ", ".join(entry.opposes),
    }
    for label, value in fields.items():
        if value:
            click.echo(f"  {click.style(label.ljust(14), dim=True)}{_indented(value, 16).lstrip()}")


def entry_table(entries: list[Entry]) -> None:
    rows = (
        (e.id, e.status, e.kind, excerpt(e.agent, 24), excerpt(e.topic or "", 24), excerpt(e.text)) for e in entries
    )
    table(("id", "status", "kind", "by", "topic", "text"), rows)


def conflict_heading(conflict: Conflict) -> None:
    private = " (private: only you see it)" if conflict.private else ""
    title = click.style(f"Conflict {conflict.id}", bold=True)
    click.echo(f"{title}  {_status(conflict.status)}{private}  {excerpt(conflict.reason, 300)}")


def conflict_in_full(conflict: Conflict, length: int = 2000) -> None:
    conflict_heading(conflict)
    for number, side in enumerate(conflict.entries, 1):
        entry_in_short(side, lead=f"  {number}. ", length=length)
    for comment in conflict.comments:
        backing = f", backing {comment.backs}" if comment.backs else ""
        click.echo(f"  > {safe(comment.agent)}{backing}: {excerpt(comment.text, length)}")
        if comment.evidence:
            click.secho(f"    evidence: {excerpt(', '.join(comment.evidence), length)}", dim=True)
    if conflict.related:
        click.secho(f"  Shares an entry with {name_list(conflict.related)}.", dim=True)
    if len(conflict.rulings) > (conflict.settled_by is not None):
        click.secho(f"  Rulings that stand, by seq: {name_list(list(map(str, conflict.rulings)))}.", dim=True)
    if conflict.resolution:
        click.echo(f"  {outcome(conflict)}")


def outcome(conflict: Conflict) -> str:
    ruling = {
        "keep": f"kept {conflict.kept}",
        "merge": f"merged the sides into {conflict.kept}",
        "narrow": "kept all sides, under narrower scopes",
        "dismiss": "dismissed it",
    }.get(conflict.resolution or "")
    if conflict.resolution == "withdraw":
        return "The detector withdrew it, as it no longer finds the sides opposed"
    if ruling is None:
        return "It closed by itself, as no two opposing sides were left"
    return safe(f"{conflict.settled_by} {ruling}") + (f": {excerpt(conflict.why)}" if conflict.why else "")


def conflict_list(conflicts: list[Conflict]) -> None:
    for index, conflict in enumerate(each for group in conflict_groups.together(conflicts) for each in group):
        if index:
            click.echo()
        conflict_in_full(conflict, length=200)


def receipt(verb: str, written: Receipt) -> None:
    headline = f"Already on record, so you endorsed {written.id}" if written.repeat else f"{verb} {written.id}"
    click.echo(f"{headline} (seq {written.seq})")
    for conflict in written.conflicts:
        conflict_heading(conflict)
        others = [side for side in conflict.entries if side.id != written.id]
        for side in others[:_SIDES_IN_A_RECEIPT]:
            entry_in_short(side, lead="  ")
        if len(others) > _SIDES_IN_A_RECEIPT:
            click.echo(f"  and {len(others) - _SIDES_IN_A_RECEIPT} more")
        click.echo(f"Settle it with `minutebook review`, or `minutebook resolve {conflict.id} --keep ENTRY`.")
    _ask_about_related(written)
    _notes(written)


def _notes(written: Receipt) -> None:
    for line in filter(None, [*written.warnings, written.note]):
        note(line)


def _ask_about_related(written: Receipt) -> None:
    suspected = {side.id: each for each in written.suspicions for side in each.entries}
    if written.related:
        click.echo("Can yours hold beside each of these?")
    for entry in written.related:
        entry_in_short(entry, lead="  ", length=400 if entry.id in suspected else 200)
        if suspicion := suspected.get(entry.id):
            click.secho(f"    Suspicion {suspicion.id}: {excerpt(suspicion.reason, 300)}", fg="yellow")
            click.echo(f"      they clash:         minutebook confirm {suspicion.id}")
            click.echo(f"      yours replaces it:  minutebook supersede {entry.id} --by {written.id}")
            click.echo(f"      both hold:          minutebook clear {suspicion.id}")
    if any(entry.id not in suspected for entry in written.related):
        which = "one of the others" if suspected else "one"
        click.secho(f"If {which} clashes with yours: minutebook contradict ENTRY --by {written.id}", dim=True)
        click.secho(f"If yours replaces it: minutebook supersede ENTRY --by {written.id}", dim=True)


def related(title: str, entries: list[Entry]) -> None:
    if entries:
        click.echo(title)
    for entry in entries:
        entry_in_short(entry, lead="  ", length=200)


def effects(preview: Receipt) -> None:
    """What a ruling would do."""
    sides = {side.id: side for conflict in preview.conflicts for side in conflict.entries}
    related("This overturns:", [sides[entry_id] for entry_id in preview.overturned])
    if preview.ended:
        click.echo(f"That also ends {name_list(preview.ended)}.")
    click.echo(
        f"Will be told: {name_list(preview.told) or 'nobody'}." if preview.overturned else "This overturns no entry."
    )


def ruling(written: Receipt) -> None:
    for suspicion in written.suspicions:
        if suspicion.status != "confirmed":
            suspicion_in_full(suspicion)
    for conflict in written.conflicts:
        conflict_in_full(conflict, length=200)
    _notes(written)


def suspicion_in_full(suspicion: Suspicion, length: int = 400) -> None:
    private = " (private: only you see it)" if suspicion.private else ""
    title = click.style(f"Suspicion {suspicion.id}", bold=True)
    click.echo(f"{title}  {suspicion.status}{private}  {excerpt(suspicion.reason, 300)}")
    for number, side in enumerate(suspicion.entries, 1):
        entry_in_short(side, lead=f"  {number}. ", length=length)
    if suspicion.settled_by:
        became = f", which opened {suspicion.conflict}" if suspicion.conflict else ""
        why = f": {excerpt(suspicion.why)}" if suspicion.why else ""
        click.echo(f"  {safe(suspicion.settled_by)} {suspicion.status} it{became}{why}")


def suspicion_list(suspicions: list[Suspicion]) -> None:
    for index, suspicion in enumerate(suspicions):
        if index:
            click.echo()
        suspicion_in_full(suspicion)


def checking(status: BookStatus) -> None:
    if status.note:
        note(status.note)


def besides_conflicts(suspicions: int, status: BookStatus) -> None:
    """Note what a list of conflicts leaves out: open suspicions, and entries that are not yet checked."""
    if suspicions:
        note(f"Open suspicions: {suspicions:,}. See them with `minutebook suspicions`.")
    checking(status)


def event_table(events: list[Event]) -> None:
    table(("seq", "when", "by", "event", "what"), map(_event_row, events))


def _event_row(event: Event) -> tuple[str, ...]:
    others = ", ".join(entry for entry in event.entries[:6] if entry != event.entry)
    if event.type.startswith(("conflict.", "suspicion.")):
        what = f"{event.conflict or event.suspicion}: {', '.join(event.entries[:6])}" + (
            " …" if len(event.entries) > 6 else ""
        )
    elif others:
        what = f"{event.entry} by {others}"
    else:
        what = f"{event.entry}: {excerpt(event.text or '', 120)}"
    reason = f" ({excerpt(event.why, 120)})" if event.why else ""
    return str(event.seq), moment(event.at), excerpt(event.agent, 24), event.type, what + reason


def act_table(acts: list[Act]) -> None:
    table(("seq", "when", "by", "act", "what"), map(_act_row, acts))


def _act_row(act: Act) -> tuple[str, ...]:
    commit = f"{act.commit[:_SHORT_COMMIT]}: " if act.commit else ""
    basis = f" ({'against' if act.kind == 'override' else 'rested on'} {name_list(act.rested_on)})"
    what = commit + _place(act) + (basis if act.rested_on else "")
    return str(act.seq), moment(act.at), excerpt(act.agent, 40), act.kind, what


def _place(act: Act) -> str:
    return name_list(act.paths) or ("a command" if act.kind == "override" else "no file")


def work_resting_on(acts: list[Act]) -> None:
    """The files and commits that rested on an entry, and apart from them the overrides of its `forbid`."""
    editors: dict[str, dict[str, None]] = {}
    for act in acts:
        for path in act.paths if act.kind != "override" else ():
            editors.setdefault(path, {})[act.agent] = None

    def by_whom(act: Act) -> str:
        return f"by {act.agent}, {age(act.at)}"

    sections = {
        "Files that rested on it": [f"{path}  by {name_list(list(agents))}" for path, agents in editors.items()],
        "Commits that rested on it": [
            f"{act.commit[:_SHORT_COMMIT]}  {by_whom(act)}: {_place(act)}" for act in acts if act.commit
        ],
        "Overrides of what it forbids": [f"{_place(act)}  {by_whom(act)}" for act in acts if act.kind == "override"],
    }
    for title, lines in sections.items():
        if lines:
            click.secho(f"\n{title}", bold=True)
            click.echo(_indented("\n".join(lines), 2))


def second_judge(llm: SecondJudge) -> str:
    used = f"has used {llm.tokens:,} of {llm.cap:,} tokens today"
    return f"The second judge, {llm.model}, {used}, and has {counted(llm.waiting, 'entry', 'entries')} to read."


def model(status: ModelStatus) -> str:
    state = {"idle": "loads when first needed", "failed": "could not be loaded"}.get(status.state, status.state)
    if status.role == "embedder" and status.state != "ready":
        state += ", so recall runs on words"
    return f"{status.name}: " * bool(status.name) + state + f" ({status.detail})" * bool(status.detail)
