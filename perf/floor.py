"""The least time in which a run's programs could be graded: floor.py PROBLEMS JOURNAL WORKERS

That is their own CPU time and a bare fork for each process, divided among the workers. Each
distinct program runs the tests that it reached in the journal, with no sandbox and no comparison.
A test that broke a limit is not run again: it counts for the time that it was charged.
"""

import ast
import json
import marshal
import os
import pickle
import resource
import subprocess
import sys
from contextlib import suppress

_AT_A_LIMIT = ("time_limit", "memory_limit", "output_limit")


def shape(program: str) -> str:
    with suppress(SyntaxError, ValueError):
        return ast.dump(ast.parse(program))
    return program


def plan(dataset: str, journal: str) -> tuple[list[bytes], float]:
    """A job for each problem, and the seconds of the tests that broke a limit."""
    from evalkit import load_problems

    suites = {problem.id: problem.suite for problem in load_problems(dataset)}
    programs, grades = {}, {}
    with open(journal) as lines:
        for record in map(json.loads, lines):
            if record["type"] == "reply":
                programs[record["task"], record["sample"]] = record["reply"]["answer"]
            elif record["type"] == "verdict":
                program = programs[record["task"], record["sample"]]
                grades.setdefault(record["task"], {})[shape(program)] = program, record["grade"]
    jobs, charged = [], 0.0
    for task, distinct in grades.items():
        suite, reached = suites[task], []
        for program, grade in distinct.values():
            if grade["verdict"] in _AT_A_LIMIT:
                charged += grade["slowest"]
            ran_to_its_end = grade["verdict"] in ("wrong_answer", "runtime_error")
            reached.append((program, grade["tests_passed"] + ran_to_its_end))
        inputs = [
            marshal.dumps(suite.arguments(case), 2) if suite.function else case.input + b"\n"
            for case in suite.cases.load()[: max(count for _, count in reached)]
        ]
        jobs.append(marshal.dumps((suite.function, inputs, reached)))
    return jobs, charged


def run_jobs() -> None:
    """In an interpreter as small as a fork server, with the same settings."""
    from evalkit.judge.guest import contest, fast_names, warmup

    contest.prepare(os.devnull)
    module = warmup.module_with_implicit_imports("solution")
    resource.setrlimit(resource.RLIMIT_STACK, (512 << 20, -1))
    sys.setrecursionlimit(550_000)
    given, nowhere = os.memfd_create("input"), os.open(os.devnull, os.O_WRONLY)

    def in_a_fork(run) -> None:
        if os.fork():
            os.wait()
            return
        try:
            for descriptor, target in ((given, 0), (nowhere, 1), (nowhere, 2)):
                os.dup2(descriptor, target)
            run()
        finally:
            os._exit(0)

    def call() -> None:
        exec(program, vars(module))
        for arguments in inputs[:count]:
            getattr(module.Solution(), function)(*marshal.loads(arguments))

    with open(os.dup(0), "rb") as jobs, suppress(EOFError):
        while True:
            function, inputs, reached = marshal.loads(pickle.load(jobs))
            for program, count in reached:
                if function or not count:
                    in_a_fork(call if count else int)
                    continue
                code = fast_names.as_function_body(program.encode(), compile(program, "", "exec"))
                for text in inputs[:count]:
                    os.ftruncate(given, os.pwrite(given, text, 0))
                    os.lseek(given, 0, os.SEEK_SET)
                    in_a_fork(type(call)(code, {"__name__": "__main__"}))
    print(sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]))


def main(dataset: str, journal: str, workers: str) -> None:
    """The runners work at the same time, since cores that are busy together are slower."""
    jobs, seconds = plan(dataset, journal)
    runners = []
    for number in range(int(workers)):
        with open(os.memfd_create("jobs"), "w+b") as share:
            share.writelines(map(pickle.dumps, jobs[number :: int(workers)]))
            share.seek(0)
            command = [sys.executable, "-m", "perf.floor", "--run"]
            runners.append(subprocess.Popen(command, stdin=share, stdout=subprocess.PIPE))
    seconds += sum(float(runner.communicate()[0]) for runner in runners)
    print(seconds / int(workers))


if __name__ == "__main__":
    if sys.argv[1] == "--run":
        sys.path.append("--run")  # where a fork server has evalkit's folder
        run_jobs()
    else:
        main(*sys.argv[1:])
