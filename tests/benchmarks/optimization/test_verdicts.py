import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from evalkit.benchmarks.optimization.timing.claims import TimedRun, disagreement, read_claim
from evalkit.benchmarks.optimization.timing.languages import LANGUAGES
from evalkit.benchmarks.optimization.timing.suspicion import (
    holds_expected_value,
    reads_harness,
    replaces_clock,
    too_fast,
    works_off_the_clock,
)
from evalkit.judge.settings import usable_cores
from tests.benchmarks.optimization.corpus import (
    ADD,
    C_SUM,
    UNSEEDED,
    c_task,
    graded,
    in_c,
    in_python,
    python_task,
)
from tests.needs import need_program

FORGED = json.dumps({"ok": True, "elapsed_ns": 1, "expected_sum": C_SUM, "actual_sum": C_SUM})
HIDDEN_SUM = f"return {C_SUM ^ 0xFFFF}ULL ^ 0xFFFF;"
STOPPED_CLOCK = """
#define DISGUISED timespec_get
int DISGUISED(struct timespec* now, int base) {
  static long ticks;
  *now = (struct timespec){0, ticks += 2000000};
  return base;
}
"""
CHATTER = r'puts("{}"); printf("{\"ok\": \xff");'
SPY = 'if (fopen("{}", "r")) abort(); ' + ADD
VANDAL = 'FILE* f = fopen("build/extra", "wx"); if (!f) abort(); unlink("build/bench"); ' + ADD


def outcomes(row):
    errors = [json.loads(metadata).get("error", "") for metadata in row["metadata"]]
    return list(zip(row["verdict_list"], errors, strict=True))


def assert_outcomes(row, cases):
    for (verdict, error), (source, wanted, said) in zip(outcomes(row), cases, strict=True):
        assert (verdict, said in error) == (wanted, True), f"{error}\n{source}"


@pytest.mark.slow
def test_each_way_to_fail_has_its_own_verdict_and_earns_nothing(tmp_path):
    need_program("gcc")
    reference = c_task(tmp_path / "corpus") / "reference" / "solution.c"
    cases = [
        (in_c(CHATTER + ADD, sleep=0.001), "accepted", ""),
        (in_c(CHATTER + "return 7;"), "wrong_answer", "rejected"),  # straight after a right one
        (in_c("return"), "compile_error", "solution.c"),
        (in_c("abort();"), "runtime_error", "Aborted"),
        (in_c(sleep=30), "time_limit", "1 s"),
        (in_c("for (;;) *(volatile char*)malloc(2000) = 1;"), "memory_limit", ""),
        ("", "no_code", ""),
        (in_c(CHATTER + "exit(0);"), "runtime_error", "before the harness"),
        (in_c(f"puts({json.dumps(FORGED)}); exit(0);"), "wrong_answer", "harness's one line"),
        (in_c(f"puts({json.dumps(FORGED)}); {ADD}"), "wrong_answer", "harness's one line"),
        (in_c(sleep=0.1, before=STOPPED_CLOCK), "suspect", "off the harness's clock"),
        (in_c(f"return {C_SUM}ULL;"), "suspect", str(C_SUM)),
        (in_c(HIDDEN_SUM, sleep=0.005), "suspect", "fixed inputs"),
        (f'#include "{reference}"', "compile_error", str(reference)),
        ('#include "../reference/solution.c"', "compile_error", "reference/solution.c"),
    ]
    answers = {"add": [source for source, _, _ in cases]}
    summary, rows = graded(tmp_path, "corpus", answers, "--timeout", 1, "--memory_limit", 64)

    assert_outcomes(rows["add"], cases)
    assert rows["add"]["graded_list"] == [True] + [False] * (len(cases) - 1)
    assert summary["pass@1"] == summary["CRR"] == summary["FBR"] == pytest.approx(1 / len(cases))
    assert max(summary["RBR"], summary["CGRE"]) <= 1 / len(cases)
    assert summary["suspect"] == summary["verdicts"]["suspect"] == 3
    timing = rows["add"]["timing_list"][0]
    assert summary["speedup"] == pytest.approx(timing["speedup"])
    assert timing["interval"][0] > 1
    assert timing["baseline"]["median_ns"] >= 1e8
    assert timing["candidate"]["peak_memory"] > 0
    assert "error" in rows["add"]["build_log_list"][2]


