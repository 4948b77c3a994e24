"""evalkit score"""

from pathlib import Path

from evalkit.analysis.summary import summarise
from evalkit.cli import values
from evalkit.cli.parser import Flags, Parser
from evalkit.cli.selection_flags import add_selection_flags, selection_of
from evalkit.cli.summary import show_summary
from evalkit.errors import InputError
from evalkit.models.catalog import find_entry
from evalkit.results.graded import read_graded
from evalkit.results.paths import EVAL_ALL, LCB_PREFIX, model_folder

EXAMPLE = "evalkit score --model gpt-4o-mini --start_date 2024-08-01 --platform leetcode"


def add_flags(parser: Parser) -> None:
    add = parser.add_argument_group("results").add_argument
    add("--eval_all_file", type=values.path, metavar="FILE", help="ours or LiveCodeBench's")
    add("--model", metavar="NAME", help="or find the file by its model, and if need be:")
    add("--scenario", metavar="NAME", help="(codegeneration)")
    add("--n", type=values.count)
    add("--temperature", type=float, metavar="T")
    add("--cot_code_execution", action="store_true")
    add("--output_dir", type=values.path, metavar="DIR", help="(output)")
    add("--tag")
    add("--model_list", type=values.path, metavar="FILE", help="extends the list of known models")
    add_selection_flags(parser)


def main(flags: Flags) -> int:
    run = read_graded(flags.get("eval_all_file") or _find(flags)).select(selection_of(flags))
    model = run.manifest.model if run.manifest else None
    summary = {"model": model, **summarise(run), "files": {"eval_all": str(run.path)}}
    return show_summary(summary, "json" in flags)


def _find(flags: Flags) -> Path:
    if "model" not in flags:
        raise InputError("give --eval_all_file FILE, or --model NAME")
    short_name = find_entry(flags["model"], flags.get("model_list")).short_name
    folder = model_folder(flags.get("output_dir", Path("output")), short_name, flags.get("tag"))
    scenario, cot = (
        flags.get("scenario", "codegeneration"),
        "_cot" * ("cot_code_execution" in flags),
    )
    name = f"{scenario}_{flags.get('n', '*')}_{flags.get('temperature', '*[0-9]')}{cot}{EVAL_ALL}"
    found = sorted(folder.glob(name)) or sorted(folder.glob(LCB_PREFIX + name))
    if len(found) == 1:
        return found[0]
    there = ", ".join(path.name for path in found or sorted(folder.glob(f"*{EVAL_ALL}")))
    if found:
        raise InputError(f"{folder} has several runs: {there}. Choose with --n and --temperature.")
    raise InputError(f"no {folder / name}. " + (f"There is {there}." if there else "Run it first."))
