"""Times whole `evalkit grade` commands beside LiveCodeBench's grader, and compares the verdicts."""

import argparse
import subprocess
import sys
from functools import partial
from pathlib import Path

from perf.interleaved import Contender, Timing, compared, in_turns, spread, timed

WORKLOADS = {
    "quick": ("problems.jsonl", "workload_quick.json"),
    "v6": (
        "problems_public_only.jsonl",
        "results/Qwen2.5-Coder-Ins-7B/Scenario.codegeneration_10_0.2_eval_all.json",
    ),
    "full": ("problems.jsonl", "workload_full.json"),
}
PEER = "LiveCodeBench"


def grade(files: list[Path], name: str, cache: str, flags: list[object], folder: Path) -> Timing:
    out = folder / name  # new, so that no journal is reused
    command = ["-m", "evalkit.run", "grade", "--dataset", files[0], "--output_dir", out, *flags]
    return timed([*command, "--custom_output_file", files[1]], out, folder / cache)


def peer(files: list[Path], options: argparse.Namespace, folder: Path) -> Timing:
    script, out = Path(__file__).with_name("peer.py"), folder / "peer_eval_all.json"
    return timed([script, options.peer, *files, options.workers, out], folder, folder)


def floor(dataset: Path, options: argparse.Namespace, folder: Path) -> Timing:
    (journal,) = (folder / options.rules[0]).glob("*_journal.jsonl")
    command = [sys.executable, "-m", "perf.floor", dataset, journal, str(options.workers)]
    return Timing(float(subprocess.check_output(command)), options.workers, {})


def contenders(workload: str, options: argparse.Namespace) -> dict[str, Contender]:
    files = [options.data / each for each in WORKLOADS[workload]]
    chosen = {PEER: partial(peer, files, options)} if options.peer else {}
    for rules in options.rules:
        runs = [(rules, rules, options.workers), (f"{rules}, warm", rules, options.workers)]
        runs += [(f"{rules}, crowded", "crowded", options.crowd)] if options.crowd else []
        for name, cache, workers in runs:
            flags = ["--rules", rules, "--num_process_evaluate", workers]
            chosen[name] = partial(grade, files, name, f"cache {cache}", flags)
    if options.floor:
        chosen["floor"] = partial(floor, files[0], options)
    return chosen


def show(workload: str, timings: dict[str, list[Timing]]) -> None:
    """Each is compared with the first."""
    reference = next(iter(timings.values()))
    for name, runs in timings.items():
        line = f"{workload:6}{name:16}{spread(run.seconds for run in runs):26} s, "
        line += f"{spread(run.busy_cores for run in runs)} cores busy"
        print(line if runs is reference else f"{line}, {compared(runs, reference)}", flush=True)


def read_options(description: str, workloads: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--data", type=Path, required=True, help="the folder with problems.jsonl")
    parser.add_argument("--peer", type=Path, help="a checkout of LiveCodeBench")
    parser.add_argument("--workloads", nargs="*", choices=WORKLOADS, default=workloads)
    parser.add_argument("--rules", nargs="+", default=["judge"])
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--crowd", type=int, help="also with this many workers")
    parser.add_argument("--floor", action="store_true", help="also run the programs unconfined")
    return parser.parse_args()


if __name__ == "__main__":
    options = read_options(__doc__, list(WORKLOADS))
    for workload in options.workloads:
        show(workload, in_turns(contenders(workload, options), options.rounds))
