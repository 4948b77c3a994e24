"""evalkit run"""

import logging
from pathlib import Path
from typing import Any

from evalkit.cli import terminal, values
from evalkit.cli.env_file import load_env_file
from evalkit.cli.model_flags import add_model_flags, model_settings_of
from evalkit.cli.parser import Flags, Parser
from evalkit.cli.scenario_flags import add_scenario_flags, scenario_of
from evalkit.cli.selection_flags import selection_of
from evalkit.cli.summary import show_summary
from evalkit.models.backends import resolve
from evalkit.pipeline.generate import RunPlan, dry_run, run

_log = logging.getLogger(__name__)

EXAMPLE = "evalkit run --model gpt-4o-mini --release_version v6 --n 1 --evaluate"


def add_flags(parser: Parser) -> None:
    add = parser.add_argument_group("run").add_argument
    add("--evaluate", action="store_true", help="grade the replies as they arrive")
    add("--dry_run", action="store_true", help="show a prompt and the estimated size, and stop")
    add("--output_dir", type=values.path, metavar="DIR", help="(output)")
    add("--tag", help="a subfolder of the model's, for runs that would share a file name")
    add("--continue_existing", action="store_true", help="go on from LiveCodeBench's files too")
    add("--continue_existing_with_eval", action="store_true", help="and keep their verdicts")
    add("--use_cache", action="store_true", help="share replies between runs of equal settings")
    add("--cache_batch_size", type=int, metavar="N", help="no effect: each reply is saved at once")
    add("--codegen_n", type=values.count, metavar="N", help="selfrepair: the first run's --n (10)")
    add("--eval_all_file", type=values.path, metavar="FILE", help="selfrepair: or that run's file")
    add_model_flags(parser)
    add_scenario_flags(parser)


def main(flags: Flags) -> int:
    load_env_file()
    scenario, settings = scenario_of(flags)
    plan = flags.fill(
        RunPlan,
        scenario=scenario,
        settings=settings,
        selection=selection_of(flags),
        target=resolve(model_settings_of(flags)),
        n=flags.get("n", scenario.traits.default_n),
        output_dir=flags.get("output_dir", Path("output")),
        evaluate="evaluate" in flags or "continue_existing_with_eval" in flags,
    )
    _log.info("%s", plan.target.describe())
    if "dry_run" not in flags:
        return show_summary(run(plan), "json" in flags)
    estimate = dry_run(plan)
    if "json" in flags:
        terminal.show_json(estimate)
    else:
        terminal.show(_as_text(estimate))
    return 0


def _as_text(estimate: dict[str, Any]) -> str:
    prompt, cost = estimate["prompt"], estimate["max_cost"]
    if not isinstance(prompt, str):
        prompt = "\n\n".join(f"[{message['role']}]\n{message['content']}" for message in prompt)
    figures = [
        ["problems:", str(estimate["problems"])],
        ["to generate:", f"{estimate['to_generate']:,} of {estimate['samples']:,} samples"],
        ["input tokens:", f"about {estimate['estimated_input_tokens']:,}, at a request a sample"],
        ["output tokens:", f"at most {estimate['max_output_tokens']:,}"],
        ["cost:", "no price is known" if cost is None else f"at most about ${cost:.2f}"],
    ]
    return f"{prompt}\n\n{terminal.table(figures)}".strip()
