"""Asking models and running tests, each at most once, however often the job is started."""

import asyncio
import math
from collections.abc import Awaitable, Mapping, Sequence
from typing import TypeVar

from evalkit.benchmarks.repoedit.testing.project import Files, Project, digest_of_files
from evalkit.benchmarks.repoedit.testing.service import ProjectJudge
from evalkit.errors import JudgeError
from evalkit.journaled_model import JournaledModel, NoReplyError
from evalkit.judge.service import JudgeService
from evalkit.judge.suite import digest_of
from evalkit.judge.verdict import Grade
from evalkit.models.protocol import Prompt
from evalkit.results.journal import Key, SavedReply
from evalkit.runner.steps import StepStore

Result = TypeVar("Result")

RETRYABLE = (NoReplyError, JudgeError)  # these leave one draft missing, and the rest go on


class GenerationContext:
    def __init__(
        self,
        steps: StepStore,
        judge: JudgeService,
        timeout: float,
        models: Mapping[str, JournaledModel],
    ) -> None:
        """`models` are by role, which is the variant in a key."""
        self._steps = steps
        self._judge = judge
        self._timeout = timeout
        self._models = models

    async def ask(self, key: Key, prompt: Prompt) -> SavedReply:
        return await asyncio.wrap_future(self._models[key.variant].ask(key, prompt))

    async def test(
        self,
        project: Project,
        files: Files,
        required: Sequence[str] = (),
        repeat: int = 0,
        seconds: float = math.inf,
    ) -> Grade:
        """Each `repeat` above 0 is a real run of its own, which no cache stands in for."""
        name = f"run {repeat} {digest_of(project.digest, digest_of_files(files), *required)}"
        if seconds < self._timeout:
            name += f" within {seconds:g}"
        if not self._steps.note(name):
            judge = ProjectJudge(self._judge, min(seconds, self._timeout))
            future = judge.submit(project, files, required, fresh=repeat > 0)
            grade = await asyncio.wrap_future(future)
            if not self._steps.note(name):  # or the same run, started twice, has finished first
                self._steps.save_note(name, vars(grade))
        return Grade.from_dict(self._steps.note(name))


async def together(steps: Sequence[Awaitable[Result]]) -> list[Result]:
    """If one step fails, the others still finish, so that their replies are saved."""
    tasks = [asyncio.ensure_future(step) for step in steps]
    outcomes = await asyncio.gather(*tasks, return_exceptions=True)
    for outcome in outcomes:
        if isinstance(outcome, BaseException) and not isinstance(outcome, RETRYABLE):
            raise outcome
    return [task.result() for task in tasks]
