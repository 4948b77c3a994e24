"""From a data set to a scenario's tasks."""

from evalkit.problems.datasets import Dataset, Item
from evalkit.problems.source import DataChoice
from evalkit.results.ids import facts_of, task_order
from evalkit.results.manifest import DataInfo
from evalkit.scenarios.protocol import Task, Traits


def tasks_of(dataset: Dataset[Item], traits: Traits) -> list[Task[Item]]:
    items = sorted(dataset.items, key=lambda item: task_order(item.row, traits.id_fields))
    return [Task(facts_of(item.row, traits.id_fields), item.row, item) for item in items]


def info_of(dataset: Dataset[Item], choice: DataChoice) -> DataInfo:
    source = dataset.source
    return DataInfo(
        name=source.name,
        revision=source.revision,
        release_version=choice.release_version if source.revision else None,
        hash=dataset.digest,
    )
