"""What a user asks of the job, with the models, seeds and templates that follow from it."""

import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, field_validator

from evalkit.addresses import GITHUB_URL, ApiAddress
from evalkit.benchmarks.repoedit.authoring.repositories import Pins
from evalkit.benchmarks.repoedit.authoring.seeds import Seed
from evalkit.benchmarks.repoedit.runners import TEST_RUNNERS
from evalkit.data.selection import Shard
from evalkit.errors import InputError, suggestion
from evalkit.judge.settings import PROJECT_SECONDS, JudgeSettings
from evalkit.judge.suite import digest_of
from evalkit.models.backends import resolve, resolve_beside
from evalkit.models.settings import ModelSettings
from evalkit.models.target import Target
from evalkit.templates import Templates

SAMPLING = {"temperature": 0.8, "max_tokens": 8192}  # the authors' defaults

_MOST_SEEDS = 3  # shown to one draft
# These may change within a job.
_FREE = {"count", "mutants", "max_repos", "github_url"}


class AuthoringOptions(BaseModel):
    """A field with no description is the general flag of that name."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False, defer_build=True)

    seeds: tuple[str, ...] = Field(
        ("starter",), min_length=1, description="folders, git URLs, or github:QUERY"
    )
    max_repos: int = Field(10, ge=1, le=100, description="to take from each search of GitHub")
    github_url: ApiAddress = Field(GITHUB_URL, description="the API's address")
    languages: tuple[str, ...] = Field(
        tuple(TEST_RUNNERS), min_length=1, description="of the new exercises, in turn"
    )
    authors: tuple[str, ...] = Field((), description="models that write tests and solutions too")
    candidates: int = Field(3, ge=1, description="sets of tests for a draft, each with a solution")
    repeats: int = Field(5, ge=1, description="further runs that the chosen solution must pass")
    mutants: int = Field(20, ge=0, description="of the reference, to measure the tests' strength")
    max_similarity: float = Field(
        0.5, gt=0, le=1, description="to a seed, or to an exercise that is kept"
    )
    solvers: tuple[str, ...] = Field((), description="models: what all of them solve is dropped")
    count: int = 10
    timeout: float = Field(PROJECT_SECONDS, gt=0)
    prompts: Path | None = None

    @field_validator("seeds", "languages", "authors", "solvers")
    @classmethod
    def _once_each(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        if not all(name.strip() for name in names):
            raise ValueError("a name is blank")
        return tuple(dict.fromkeys(name.strip() for name in names))

    @field_validator("languages")
    @classmethod
    def _known(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        for name in names:
            if name not in TEST_RUNNERS:
                raise ValueError(
                    f"choose from {', '.join(TEST_RUNNERS)}.{suggestion(name, TEST_RUNNERS)}"
                )
        return names


@dataclass(frozen=True, kw_only=True)
class AuthoringPlan:
    options: AuthoringOptions
    seeds: Sequence[Seed]
    pins: Pins
    writing: ModelSettings
    solving: ModelSettings  # the same flags, over the scenario's defaults
    judge: JudgeSettings
    shard: Shard

    @cached_property
    def authors(self) -> list[str]:
        """The model of each candidate."""
        models = list(dict.fromkeys([self.writing.choice.model, *self.options.authors]))
        if len(models) > self.options.candidates:
            raise InputError(f"{len(models)} models are to write: give --candidates {len(models)}")
        return [models[index % len(models)] for index in range(self.options.candidates)]

    @cached_property
    def targets(self) -> dict[str, Target]:
        """By role. Each has a back end and so a budget of its own: they share --max_cost evenly."""
        roles = {f"author {model}": (self.writing, model) for model in self.authors}
        roles |= {f"solver {model}": (self.solving, model) for model in self.options.solvers}
        targets = {role: _target(*asked, len(roles)) for role, asked in roles.items()}
        for target in targets.values():
            if target.style != "chat":
                raise InputError(
                    f"{target.entry.name} takes base prompts, but exercises are made in a "
                    "dialogue. Give a chat model, or --prompt_style chat."
                )
        return targets

    @cached_property
    def templates(self) -> Templates:
        return Templates("exercise", "chat", self.options.prompts)

    @cached_property
    def solver_templates(self) -> Templates:
        return Templates("repoedit", "chat", self.options.prompts)

    def restore_prompts(self, saved: Mapping[str, Any]) -> None:
        """Ask as the job with this `identity` did, if the bundled prompts have changed."""
        self.templates.restore(saved.get("prompts"))
        if solvers := saved.get("solvers"):
            self.solver_templates.restore(solvers.rpartition(" ")[2])

    @property
    def numbers(self) -> list[int]:
        """Of this shard's drafts."""
        return list(self.shard.of(range(1, self.options.count + 1)))

    def draw(self, number: int) -> tuple[str, list[Seed]]:
        """A draft's language and seeds, whatever the count and the shard."""
        rng = random.Random(f"{self.writing.sampling.seed} {number}")
        count = min(rng.randint(1, _MOST_SEEDS), len(self.seeds))
        languages = self.options.languages
        return languages[(number - 1) % len(languages)], rng.sample(self.seeds, count)

    def identity(self) -> dict[str, Any]:
        """What shapes a draft, by flag. Drafts that differ here must not be mixed."""
        seeds = digest_of(*(seed.digest for seed in self.seeds))[:12]
        return {
            **self.targets[f"author {self.authors[0]}"].identity(),
            **self.options.model_dump(mode="json", exclude=_FREE),
            "seeds": f"{len(self.seeds)} seeds with the hash {seeds}",
            "prompts": self.templates.digest,
            "memory_limit": self.judge.memory_limit,
            "solvers": self._solvers(),
        }

    def _solvers(self) -> str | None:
        if not (models := self.options.solvers):
            return None
        prompts = self.solver_templates.digest
        temperature = self.solving.sampling.temperature
        return f"{','.join(models)} at temperature {temperature:g} with the prompts {prompts}"


def _target(settings: ModelSettings, model: str, sharers: int) -> Target:
    if budget := settings.transport.max_cost:
        transport = settings.transport.model_copy(update={"max_cost": budget / sharers})
        settings = settings.model_copy(update={"transport": transport})
    return resolve(settings) if model == settings.choice.model else resolve_beside(settings, model)
