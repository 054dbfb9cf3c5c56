"""Other ways to make the reader, each given the same pairs and tried on the books that were left out of training."""

import random
from collections.abc import Callable

import numpy as np
import torch

from judge import calibration, network, reader
from judge.reader import Example
from minutebook.config.settings import DEFAULT_MODELS
from minutebook.inference.heads import Runner
from minutebook.projections.search.language import is_english

BASE = DEFAULT_MODELS["judge"]
LARGE = "MoritzLaurer/DeBERTa-v3-large-mnli-fever-anli-ling-wanli"
MULTILINGUAL = "MoritzLaurer/mDeBERTa-v3-base-xnli-multilingual-nli-2mil7"
TAUGHT, ENGLISH, FOREIGN, DOUBTED = 1000, 400, 200, 120  # pairs
INNER = 0.75  # the depth from which a refit takes its states

Judge = Callable[[list[Example]], np.ndarray]


def compare(taught: list[Example], left_out: list[Example], shipped: Runner) -> None:
    """Prints how often each ranks a clash above a look-alike, and on the pairs that the shipped one doubts most."""
    chance = random.Random(0)
    few = chance.sample([each for each in taught if each.is_hard], TAUGHT)
    hard = [each for each in left_out if each.is_hard]
    english = chance.sample([each for each in hard if is_english(each.new)], ENGLISH)
    foreign = chance.sample([each for each in hard if not is_english(each.new)], FOREIGN)
    answers = shipped.run([each[:2] for each in english])[:, 0]
    doubted = [english[place] for place in np.argsort(abs(answers))[:DOUBTED]]

    def report(name: str, judge: Judge, **sets: list[Example]) -> None:
        print(
            f"{name}:",
            ", ".join(f"{key} {ranked_right(judge(some), some):.2f}" for key, some in sets.items()),
            flush=True,
        )

    both = {"english": english, "foreign": foreign}
    report("shipped", lambda some: shipped.run([each[:2] for each in some])[:, 0], **both, doubted=doubted)
    report("published", answering(network.Reader(reader.published(BASE), top=0)), **both)
    report("refit", refitted(BASE, few), **both)
    for top in (2, reader.TOP):
        report(f"adapter on {top} layers", answering(reader.trained(BASE, few, top)), **both)
    report("multilingual, adapter", answering(reader.trained(MULTILINGUAL, few, reader.TOP)), **both)
    report("large, published", answering(network.Reader(reader.published(LARGE), top=0)), doubted=doubted)
    report("large, refit", refitted(LARGE, few), doubted=doubted)


def answering(model: network.Network) -> Judge:
    return torch.no_grad()(lambda some: model([each[:2] for each in some]).numpy())


def refitted(name: str, examples: list[Example]) -> Judge:
    """A regression on the first token's inner state."""
    checkpoint = reader.published(name)
    checkpoint.config["num_hidden_layers"] = round(INNER * checkpoint.config["num_hidden_layers"])
    model = network.Reader(checkpoint, top=0)
    model.read = model.first_state
    states = answering(model)
    x = states(examples)
    mean, spread = x.mean(axis=0), x.std(axis=0) * np.sqrt(x.shape[1])
    weights = calibration.logistic((x - mean) / spread, np.array([each.clashes for each in examples]))
    return lambda some: (states(some) - mean) / spread @ weights


def ranked_right(answers: np.ndarray, examples: list[Example]) -> float:
    clashes = np.array([each.clashes for each in examples])
    return float((answers[clashes][:, None] > answers[~clashes]).mean())
