"""Auditing and hardening test suites, as a library."""

from os import PathLike, fspath
from pathlib import Path
from typing import Any

from evalkit.benchmarks.testsuites.audit import AuditPlan, audit
from evalkit.benchmarks.testsuites.harden import HardenPlan, harden
from evalkit.benchmarks.testsuites.options import Hardening, preset_defaults
from evalkit.benchmarks.testsuites.sources import ProblemChoice
from evalkit.data.selection import Selection
from evalkit.data.source import DataChoice
from evalkit.errors import InputError, suggestion
from evalkit.judge.settings import JudgeSettings
from evalkit.models.backends import resolve
from evalkit.models.settings import Engine, ModelChoice, Sampling, Transport, model_settings_of
from evalkit.options import Flags, field_names

_PATHS = ("output_dir", "out", "prompts", "custom_reader", "testlib_path")
_LISTS = ("question_ids", "platform", "difficulty", "solutions")
_PARTS = {"problems", "data", "selection", "judge", "options", "target"}  # settings in settings
_NOT_OPTIONS = _PARTS | {"rules", "language", "hidden", "benchmark_version", "not_fast", "shard"}


def audit_tests(dataset: str | PathLike[str] | None, **options: Any) -> dict[str, Any]:
    """Measure TPR and TNR, and return what `evalkit tests audit --json` prints.

    `options` are that command's flags, such as `samples_only=True` or `limit=50`, with `workers`
    and `verdict_cache` named as in `Judge`. Raises InputError for bad input.
    """
    given = _as_flags(options | {"dataset": dataset}, AuditPlan)
    return audit(given.fill(AuditPlan, problems=_problems(given), judge=given.fill(JudgeSettings)))


def harden_tests(
    dataset: str | PathLike[str] | None, *, model: str, **options: Any
) -> dict[str, Any]:
    """Strengthen a suite, and return what `evalkit tests harden --json` prints.

    The result's "dataset" is the new suite's folder, which `load_problems` takes. `options` are as
    for `audit_tests`. A second call goes on with any problems that are listed as "incomplete",
    but those that are also "blocked" need the mend that is given there.
    """
    kinds = (HardenPlan, Hardening, ModelChoice, Sampling, Transport, Engine)
    given = _as_flags(options | {"dataset": dataset, "model": model}, *kinds)
    defaults = preset_defaults(given.get("preset"))
    plan = given.fill(
        HardenPlan,
        problems=_problems(given),
        judge=given.fill(JudgeSettings),
        options=Flags(defaults | given).fill(Hardening),
        target=resolve(model_settings_of(given, max_tokens=defaults["max_tokens"])),
    )
    return harden(plan)


def _as_flags(options: dict[str, Any], *kinds: type) -> Flags:
    """`kinds` are the settings that the job has besides its problems and its judge."""
    every = (*kinds, ProblemChoice, DataChoice, Selection, JudgeSettings)
    known = {name for kind in every for name in field_names(kind)} - _NOT_OPTIONS
    given = {name: _plain(name, value) for name, value in options.items() if value is not None}
    for name in given.keys() - known:
        raise InputError(f'no option "{name}".{suggestion(name, known)}')
    return Flags(given)


def _problems(given: Flags) -> ProblemChoice:
    return given.fill(ProblemChoice, data=given.fill(DataChoice), selection=given.fill(Selection))


def _plain(name: str, value: Any) -> Any:
    if name in _LISTS:
        items = [value] if isinstance(value, str | PathLike) else value
        return tuple(Path(item).expanduser() if name == "solutions" else item for item in items)
    if name in _PATHS:
        return Path(value).expanduser()
    return fspath(value) if isinstance(value, PathLike) else value
