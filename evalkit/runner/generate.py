"""The `run` job: ask a model, and perhaps grade as it answers."""

import logging
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar

from evalkit.benchmark import Benchmark
from evalkit.context import BenchmarkSettings
from evalkit.data.selection import Selection, Shard
from evalkit.errors import InputError
from evalkit.journaled_model import ModelCaller, Opener
from evalkit.models.backends import check_ready, open_backend
from evalkit.models.protocol import (
    add_not_sent,
    as_dicts,
    estimate_tokens,
)
from evalkit.models.reply_cache import ReplyCache
from evalkit.models.target import Target
from evalkit.results.invocation import Invocation
from evalkit.results.journal import Journal
from evalkit.results.paths import RunFiles, run_stem
from evalkit.runner import resume, reuse
from evalkit.runner.loaded import LoadedBenchmark
from evalkit.runner.loop import SampleState, plan_wave
from evalkit.runner.session import open_session
from evalkit.runner.share import ShardTasks
from evalkit.runner.store import Store
from evalkit.runner.tasks import RunTask

_log = logging.getLogger(__name__)

_LCB_CACHE = Path("cache")


@dataclass(frozen=True, kw_only=True)
class RunPlan:
    benchmark: Benchmark
    target: Target
    selection: Selection
    evaluate: bool = False
    continue_existing: bool = False
    continue_existing_with_eval: bool = False
    use_cache: bool = False
    redraw_truncated: bool = False
    system_prompt: str | None = None
    shard: Shard = field(default_factory=Shard)
    invocation: Invocation | None = None

    accumulates: ClassVar[bool] = True  # rows of tasks outside the selection stay in the files

    @property
    def settings(self) -> BenchmarkSettings:
        return self.benchmark.context.settings

    @property
    def files(self) -> RunFiles:
        name, suffix = self.benchmark.spec.name, self.benchmark.file_suffix
        stem = run_stem(name, self.settings.n, self.target.sampling.temperature, suffix)
        return RunFiles(self.settings.folder, stem + self.shard.suffix)

    @property
    def adopts(self) -> bool:
        return self.continue_existing or self.continue_existing_with_eval or self.use_cache

    def model_settings(self) -> dict[str, Any]:
        """Those that shape the replies, by flag."""
        return self.target.identity()

    def origin(self) -> dict[str, Any]:
        """The manifest's fields that say where the replies and the answers came from."""
        target, entry, identity = self.target, self.target.entry, self.target.identity()
        return {
            "model": entry.name,
            "cutoff": entry.cutoff.isoformat() if entry.cutoff else None,
            "endpoint": str(target.endpoint) if target.endpoint else None,
            "extraction": self.settings.judge.rules,
            "not_sent": [flag for flag in target.withheld if identity[flag] is not None],
            "invocation": self.invocation,
        }


def check_model(plan: RunPlan) -> None:
    """A run that may only be graded again needs no key yet."""
    has_replies = plan.adopts or plan.files.journal.exists() or plan.files.generations.exists()
    if not has_replies and plan.benchmark.needs_model:
        check_ready(plan.target)


def run(plan: RunPlan, opener: Opener = open_backend) -> dict[str, Any]:
    """Whatever can be refused is refused before a model is loaded or paid."""
    check_model(plan)
    benchmark, share = _open(plan)
    with open_session(benchmark, share, plan.files, plan.accumulates, **plan.origin()) as session:
        store, journal, manifest = session.store, session.journal, session.manifest
        manifest.generation = _resume(plan, benchmark, share, store, journal)
        tasks = session.enable_grading() if plan.evaluate else share.tasks
        samples = _samples(tasks, plan.settings.n)
        if manifest.grading and plan.continue_existing_with_eval:
            resume.borrow_verdicts(store, journal, samples, benchmark, manifest.grading)
        benchmark.try_out(tasks, with_grading=plan.evaluate)
        if store.previous and store.generated:  # a merged journal lacks the shards' notes
            add_not_sent(journal, store.previous.not_sent)
        cache = None
        if plan.use_cache:
            settings = reuse.under_every_prompt_version(manifest.generation, benchmark)
            cache = ReplyCache(settings, plan.target.spec.plugin, journal)
        reuses = plan.settings.judge.verdict_cache or plan.continue_existing_with_eval
        columns = reuse.with_redrawn(benchmark.result, journal)
        with closing(ModelCaller(plan.target, journal, journal, cache, opener)) as model:
            return session.run(samples, columns, benchmark.ask, reuse_verdicts=reuses, model=model)