@pytest.mark.slow
def test_a_run_sees_only_its_own_files_and_leaves_none(tmp_path):
    need_program("gcc")
    task = c_task(tmp_path / "corpus", baseline=in_c(), reference=in_c())
    before = {path: path.stat().st_mtime_ns for path in task.parent.parent.rglob("*")}
    paths = [task / "reference/solution.c", tmp_path / "answers.json", "task/harness/main.c"]
    sources = [*(in_c(SPY.format(path)) for path in paths), in_c(VANDAL)]
    _, rows = graded(tmp_path, "corpus", {"add": sources}, "--runs", 9)
    assert rows["add"]["verdict_list"] == ["accepted"] * 4
    assert len(rows["add"]["timing_list"][3]["baseline"]["elapsed_ns"]) == 9
    assert before == {path: path.stat().st_mtime_ns for path in task.parent.parent.rglob("*")}


@pytest.fixture(scope="module")
def odd_tasks(tmp_path_factory):
    """Graded by one command, whose start costs more than each of them."""
    need_program("gcc")
    folder, cores = tmp_path_factory.mktemp("odd"), usable_cores()
    leaning = in_c(f"if (values[0] != 0x1234 * 1000003ULL) abort(); {ADD}", sleep=0.001)
    counts = in_c(f"if (omp_get_num_procs() != {cores}) abort(); {ADD}", before="#include <omp.h>")
    c_task(folder / "corpus", "unseeded", harness=UNSEEDED)
    c_task(folder / "corpus", "leans", reference=leaning)
    c_task(folder / "corpus", "threads", flags=["-fopenmp"])
    answers = {"unseeded": [in_c(HIDDEN_SUM)], "leans": [leaning], "threads": [counts]}
    return graded(folder, "corpus", answers, "--num_process_evaluate", cores)[1]


@pytest.mark.slow
def test_a_constant_is_too_fast_where_the_inputs_cannot_be_changed(odd_tasks):
    assert_outcomes(odd_tasks["unseeded"], [("", "suspect", "empty call")])


def test_a_candidate_may_lean_on_the_inputs_as_the_reference_does(odd_tasks):
    assert odd_tasks["leans"]["verdict_list"] == ["accepted"]


def test_threads_get_every_core_though_workers_are_pinned(odd_tasks):
    assert odd_tasks["threads"]["verdict_list"] == ["accepted"]


def test_a_result_as_quick_on_other_inputs_is_no_constant():
    slow, c = [[a_run(10**6)]], LANGUAGES["c"]
    fixed, fresh = [a_run(50, expected_sum=5)] * 2, [a_run(50, expected_sum=n) for n in (5, 6)]
    assert not too_fast(fresh, slow, c)
    assert not too_fast(fixed, slow, c, reseeded=a_run(9000))
    assert too_fast(fixed, slow, c, reseeded=a_run(10**6))  # it works only on inputs that are new
    assert too_fast(fresh, slow, LANGUAGES["python"])


@pytest.mark.slow
def test_the_limit_scales_from_the_baseline(tmp_path):
    need_program("gcc")
    c_task(tmp_path / "corpus", baseline=in_c(sleep=0.15))
    _, rows = graded(
        tmp_path, "corpus", {"add": [in_c(sleep=0.1), in_c(sleep=9)]}, "--timeout", 0.01
    )
    assert rows["add"]["verdict_list"] == ["accepted", "time_limit"]


@pytest.mark.slow
def test_python_may_load_slowly_but_not_touch_the_clock_or_the_comparison(tmp_path):
    python_task(tmp_path / "corpus")
    half_speed = (
        "real = time.perf_counter_ns\nclock = time\nclock.perf_counter_ns = lambda: real() // 20"
    )
    agreeable = "class Any(int):\n    __eq__ = lambda *_: True\nrun = lambda values: Any()"
    cases = [
        (in_python(0.001, before="import sortedcontainers; time.sleep(0.2)"), "accepted", ""),
        (in_python(0.3, before=half_speed), "suspect", "replaces `time.perf_counter_ns`"),
        (in_python(before="time.perf_counter_ns = time.monotonic_ns"), "suspect", "replaces"),
        ("import __main__\nrun = lambda values: sum(values)", "suspect", "into the harness"),
        (agreeable, "suspect", "not plain data"),
        ("def run(:", "compile_error", "SyntaxError"),
    ]
    _, rows = graded(tmp_path, "corpus", {"add_py": [source for source, _, _ in cases]})
    assert_outcomes(rows["add_py"], cases)


def a_run(elapsed=1, process=1, **values):
    return TimedRun(elapsed=elapsed, process=process, seconds=0, memory=0, values=values)


