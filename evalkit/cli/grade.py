"""evalkit grade"""

from pathlib import Path

from evalkit.cli import values
from evalkit.cli.env_file import load_env_file
from evalkit.cli.parser import Flags, Parser
from evalkit.cli.scenario_flags import add_scenario_flags, scenario_of
from evalkit.cli.selection_flags import selection_of
from evalkit.cli.summary import show_summary
from evalkit.errors import InputError
from evalkit.pipeline.regrade import GradePlan, grade
from evalkit.results.paths import model_folder

EXAMPLE = "evalkit grade --custom_output_file answers.json --release_version v6"


def add_flags(parser: Parser) -> None:
    add = parser.add_argument_group("files").add_argument
    add("--custom_output_file", type=values.path, metavar="FILE", help="the generations to grade")
    add("--extract", action="store_true", help="take answers from output_list, even beside others")
    add("--output_dir", type=values.path, metavar="DIR", help="for the results (beside the file)")
    add("--custom_output_save_name", metavar="NAME", help="put them in <output_dir>/NAME")
    add("--tag", help="a subfolder for them")
    add_scenario_flags(parser)


def main(flags: Flags) -> int:
    if not (file := flags.get("custom_output_file")):
        raise InputError("--custom_output_file is needed: the generations to grade")
    load_env_file()
    scenario, settings = scenario_of(flags)
    name = flags.get("custom_output_save_name", "")
    root = flags.get("output_dir", Path("output") if name else file.parent)
    plan = flags.fill(
        GradePlan,
        scenario=scenario,
        settings=settings,
        selection=selection_of(flags),
        file=file,
        folder=model_folder(root, name, flags.get("tag")),
    )
    return show_summary(grade(plan), "json" in flags)
