"""The scenario's flags."""

from collections.abc import Callable, Mapping
from datetime import UTC, date, datetime
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from evalkit.benchmarks.reasoning.names import ATTACKS, DAILY_COUNT
from evalkit.errors import suggestion
from evalkit.flags import NOT_A_FLAG, Flag
from evalkit.models.settings import ModelChoice
from evalkit.options import Options

# From the task's record, the extracted answer and the whole reply, to a verdict or None.
OwnJudge = Callable[[Mapping[str, Any], str, str], bool | None]

LEVEL_MAX_TOKENS = 32_000  # the default with --level, whose tasks take long replies

_Few = Annotated[int, Field(ge=0, le=20)]

_FULL_PROFILE = {
    "paraphrases": 3,
    "counterfactuals": 2,
    "attacks": ATTACKS,
    "rotations": True,
    "rounds": 3,
}
_OF_JUDGES = {
    *("judge_scope", "ensemble", "min_agreement", "judge_labels"),
    *("judge_base_url", "judge_temperature", "judge_max_tokens"),
}


def today() -> date:
    """In UTC, so that everyone has the same tasks at the same time."""
    return datetime.now(UTC).date()


class ReasoningOptions(Options):
    user_only: ClassVar = frozenset({*_OF_JUDGES, "judges", "judge_choices"})

    seed: int | None = None
    day: Annotated[
        date | None,
        BeforeValidator(lambda day: today() if day == "today" else day),
        Flag("use that day's tasks, as YYYY-MM-DD", "today, unless there is a --seed"),
    ] = None
    count: Annotated[int, Field(ge=1), Flag("tasks to generate")] = DAILY_COUNT
    sources: Annotated[tuple[str, ...], Flag("generate from these sources alone")] = ()
    families: Annotated[tuple[str, ...], Flag("generate from these families alone")] = ()
    level: Annotated[
        int | None,
        Field(ge=1),
        Flag(f"harder tasks, from 1 with no limit; sets --max_tokens {LEVEL_MAX_TOKENS}"),
    ] = None
    tool_calling: Annotated[
        Literal["text", "native"], Flag("offer tools in the prompt, or through the API")
    ] = "text"

    full_profile: Annotated[bool, Flag("turn on the next five: 15 times the requests")] = False
    paraphrases: Annotated[_Few, Flag("paraphrases of each task, and one plain repeat")] = 0
    counterfactuals: Annotated[_Few, Flag("changed forms of each task, and one with a remark")] = 0
    attacks: Annotated[tuple[str, ...], Flag(f"all, or some of {', '.join(ATTACKS)}")] = ()
    rotations: Annotated[bool, Flag("ask multiple choice in every rotation")] = False
    rounds: Annotated[_Few, Flag("rounds with feedback, and as many without")] = 0
    round_tasks: Annotated[int, Field(ge=1), Flag("how many tasks get rounds")] = 30
    no_confidence: Annotated[bool, Flag("do not ask the model how sure it is")] = False
    calibration_bins: Annotated[int, Field(ge=1, le=100), Flag("bins of the calibration error")] = (
        10
    )

    judges: Annotated[tuple[str, ...], Flag("exact, rubric or models' names", "exact")] = ()
    judge_scope: Annotated[
        Literal["all", "open"], Flag("judge every task, or those with no typed answer")
    ] = "all"
    ensemble: Annotated[
        Literal["majority", "weighted", "unanimous"], Flag("how votes are counted")
    ] = "majority"
    min_agreement: Annotated[float, Field(ge=0.5, le=1), Flag("the share of votes to pass")] = 0.5
    judge_labels: Annotated[Path | None, Flag("your verdicts, to calibrate judges on")] = None
    judge_base_url: Annotated[str | None, Flag("the judges' server", "the model's")] = None
    judge_temperature: Annotated[float, Field(ge=0), Flag("the judges' temperature")] = 0
    judge_max_tokens: Annotated[int, Field(ge=1), Flag("the longest reply of a judge")] = 2000
    judge_choices: Annotated[dict[str, ModelChoice], NOT_A_FLAG] = Field(
        default={}
    )  # of experiments
    own_judge: Annotated[OwnJudge | None, NOT_A_FLAG] = None  # from Python

    @model_validator(mode="before")
    @classmethod
    def _fill_the_profile(cls, fields: Any) -> Any:
        return _FULL_PROFILE | fields if fields.get("full_profile") else fields

    @field_validator("attacks")
    @classmethod
    def _are_known(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        for name in set(names) - {"all", *ATTACKS}:
            hint = suggestion(name, ATTACKS) or f" Use all, or {', '.join(ATTACKS)}."
            raise ValueError(f'no attack "{name}".{hint}')
        return tuple(name for name in ATTACKS if {name, "all"} & {*names})

    @model_validator(mode="after")
    def _agree(self) -> Self:
        if self.rounds == 1:
            raise ValueError("--rounds 1 can show no change. Give 2 or more, or 0 for none.")
        if len(set(self.judges)) < len(self.judges):
            raise ValueError("--judges names a judge twice, and each has one vote")
        given = sorted(self.model_fields_set & _OF_JUDGES)
        if given and not self.judges:
            raise ValueError(f"--{given[0]} needs --judges, such as --judges exact,gpt-6-luna")
        return self

    def implied_flags(self, model: str | None) -> Mapping[str, Any]:
        return {"max_tokens": LEVEL_MAX_TOKENS} if self.level and model else {}

    @property
    def forms(self) -> dict[str, Any]:
        """The other forms in which a task is asked, by flag."""
        return self.model_dump(mode="json", include={*_FULL_PROFILE})