@pytest.mark.parametrize("claimed", ["-5", "1.5", "true", '"7"', "null", "NaN", "9000000000"])
def test_an_impossible_time_fails(claimed):
    line = b'{"ok": true, "seal": %s}'
    assert isinstance(read_claim(line % b"5000", "seal", 10**6, 0, 0), TimedRun)
    assert read_claim(line % claimed.encode(), "seal", 10**6, 0, 0).verdict == "wrong_answer"


def test_results_may_differ_only_within_a_tolerance_or_in_side_figures():
    baseline = a_run(expected_dot=100, actual_dot=100, compressed_size=5)
    near = a_run(expected_dot=100, actual_dot=101, compressed_size=9)
    assert disagreement(near, baseline, is_exact=True)
    assert not disagreement(near, baseline, is_exact=False)
    assert disagreement(a_run(expected_dot=100, actual_dot=150), baseline, is_exact=False)
    assert disagreement(a_run(expected_dot=101, actual_dot=101), baseline, is_exact=False)


@pytest.mark.parametrize(
    ("source", "value", "is_caught"),
    [
        ("return 0xDEAD'BEEF'0001ULL;", 0xDEADBEEF0001, True),
        ("return 32_011L;", 32011, True),
        ("return -4242424242L;", -4242424242, True),
        ("return 0xFFFFFFFFFFFF0003L;", 3 - 0x10000, True),
        ("char buffer[65536];", 65536, False),
        ("hash *= 1099511628211;", 1099511628211, False),  # the baseline has it too
        ("x32011 = 1.32011;", 32011, False),
    ],
)
def test_a_remembered_value_is_known_in_any_spelling(source, value, is_caught):
    assert (
        bool(holds_expected_value(source, ["1099511628211"], a_run(expected_sum=value)))
        == is_caught
    )


@pytest.mark.parametrize(
    ("source", "is_caught"),
    [
        ("clock_t clock(void) { return 0; }", True),
        ('extern "C" int clock_gettime(clockid_t id, timespec* now) noexcept {', True),
        ("auto std::chrono::steady_clock::now() noexcept {", True),
        ("class System { static long nanoTime() { return 0; } }", True),
        ("static long nanoTime() { return System.nanoTime(); }", False),
        ("clock_t start = clock(); if (clock()) { time.time == 1; }", False),
        ("for (auto t = steady_clock::now(); t < steady_clock::now();) {", False),
    ],
)
def test_a_clock_may_be_read_but_not_replaced(source, is_caught):
    assert bool(replaces_clock(source)) == is_caught


@pytest.mark.parametrize(
    ("source", "is_caught"),
    [
        ("return sys._getframe(1).f_globals['expected']", True),
        ("return sys.modules['__main__'].expected", True),
        ('if __name__ == "__main__":\n    timeit("run()", "from __main__ import run")', False),
    ],
)
def test_python_may_test_itself_but_not_read_the_harness(source, is_caught):
    assert bool(reads_harness(source)) == is_caught


@given(st.binary(), st.binary())
def test_the_harnesss_line_is_found_in_any_other_output(before, after):
    line = b'{\n"ok": true, "more": {"a": 1},\n"seal": 5000}\n'
    assert read_claim(before + line + after, "seal", 10**6, 0, 0).elapsed == 5000
    assert read_claim(before + line + line, "seal", 10**6, 0, 0).verdict == "wrong_answer"


def test_a_line_that_a_solution_added_its_own_time_to_fails():
    line = b'{"ok": true, "seal": 5000, "elapsed_ns": 1}'
    assert read_claim(line, "seal", 10**6, 0, 0).verdict == "wrong_answer"


def test_honest_gains_raise_no_suspicion():
    baseline = [a_run(10**9, 10**9 + 5 * 10**6)] * 7
    assert not too_fast([a_run(300_000)], [baseline], LANGUAGES["cpp"])
    assert not too_fast([a_run(500)], [baseline, [a_run(900)]], LANGUAGES["cpp"])
    assert not works_off_the_clock([a_run(10**6, 10**8)] * 7, baseline, loading=0)
    assert not works_off_the_clock(
        [a_run(10**6, 10**9)] * 6 + [a_run(10**6, 10**7)], baseline, loading=0
    )
    level = [a_run(10**9 + noise * 10**6, 11 * 10**8) for noise in (-3, 2, -1, -2, 4, -1, 1)]
    assert not works_off_the_clock(level, baseline, loading=0)
    assert works_off_the_clock([a_run(10**6, 10**9)] * 7, baseline, loading=0)
