"""Teaching the embedder that a deed is near the rule that it bears on, and a tool near its rivals."""

import random
from collections.abc import Iterator

import torch

from judge import network
from judge.corpus import Book
from judge.training import train
from minutebook.config.settings import DEFAULT_MODELS
from minutebook.inference import download
from minutebook.inference.checkpoint import Checkpoint
from minutebook.projections.search.language import is_english

RATE = 2e-3
WRITES = 28  # in one step
RIVALS = 36  # entries of the same book from which each write must tell its partners
SHARPNESS = 20
# Recall and the curator have fixed bars for likeness, so the model is held near its published answers.
ANCHOR = 20.0

Step = tuple[list[str], list[str], list[list[bool]]]  # writes, entries, and which entries are each write's partners


def fit(books: list[Book]) -> None:
    name, chance = DEFAULT_MODELS["embedder"], random.Random(0)
    checkpoint = Checkpoint(download.fetch(name, print), "bert", adapted=False)
    embedder, untrained = network.Embedder(checkpoint), network.Embedder(checkpoint)
    steps = [step for book in books if book.family != "requirements" for step in steps_of(book, chance)]
    chance.shuffle(steps)
    published: dict[str, torch.Tensor] = {}

    def learn(step: Step) -> float:
        writes, entries, partners = step
        texts = writes + entries
        if unread := [text for text in texts if text not in published]:
            with torch.no_grad():
                published.update(zip(unread, untrained(unread), strict=True))
        vectors, before = embedder(texts), torch.stack([published[text] for text in texts])
        scores = SHARPNESS * vectors[: len(writes)] @ vectors[len(writes) :].T
        missed = scores.logsumexp(dim=1) - scores.masked_fill(~torch.tensor(partners), -1e4).logsumexp(dim=1)
        loss = missed.mean() + ANCHOR * (vectors @ vectors.T - before @ before.T).square().mean()
        loss.backward()
        return loss.item()

    train("embedder", embedder, steps, learn, RATE)
    embedder.save_adapter()


def steps_of(book: Book, chance: random.Random) -> Iterator[Step]:
    writes = [w for w in book.writes if w.partners and is_english(w.text) and is_english(book.entries[w.partners[0]])]
    if book.family == "pairs":  # the harmless ones often have another subject
        writes = [write for write in writes if write.clashes]
    parts = round(len(writes) / WRITES + 0.25)
    chance.shuffle(writes)
    for some in (writes[part::parts] for part in range(parts)):
        wanted = {place for write in some for place in write.partners}
        others = [n for n, text in enumerate(book.entries) if n not in wanted and all(text != w.text for w in some)]
        places = [*sorted(wanted), *chance.sample(others, len(others))[: max(RIVALS - len(wanted), 0)]]
        partners = [[place in write.partners for place in places] for write in some]
        yield [write.text for write in some], [book.entries[place] for place in places], partners
