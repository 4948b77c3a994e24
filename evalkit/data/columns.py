"""Which column of a row holds what: by its usual names, or as `--columns` says."""

import json
import re
import shlex
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Self

from evalkit.data.values import is_blank
from evalkit.errors import InputError, suggestion

# The names under which each role is looked for. The first that holds a value is taken.
_USUAL_NAMES = {
    "id": "question_id task_id problem_id id",
    "title": "question_title title",
    "statement": "statement question_content question problem problem_statement description "
    "content instruction prompt text",
    "tests": "tests input_output test_code test_cases test_list test unit_tests asserts "
    "reward_model verification_info ground_truth",
    "input": "input inputs stdin",
    "output": "output outputs expected_output expected stdout",
    "function": "function fn_name func_name function_name entry_point",
    "starter_code": "starter_code",
    "setup": "setup test_setup_code",
    "solution": "solution solutions reference reference_solution gold_standard_solution",
    "difficulty": "difficulty gpt_difficulty",
    "platform": "platform",
    "date": "contest_date date",
}
ROLES = tuple(_USUAL_NAMES)
# These hold answers, which do not belong in prompts or result files.
_NEVER_KEPT = {*_USUAL_NAMES["tests"].split(), *_USUAL_NAMES["solution"].split(), "inferences"}
# Result files give these keys a meaning of their own.
RESULT_KEYS = {
    *("question_id", "question_title", "question_content", "starter_code", "contest_date"),
    *("platform", "difficulty", "date", "id", "task_id", "test_id", "family", "scenario"),
    *("output_list", "code_list", "pred_list", "thinking_list", "finish_list", "turn_list"),
    "tool_use_list",
    *("graded_list", "pass@1", "verdict_list", "metadata", "test_count", "rules", "usage"),
    *("variants", "variant_content"),
}


@dataclass(frozen=True)
class Columns:
    """The roles that the user has given to columns."""

    chosen: tuple[tuple[str, str], ...] = ()

    @classmethod
    def read(cls, text: str | None) -> Self:
        """From `id=Name,statement=Ask`. A column's name may hold a comma."""
        if text is None:
            return cls()
        items = [each.partition("=") for each in re.split(r",(?=[^,=]*=)", text.rstrip(", "))]
        if not all(sign and name.strip() for _, sign, name in items):
            raise InputError(f'--columns "{text}" is not like id=Name,statement=Ask,tests=Checks')
        return cls.of((role, name) for role, _, name in items)

    @classmethod
    def of(cls, pairs: Iterable[tuple[str, str]]) -> Self:
        chosen: dict[str, str] = {}
        for given, name in pairs:
            if (role := plain_name(given)) not in ROLES:
                raise InputError(
                    f'--columns: "{given}" is not a role.{suggestion(role, ROLES)} '
                    f"Write ROLE=COLUMN, with one of {', '.join(ROLES)}."
                )
            if role in chosen:
                raise InputError(f'--columns gives "{role}" twice')
            chosen[role] = name.strip()
        return cls(tuple(chosen.items()))

    def __bool__(self) -> bool:
        return bool(self.chosen)

    def __str__(self) -> str:
        return ",".join(map("=".join, self.chosen))

    def find(self, row: Mapping[str, Any]) -> dict[str, str]:
        """The column for each role that the row has. Letter case and spaces do not matter."""
        names = {plain_name(name): name for name in row}
        found = {}
        for role, name in self.chosen:
            if column := name if name in row else names.get(plain_name(name)):
                found[role] = column
        free = {plain: name for plain, name in names.items() if name not in found.values()}
        for role, usual in _USUAL_NAMES.items():
            present = [free[name] for name in usual.split() if name in free]
            if present and role not in dict(self.chosen):
                found[role] = next((n for n in present if not is_blank(row[n])), present[0])
        # Input and output columns stand in for tests only together, and where there are none.
        is_chosen = any(role in ("input", "output") for role, _ in self.chosen)
        is_paired = found.keys() >= {"input", "output"} and (
            is_chosen or is_blank(row.get(found.get("tests", "")))
        )
        unused = ("tests",) if is_paired else ("input", "output")
        return {role: name for role, name in found.items() if role not in unused}

    def require(self, names: Iterable[str], roles: Iterable[str], place: str) -> None:
        """Raises InputError unless these columns have the roles, and all that were chosen."""
        row = dict.fromkeys(names)
        listed = "Its columns are " + (", ".join(f'"{name}"' for name in row) or "none") + "."
        known = set(map(plain_name, row))
        for role, name in self.chosen:
            if plain_name(name) not in known:
                raise InputError(
                    f'{place} has no column "{name}", which --columns gives for the {role}.'
                    f"{suggestion(name, row)} {listed}"
                )
        found = {"tests" if role == "input" else role for role in self.find(row)}
        if lacking := [role for role in roles if role not in found]:
            flag = Columns((*self.chosen, *((role, "COLUMN") for role in lacking)))
            raise InputError(
                f"{place} has no column for the {' or the '.join(lacking)}. {listed} "
                f"Say which to use: --columns {shlex.quote(str(flag))}"
            )


def kept_columns(row: Mapping[str, Any], used: Collection[str]) -> dict[str, Any]:
    """The other columns, as JSON values. One whose name is taken gets "column_" in front."""
    return {
        f"column_{name}" if name in RESULT_KEYS else str(name): json.loads(
            json.dumps(value, default=str), parse_constant=lambda _: None
        )
        for name, value in row.items()
        if name not in used and plain_name(name) not in _NEVER_KEPT
    }


def plain_name(name: object) -> str:
    """In lower case, with underscores between its words."""
    return re.sub(r"[\s_-]+", "_", str(name).strip("\ufeff \t").lower())
