"""Work that nobody waits for stops, and no sample holds a worker or waits for one without end."""

import pytest

from evalkit import Problem
from evalkit.judge.service import JudgeService
from evalkit.judge.settings import JudgeSettings
from tests.judge.test_pool import ONCE, SLEEPER, is_gone, own_judge, sleeping, wait_until
from tests.rows import ADD

pytestmark = pytest.mark.slow

SLOW = "import time\ndef f(x): return time.sleep(x) or 1"
SECONDS = [0, 0.4, 0.4, 0.4, 0, 0]


@pytest.fixture(scope="module")
def service():
    with JudgeService(JudgeSettings(workers=1, timeout=600, verdict_cache=False)) as service:
        yield service


def test_cancelling_stops_running_and_waiting_work():
    with own_judge(timeout=600) as (judge, line):
        running = judge._submit(ONCE, SLEEPER.format(500), False)
        program = wait_until(lambda: sleeping(line))[-1]
        waiting = judge._submit(ONCE, SLEEPER.format(501), False)
        assert waiting.cancel() and running.cancel()
        wait_until(lambda: is_gone(program))
        assert judge._submit(ONCE, ADD, False).result(60).passed


def test_cancelled_work_can_be_asked_for_again(service):
    program = SLEEPER.format(0.3)
    service.submit(program, ONCE.suite).cancel()
    assert service.submit(program, ONCE.suite).result(60).passed


@pytest.mark.parametrize("all_tests", [False, True])
@pytest.mark.parametrize(
    "problem",
    [
        Problem.from_tests([(str(each), "1") for each in SECONDS], function="f"),
        Problem.from_asserts([f"assert f({each}) == 1" for each in SECONDS]),
    ],
    ids=["data", "code"],
)
def test_tests_past_the_total_time_count_as_failed(service, problem, all_tests):
    grade = service.submit(SLOW, problem.suite, all_tests, total_timeout=0.55).result()
    assert (grade.verdict, grade.tests_total) == ("time_limit", 6)
    assert grade.tests_passed == grade.failed_test in (2, 3)  # a busy machine charges sleep less
    assert "all of its tests together" in grade.error


def test_the_total_time_holds_for_tests_in_the_programs_process(service):
    test = "def test_{}(monkeypatch): assert f(0.4) == 1\n"
    problem = Problem.from_pytest("".join(map(test.format, range(6))))
    assert not problem.suite.code_tests
    grade = service.submit(SLOW, problem.suite, True, total_timeout=1).result()
    assert grade.verdict == "time_limit" and grade.tests_passed < 5


def test_the_total_time_also_caps_one_test(service):
    future = service.submit("while True: pass", ONCE.suite, total_timeout=0.2)
    assert future.result(60).verdict == "time_limit"
