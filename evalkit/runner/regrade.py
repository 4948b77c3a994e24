"""The `grade` job: the loop, with a file in the model's place."""

import logging
import re
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from evalkit import jsonfile
from evalkit.benchmark import Benchmark, BenchmarkSpec, Turn
from evalkit.context import BenchmarkSettings
from evalkit.data.fields import validate
from evalkit.data.published import LATEST, published
from evalkit.data.selection import Selection, Shard
from evalkit.errors import InputError, suggestion
from evalkit.judge.suite import digest_of
from evalkit.models.protocol import Prompt
from evalkit.results.journal import SavedReply
from evalkit.results.manifest import Manifest, read_manifest
from evalkit.results.paths import RunFiles
from evalkit.results.submission import Entry, official_entries, read_submission
from evalkit.runner.loaded import LoadedBenchmark
from evalkit.runner.loop import SampleState
from evalkit.runner.session import open_session
from evalkit.runner.share import ShardTasks
from evalkit.runner.tasks import RunTask
from evalkit.scenarios import create_benchmark

_log = logging.getLogger(__name__)

_MOST_NAMED = 5
_REPLY_MARKUP = re.compile(r"^[ \t]*(```|~~~|<think>)|\[ANSWER\]", re.MULTILINE)


@dataclass(frozen=True, kw_only=True)
class GradePlan:
    benchmark_class: type[Benchmark]
    settings: BenchmarkSettings
    selection: Selection
    file: Path
    folder: Path  # for the results
    extract: bool = False
    shard: Shard = field(default_factory=Shard)

    @property
    def name(self) -> str:
        return self.file.name.removesuffix(".gz").removesuffix(".jsonl").removesuffix(".json")


def grade(plan: GradePlan) -> dict[str, Any]:
    with jsonfile.reading(plan.file):
        plan.file.stat()  # before any download
    origin = _origin(plan)
    benchmark = create_benchmark(plan.benchmark_class, _settings(plan, origin))
    with closing(benchmark.context):  # loading may start the judge
        return _grade(plan, LoadedBenchmark(benchmark), origin)


def _grade(plan: GradePlan, benchmark: LoadedBenchmark, origin: Manifest | None) -> dict[str, Any]:
    benchmark.context.saved_settings = origin.generation if origin else {}
    spec = benchmark.spec
    selected = plan.selection.apply(benchmark.tasks, benchmark.data.name)
    order = [task.metadata.id for task in selected]
    rules, extraction = benchmark.context.rules, origin.extraction if origin else None
    extracts = plan.extract or extraction not in (None, rules)
    if not origin and (answers := benchmark.read_official_samples(plan.file)) is not None:
        entries = official_entries(plan.file, answers, extracts)
    else:
        entries = read_submission(
            plan.file, spec.rows.id_fields, spec.rows.answer_field, extracts, order
        )
    if not (origin or spec.multi_turn):
        _warn_of_whole_replies(entries, spec.rows.answer_field)
    # An incomplete run must not pass for a whole one.
    for lacking in origin.missing if origin else ():
        unanswered = Entry(str(plan.file), {"": [[]] * lacking.samples}, {})
        entries.setdefault(lacking.metadata.id, unanswered)
    share = ShardTasks(plan.shard, _covered(plan, benchmark, entries), _inputs(plan, entries))
    for task in share.tasks:
        _refuse_other_options(task, entries[task.metadata.id], spec)
    ignored = len(entries) - len(share.selected)

    def ask(task: RunTask, sample: int, turns: Sequence[Turn]) -> Prompt | SavedReply | None:
        entry = entries[task.metadata.id]
        replies = entry.samples[task.variant][sample]
        if not turns:
            return replies[0]
        is_dialogue = spec.multi_turn and replies[0].answer is None
        step = benchmark.ask(task, sample, turns) if is_dialogue else None
        return replies[len(turns)] if step and len(turns) < len(replies) else step

    def columns(task: RunTask, samples: Sequence[Sequence[Turn]]) -> dict[str, Any]:
        row = entries[task.metadata.id].row
        carried = {name: row[name] for name in (*spec.rows.carried, "redrawn_list") if name in row}
        return carried | benchmark.result(task, samples)

    files = RunFiles(plan.folder, f"{plan.name}_{spec.name}_output{plan.shard.suffix}")
    of_the_replies = {"model", "cutoff", "endpoint", "generation", "not_sent"}
    made_by = origin.model_dump(include=of_the_replies) if origin else {}
    made_by["extraction"] = rules if extracts else extraction
    with open_session(benchmark, share, files, accumulate=False, **made_by) as session:
        tasks = session.enable_grading(source=str(plan.file))
        samples = [s for task in tasks for s in _samples(task, entries[task.metadata.id])]
        reuse = plan.settings.judge.verdict_cache
        return session.run(samples, columns, ask, reuse_verdicts=reuse) | {"ignored": ignored}


