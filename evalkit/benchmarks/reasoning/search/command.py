"""evalkit levels"""

from dataclasses import dataclass
from typing import Annotated, Any

from evalkit.benchmarks.reasoning.benchmark import Reasoning
from evalkit.benchmarks.reasoning.options import LEVEL_MAX_TOKENS, ReasoningOptions
from evalkit.cli import terminal
from evalkit.cli.grid import GridRun
from evalkit.cli.parser import Parser
from evalkit.cli.run import plans_of
from evalkit.cli.scenario_flags import RunFlags
from evalkit.cli.settings import OutputFlags, add_model_flags, load_env_file
from evalkit.flags import Flag, read_count
from evalkit.options import Flags

EXAMPLE = "evalkit levels --model gpt-6-luna --max_cost 20"

_COUNTS = ("tasks", "truncated", "missing")


@dataclass(frozen=True, kw_only=True)
class SearchFlags:
    tasks_per_family: Annotated[int, Flag("the most to ask of a family", read=read_count)] = 60
    max_level: Annotated[int, Flag("the highest level to try", read=read_count)] = 32
    seed: Annotated[int, Flag("the seed of the tasks, and of sampling")] = 0
    sources: Annotated[tuple[str, ...], Flag("only the families of these sources")] = ()
    families: Annotated[tuple[str, ...], Flag("only these families")] = ()


def add_flags(parser: Parser) -> None:
    load_env_file()
    parser.add("search", SearchFlags, OutputFlags)
    parser.add("search", ReasoningOptions, only={"tool_calling", "no_confidence"})
    parser.add("search", RunFlags, only={"redraw_truncated", "use_cache", "system_prompt"})
    add_model_flags(parser)
    parser.defaults = {**Reasoning.spec.sampling, "max_tokens": LEVEL_MAX_TOKENS}
    parser.common = {"tasks_per_family", "max_level", "seed", "families", "output_dir", "json"}
    parser.common |= {"model", "base_url", "max_tokens", "max_cost", "redraw_truncated"}


def main(flags: Flags) -> int:
    # Slow to load, and --help needs neither.
    from evalkit.benchmarks.reasoning.search.job import LevelSearch, SearchLimits
    from evalkit.benchmarks.reasoning.tasks import family_names

    own = flags.fill(SearchFlags)
    families = family_names(own.sources, own.families, level=1)
    limits = SearchLimits(
        seed=own.seed,
        families=families,
        tasks_per_family=own.tasks_per_family,
        max_level=own.max_level,
    )
    asking = {name: flags[name] for name in flags.keys() - {"sources", "families"}}
    asking.setdefault("max_tokens", LEVEL_MAX_TOKENS)
    fixed = {"scenario": "reasoning", "seed": own.seed, "dataset": "the search's own"}
    (plan,) = plans_of([GridRun(Flags(asking | fixed), None)])
    result = LevelSearch(plan, limits).run()
    if "json" in flags:
        terminal.show_json(result)
    else:
        terminal.show(_as_text(result))
    is_unmeasured = any(each["status"] == "unmeasured" for each in result["families"].values())
    return int(bool(result["missing"] or is_unmeasured or result.get("interrupted")))


def _as_text(result: dict[str, Any]) -> str:
    families = result["families"]
    heading = ["family", "50% level", "95% interval", "tasks", "cut", "missing"]
    rows = [
        [name, _level(each), _interval(each), *(str(each[key]) for key in _COUNTS)]
        for name, each in families.items()
    ]
    facts = dict(result["files"])
    if tokens := result["tokens"]:
        cost = "" if result["cost"] is None else f", about ${result['cost']:.4f}"
        facts = {"tokens": f"{tokens['input']:,} in, {tokens['output']:,} out{cost}"} | facts
    parts = [
        f"{result['model']} | reasoning levels | seed {result['seed']}",
        terminal.table([heading, *rows]),
        "\n".join(_notes(result)),
        terminal.table([[f"{label}:", text] for label, text in facts.items()]),
    ]
    return "\n\n".join(filter(None, parts))


def _level(family: dict[str, Any]) -> str:
    if family["status"] == "found":
        return f"{family['level']:.1f}"
    outside = {"below": "below 1", "above": f"above {family['highest_level']}"}
    return outside.get(family["status"], "not measured")


def _interval(family: dict[str, Any]) -> str:
    low, high = family["interval"]
    if low and high:
        return f"{low} to {high}"
    return f"{low} or more" if low else f"{high} or less" if high else "-"


def _notes(result: dict[str, Any]) -> list[str]:
    notes = []
    for name, family in result["families"].items():
        if level := family["too_long_from"]:
            notes.append(
                f"{name}: at level {level}, the prompt and --max_tokens outgrow the context, so "
                "the search stayed below it."
            )
        elif family["status"] == "above" and not family["missing"]:
            is_capped = family["highest_level"] >= result["max_level"]
            limit = "max_level" if is_capped else "tasks_per_family"
            notes.append(f"{name}: to search higher, raise --{limit}.")
    if cut := result["truncated"]:
        notes.append(
            f"{cut} wrong replies were cut at {result['max_tokens']} tokens, so their families' "
            "levels may be too low. Repeat with a larger --max_tokens and --redraw_truncated."
        )
    if result["missing"] or result.get("interrupted"):
        notes.append(
            f"The search is incomplete: {result['missing']} tasks have no reply, and are left out. "
            "Repeat the command to go on."
        )
    return notes
