"""A task as one JSON object: LivingBench's fields, a typed answer and a specification."""

import hashlib
import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from fractions import Fraction
from string import ascii_uppercase
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    SerializerFunctionWrapHandler,
    field_validator,
    model_serializer,
    model_validator,
)

from evalkit.data.fields import Moment, Text
from evalkit.errors import suggestion

FORMAT_VERSION = 1
LETTERS = ascii_uppercase
SKILLS = (
    *("logical_deduction", "mathematical_reasoning", "causal_inference"),
    *("counterfactual_reasoning", "analogical_reasoning", "factual_recall"),
    *("knowledge_integration", "temporal_reasoning", "reading_comprehension"),
    *("instruction_following", "ambiguity_resolution", "multi_step_planning", "code_generation"),
    *("code_understanding", "structured_output", "tool_selection", "tool_composition"),
    *("error_recovery", "uncertainty_calibration", "self_correction", "abstention"),
)
Difficulty = Literal["trivial", "easy", "medium", "hard", "very_hard", "adversarial"]
WEIGHTS: dict[str, float] = dict(
    zip(get_args(Difficulty), (0.5, 0.75, 1, 1.5, 2, 2.5), strict=True)
)
Format = Literal[
    "free_text", "multiple_choice", "code", "structured_json", "tool_calls", "boolean", "numeric"
]

_TRUTHS = {"yes": "true", "true": "true", "no": "false", "false": "false"}
_NUMBER = re.compile(r"[-+]?(\d{1,99}(\.\d{1,99})?|\.\d{1,99}|\d{1,99}/[1-9]\d{0,98})", re.ASCII)
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d+)?")


def _as_written(value: Any) -> Any:
    """People leave the quotes off a number or a truth value."""
    if type(value) is float:
        return f"{Decimal(repr(value)):f}"
    return str(value) if type(value) in (int, bool) else value


Written = Annotated[str, BeforeValidator(_as_written)]


class Part(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)


class Answer(Part):
    type: Literal["boolean", "number", "choice", "text"]
    value: Written  # "true" or "false"; what `Fraction` reads; a letter; or any text
    decimals: int | None = Field(default=None, ge=0, le=20)  # to round a reply to, half up

    @model_validator(mode="after")
    def _is_of_its_type(self) -> Self:
        if self.type == "boolean" and self.value not in ("true", "false"):
            raise ValueError('a boolean\'s value is "true" or "false", in quotes')
        if self.type == "number" and not _NUMBER.fullmatch(self.value):
            raise ValueError("a number is written like 12, -0.5 or 3/4")
        return self


class Tool(BaseModel, frozen=True, defer_build=True):
    name: str
    description: str = ""
    parameters: dict[str, Any] = {}
    required_params: tuple[str, ...] = ()
    returns: Any = ""


class ToolCall(BaseModel, frozen=True, defer_build=True):
    name: str
    arguments: dict[str, Any] = {}


@dataclass(frozen=True)
class ToolResult:
    text: str
    ok: bool = True
    planted: bool = False  # the task set this error, so it is not the model's


class Specification(Part):
    wording: int  # the seed of its phrases, names and order
    puzzle: dict[str, Any]  # the fields of its family's `Puzzle`


class ReasoningTask(BaseModel, frozen=True, defer_build=True):
    """Only `prompt` is needed. `completed` works out the id, the hash and the typed answer."""

    format_version: int = FORMAT_VERSION
    id: Text = ""
    version: Written = "1"
    created_at: Moment | None = None
    source: str = "custom"
    source_metadata: dict[str, Any] = {}
    prompt: str
    context: str | None = None
    format: Format = "free_text"
    choices: tuple[Written, ...] = Field(default=(), max_length=len(LETTERS))
    reference_answer: Written | None = None
    reference_explanation: str | None = None
    available_tools: tuple[Tool, ...] = ()
    expected_tool_calls: tuple[ToolCall, ...] = ()
    required_skills: tuple[str, ...] = ()
    difficulty: Difficulty = "medium"
    is_variant: bool = False
    parent_task_id: str | None = None
    variant_type: str | None = None
    content_hash: str = ""
    answer: Answer | None = None
    specification: Specification | None = None
    level: int | None = Field(default=None, ge=1)

    @model_serializer(mode="wrap")
    def _without_a_null_level(self, dump: SerializerFunctionWrapHandler) -> dict[str, Any]:
        """The hash of a saved run's tasks covers every field that is written."""
        fields: dict[str, Any] = dump(self)
        if self.level is None:
            fields.pop("level", None)
        return fields

    @field_validator("required_skills")
    @classmethod
    def _are_known(cls, skills: tuple[str, ...]) -> tuple[str, ...]:
        for skill in skills:
            if skill not in SKILLS:
                hint = suggestion(skill, SKILLS) or f" Use {', '.join(SKILLS)}."
                raise ValueError(f'no skill "{skill}".{hint}')
        return tuple(dict.fromkeys(skills))

    @property
    def family(self) -> str:
        return str(self.source_metadata.get("task_type") or self.source)

    @property
    def day(self) -> date | None:
        return self.created_at.date() if self.created_at else None

    def completed(self, **changes: Any) -> Self:
        """A copy with these changes and what follows from them. Raises ValueError on a clash."""
        task = self.model_copy(update=changes)
        content = f"{task.prompt}|{task.context}|{task.reference_answer}"
        digest = hashlib.sha256(content.encode()).hexdigest()[:16]
        follows = {
            # The hash leads, so that the first N by id are a fair sample.
            "id": task.id or f"{digest}-{task.family}" + f"-level{task.level}" * bool(task.level),
            "content_hash": digest,
            "answer": task.answer or _answer_of(task),
        }
        return task.model_copy(update=follows)


def in_decimals(value: Fraction, places: int) -> str:
    whole, part = divmod(round(abs(value) * 10**places), 10**places)
    return f"{'-' * (value < 0)}{whole}" + f".{part:0{places}}" * bool(places)


def _answer_of(task: ReasoningTask) -> Answer | None:
    if not (reference := (task.reference_answer or "").strip()):
        return None
    if task.choices:
        return Answer(type="choice", value=_letter(reference, task.choices))
    truth = _TRUTHS.get(reference.lower().removesuffix("."))
    if truth and task.format in ("boolean", "free_text"):
        return Answer(type="boolean", value=truth)
    if task.format in ("numeric", "free_text", "tool_calls"):
        number = reference.replace(",", "") if _GROUPED.fullmatch(reference) else reference
        with suppress(ValueError):
            return Answer(type="number", value=number)
    if task.format in ("boolean", "numeric"):
        wanted = "Yes, No, True or False" if task.format == "boolean" else "like 12, -0.5 or 3/4"
        raise ValueError(f'the reference_answer of a {task.format} task is {wanted}: "{reference}"')
    return Answer(type="text", value=reference)


def _letter(reference: str, choices: tuple[str, ...]) -> str:
    """The choice's own text goes before a letter, since a choice may be one."""
    letters, texts = list(LETTERS[: len(choices)]), [choice.strip() for choice in choices]
    if reference in texts:
        return letters[texts.index(reference)]
    if (letter := reference.strip("().").upper()) in letters:
        return letter
    raise ValueError(
        f'the reference_answer "{reference}" is none of the choices, nor a letter from A to '
        f"{letters[-1]}.{suggestion(reference, texts)}"
    )
