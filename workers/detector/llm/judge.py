"""The language model as a `Judge`: one request for all the pairs, within a book's allowance."""

from collections.abc import Sequence

import msgspec

from minutebook.workers.detector.judge import Pair, Verdict
from minutebook.workers.detector.llm import prompt, reply, trial
from minutebook.workers.detector.llm.allowance import Allowance
from minutebook.workers.detector.llm.endpoint import Llm, Malformed, TimedOut
from minutebook.workers.detector.llm.reply import Opinion

_BYTES_A_TOKEN = 3  # English has about four, so an estimate errs on the side of the cap
_TOKENS_AN_OPINION = 40


class LlmJudge:
    def __init__(self, llm: Llm, allowance: Allowance) -> None:
        self._llm = llm
        self._allowance = allowance

    @property
    def version(self) -> str:
        return f"llm:{self._llm.model}"

    def excuse(self) -> str | None:
        return trial.excuse(self._llm.mistakes) or self._allowance.excuse(urgent=True)

    async def judge(self, pairs: Sequence[Pair], urgent: bool) -> list[Verdict | None]:
        opinions = await self.opinions(pairs, urgent)
        return [Verdict(opinion.reason, certain=True) if opinion.conflict else None for opinion in opinions]

    async def opinions(self, pairs: Sequence[Pair], urgent: bool) -> list[Opinion]:
        """As `judge`, but with a reason also for each pair that can both hold."""
        if not pairs:
            return []
        llm, messages = self._llm, prompt.messages(pairs)
        sent = len(msgspec.json.encode(messages)) // _BYTES_A_TOKEN
        expected = sent + _TOKENS_AN_OPINION * len(pairs)
        await self._allowance.require(expected, urgent)
        request = {"model": llm.model, "messages": messages, **prompt.options(llm.dialect, len(pairs))}
        try:
            body = await llm.endpoint.post(request)
        except TimedOut:
            await self._allowance.spend(expected)
            raise
        await self._allowance.spend(reply.tokens_in(body) or sent + len(body) // _BYTES_A_TOKEN)
        return reply.opinions_in(body, len(pairs))

    async def stand_trial(self, urgent: bool) -> None:
        """Once for each node. The trial's requests are short and harmless, so they also settle the dialect."""
        llm = self._llm
        async with llm.on_trial:
            while llm.mistakes is None:
                try:
                    llm.mistakes = await trial.count_mistakes(self, urgent)
                except Malformed:
                    llm.dialect = (llm.dialect + 1) % len(prompt.DIALECTS)
                    if not llm.dialect:
                        raise
