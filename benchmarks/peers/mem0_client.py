"""Drives Mem0 in a process of its own, which times each call, so that the pipe is not counted against it.

with running_mem0() as mem0:
    mem0.add("Staging resets nightly")
    found, seconds = mem0.search("when is staging reset?")
"""

import json
import os
import subprocess
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from peers.installing import TOOLS, mem0_python

# Agents share memories by sharing a `user_id`; `agent_id` says who wrote each.
TEAM = {"user_id": "team"}


class Mem0Error(Exception):
    """A call failed inside Mem0, or its process ended."""


class Timed(NamedTuple):
    memories: list[dict]
    """Mem0's `results`: each has an `id`, and its text as `memory`."""
    seconds: float


class Mem0:
    """Threads may share one. Their calls take turns, as Mem0's local store has no locking of its own."""

    def __init__(self, process: subprocess.Popen[str]) -> None:
        self.pid = process.pid
        self._process = process
        self._turn = threading.Lock()
        self._reply()

    def add(self, text: str, agent: str | None = None) -> Timed:
        return self._call("add", messages=text, agent_id=agent, infer=False, **TEAM)

    def search(self, query: str, k: int = 10) -> Timed:
        return self._call("search", query=query, top_k=k, filters=TEAM)

    def update(self, memory_id: str, text: str) -> Timed:
        return self._call("update", memory_id=memory_id, text=text)

    def get_all(self, limit: int) -> Timed:
        return self._call("get_all", top_k=limit, filters=TEAM)

    def _call(self, method: str, **arguments: object) -> Timed:
        with self._turn:
            print(json.dumps([method, arguments]), file=self._process.stdin, flush=True)
            return Timed(**self._reply())

    def _reply(self) -> dict:
        line = self._process.stdout.readline()
        if not line:
            raise Mem0Error(f"Mem0's process ended with status {self._process.wait()}")
        reply = json.loads(line)
        if "error" in reply:
            raise Mem0Error(reply["error"])
        return reply


@contextmanager
def running_mem0(hybrid: bool = True) -> Iterator[Mem0]:
    """An empty Mem0 on its default store, a local Qdrant, with its models loaded.

    Unless `hybrid`, it is as a plain install gives it, searching by vectors alone, and has a quantised embedder.
    """
    with tempfile.TemporaryDirectory(prefix="mem0-bench-") as folder:
        # -P keeps this folder's modules from hiding Mem0's.
        command = [mem0_python(), "-P", Path(__file__).with_name("mem0_host.py"), folder, *["hybrid"] * hybrid]
        settings = {"MEM0_TELEMETRY": "False", "MEM0_DIR": folder, "FASTEMBED_CACHE_PATH": str(TOOLS / "fastembed")}
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        with subprocess.Popen(command, env=os.environ | settings, text=True, **pipes) as process:
            try:
                yield Mem0(process)
            finally:
                process.terminate()
