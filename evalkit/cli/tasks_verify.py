"""evalkit tasks verify"""

from evalkit.cli import terminal
from evalkit.cli.env_file import load_env_file
from evalkit.cli.parser import Flags
from evalkit.cli.scenario_flags import add_scenario_flags, scenario_of
from evalkit.cli.selection_flags import selection_of
from evalkit.pipeline.verify import verify

EXAMPLE = "evalkit tasks verify --dataset starter"

add_flags = add_scenario_flags


def main(flags: Flags) -> int:
    """The status is 1 if a task is broken."""
    load_env_file()
    scenario, settings = scenario_of(flags)
    result = verify(scenario(settings), selection_of(flags))
    if "json" in flags:
        terminal.show_json(result)
    else:
        broken, unavailable = result["broken"], result["unavailable"]
        terminal.show(
            f"{result['tasks']} tasks: {result['ok']} ok, {len(broken)} broken, "
            f"{len(unavailable)} unavailable"
        )
        for state, names in (("broken", broken), ("unavailable", unavailable)):
            by_reason: dict[str, list[str]] = {}
            for name in names:
                by_reason.setdefault(result["reasons"][name], []).append(name)
            for reason, group in by_reason.items():
                terminal.show(f"{state}: {terminal.some_of(group)}: {reason}")
    return 1 if result["broken"] else 0
