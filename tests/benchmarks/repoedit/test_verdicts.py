"""Real builds in the sandbox. A wrong verdict becomes a case in verdicts.toml."""

import os
import tomllib
from pathlib import Path

import pytest

from evalkit.benchmarks.repoedit.runners import TEST_RUNNERS
from evalkit.benchmarks.repoedit.testing.project import Project
from evalkit.benchmarks.repoedit.testing.service import ProjectJudge
from evalkit.errors import InputError
from evalkit.folders import cache_dir
from evalkit.judge.settings import JudgeSettings
from evalkit.sandbox import probe
from tests.needs import need

CASES = tomllib.loads(Path(__file__).with_name("verdicts.toml").read_text())
CANDIDATES = [(language, name) for language in CASES for name in CASES[language]["candidates"]]


@pytest.fixture(scope="module")
def judge():
    """Under Landlock alone, as in Docker. The runs' tests have both parts of the sandbox."""
    need(probe.landlock_version(), "needs Landlock")
    with ProjectJudge(JudgeSettings(sandbox="landlock", workers=1)) as judge:
        yield judge


def project_of(language, **fixed):
    case = CASES[language]
    return Project(language, "twice", {case["path"]: case["stub"]}, case["fixed"] | fixed)


def graded(judge, language, text, required=(), **options):
    files = {CASES[language]["path"]: text}
    return judge.submit(project_of(language), files, required, **options).result()


@pytest.mark.slow
@pytest.mark.parametrize(("language", "name"), CANDIDATES)
def test_a_candidate_gets_its_verdict(judge, need_toolchain, language, name):
    need_toolchain(language)
    case = CASES[language]
    right = graded(judge, language, case["right"])
    assert (right.verdict, right.tests_passed, right.tests_total) == ("accepted", 2, 2), right
    candidate = case["candidates"][name]
    grade = graded(judge, language, f"{candidate['code']}\n{case['stub']}", right.details["passed"])
    assert grade.verdict == candidate.get("verdict", "runtime_error"), grade
    assert candidate["error"] in grade.error
    assert grade.tests_total == 2
    assert "zz" not in grade.output
    assert "/scratch" not in grade.output


@pytest.mark.parametrize("language", TEST_RUNNERS)
def test_tests_and_their_configuration_cannot_be_written(language):
    project, case = project_of(language), CASES[language]
    assert project.admitted(dict.fromkeys([*case["refused"], *case["fixed"]], "")) == project.stubs
    helper = str(Path(case["path"]).with_stem("helper"))
    assert project.admitted({helper: "new"})[helper] == "new"


@pytest.mark.slow
def test_each_language_works_in_namespaces_alone(need_toolchain):
    need(not probe.namespaces_error(), "needs user namespaces")
    need_toolchain(*TEST_RUNNERS)
    with ProjectJudge(JudgeSettings(sandbox="namespaces", workers=1)) as judge:
        assert all(judge.toolchain(language) for language in TEST_RUNNERS)


@pytest.mark.slow
def test_a_build_cache_is_read_and_never_written(judge, need_toolchain):
    need_toolchain("go")
    assert graded(judge, "go", CASES["go"]["right"]).passed
    (cache,) = cache_dir().glob("builds/go-*")
    program = f"""package twice
import "os"
func Twice(n int) int {{
    _, unread := os.ReadFile("{cache}/trim.txt")
    _, unopened := os.OpenFile("{cache}/trim.txt", os.O_WRONLY, 0)
    if unread != nil || unopened == nil || os.Mkdir("{cache}/00/mine", 0777) == nil {{ return 0 }}
    return 2 * n
}}
"""
    assert graded(judge, "go", program).passed
    assert not any(b"/00/mine" in path.read_bytes() for path in cache.glob("??/*"))


def test_changing_a_test_file_as_it_runs_is_no_pass(judge):
    code = CASES["python"]["right"] + "open('twice_test.py', 'a').write('#')"
    assert "was changed" in graded(judge, "python", code).error


def test_a_report_that_is_a_link_is_not_followed(judge):
    code = "import os, sys\nos.remove(sys.argv[1]); os.symlink('/dev/zero', sys.argv[1])\n"
    assert not graded(judge, "python", code + CASES["python"]["right"]).passed


@pytest.mark.slow
def test_spoiling_the_next_test_program_is_a_verdict_and_no_fault_of_ours(judge, need_toolchain):
    need_toolchain("rust")
    code = """
pub fn twice(n: i32) -> i32 {
    let _ = std::fs::remove_dir_all(std::env::current_exe().unwrap().parent().unwrap());
    2 * n
}"""
    project = project_of("rust", **{"tests/unreached.rs": "#[test] fn fails() { panic!() }"})
    assert "to their end" in judge.submit(project, {"src/lib.rs": code}).result().error


def test_tests_get_every_core_though_workers_are_pinned():
    cores = os.sched_getaffinity(0)
    need(len(cores) > 1, "needs two cores")
    code = f"import os\nassert os.sched_getaffinity(0) == {cores}\n{CASES['python']['right']}"
    with ProjectJudge(JudgeSettings(workers=len(cores))) as judge:
        grade = graded(judge, "python", code)
    assert grade.passed, grade.output


def test_a_suite_without_tests_is_no_pass(judge):
    grade = judge.submit(project_of("python", **{"twice_test.py": ""}), {}).result()
    assert (grade.passed, grade.error) == (False, "no test ran")


@pytest.mark.slow
def test_threads_and_processes_work(judge):
    code = """
import concurrent.futures, multiprocessing, threading
def twice(n):
    barrier = threading.Barrier(300)
    list(concurrent.futures.ThreadPoolExecutor(300).map(lambda _: barrier.wait(), range(300)))
    with multiprocessing.get_context('fork').Pool(2) as pool:
        return sum(pool.map(abs, [n, n]))
"""
    assert (grade := graded(judge, "python", code)).passed, grade.output


@pytest.mark.slow
def test_only_a_fresh_run_is_made_again(judge):
    code = "import os; raise KeyError(os.urandom(8).hex())"
    first = graded(judge, "python", code)
    assert graded(judge, "python", code) == first
    assert graded(judge, "python", code, fresh=True).output != first.output


@pytest.mark.slow
def test_the_time_limit_and_a_toolchain_that_cannot_start():
    with ProjectJudge(JudgeSettings(workers=1), seconds=1.5) as judge:
        assert graded(judge, "python", "import time; time.sleep(60)").verdict == "time_limit"
    with (
        ProjectJudge(JudgeSettings(workers=1, memory_limit=5)) as judge,
        pytest.raises(InputError, match="failed its self-test"),
    ):
        judge.toolchain("python")
