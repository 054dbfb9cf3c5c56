"""Each memory as its own documentation advises, and each peer again with a reread before every act."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import partial
from pathlib import Path

from coordination.memory import Memory
from coordination.systems import book, markdown, mem0, reference

_PEERS = {"mem0": mem0.start, "server": reference.start, "file": markdown.start}

SET_UPS: dict[str, Callable[[Path], AbstractContextManager[Memory]]] = {
    "minutebook": book.start,
    **{name: partial(start, rereads=False) for name, start in _PEERS.items()},
    **{f"{name}-reread": partial(start, rereads=True) for name, start in _PEERS.items()},
}
