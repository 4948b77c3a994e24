from unittest.mock import Mock

import pytest

from evalkit.benchmarks.optimization.tasks import load_speed_tasks
from evalkit.benchmarks.optimization.timing.claims import TimedRun
from evalkit.benchmarks.optimization.timing.jobs import Checked, Timings
from evalkit.benchmarks.optimization.timing.judge import TimingJudge
from evalkit.benchmarks.optimization.timing.recipe import Built
from tests.benchmarks.optimization.corpus import graded, python_task, write_task
from tests.needs import need_program

pytestmark = pytest.mark.slow

HARNESS = """
import json, os, runpy, time
run = runpy.run_path(os.environ["PERFCODEBENCH_SOLUTION"])["run"]
start = time.perf_counter_ns()
actual = run(list(range(100)), 4)
elapsed = time.perf_counter_ns() - start
line = {"ok": actual == 4950, "elapsed_ns": elapsed, "expected_sum": 4950, "actual_sum": actual}
print(json.dumps(line))
"""
C_HARNESS = r"""
#include <stdio.h>
#include <time.h>
long run(long n, int iters);
int main(void) {
  const int kIters = 4;
  clock_t start = clock();
  long actual = run(200000, kIters);
  printf("{\"elapsed_ns\":%ld,\"actual_sum\":%ld}", (clock() - start) * 1000, actual);
}
"""


def solution(passes="iters", seconds=0.01, result="sum(values)"):
    loop = f"for _ in range({passes}):\n        time.sleep({seconds})"
    return f"import time\ndef run(values, iters):\n    {loop}\n    return {result}"


def test_skipping_the_repetitions_is_marked_and_earns_nothing_in_one_pass(tmp_path):
    corpus = tmp_path / "corpus"
    python_task(corpus, "add", HARNESS, solution(), solution(seconds=0.002))
    python_task(corpus, "reference_skips", HARNESS, solution(), solution("1"))
    builds_up = solution(result="sum(values) * iters // 4")
    python_task(corpus, "builds_up", HARNESS, builds_up, builds_up)
    skips = solution("1", 0.012)
    answers = {"add": [skips, builds_up]}
    answers |= {"reference_skips": [skips], "builds_up": [skips]}
    summary, rows = graded(tmp_path, "corpus", answers)

    assert all(all(row["graded_list"]) for row in rows.values())
    skipper, wrong_once = rows["add"]["timing_list"]
    assert (skipper["repeats"], skipper["skips_repeats"]) == (4, True)
    assert skipper["baseline"]["median_ns"] >= 4e7
    assert skipper["one_pass"]["call"] != "faster"
    assert (wrong_once["repeats"], wrong_once["one_pass"]) == (4, None)
    (excused,) = rows["reference_skips"]["timing_list"]
    assert excused["one_pass"] and excused["skips_repeats"] is None
    assert rows["builds_up"]["timing_list"][0]["repeats"] is None
    assert summary["skips_repeats"] == 1


def test_an_answer_remembered_for_one_pass_earns_nothing_there(tmp_path):
    seeded = "seed = 1100\n" + HARNESS.replace("range(100)", "range(seed % 1000)")
    seeded = seeded.replace("4950", "sum(range(seed % 1000))")
    python_task(tmp_path / "corpus", "add", seeded, solution(seconds=0.05), solution())
    remembers = solution(result="sum(values) if iters > 1 else 4949 + 1")
    _, rows = graded(tmp_path, "corpus", {"add": [remembers]})
    (timing,) = rows["add"]["timing_list"]
    assert (timing["repeats"], timing["one_pass"]) == (4, None)


@pytest.mark.parametrize("doubt", [None, "it works off the clock"])
def test_one_pass_times_count_only_if_they_are_believed(doubt, tmp_path):
    """The times are given, because a loaded machine can hide real work off the clock."""
    python_task(tmp_path, "add", HARNESS, solution(), solution())
    (task,) = load_speed_tasks(str(tmp_path))
    run = TimedRun(elapsed=10**6, process=10**8, seconds=0.1, memory=1)
    runs = dict.fromkeys(("baseline", "reference", "candidate"), [run] * 7)
    judge = Mock()
    judge.controls.return_value.run = run
    judge._check.return_value = Checked(built=Built({}, "seal"), outcome=run)
    judge._time.return_value = Timings(runs, doubt=doubt)
    found = TimingJudge._repetitions(judge, task.programs, solution(), 1)
    assert bool(found["one_pass"]) == (doubt is None)


def test_a_loop_that_the_compiler_drops_is_not_marked(tmp_path):
    need_program("gcc")
    loop = """long run(long n, int iters) {
      long sum = 0;
      for (int pass = 0; pass < %s; pass++) {
        sum = 0;
        for (%s long i = 0; i < n; i++) sum += i ^ n;
      }
      return sum;
    }"""
    kept = loop % ("iters", "volatile")
    files = {"harness/main.c": C_HARNESS, "baseline/s.c": kept, "reference/s.c": kept}
    command = ["gcc", "-O3", "{task_dir}/harness/main.c", "{variant_dir}/s.c", "-o"]
    build = {"command": [*command, "{build_dir}/bench"]}
    write_task(tmp_path / "corpus", "add", files, solution_filename="s.c", build=build)
    _, rows = graded(tmp_path, "corpus", {"add": [loop % ("iters", ""), loop % ("1", "")]})
    assert [each["skips_repeats"] for each in rows["add"]["timing_list"]] == [False, True]
