"""The `tasks verify` job: right answers must pass, and known wrong ones must fail."""

from contextlib import closing
from typing import Any

from evalkit.errors import InputError, JudgeError
from evalkit.pipeline.progress import progress_bar
from evalkit.problems.selection import Selection
from evalkit.scenarios.protocol import Scenario
from evalkit.scenarios.tasks import obstacles


def verify(scenario: Scenario, selection: Selection) -> dict[str, Any]:
    tasks = selection.apply(scenario.tasks, scenario.data.name)
    broken: dict[str, str] = {}
    unavailable: dict[str, str] = {}
    with closing(scenario.open_grader()) as grader:
        trials = []
        left_out = obstacles(tasks, grader)
        for task in tasks:
            if why := left_out.get(task.facts.id):
                (broken if why.kind == "broken" else unavailable)[task.facts.id] = why.reason
                continue
            if not (answers := scenario.known_answers(task)):
                unavailable[task.facts.id] = "it has no reference solution"
            for name, (answer, is_right) in answers.items():
                trials.append((task.facts.id, name, is_right, grader.grade(task, answer)))
        with progress_bar("verifying", len(trials)) as progress:
            for task_id, name, is_right, future in trials:
                try:
                    if (grade := future.result()).passed != is_right:
                        broken.setdefault(task_id, f"{name}: {grade.verdict} {grade.error}".strip())
                except InputError as error:
                    broken.setdefault(task_id, str(error))
                except JudgeError as error:
                    unavailable.setdefault(task_id, str(error))
                progress.update()
    return {
        "tasks": len(tasks),
        "ok": len(tasks) - len(broken.keys() | unavailable.keys()),
        "broken": list(broken),
        "unavailable": [name for name in unavailable if name not in broken],
        "reasons": unavailable | broken,
    }
