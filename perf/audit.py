"""Times a whole `evalkit tests audit` of C++ solutions on 40 tests each, beside two bare loops.

One loop compiles each solution once and runs it unconfined. The other compiles it for every test,
as CodeContests-O does. That is timed on one solution and scaled, since the solutions cost alike.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from evalkit.judge.settings import usable_cores
from evalkit.languages import CPP

SOLUTION = """
#include <bits/stdc++.h>
using namespace std;
int main() {
    int n;
    cin >> n;
    vector<long long> all(n);
    for (auto &each : all) cin >> each;
    sort(all.begin(), all.end());
    cout << all[n / 2] + %(number)d - %(number)d << endl;
}
"""


def made_up_tests(count: int) -> list[dict[str, str]]:
    rng, tests = random.Random(0), []
    for number in range(count):
        values = [rng.randrange(10**9) for _ in range(10 ** (1 + number % 4))]
        given = f"{len(values)}\n{' '.join(map(str, values))}\n"
        tests.append({"input": given, "output": f"{sorted(values)[len(values) // 2]}\n"})
    return tests


def bare(job: tuple[str, list[dict[str, str]]]) -> None:
    """Compile once, with the judge's own command, and run the tests."""
    program, tests = job
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "main.cpp").write_text(program)
        build = [word.format(source="main.cpp") for word in CPP.build]
        subprocess.run(build, cwd=folder, check=True)
        for test in tests:
            done = subprocess.run(
                f"{folder}/main", input=test["input"], capture_output=True, text=True, check=True
            )
            assert done.stdout == test["output"]


def time_bare(jobs: list[tuple[str, list[dict[str, str]]]], workers: int) -> float:
    started = time.perf_counter()
    with ThreadPoolExecutor(workers) as threads:
        list(threads.map(bare, jobs))
    return time.perf_counter() - started


def time_audit(programs: list[str], tests: list[dict[str, str]], workers: int) -> float:
    solutions = [{"code": program, "language": "cpp"} for program in programs]
    problem = {"description": "The median.", "test_cases": tests, "solutions": solutions}
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "median.json").write_text(json.dumps(problem))
        command = [sys.executable, "-m", "evalkit.run", "tests", "audit", "--json"]
        command += ["--dataset", "median.json", "--num_process_evaluate", str(workers)]
        environment = os.environ | {"EVALKIT_CACHE_DIR": f"{folder}/cache"}
        started = time.perf_counter()
        done = subprocess.run(command, cwd=folder, env=environment, stdout=subprocess.PIPE)
        seconds = time.perf_counter() - started
    result = json.loads(done.stdout)
    assert (result["tpr"], result["solutions"]["right"]) == (1, len(programs))
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--solutions", type=int, default=40)
    parser.add_argument("--tests", type=int, default=40)
    parser.add_argument("--workers", type=int, default=usable_cores())
    options = parser.parse_args()
    programs = [SOLUTION % {"number": number} for number in range(options.solutions)]
    tests, workers = made_up_tests(options.tests), options.workers
    bare((programs[0], tests[:1]))  # brings the compiler's files into memory
    once = time_bare([(program, tests) for program in programs], workers)
    ours = time_audit(programs, tests, workers)
    always = time_bare([(programs[0], [test]) for test in tests], workers) * len(programs)
    print(f"{len(programs)} solutions, {len(tests)} tests each, {workers} workers")
    print(f"evalkit tests audit       {ours:8.1f} s")
    print(f"compile once, unconfined  {once:8.1f} s  evalkit takes {ours / once:.2f}x as long")
    print(f"compile for every test    {always:8.1f} s  evalkit is {always / ours:.1f}x as fast")


if __name__ == "__main__":
    main()
