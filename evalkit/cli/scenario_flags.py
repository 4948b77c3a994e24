"""The flags that choose a scenario, its data and its judge."""

import logging

from evalkit.cli import values
from evalkit.cli.parser import Flags, Parser
from evalkit.cli.selection_flags import add_selection_flags
from evalkit.errors import InputError
from evalkit.judge.languages import LANGUAGES
from evalkit.judge.rules import RULES
from evalkit.judge.settings import JudgeSettings
from evalkit.problems.source import DataChoice
from evalkit.sandbox.probe import MODES
from evalkit.scenarios.protocol import Scenario, ScenarioSettings
from evalkit.scenarios.registry import SCENARIOS

_log = logging.getLogger(__name__)

# LiveCodeBench's scripts pass this one to every scenario, and it changes nothing there either.
_HARMLESS = {"codegen_n"}


def add_scenario_flags(parser: Parser) -> None:
    add = parser.add_argument_group("scenario and data").add_argument
    add("--scenario", choices=SCENARIOS, metavar="NAME", help=f"{', '.join(SCENARIOS)} (the first)")
    add("--dataset", metavar="D", help="a file, a folder, a Hub id or `starter` (LiveCodeBench)")
    add("--dataset_revision", metavar="REV", help="a commit or branch of the data set on the Hub")
    add("--not_fast", action="store_true", help="all of each problem's tests: 9.4 GB")
    add("--language", choices=LANGUAGES, help="others get the stdin problems only (python)")
    add("--cot_code_execution", action="store_true", help="codeexecution: reason before answering")
    add_selection_flags(parser)
    add = parser.add_argument_group("grading").add_argument
    add("--rules", choices=RULES, help="a contest judge's verdicts, or LiveCodeBench's (judge)")
    add("--timeout", type=float, metavar="S", help="seconds a test (6)")
    add("--memory_limit", type=values.count, metavar="MB", help="for a program's tree (2048)")
    add("--num_process_evaluate", type=values.count, metavar="N", help="workers (the usable cores)")
    add("--python", metavar="PATH", help="the programs' interpreter, PyPy too (this one)")
    add("--sandbox", choices=MODES, help="auto is all that the kernel grants (auto)")
    add("--no_verdict_cache", action="store_true", help="reuse no earlier verdict")


def scenario_of(flags: Flags) -> tuple[type[Scenario], ScenarioSettings]:
    scenario = SCENARIOS[flags.get("scenario", next(iter(SCENARIOS)))]
    particular = {flag for other in SCENARIOS.values() for flag in other.traits.flags}
    for flag in sorted((particular - scenario.traits.flags) & flags.keys()):
        message = f"--{flag} does not apply to --scenario {scenario.traits.name}"
        if flag not in _HARMLESS:
            raise InputError(message)
        _log.warning(message)
    private = [flags[name] for name in ("output_dir", "custom_output_file") if name in flags]
    judge = flags.fill(
        JudgeSettings,
        workers=flags.get("num_process_evaluate"),
        verdict_cache="no_verdict_cache" not in flags,
        hidden=tuple(path.absolute() for path in private),
    )
    return scenario, flags.fill(ScenarioSettings, data=flags.fill(DataChoice), judge=judge)
