"""The `tests harden` job: many problems at once, each in a loop of its own."""

import logging
from collections.abc import Iterator
from concurrent.futures import (
    FIRST_COMPLETED,
    CancelledError,
    Future,
    ThreadPoolExecutor,
    as_completed,
    wait,
)
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from evalkit.benchmarks.testsuites.feedback_loop import HardeningContext
from evalkit.benchmarks.testsuites.judge import MultiLanguageJudge
from evalkit.benchmarks.testsuites.options import Hardening
from evalkit.benchmarks.testsuites.outcomes import MEND_THE_DATA, Record, in_order, toolchains
from evalkit.benchmarks.testsuites.rounds import harden_problem, key_of
from evalkit.benchmarks.testsuites.sources import ProblemChoice, Problems
from evalkit.benchmarks.testsuites.writer import SuiteWriter, summary
from evalkit.data.contests.solved import BadProblemError, Listing, SolvedProblem
from evalkit.data.literal_calls import with_cases
from evalkit.errors import EvalkitError, InputError, JudgeError
from evalkit.journaled_model import JournaledModel
from evalkit.judge.settings import JudgeSettings
from evalkit.models.backends import check_ready
from evalkit.models.target import Target
from evalkit.progress import with_progress
from evalkit.results.journal import Journal, saving
from evalkit.results.paths import RunFiles, model_folder
from evalkit.results.shards import leave_note
from evalkit.runner.jobs import ResumableJob
from evalkit.runner.steps import StepFiles
from evalkit.templates import Templates

_log = logging.getLogger(__name__)

_TESTS_ARE_CODE = "its tests are code, and do more than compare calls with literals"


@dataclass(frozen=True, kw_only=True)
class HardenPlan:
    problems: ProblemChoice
    judge: JudgeSettings
    target: Target
    options: Hardening
    prompts: Path | None = None
    out: Path | None = None
    output_dir: Path = Path("output")
    tag: str | None = None


def harden(plan: HardenPlan) -> dict[str, Any]:
    check_ready(plan.target)
    templates = Templates("harden", plan.target.style, plan.prompts)
    problems, shard = Problems(plan.problems), plan.problems.shard
    writer = SuiteWriter(_folder(plan, problems))
    files = RunFiles(writer.folder, "suite")
    hidden = (*plan.judge.hidden, *problems.catalog.source.files, writer.folder.absolute())
    limits = {"timeout": float(plan.judge.timeout), "memory_limit": plan.judge.memory_limit}
    identity = plan.target.identity() | plan.options.identity() | problems.preparation() | limits
    job = ResumableJob(output=writer.folder, lock=files.lock, journal=files.journal)
    with job.opened() as journal:
        saved = journal.begun_with
        templates.restore(saved.get("prompts"))
        identity |= {"prompts": templates.digest, "dataset": problems.name}
        # A job that began without testlib.h can go on with it.
        job.refuse_changed_settings(saved, identity, [] if saved.get("testlib") else ["testlib"])
        settings = identity | problems.describe() | {"max_iterations": plan.options.rounds}
        writer.save_index(settings, journal.notes.values())
        journal.save_settings(identity)
        # On the way out the judge and the model close first, which is what ends the threads.
        with (
            ThreadPoolExecutor(plan.options.sample_workers) as threads,
            closing(JournaledModel(plan.target, journal)) as model,
            MultiLanguageJudge(replace(plan.judge, hidden=hidden)) as judge,
        ):
            if plan.options.generator_language == "cpp" and not judge.version("cpp"):
                raise InputError("--generator_language cpp needs g++: apt-get install g++")
            testlib, rounds = problems.catalog.testlib, StepFiles(writer.rounds_file)
            context = HardeningContext(plan.options, judge, model, templates, testlib, rounds)
            hardener = _Hardener(problems, context, writer, journal)
            records = in_order(
                list(with_progress("hardening", "problems", hardener.records(threads)))
            )
        writer.save_index(settings, (journal.notes | {r["id"]: r for r in records}).values())
        if shard.count == 1:  # a shard may well have nothing to do
            _require_some(records, problems)
        leave_note(writer.folder, shard, "tests harden", settings, [r["id"] for r in records])
        writer.mark(finished=True)
    return summary(records) | {"usage": _usage(journal), "dataset": str(writer.folder)}


def _folder(plan: HardenPlan, problems: Problems) -> Path:
    usual = model_folder(plan.output_dir, plan.target.entry.short_name, plan.tag)
    folder = plan.out or usual / f"{problems.name}_hardened"
    if suffix := plan.problems.shard.suffix:
        folder = folder.with_name(folder.name + suffix) if folder.name else folder / suffix[1:]
    if folder.resolve() in [path.resolve() for path in problems.catalog.source.files]:
        raise InputError(f"--out {folder} is the data set itself. Give a new folder.")
    return folder