def _warn_of_whole_replies(entries: dict[str, Entry], answer_field: str) -> None:
    places = [
        entry.place
        for entry in entries.values()
        for replies in entry.samples[""]
        if replies and _REPLY_MARKUP.search(replies[0].answer or "")
    ]
    if places:
        _log.warning(
            "%d answers in %s look like whole replies, with code fences or tags (first at %s). "
            "They are graded as they are: give --extract to take the answers out of them.",
            len(places),
            answer_field,
            places[0],
        )


def _inputs(plan: GradePlan, entries: dict[str, Entry]) -> dict[str, str]:
    """Two models' files often have one name."""
    if plan.shard.count == 1:
        return {}
    return {"the file's hash": digest_of(*(ascii(entry.samples) for entry in entries.values()))}


def _settings(plan: GradePlan, origin: Manifest | None) -> BenchmarkSettings:
    """As they were in the run that wrote the file, unless the user says otherwise."""
    made_with = origin.generation if origin else {}
    options = plan.settings.options or plan.benchmark_class.spec.options()
    inherited = {name: made_with[name] for name in made_with.keys() - options.user_only}
    fields = inherited | options.model_dump(exclude_unset=True)
    return replace(
        plan.settings,
        command="grade",
        style="base" if made_with.get("prompt_style") == "base" else "chat",
        options=validate(type(options), fields, f"the manifest of {plan.file}"),
        samples_file=plan.file,
        folder=plan.folder,
    )


def _refuse_other_options(task: RunTask, entry: Entry, spec: BenchmarkSpec) -> None:
    """A file that was parted from its manifest may still say in its rows how it was made."""
    for name in spec.options.model_fields.keys() & task.row.keys():
        if (saved := entry.row.get(name)) not in (None, task.row[name]):
            raise InputError(f"{entry.place} was made with --{name} {saved}: give that flag")


def _samples(task: RunTask, entry: Entry) -> list[SampleState]:
    forms = task.forms() if len(entry.samples) > 1 else [task]
    return [
        SampleState(form, index, fault=None if replies else "the file has no reply for it")
        for form in forms
        if form.variant in entry.samples
        for index, replies in enumerate(entry.samples[form.variant] or [[]])
    ]


def _origin(plan: GradePlan) -> Manifest | None:
    """The manifest of the run that wrote the file, which says how it has to be graded."""
    origin = read_manifest(RunFiles(plan.file.parent, plan.name.removesuffix("_eval_all")).manifest)
    if origin:
        language = origin.generation.get("language", plan.settings.judge.language)
        if origin.scenario != plan.benchmark_class.spec.name:
            raise InputError(
                f"{plan.file} is from another scenario: give --scenario {origin.scenario}"
            )
        if language != plan.settings.judge.language:
            raise InputError(f"{plan.file} is in another language: give --language {language}")
    return origin


def _covered(
    plan: GradePlan, benchmark: LoadedBenchmark, entries: dict[str, Entry]
) -> list[RunTask]:
    """The selected tasks that the file has an entry for. The user is told of all the rest."""
    source, selection = benchmark.data.name, plan.selection
    ids = {task.metadata.id for task in benchmark.tasks}
    admitted = [task for task in benchmark.tasks if selection.admits(task.metadata)]
    tasks = [task for task in admitted if task.metadata.id in entries]
    real = published().release_ids(LATEST)
    unknown = [name for name in entries if name not in ids and name not in real]
    named = [
        f'{entries[name].place}: no problem "{name}" in {source}.'
        + suggestion(name, ids - entries.keys() or ids)
        for name in (unknown or ([] if tasks else list(entries.keys() - ids)))[:_MOST_NAMED]
    ]
    if not tasks:
        raise InputError(" ".join([f"{plan.file} has no entry for any selected task.", *named[:1]]))
    for message in named:
        _log.warning("%s", message)
    if len(tasks) < len(admitted) and selection == selection.unlimited:
        _log.warning("the file covers %d of the %d selected tasks", len(tasks), len(admitted))
    tasks = selection.take(tasks)
    if ignored := len(entries) - len(tasks):
        _log.warning("%d entries are for problems outside the selection, and not graded", ignored)
    return tasks
