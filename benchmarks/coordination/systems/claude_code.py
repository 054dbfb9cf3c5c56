"""Claude Code's side of the hooks: each event is one run of `minutebook hook`."""

import json
import os
import subprocess
import sys
from pathlib import Path

from coordination.memory import Edited, Window
from coordination.systems.stdio import Server

PROGRAM = str(Path(sys.executable).with_name("minutebook"))


def hook(window: Window, event: str, **fields: object) -> dict:
    """An agent that calls no tool has been given no name either, and so shares the default one."""
    payload = {"hook_event_name": event, "session_id": window.session, "cwd": str(Path.cwd()), **fields}
    name = {"MINUTEBOOK_AGENT": window.agent.name} if window.agent.calls_tools else {}
    environment = os.environ | name | {"CLAUDE_PROJECT_DIR": str(Path.cwd())}
    # A hook that misses its deadline says so on standard error, which is left for the person who runs the benchmark.
    answer = subprocess.check_output([PROGRAM, "hook"], input=json.dumps(payload), env=environment, text=True)
    return json.loads(answer or "{}").get("hookSpecificOutput", {})


def told(window: Window, event: str, **fields: object) -> str:
    return hook(window, event, **fields).get("additionalContext", "")


def tool_call(name: str, **given: object) -> dict[str, object]:
    return {"tool_name": name, "tool_input": given, "tool_use_id": os.urandom(8).hex()}


def edit(window: Window, path: Path, line: str) -> Edited:
    """A denied call is repeated. Context that a hook adds to a call that it allows arrives only with the result."""
    content, stops = f"{path.read_text(encoding='utf-8')}{line}\n", []
    while True:
        call = tool_call("Write", file_path=str(path), content=content)
        answer = hook(window, "PreToolUse", **call)
        if answer.get("permissionDecision") != "deny":
            break
        stops.append(answer["permissionDecisionReason"])
    path.write_text(content, encoding="utf-8")
    after = [answer.get("additionalContext", ""), told(window, "PostToolUse", **call)]
    return Edited("\n".join(stops), "\n".join(after), was_stopped=bool(stops))


def use(window: Window, server: Server, tool: str, **given: object) -> str:
    """Calls one of Minutebook's tools, with the arguments that the hook adds."""
    stamped = hook(window, "PreToolUse", **tool_call(f"mcp__minutebook__{tool}", **given))["updatedInput"]
    return server.call(tool, stamped)
