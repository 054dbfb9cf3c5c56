"""Before a tool runs, whether it may; and afterwards, putting what it did on record."""

from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from minutebook.agents.hooks import added_lines
from minutebook.agents.hooks.event import FileEdit, ToolCall
from minutebook.agents.hooks.node_calls import NodeCalls
from minutebook.agents.hooks.workplace import Workplace
from minutebook.model import limits, validation, wire

if TYPE_CHECKING:
    from minutebook.agents.hooks.command_files import CommandFiles

_ABOUT = 4000  # bytes of an edit by which the entries are ranked
_IN_HAND = 20  # files for which entries are shown


class ToolUse:
    def __init__(self, tool: ToolCall, place: Workplace, node: NodeCalls) -> None:
        self._tool = tool
        self._place = place
        self._node = node
        self._folder = place.locate(tool.folder) or place.folder
        self._command: CommandFiles | None = None
        if tool.command:  # other tools are spared the time that reading shell takes to load
            from minutebook.agents.hooks import command_files

            self._command = command_files.CommandFiles(tool, place, lambda: node.time_left)

    def in_hand(self, after: bool) -> dict[str, object]:
        """The fields of `CatchUp` that say which files the agent is at, and what it is doing there."""
        if not after and self._edited:
            return {"paths": self._edited[:_IN_HAND], "about": self._written}
        read = self._place.named(self._place.locate(given, self._folder) for given in self._tool.reads[:_IN_HAND])
        if read := read | (self._command.reads() if self._command and after else {}):
            about = added_lines.start_of_file(next(iter(read.values())), limits.QUERY_BYTES // 4)
            return {"paths": list(read)[:_IN_HAND], "reading": True, "after": after, "about": about}
        return {}

    def reasons_to_stop(self, found: list[str]) -> None:
        """Adds to `found` as it goes, so that a stop which the node has counted as given outlasts a later failure."""
        command, place = self._command, self._place
        if not (self._edited or command):
            return
        paths = list(dict.fromkeys([*self._edited, *(command.to_commit() if command else ())]))
        fields: dict[str, object] = {"writes": bool(paths) or bool(command and command.writes_unnamed())}
        if fields["writes"]:
            fields["about"] = self._written
        if command and place.records_acts and (missing := command.missing()):
            fields["missing"] = missing
        bans = []
        for start in range(0, max(len(paths), 1), limits.LIST_ITEMS):
            some = paths[start : start + limits.LIST_ITEMS]
            reply = self._node.post(wire.INTEND_PATH, paths=some, call=self._tool.id, **fields)
            found += filter(None, [reply["stop"]])
            bans += reply["bans"]
        if bans and (breaches := added_lines.breaches(bans, self._added())):
            going_on, record = not place.stops, place.records_acts
            reply = self._node.post(wire.BREACH_PATH, breaches=breaches, going_on=going_on, record=record)
            found += filter(None, [reply["stop"]])

    def record(self, failed: bool) -> None:
        if not self._place.records_acts:
            return
        if self._command:
            for fields in self._command.reports(failed):
                self._node.post(wire.ACTS_PATH, call=self._tool.id, **fields)
        elif self._edited and not failed:
            branch = self._place.branch_of(self._place.worktree_at(self._edits[0][1].parent))
            self._node.post(wire.ACTS_PATH, paths=self._edited[: limits.LIST_ITEMS], call=self._tool.id, branch=branch)

    @cached_property
    def _edits(self) -> list[tuple[str, Path, FileEdit]]:
        """Those of the project's files, each with its name in the book."""
        located = ((self._place.locate(edit.path, self._folder), edit) for edit in self._tool.edits)
        edits = [(name, path, edit) for path, edit in located if path and (name := self._place.name_of(path))]
        return edits + (self._command.edits() if self._command else [])

    @cached_property
    def _edited(self) -> list[str]:
        return list(dict.fromkeys(name for name, _, _ in self._edits))

    @cached_property
    def _written(self) -> str:
        """The start of the command, or of what the edits write."""
        written = [self._tool.command]
        for edit in self._tool.edits:
            written += [edit.content or "", *edit.added, *(each.new for each in edit.replacements)]
        return validation.clipped("\n".join(written), _ABOUT)

    def _added(self) -> dict[str | None, list[str]]:
        """By file, with None for the command itself."""
        added: dict[str | None, list[str]] = {None: self._tool.command.splitlines()}
        added.update(self._command.lines_to_commit().items() if self._command else ())
        changed = {str(path) for _, path, _ in self._edits}
        for name, path, edit in self._edits:
            if edit.source not in changed:  # a file that is moved adds no lines
                added.setdefault(name, []).extend(added_lines.of_edit(edit, path))
        return added
