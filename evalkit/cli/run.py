"""evalkit run"""

import sys
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from textwrap import fill
from typing import TYPE_CHECKING

from evalkit import built_ins
from evalkit.benchmark import Benchmark, BenchmarkSpec
from evalkit.cli.grid import SAMPLING_LISTS, GridFlags, GridRun, set_apart
from evalkit.cli.parser import Parser
from evalkit.cli.scenario_flags import RunFlags, add_scenario_flags, scenario_of
from evalkit.cli.settings import OutputFlags, add_model_flags, selection_of
from evalkit.cli.trackers import TrackerFlags
from evalkit.context import BenchmarkSettings
from evalkit.errors import InputError
from evalkit.models.settings import Spending, model_settings_of
from evalkit.options import Flags
from evalkit.plugins import import_built_in
from evalkit.results.invocation import Invocation
from evalkit.results.paths import model_folder
from evalkit.scenarios import create_benchmark

# The runner and the back ends are imported where they are used, to keep --help quick.
if TYPE_CHECKING:
    from evalkit.models.backends import Target
    from evalkit.runner.generate import RunPlan

EXAMPLE = "evalkit run --model gpt-6-luna --release_version v6 --n 1 --evaluate"
SCENARIOS = built_ins.BENCHMARKS

_COMMON = {"evaluate", "dry_run", "n", "output_dir", "model", "backend", "base_url"}
_COMMON |= {"temperature", "max_tokens"}


def add_flags(parser: Parser) -> None:
    lists = ", ".join(f"--{name}" for name in ("models", "scenario", *SAMPLING_LISTS))
    parser.note = fill(f"These take lists, as A,B, and each combination is a run: {lists}.", 100)
    parser.add("run", RunFlags, OutputFlags)
    add_model_flags(parser)
    parser.add("trackers", TrackerFlags)
    add_scenario_flags(parser, _COMMON)


def main(flags: Flags) -> int:
    from evalkit.cli.run_output import show_runs

    if isinstance(flags, GridFlags):
        return show_runs(plans_of(flags.runs), flags)
    if "model" in flags and "models" in flags:
        raise InputError("give --model or --models, not both")
    experiment = import_built_in(built_ins.EXPERIMENT_RUNS[flags["scenario"]])(flags)
    invocation = Invocation.now(sys.argv[1 + (sys.argv[1:2] == ["run"]) :], None)
    runs = [GridRun(each, invocation) for each in experiment.each()]
    return show_runs(plans_of(runs), flags, experiment.save)


def plans_of(runs: Sequence[GridRun]) -> list["RunPlan"]:
    """No two of them write the same files."""
    from evalkit.runner.grid import name_of

    official = [run.flags for run in runs if "official_results" in run.flags]
    paths = {flags["official_results"] for flags in official}
    if len(paths) < len(official) or any("evaluate" not in flags for flags in official):
        raise InputError("--official_results goes with --evaluate, and with one --model and run")
    plans = _plans(runs)
    places = [plan.files.generations for plan in plans]
    if len(set(places)) < len(places):
        plans = _plans(set_apart(runs, places))
        places = [plan.files.generations for plan in plans]
    for plan in (plan for plan in plans if places.count(plan.files.generations) > 1):
        raise InputError(
            f"{name_of(plan)} is there twice, and both runs would write {plan.files.generations}. "
            "Leave one out, or give it a tag."
        )
    return plans


def _plans(runs: Sequence[GridRun]) -> list["RunPlan"]:
    """Every benchmark is made now, so that all see one day, however long the runs take."""
    from evalkit.runner.generate import RunPlan

    spending = Spending()  # one --max_cost for all
    chosen = [_choices(run.flags, spending) for run in runs]
    folders = [settings.folder for _, settings, _ in chosen]
    return [
        run.flags.fill(
            RunPlan,
            benchmark=create_benchmark(kind, replace(settings, all_folders=folders)),
            selection=selection_of(run.flags),
            target=target,
            evaluate=kind.spec.multi_turn
            or bool(run.flags.keys() & {"evaluate", "continue_existing_with_eval"}),
            invocation=run.invocation,
        )
        for run, (kind, settings, target) in zip(runs, chosen, strict=True)
    ]


def _choices(
    flags: Flags, spending: Spending
) -> tuple[type[Benchmark], BenchmarkSettings, "Target"]:
    kind, settings = scenario_of(flags)
    for folder in (Path(settings.data.dataset or "").expanduser(), Path()):
        for name in kind.spec.model_lists:
            if (folder / name).is_file():
                flags.setdefault("model_list", folder / name)
    target = _target(flags, kind.spec).charged_to(spending)
    output = flags.fill(OutputFlags)
    settings = replace(
        settings,
        n=flags.get("n", kind.spec.n),
        style=target.style,
        model=target.settings,
        folder=model_folder(output.output_dir, target.entry.short_name, output.tag),
    )
    return kind, settings, target


def _target(flags: Flags, spec: BenchmarkSpec) -> "Target":
    """Where the seed also makes the tasks, a model that takes none is no reason to refuse it."""
    from evalkit.models.backends import resolve
    from evalkit.models.registry import BACKENDS

    def target(flags: Flags) -> "Target":
        calls_tools = (spec.name, flags.get("tool_calling")) in built_ins.NATIVE_TOOL_CALLING
        found = resolve(model_settings_of(flags, **spec.sampling), calls_tools=calls_tools)
        stop = spec.base_stop
        stop = stop.get(flags.get("language", "python")) if isinstance(stop, Mapping) else stop
        if found.style != "base" or stop is None or "stop" in flags:
            return found
        return replace(found, sampling=found.sampling.model_copy(update={"stop": tuple(stop)}))

    if "seed" in flags and "seed" in spec.options.model_fields:
        unseeded = target(Flags(flags, seed=None))
        if "seed" in (*BACKENDS[unseeded.backend].lacks, *unseeded.entry.ignores):
            return unseeded
    return target(flags)
