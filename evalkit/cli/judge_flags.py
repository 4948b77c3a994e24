"""The flags that say how code is run, the same in every command that runs any."""

from evalkit.cli import values
from evalkit.cli.parser import Flags, Parser
from evalkit.judge.settings import EXECUTORS, JudgeSettings
from evalkit.sandbox.probe import MODES


def add_judge_flags(parser: Parser) -> None:
    add = parser.add_argument_group("running code").add_argument
    add("--timeout", type=float, metavar="S", help="seconds a test (6, or the task's own)")
    add("--memory_limit", type=values.count, metavar="MB", help="for a program's tree (2048)")
    add("--num_process_evaluate", type=values.count, metavar="N", help="workers (the usable cores)")
    add("--python", metavar="PATH", help="the programs' interpreter, PyPy too (this one)")
    add("--sandbox", choices=MODES, help="auto is all that the kernel grants (auto)")
    add("--no_verdict_cache", action="store_true", help="reuse no earlier verdict")
    add("--executor", choices=EXECUTORS, help="this machine's cores, or a Ray cluster's (local)")
    add("--ray_address", metavar="HOST:PORT", help="its head (the cluster that runs here)")


def judge_settings_of(flags: Flags) -> JudgeSettings:
    private = [flags[name] for name in ("output_dir", "custom_output_file", "out") if name in flags]
    return flags.fill(
        JudgeSettings,
        workers=flags.get("num_process_evaluate"),
        verdict_cache="no_verdict_cache" not in flags,
        hidden=tuple(path.absolute() for path in private),
    )
