"""Plain pairs with known answers, which a model must get right before it judges a book.

A model that guesses would contest sound entries and clear true suspicions for good, and nothing in its replies would
show it. Passing proves no more than that it does not guess.
"""

from minutebook.workers.detector.judge import Judge, Pair

_MISTAKES_ALLOWED = 1  # which tossing a coin manages once in 300 trials

# For each new note, some earlier ones and whether they conflict with it.
SAMPLES = {
    "Production logs are deleted after 7 days.": {
        "Production logs are written as JSON.": False,
        "Production logs must be kept for at least a year.": True,
        "Logs from production are removed once they are a week old.": False,
        "Staging logs are deleted after 2 days.": False,
        "We never delete production logs.": True,
        "The retention period of production logs is 90 days.": True,
    },
    "The billing service stores its invoices in PostgreSQL.": {
        "The billing service must not use PostgreSQL for anything.": True,
        "The search service stores its index in Elasticsearch.": False,
        "Billing keeps its invoices in MongoDB, and nowhere else.": True,
        "The billing service is stateless, and stores no invoices.": True,
        "The billing service is written in Go.": False,
        "Each invoice has a unique number.": False,
    },
}


async def count_mistakes(judge: Judge, urgent: bool) -> int:
    mistakes = 0
    for new, answers in SAMPLES.items():
        verdicts = await judge.judge([_pair(old, new) for old in answers], urgent)
        mistakes += sum(bool(verdict) != answer for verdict, answer in zip(verdicts, answers.values(), strict=True))
    return mistakes


async def ask_anything(judge: Judge, urgent: bool) -> None:
    """Raises if the judge cannot answer even the shortest question, so that no entry is to blame for a failure."""
    new, answers = next(iter(SAMPLES.items()))
    await judge.judge([_pair(next(iter(answers)), new)], urgent)


def excuse(mistakes: int | None) -> str | None:
    if mistakes is None or mistakes <= _MISTAKES_ALLOWED:
        return None
    asked = sum(map(len, SAMPLES.values()))
    return f"the model got {mistakes} of {asked} plain pairs wrong, so it is not used. Choose a stronger one"


def _pair(old: str, new: str) -> Pair:
    return Pair(old, new, nearness=1)
