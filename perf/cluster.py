"""Two Ray nodes beside the local pool on the same cores, and the most that a driver can feed.

As root, from the checkout. It takes the flags of perf.grading, whose figures it gives too.
"""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from perf.grading import WORKLOADS, contenders, grade, read_options, show
from perf.interleaved import Timing, in_turns, spread
from tests.judge.cluster.two_nodes import ADDRESS, TwoNodes, isolated, kill
from tests.rows import row, write_jsonl

ON_RAY = ["--executor", "ray", "--ray_address", ADDRESS]
FEW, MANY = 50, 550  # problems, with ten samples each


@contextmanager
def two_nodes() -> Iterator[None]:
    """Only while they are needed, since idle daemons would slow the other runs."""
    environment = dict(os.environ)
    with tempfile.TemporaryDirectory() as home:
        cluster = TwoNodes(Path(home))
        cluster.join()
        try:
            yield
        finally:
            for node in cluster.nodes:
                kill(node)
            os.environ.clear()
            os.environ.update(environment)


def on_ray(files: list[Path], rules: str, folder: Path) -> Timing:
    with two_nodes():
        return grade(files, "Ray", "cache Ray", ["--rules", rules, *ON_RAY], folder)


def driver_seconds(problems: int) -> float:
    """The CPU time of a whole `grade` of trivial programs. The nodes do the rest."""
    answers = [
        {"question_id": f"p{n}", "code_list": [f"print({n}, {k})" for k in range(10)]}
        for n in range(problems)
    ]
    with tempfile.TemporaryDirectory() as folder:
        write_jsonl(Path(folder, "p.jsonl"), (row(f"p{n}") for n in range(problems)))
        Path(folder, "a.json").write_text(json.dumps(answers))
        files = ["--dataset", "p.jsonl", "--custom_output_file", "a.json"]
        run = subprocess.Popen(
            [sys.executable, "-m", "evalkit.run", "grade", *files, *ON_RAY],
            cwd=folder,
            env=os.environ | {"EVALKIT_CACHE_DIR": folder},
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        _, status, usage = os.wait4(run.pid, 0)
    assert status == 0
    return usage.ru_utime + usage.ru_stime


def main() -> None:
    options = read_options(__doc__, ["full"])
    rules = options.rules[0]
    for workload in options.workloads:
        ray = partial(on_ray, [options.data / each for each in WORKLOADS[workload]], rules)
        timings = in_turns(contenders(workload, options) | {"Ray": ray}, options.rounds)
        show(workload, timings)
        pairs = zip(timings["Ray"], timings[rules], strict=True)
        ratios = spread(far.seconds / near.seconds for far, near in pairs)
        print(f"Ray takes {ratios} times as long as the local pool", flush=True)
    with two_nodes():
        extra = [driver_seconds(MANY) - driver_seconds(FEW) for _ in range(options.rounds)]
    rates = spread((10 * (MANY - FEW) / seconds for seconds in extra), digits=0)
    print(f"a core of the driver feeds {rates} samples a second")


if __name__ == "__main__":
    if "PERF_ISOLATED" not in os.environ:
        command = isolated("perf.cluster", *sys.argv[1:])
        sys.exit(subprocess.call(command, env=os.environ | {"PERF_ISOLATED": "1"}))
    main()
