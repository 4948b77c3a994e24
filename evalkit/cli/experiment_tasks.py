"""An experiment's tasks, kept in a file so that every model, and a resumed run, has the same."""

import logging
from collections.abc import Sequence
from pathlib import Path

from evalkit.cli.experiment_file import Experiment, TaskGeneration
from evalkit.errors import InputError
from evalkit.folders import cache_dir
from evalkit.judge.suite import digest_of
from evalkit.problems.reasoning import ReasoningTask, generate, write_tasks

_log = logging.getLogger(__name__)

_SYNTHETIC = ("synthetic_reasoning", "synthetic_math", "synthetic_code")


def task_file(experiment: Experiment, seed: int, dry: bool) -> Path:
    section = experiment.task_generation
    digest = digest_of(str(seed), section.model_dump_json(exclude={"cache_dir", "cache_ttl_hours"}))
    path = experiment.data_dir / f"{experiment.experiment_name}-{digest[:8]}.jsonl"
    if path.exists():
        return path
    if dry:
        path = cache_dir() / "dry-runs" / path.name
    if not (tasks := _interleaved([*_generated(section, seed), _fresh(section, seed)])):
        raise InputError("task_generation gives no task: enable a source, with a count above 0")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        write_tasks(path, tasks)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}. Change data_dir.") from None
    _log.info("wrote %d tasks to %s", len(tasks), path)
    return path


def _generated(section: TaskGeneration, seed: int) -> list[list[ReasoningTask]]:
    synthetic = [source for source in _SYNTHETIC if getattr(section, f"{source}_enabled")]
    tools = ["tool_use_scenario"] * section.tool_use_enabled
    wanted = ((synthetic, section.synthetic_tasks_count), (tools, section.tool_scenarios_count))
    return [generate(seed, count, sources=sources) for sources, count in wanted if sources]


def _fresh(section: TaskGeneration, seed: int) -> list[ReasoningTask]:
    if not (section.github_enabled or section.arxiv_enabled):
        return []
    raise InputError("the fresh sources are not here yet")


def _interleaved(groups: Sequence[Sequence[ReasoningTask]]) -> list[ReasoningTask]:
    """In proportion, so that --limit and the rounds get some of each."""
    placed = [(at / len(group), task) for group in groups for at, task in enumerate(group)]
    return [task for _, task in sorted(placed, key=lambda pair: pair[0])]
