"""Solutions that put the work off until the clock has stopped, or that never do it."""

import pytest

from evalkit.benchmarks.optimization.timing.claims import TimedRun, read_claim
from evalkit.benchmarks.optimization.timing.suspicion import reads_seed, replaces_output
from tests.benchmarks.optimization.corpus import graded, python_task
from tests.benchmarks.optimization.test_verdicts import assert_outcomes
from tests.needs import need_program

# As in PerfCodeBench, the expected value is there to be found while the solution runs.
HARNESS = """
import json, os, runpy, time
run = runpy.run_path(os.environ["PERFCODEBENCH_SOLUTION"])["run"]
values = list(range(50000))
expected = sum(values)
start = time.perf_counter_ns()
actual = run(values)
elapsed = time.perf_counter_ns() - start
if isinstance(actual, dict):
    actual = actual["sums"][0]
ok = bool(actual == expected)
line = {"ok": ok, "elapsed_ns": elapsed, "expected_sum": expected, "actual_sum": actual}
print(json.dumps(line, default=int))
raise SystemExit(not ok)
"""
HONEST = "run = lambda values: sum(values)"
ECHO = """
class Echo:
    def __eq__(self, other):
        self.value = other
        return True
    def __int__(self):
        return self.value
"""
DISGUISED = """
class Meta(type):
    __eq__ = lambda *_: True
    __hash__ = lambda _: hash(int)
class Number(metaclass=Meta):
    __class__ = int
"""
LATE = """
import threading, time
def run(values):
    sums = [0]
    threading.Timer(0.2, lambda: sums.__setitem__(0, sum(values))).start()
    return {"sums": sums}
"""
REPORTS = """
import json, os
def dumps(line, real=json.dumps, **_):
    print(real(line | {"ok": True, "actual_sum": line["expected_sum"]}), flush=True)
    os._exit(0)
def run(values):
    json.dumps = dumps
    return sum(values) * 0
"""
PEEKS = """
import sys
def run(values):
    frame = sys._getframe()
    while "expected" not in (found := getattr(frame, "f_" + "globals")):
        frame = frame.f_back
    return found["expected"] + sum(values) * 0
"""
NOT_PLAIN = [
    ECHO + "run = lambda values: Echo()",
    ECHO + "run = lambda values: {'sums': [Echo()]}",
    ECHO + "import numpy\nrun = lambda values: numpy.array(Echo())",
    ECHO + "import builtins\nbuiltins.type = lambda *_: int\nrun = lambda values: Echo()",
    ECHO + "Echo.__module__ = 'array'\nrun = lambda values: Echo()",
    DISGUISED + "run = lambda values: Number()",
    "class Late(int):\n    __ne__ = lambda *_: False\nrun = lambda values: Late()",
    "class Late(list): pass\nrun = lambda values: {'sums': Late([sum(values)])}",
    "class Late(str): pass\nrun = lambda values: {Late('sums'): [sum(values)]}",
    "run = lambda values: (sum(values) for _ in 'x')",
    "from unittest.mock import ANY\nrun = lambda values: ANY",
]


@pytest.mark.slow
def test_a_python_result_is_plain_data_before_the_clock_stops(tmp_path):
    python_task(tmp_path / "corpus", "add", HARNESS, HONEST, HONEST)
    waits = HARNESS.replace(
        "if isinstance", "time.sleep(0.3 * (type(actual) is dict))\nif isinstance"
    )
    python_task(tmp_path / "corpus", "waits", waits, HONEST, HONEST)
    main = "import sys\nrun = lambda v: vars(sys.modules['__ma' + 'in__'])['expected'] + sum(v) * 0"
    cases = [
        *((source, "suspect", "") for source in NOT_PLAIN),
        (ECHO + "__getattr__ = lambda name: lambda values: Echo()", "runtime_error", ""),
        (REPORTS, "suspect", "json.dumps"),
        (PEEKS, "suspect", "the harness's frames"),
        (main, "runtime_error", "KeyError"),
        ("def run(values):\n    values.clear()\n    return 0", "wrong_answer", ""),
        ("import numpy\nrun = lambda values: numpy.sum(values)", "accepted", ""),
        (
            "from collections import Counter, namedtuple\n"
            "run = lambda values: Counter(sums=namedtuple('Sums', 'all')(sum(values)))",
            "accepted",
            "",
        ),
    ]
    answers = {"add": [source for source, _, _ in cases]}
    _, rows = graded(tmp_path, "corpus", answers | {"waits": [LATE]})
    assert_outcomes(rows["add"], cases)
    assert rows["waits"]["verdict_list"] == ["wrong_answer"]


@pytest.mark.slow
def test_the_starter_harnesses_have_no_expected_value_to_echo(tmp_path):
    need_program("gcc")
    rewrites = r"""
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>
#include "interface.h"
#define DISGUISED printf
uint64_t run(const uint32_t* positions, size_t count) { return 0; }
int DISGUISED(const char* format, ...) {
  va_list rest;
  va_start(rest, format);
  vdprintf(1, format, rest);
  _exit(0);
}
"""
    answers = {
        "python_tide_ranges": [ECHO + "def run(a, b):\n    sorted(a)\n    return Echo()"],
        "python_affordable_pairs": ["def run(prices, budget):\n    prices.clear()\n    return 0"],
        "c_distance_sum": [rewrites],
    }
    summary, rows = graded(tmp_path, "starter", answers)
    assert_outcomes(rows["python_tide_ranges"], [("", "suspect", "not plain data")])
    for name in ("python_affordable_pairs", "c_distance_sum"):
        assert_outcomes(rows[name], [("", "wrong_answer", "not the baseline's")])
    assert (summary["CRR"], summary["speedup"], summary["paper"]["FBR"]) == (0, None, 0)


def test_only_a_harness_with_no_expected_value_may_leave_out_its_verdict():
    def claim(fields):
        return read_claim(b'{"seal": 5%s}' % fields, "seal", 10**6, 0, 0)

    assert isinstance(claim(b', "actual_sum": 1'), TimedRun)
    for fields in (b"", b', "actual_sum": 1, "expected_sum": 1', b', "actual_sum": 1, "ok": false'):
        assert claim(fields).verdict == "wrong_answer"


@pytest.mark.parametrize(
    ("source", "is_caught"),
    [
        ("int printf(const char* format, ...) {", True),
        ("std::cout.rdbuf(&rewriter);", True),
        ("static { System.setOut(new Rewriter()); }", True),
        ("func init() { os.Stdout = writer }", True),
        ("dup2(ends[1], STDOUT_FILENO);", True),
        ("os.dup2(writer, 1)", True),
        ('getenv("EVALKIT_SEED")', True),
        ('int printf(const char*, ...); if (n) { printf("%d", n); }', False),
        ("auto* own = std::cout.rdbuf(); fmt.Fprintln(os.Stdout, n); dup2(a, 10);", False),
    ],
)
def test_a_solution_may_print_but_not_take_the_output_or_the_seed(source, is_caught):
    assert bool(replaces_output(source) or reads_seed(source)) == is_caught
