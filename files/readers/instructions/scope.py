"""When each tool applies an instruction file, and to which paths, as that tool's own documentation has it."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import PurePosixPath, PureWindowsPath
from typing import Literal

from minutebook.files.readers.instructions.sentences import sentences
from minutebook.model import globs

Tool = Literal["folder", "claude", "cursor", "copilot", "windsurf", "cline", "skill"]

_PLACES: dict[Tool, str] = {
    # Names are in capitals: docs/agents.md is about agents.
    "folder": r"(?-i:CLAUDE|AGENTS(?:\.override)?|GEMINI)\.md|\.(?:cursor|windsurf|cline)rules"
    r"|\.github/copilot-instructions\.md|\.(?:windsurf|devin)/global_rules\.md",
    "claude": r"\.claude/(?:rules|(?:projects/[^/]+/)?memory)/.+\.md",
    "cursor": r"\.cursor/rules/.+\.mdc?",
    "copilot": r"[^/]+\.instructions\.md",
    "windsurf": r"\.(?:windsurf|devin)/rules/.+\.md",
    "cline": r"(?:\.clinerules|\.cline/rules)/(?!workflows/|hooks/|skills/).+\.(?:md|txt)",
    "skill": r"skills/(?:[^/]+/)+(?-i:SKILL)\.md",
}
_PATTERNS = {tool: re.compile(rf"(?:^|/)(?:{place})$", re.IGNORECASE) for tool, place in _PLACES.items()}
_TOOL_FOLDER = re.compile(r"\.(?:claude|cursor|github|gemini|codex|agents?|windsurf|devin|cline|clinerules|opencode)")
_IN_A_SKILL = re.compile(r"(?:^|/)\.\w+/skills/[^/]+/")
_SAMPLE = re.compile(r"(?:^|/)(?:tests?|testdata|fixtures|samples?|examples?|templates?)/(?:[^/]+/)*skills/")
_CODING_STANDARD = re.compile(
    r"\b(?:cod(?:e|ing)[- ](?:standards?|conventions?|style|guidelines|rules)|style[- ]guide|naming conventions)\b",
    re.I,
)
_GLOB = re.compile(r"""(?:\{[^{}]*\}|[^,\n"'])+""")
_EVERYTHING = ("*", "**", "**/*", "/**")
_LONGEST_CONDITION = 100


@dataclass(frozen=True)
class RuleScope:
    paths: tuple[str, ...] = ()  # from the repository's root; with none, it governs everything
    excluded: tuple[str, ...] = ()
    request: str | None = None  # if it applies only on request: what a task must be about
    left_out: str | None = None  # why no tool applies it by itself

    @property
    def stands(self) -> bool:
        return self.request is None and self.left_out is None


def tool_of(path: str) -> Tool | None:
    """The tool whose instruction file a path names. A skill's other files never count, whatever their names."""
    if _PATTERNS["skill"].search(path):
        return None if _SAMPLE.search(path) else "skill"
    found = (tool for tool, pattern in _PATTERNS.items() if pattern.search(path))
    return None if _IN_A_SKILL.search(path) else next(found, None)


def scope_of(source: str, fields: dict[str, str]) -> RuleScope:
    tool, folder = tool_of(source), governed_folder(source)
    written = patterns_in(fields.get("globs") or fields.get("applyto") or fields.get("paths") or "")
    mode = _mode(tool, source, fields, bool(written))
    if mode == "manual":
        return RuleScope(left_out="it applies only when someone attaches it to a request")
    if mode == "on request":
        return on_request(source, fields)
    patterns = [] if mode == "always" else [pattern for pattern in written if not pattern.startswith("!")]
    excluded = () if mode == "always" else tuple(pattern[1:] for pattern in written if pattern.startswith("!"))
    is_rooted = tool in ("claude", "cline", "copilot")  # for these, *.md matches in the top folder only
    if not patterns or any(pattern in _EVERYTHING for pattern in patterns):
        return RuleScope((folder,) if folder else (), excluded)
    return RuleScope(tuple(dict.fromkeys(_under(folder, pattern, is_rooted) for pattern in patterns)), excluded)


def on_request(source: str, fields: dict[str, str]) -> RuleScope:
    """The scope of a file that applies on request. A skill goes by its name, as its description can run to a page."""
    path, is_skill = PurePosixPath(source), tool_of(source) == "skill"
    name = fields.get("name") or (path.parent.name if is_skill else path.name.partition(".")[0])
    described = sentences(" ".join(fields.get("description", "").split()))[0].rstrip(".")
    return RuleScope(request=described if not is_skill and 0 < len(described) <= _LONGEST_CONDITION else name)


def combined(own: Iterable[RuleScope], inherited: Iterable[RuleScope]) -> RuleScope | None:
    """The scope of a file with several names or includers. An includer without paths does not widen the file's own."""
    own, inherited = list(own), list(inherited)
    has_own_paths = any(scope.stands and scope.paths for scope in own)
    scopes = own + [scope for scope in inherited if scope.paths or not has_own_paths]
    standing = [scope for scope in scopes if scope.stands]
    if not standing:
        return min(scopes, key=lambda scope: (scope.request is None, scope.request or ""), default=None)
    everywhere = not all(scope.paths for scope in standing)
    paths = dict.fromkeys(path for scope in standing for path in scope.paths)
    return RuleScope(() if everywhere else tuple(paths), standing[0].excluded if len(standing) == 1 else ())


def patterns_in(written: str) -> list[str]:
    """The globs in a YAML list of either style, or in one string with commas."""
    written = re.sub(r"(?m)(^|\s)#.*|^\s*- ", "", written).strip()
    if written.startswith("[") and written.endswith("]"):
        written = written[1:-1]
    patterns = (globs.normal(re.sub(r",\s+", ",", pattern.strip())) for pattern in _GLOB.findall(written))
    return [pattern for pattern in patterns if pattern not in ("", "null", "~")]


def governed_folder(source: str) -> str:
    path = PurePosixPath(source)
    if path.is_absolute() or PureWindowsPath(source).is_absolute():
        return ""
    is_folders = path.name.lower() in ("claude.md", "claude.local.md", "agents.md", "gemini.md")
    # A tool's folder speaks for the one around it, but .github/workflows/AGENTS.md is about the workflows.
    is_its_own = is_folders and not any(_PATTERNS[tool].search(source) for tool in _PATTERNS if tool != "folder")
    for depth, part in enumerate(path.parts[:-1]):
        if _TOOL_FOLDER.fullmatch(part) and (depth == len(path.parts) - 2 or not is_its_own):
            return "/".join(path.parts[:depth])
    return globs.folder(source) if is_folders or tool_of(source) == "folder" else ""


def _mode(
    tool: Tool | None, source: str, fields: dict[str, str], has_globs: bool
) -> Literal["always", "globs", "on request", "manual"]:
    trigger, described = fields.get("trigger", "").lower(), fields.get("description")
    always = fields.get("alwaysapply", "").lower()
    if trigger == "always_on" or always == "true":
        return "always"
    if trigger == "manual" or (tool == "cline" and fields.get("paths") == "[]"):
        return "manual"
    if trigger == "model_decision":
        return "on request"
    if has_globs:
        return "globs"
    if tool == "skill":
        is_the_teams = any(map(_TOOL_FOLDER.fullmatch, source.split("/")))  # and not one that the project ships
        purpose = f"{PurePosixPath(source).parent.name} {sentences(described or '')[0]}"
        by_hand = fields.get("disable model invocation") == "true"
        return "always" if is_the_teams and _CODING_STANDARD.search(purpose) and not by_hand else "on request"
    if tool in ("cursor", "copilot", "windsurf"):
        return "manual" if always == "false" and not described else "on request"
    return "always"


def _under(folder: str, pattern: str, is_rooted: bool) -> str:
    if folder and pattern.startswith(f"{folder}/"):
        return pattern
    at_any_depth = not is_rooted and "/" not in pattern and "*" in pattern
    if at_any_depth:
        return f"{folder}/**/{pattern}" if folder else pattern
    return globs.normal(f"{folder}/{pattern}")
