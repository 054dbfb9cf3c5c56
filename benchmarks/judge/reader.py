"""Teaching an inference model to tell a clash from its look-alikes."""

import random
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import NamedTuple

import numpy as np
import torch
from torch.nn.functional import binary_cross_entropy_with_logits

from judge import network
from judge.corpus import Book
from judge.training import train
from minutebook.inference import download
from minutebook.inference.checkpoint import Checkpoint
from minutebook.inference.heads import Runner
from minutebook.model.records import Entry
from minutebook.projections.search.language import is_english
from minutebook.workers.detector.candidates import WIDE, excerpts
from minutebook.workers.detector.documents import claimed
from minutebook.workers.language.sentences import stems

RATE, TOP = 8e-4, 8
TEMPERATURE = 2.0  # the published model is far too sure of itself
BATCH, BATCHES = 6, 3  # pairs of about one length, and such batches in a step
AGAIN = 0.6  # the share of the hard pairs that are read twice
TURNED = 0.1  # either statement may be written first
# For each family, the share of writes that are read with their partner, and with a near entry that is none.
SHARES = {"rules": (1, 0.4), "features": (1, 0.7), "requirements": (0.8, 0.05), "pairs": (0.7, 0.25)}


class Example(NamedTuple):
    new: str
    old: str
    clashes: bool
    is_hard: bool  # two long texts that were written as a pair


def published(name: str) -> Checkpoint:
    return Checkpoint(download.fetch(name, print), "deberta-v2", adapted=False)


def trained(name: str, examples: list[Example], top: int = TOP) -> network.Reader:
    checkpoint = published(name)
    reader = network.Reader(checkpoint, top)

    def learn(step: list[Example]) -> float:
        total = 0.0
        for places, logits in reader.in_batches([(each.new, each.old) for each in step]):
            truth = torch.tensor([float(step[place].clashes) for place in places])
            loss = binary_cross_entropy_with_logits(logits / TEMPERATURE, truth, reduction="sum") / len(step)
            loss.backward()
            total += loss.item()
        return total

    train(name.rpartition("/")[2], reader, steps_of(examples, checkpoint), learn, RATE)
    return reader


def steps_of(examples: list[Example], checkpoint: Checkpoint) -> list[list[Example]]:
    """Pairs of one length are read together, to waste little on padding."""
    chance = random.Random(0)
    again = [each for each in examples if each.is_hard and chance.random() < AGAIN]
    ordered = sorted(examples + again, key=lambda each: len(checkpoint.tokenize(each[:2])) + 4 * chance.random())
    batches = [ordered[start : start + BATCH] for start in range(0, len(ordered), BATCH)]
    chance.shuffle(batches)
    return [[e for batch in batches[at : at + BATCHES] for e in batch] for at in range(0, len(batches), BATCHES)]


def examples_of(book: Book, embedder: Runner) -> Iterator[Example]:
    chance = random.Random(book.name)
    with_partner, with_other = SHARES[book.family]
    vectors, words = embedder.run(book.entries), [set(stems(text)) for text in book.entries]

    def near_miss(text: str, among: list[int]) -> int:
        own = set(stems(text))
        nearness = np.array([len(own & words[place]) / (len(words[place]) + 3) for place in among])
        if is_english(text):
            nearness += 2 * vectors[among] @ embedder.run([text])[0]
        return among[np.argsort(-nearness)[min(chance.choice((0, 0, 0, 1, 1, 2, 3)), len(among) - 1)]]

    for write in book.writes:
        read = list(write.partners[:1]) if chance.random() < with_partner else []
        others = [place for place in range(write.meets) if place not in write.partners]
        if others and chance.random() < (with_other if write.partners or book.family != "rules" else 1):
            read.append(near_miss(write.text, others))
        for place in read:
            texts = as_read(write.text, book.entries[place], imported=book.family == "rules")
            is_partner = place in write.partners
            new, old = texts[::-1] if chance.random() < TURNED else texts
            yield Example(new, old, is_partner and write.clashes, is_partner and book.family in ("rules", "features"))


def as_read(new: str, old: str, imported: bool) -> tuple[str, str]:
    def entry(seq: int, text: str, source: str | None) -> Entry:
        at = datetime.now(UTC)
        return Entry(id="", seq=seq, at=at, agent="", kind="decision", text=text, status="active", source=source)

    later, earlier = entry(2, new, None), entry(1, old, "AGENTS.md" if imported else None)
    return excerpts(later, claimed(new, 0, len(new)), earlier, claimed(old, 0, len(old)), WIDE)[::-1]
