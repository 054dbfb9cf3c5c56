"""Training an adapter in steps that resume. A run that is stopped loses a minute at most."""

import hashlib
import time
from collections.abc import Callable, Sequence
from typing import TypeVar

import torch

from judge.corpus import KEPT
from judge.network import Network

T = TypeVar("T")

WARM_UP = 0.04  # of the steps
SAVE_EVERY = 60  # seconds


def train(name: str, network: Network, steps: Sequence[T], learn: Callable[[T], float], rate: float) -> None:
    """`learn` works out one step's gradients, and returns its loss. Other steps or another rate start afresh."""
    shapes = {key: tuple(part.shape) for key, part in network.adapter.items()}
    recipe = hashlib.sha256(repr((network.checkpoint.digest, shapes, steps, rate)).encode()).hexdigest()[:12]
    progress = KEPT / f"{name}-{recipe}.pt"
    optimiser, done = torch.optim.AdamW(network.adapter.values(), rate, betas=(0.9, 0.99)), 0
    if progress.exists():
        done, parts, state = torch.load(progress)
        optimiser.load_state_dict(state)
        for key, part in parts.items():
            network.adapter[key].data.copy_(part)
    losses, saved_at = [], time.monotonic()
    for number, step in enumerate(steps[done:], done + 1):
        optimiser.param_groups[0]["lr"] = rate * min(number / len(steps) / WARM_UP, 1 - (number - 1) / len(steps))
        optimiser.zero_grad()
        losses.append(learn(step))
        torch.nn.utils.clip_grad_norm_(network.adapter.values(), 1.0)
        optimiser.step()
        if number == len(steps) or time.monotonic() - saved_at > SAVE_EVERY:
            KEPT.mkdir(parents=True, exist_ok=True)
            torch.save((number, network.adapter, optimiser.state_dict()), progress.with_suffix(".new"))
            progress.with_suffix(".new").replace(progress)
            print(f"{name}: step {number} of {len(steps)}, loss {sum(losses) / len(losses):.3f}", flush=True)
            losses, saved_at = [], time.monotonic()