def _require_some(records: list[Record], problems: Problems) -> None:
    if not records:
        raise problems.nothing_chosen()
    if all(record["status"] == "skipped" or "error" in record for record in records):
        first = next((record for record in records if "error" in record), records[0])
        if "error" in first:
            cause = first["error"].rstrip(".")
            raise InputError(f"no selected problem can be hardened. {cause}. {MEND_THE_DATA}.")
        mend = ". --solutions takes saved generations" * ("no right solution" in first["reason"])
        raise InputError(
            f'no selected problem can be hardened. "{first["id"]}": {first["reason"]}{mend}'
        )


def _usage(journal: Journal) -> dict[str, Any]:
    spent = [reply.usage for reply in journal.replies.values()]
    costs = [each.cost for each in spent if each.cost is not None]
    return {
        "input_tokens": sum(each.input_tokens for each in spent),
        "output_tokens": sum(each.output_tokens for each in spent),
        "cost": sum(costs) if costs else None,
    }


class _Hardener:
    """The journal has a note for each problem: its latest record."""

    def __init__(
        self, problems: Problems, context: HardeningContext, writer: SuiteWriter, journal: Journal
    ) -> None:
        self._problems = problems
        self._context = context
        self._writer = writer
        self._journal = journal
        self._by_stamp = {note["stamp"]: note for note in journal.notes.values() if note["stamp"]}
        self._places: dict[str, str] = {}

    def records(self, threads: ThreadPoolExecutor) -> Iterator[Record]:
        running: set[Future[Record]] = set()
        for position, listing in self._problems:
            begun = self._begin(position, listing, threads)
            if isinstance(begun, Future):
                running.add(begun)
            else:
                yield begun
            if len(running) >= self._context.options.sample_workers:
                done, running = wait(running, return_when=FIRST_COMPLETED)
                yield from (future.result() for future in done)
        yield from (future.result() for future in as_completed(running))

    def _begin(
        self, position: int, listing: Listing, threads: ThreadPoolExecutor
    ) -> Record | Future[Record]:
        stamp = listing.stamp() if listing.stamp else None
        if (saved := self._by_stamp.get(stamp)) and self._is_finished(saved):
            self._places[saved["id"]] = listing.place
            return dict(saved)
        try:
            solved = self._problems.load(listing)
            solved = with_cases(solved) or replace(solved, skip_reason=_TESTS_ARE_CODE)
            if solved.suite.interactor:
                solved = replace(solved, skip_reason="it is interactive")
            if (first := self._places.setdefault(solved.id, listing.place)) != listing.place:
                raise BadProblemError(f'{listing.place}: "{solved.id}" is also at {first}')
        except BadProblemError as error:
            _log.warning("%s", error)
            unread = {"status": "incomplete", "reason": "it cannot be read", "error": str(error)}
            unread["mend"] = MEND_THE_DATA
            return {"position": position, "id": listing.place, **unread}
        head = {"position": position, "id": solved.id, "key": key_of(solved), "stamp": stamp}
        saved = self._journal.notes.get(solved.id)
        if saved and saved["key"] == head["key"] and self._is_finished(saved):
            return dict(saved | head)
        if reason := solved.why_not_asked:
            return head | {"status": "skipped", "reason": reason}
        self._writer.mark(finished=False)
        return threads.submit(self._harden, solved, head)

    def _is_finished(self, record: Record) -> bool:
        return (
            record["status"] in ("hardened", "unchanged")
            and (record["is_over"] or len(record["rounds"]) >= self._context.options.rounds)
            and self._writer.problem_file(record["id"]).is_file()
        )

    def _harden(self, solved: SolvedProblem, head: Record) -> Record:
        """A problem that was not hardened is saved as it came, so that the data set is whole."""
        try:
            with saving(self._writer.folder):
                solved, record = harden_problem(solved, self._context)
            record["toolchains"] = toolchains(self._context.judge, solved.solutions)
        except JudgeError as error:
            record = {"status": "incomplete", "reason": f"the judge failed: {error}"}
        except BadProblemError as error:
            reason = f"it cannot be judged: {error}"
            record = {"status": "incomplete", "reason": reason, "mend": MEND_THE_DATA}
        except (EvalkitError, CancelledError):  # a bad key, a full disk or Ctrl-C ends the job
            raise
        except Exception as error:
            record = {"status": "incomplete", "reason": f"{type(error).__name__}: {error}"}
            record["mend"] = "This is a fault of evalkit: please report it"
        earlier = self._journal.notes.get(solved.id, {})
        is_saved = (
            earlier.get("key") == head["key"] and self._writer.problem_file(solved.id).is_file()
        )
        if "rounds" in record or not is_saved:  # a fault must not undo what earlier rounds added
            self._writer.save_problem(solved)
        else:
            record["best_round"] = earlier.get("best_round", 0)
        self._journal.save_note(solved.id, head | record)
        return head | record
