"""evalkit tasks generate --scenario repoedit"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from evalkit.benchmarks.repoedit.authoring.draft import Stage
from evalkit.benchmarks.repoedit.authoring.job import MERGER, make_exercises, saved_pins
from evalkit.benchmarks.repoedit.authoring.plan import SAMPLING, AuthoringOptions, AuthoringPlan
from evalkit.benchmarks.repoedit.authoring.repositories import RemoteSources
from evalkit.benchmarks.repoedit.authoring.seeds import read_seeds
from evalkit.benchmarks.repoedit.benchmark import RepoEdit
from evalkit.cli import terminal
from evalkit.cli.parser import Parser
from evalkit.cli.settings import ShardFlag, add_judge_flags, add_model_flags, judge_settings_of
from evalkit.errors import InputError
from evalkit.models.settings import model_settings_of
from evalkit.options import Flags
from evalkit.results.shards import ShardOutput

_MEANINGS = {
    Stage.STATEMENT: "no usable statement",
    Stage.NAME: "no usable name",
    Stage.STUBS: "no usable stubs",
    Stage.TESTS: "no usable tests",
    Stage.SOLUTIONS: "no usable solution",
    Stage.NO_SOLUTION_PASSES: "no solution passes any of the tests",
    Stage.STUBS_PASS: "the stubs pass",
    Stage.UNSTABLE: "the tests are not stable",
    Stage.UNTESTED_FUNCTION: "the tests pass with one function left as a stub",
    Stage.LIKE_A_SEED: "a near-duplicate of a seed",
    Stage.TOO_EASY: "every solver solves it",
    Stage.REPEATED: "a near-duplicate of one that is kept",
}


def add_flags(parser: Parser) -> None:
    parser.note = "It tries --count drafts and keeps the sound ones. --timeout is for all tests."
    parser.add("--scenario repoedit", AuthoringOptions, without={"timeout", "prompts"})
    add_model_flags(parser)
    add_judge_flags(parser)
    parser.defaults = {**dict(AuthoringOptions.model_construct()), **SAMPLING}


def main(flags: Flags) -> int:
    if "python" in flags:
        raise InputError("--python does not apply: exercises run with this interpreter's pytest")
    options, shard = flags.fill(AuthoringOptions), flags.fill(ShardFlag).shard
    folder: Path = flags["out"]
    if shard.count > 1:
        folder = Path(f"{folder.resolve() if folder.name in ('', '..') else folder}{shard.suffix}")
    remotes = RemoteSources(saved_pins(folder), options.github_url, options.max_repos)
    plan = AuthoringPlan(
        options=options,
        writing=model_settings_of(flags, **SAMPLING),
        solving=model_settings_of(flags, **RepoEdit.spec.sampling),
        judge=judge_settings_of(Flags(flags, out=folder)),
        shard=shard,
        seeds=read_seeds(options.seeds, folder, remotes),
        pins=remotes.pins,
    )
    result = make_exercises(plan, folder)
    return _show(result, flags, "The same command goes on from what is saved.")


def merge(parts: Sequence[ShardOutput], flags: Flags) -> int:
    result = MERGER.merge(parts, flags.get("out"))
    return _show(result, flags, "Run those shards again, and then merge again.")


def _show(result: dict[str, Any], flags: Flags, way_on: str) -> int:
    if "json" in flags:
        terminal.show_json(result)
    else:
        rows = [
            (stage, "not checked" if count is None else str(count), _MEANINGS[Stage(stage)])
            for stage, count in result["dropped"].items()
        ]
        terminal.show(terminal.table([("stage", "dropped", "because"), *rows]))
        terminal.show(f"\n{result['kept']} of {result['drafts']} drafts kept in {result['folder']}")
        if (mutants := result["mutants"])["strength"] is not None:
            terminal.show(
                f"their tests kill {mutants['killed']} of {mutants['compiled']} mutants "
                f"({mutants['strength']:.0%})"
            )
        if result["review_sheet"]:
            terminal.show(f"to review: {result['review_sheet']}")
        terminal.show(f"what became of each: {Path(result['folder'], 'records.jsonl')}")
    if reasons := result["missing_reasons"]:
        terminal.error(
            f"drafts are missing ({terminal.some_of(list(reasons))}): "
            f"{next(iter(reasons.values())).rstrip('.')}. {way_on}"
        )
    return 1 if reasons else 0
