"""The MCP reference memory server: one process for each agent on one file, read whole at the start of a chat."""

import json
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from peers import memory_server

from coordination.memory import Edited, Memory, Window
from coordination.project import Matter
from coordination.script import AGENTS, Agent
from coordination.systems.stdio import Server, launched


@dataclass
class Graph(Memory):
    """Each statement is an entity with one observation."""

    servers: dict[Agent, Server]
    rereads: bool

    def start(self, window: Window) -> str:
        return self.servers[window.agent].call("read_graph", {})

    def edit(self, window: Window, matter: Matter) -> Edited:
        return Edited(self.start(window) if self.rereads else "")

    def record(self, window: Window, text: str) -> str:
        entity = {"name": os.urandom(4).hex(), "entityType": "decision", "observations": [text]}
        return self.servers[window.agent].call("create_entities", {"entities": [entity]})

    def overturn(self, window: Window, old: str, new: str) -> str:
        # Its search matches the whole query as a substring, so the agent is given one that is sure to match.
        server = self.servers[window.agent]
        found = server.call("search_nodes", {"query": old})
        names = [entity["name"] for entity in json.loads(found)["entities"]]
        return "\n".join([found, server.call("delete_entities", {"entityNames": names}), self.record(window, new)])

    def search(self, window: Window, question: str) -> str:
        return self.start(window)

    def contents(self) -> str:
        return self.servers[AGENTS[0]].call("read_graph", {})


@contextmanager
def start(root: Path, rereads: bool) -> Iterator[Memory]:
    with ExitStack() as stack:
        command, file = memory_server(), str(root / "memory.jsonl")
        servers = {agent: stack.enter_context(launched(command, MEMORY_FILE_PATH=file)) for agent in AGENTS}
        yield Graph(root, servers, rereads)