def dry_run(plan: RunPlan) -> dict[str, Any]:
    """What the run would ask first, and at most how much. Nothing is sent or written."""
    benchmark, share = _open(plan)
    samples = _samples(share.tasks, plan.settings.n)
    benchmark.context.journal = journal = Journal(plan.files.journal, dry=True)
    store = resume.open_store(plan.files, benchmark.spec, journal, plan.accumulates)
    _resume(plan, benchmark, share, store, journal)
    prompts = list(plan_wave(samples, benchmark.ask, journal.replies).prompts.values())
    sent = sum(map(estimate_tokens, prompts))
    most = len(prompts) * plan.target.sampling.max_tokens
    prompt = prompts[0] if prompts else ""
    return {
        "problems": len(share.tasks),
        "samples": len(samples),
        "to_generate": len(prompts),
        "estimated_input_tokens": sent,
        "max_output_tokens": most,
        "max_cost": plan.target.cost(sent, most),
        "prompt": prompt if isinstance(prompt, str) else as_dicts(prompt),
    }


def selected_ids(plan: RunPlan) -> set[str]:
    return {task.metadata.id for task in _open(plan)[1].tasks}


def _open(plan: RunPlan) -> tuple[LoadedBenchmark, ShardTasks]:
    if plan.system_prompt is not None and plan.settings.style == "base":
        raise InputError(
            f"--system_prompt needs a chat model, and {plan.target.entry.name} is run as a base "
            "model. Change its template with --prompts."
        )
    benchmark, selection = LoadedBenchmark(plan.benchmark, plan.system_prompt), plan.selection
    name = benchmark.spec.name
    admitted = selection.unlimited.apply(benchmark.tasks, benchmark.data.name)
    tasks = [each for each in admitted if each.task.samples != 0]
    if not tasks:
        raise InputError(f"{name} has nothing to start from for any of the selected tasks")
    if left_out := len(admitted) - len(tasks):
        _log.warning("%d selected tasks are left out: %s has nothing to start from", left_out, name)
    share = ShardTasks(plan.shard, selection.take(tasks))
    tasks = share.tasks
    days = sorted(task.metadata.day for task in tasks if task.metadata.day)
    span = f", {days[0]} to {days[-1]}" if days else ""
    _log.info("%s: %d tasks of %s%s", name, len(tasks), benchmark.data.name, span)
    return benchmark, share


def _samples(tasks: Sequence[RunTask], n: int) -> list[SampleState]:
    return [
        SampleState(form, index)
        for each in tasks
        for form in each.forms()
        for index in range(form.task.samples or each.task.samples or n)
    ]


def _resume(
    plan: RunPlan, benchmark: LoadedBenchmark, share: ShardTasks, store: Store, journal: Journal
) -> dict[str, Any]:
    """Journal all the saved replies that this run may use, and return the run's settings."""
    samples = _samples(share.tasks, plan.settings.n)
    resume.keep_prompts(store, journal, benchmark)
    settings = plan.model_settings() | benchmark.generation_settings()
    resume.refuse_mixing(store, journal, benchmark, settings, plan.redraw_truncated)
    resume.adopt_replies(store, journal, samples, plan.adopts)
    if plan.redraw_truncated:
        cap = plan.target.sampling.max_tokens
        reuse.withdraw_cut_replies(journal, store, samples, cap, plan.evaluate)
    reuse.drop_withdrawn_rows(journal, store, settings.get("max_tokens"))
    if plan.use_cache:
        resume.adopt_lcb_cache(_LCB_CACHE / plan.target.entry.short_name, store, journal, samples)
    journal.save_settings(settings)
    endpoint = plan.origin().get("endpoint")
    reuse.take_from_other_counts(plan.files, journal, samples, benchmark, settings, endpoint)
    saved = sum(sample.next_key in journal.replies for sample in samples)
    if saved or plan.adopts:
        _log.info("%d of %d samples have a reply in %s", saved, len(samples), plan.files.folder)
    # Only a warning, since a restarted server often has another port.
    if saved and store.previous and store.previous.endpoint not in (None, endpoint):
        _log.warning(
            "the saved replies came from %s. If this server has other weights, give --tag NAME.",
            store.previous.endpoint,
        )
    return settings
