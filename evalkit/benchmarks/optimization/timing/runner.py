"""Builds and runs solutions in the sandbox. Each has the scratch folder to itself, at the same
paths as every other, and nothing stays there from one command to the next.
"""

import os
import secrets
import stat
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path, PurePosixPath

from evalkit.benchmarks.optimization.timing import guard
from evalkit.benchmarks.optimization.timing.claims import (
    RunFailure,
    TimedRun,
    harness_line,
    read_claim,
    rejection,
)
from evalkit.benchmarks.optimization.timing.languages import LANGUAGES
from evalkit.benchmarks.optimization.timing.machine import on_every_core
from evalkit.benchmarks.optimization.timing.recipe import (
    BUILD,
    PLACES,
    SEED_VARIABLE,
    TIME_KEY,
    VARIANT,
    Built,
    Command,
    Recipe,
    expand,
)
from evalkit.benchmarks.optimization.timing.tools import find_tools
from evalkit.judge.build import ToolchainSandbox, crash_message
from evalkit.judge.guest import cheating, wildcards
from evalkit.judge.verdict import Verdict, breach_verdict, clip
from evalkit.judge.work import WorkerContext
from evalkit.languages import is_out_of_memory
from evalkit.sandbox.policy import MB, Limits
from evalkit.sandbox.process import Exit
from evalkit.sandbox.server import Completed, Place

_BUILD_LIMITS = Limits(seconds=300, memory=4096 * MB, output=1024 * MB)
_STACK = 8 * MB  # the usual size: glibc does not reuse much larger ones, so threads start slowly
_LOG_KEPT = 8000  # characters
_THREADS_A_CORE = 4  # a JVM starts several for each

_PARSE = """
import sys
sys.tracebacklimit = 0
compile(open(sys.argv[1], 'rb').read(), sys.argv[1], 'exec')
"""
_LOAD = "import json, runpy, sys; sys.argv[1:] and runpy.run_path(sys.argv[1])"
_GUARDED = "guarded"  # the folder of a Python solution, whose usual place the guard takes


class TimedRunner:
    """It lasts as long as its worker.

    If it is `timed`, the sandbox does not intercept thread creation, because the delay would count
    toward the measured time. Use that only for programs that have passed on an untimed runner.
    """

    def __init__(
        self,
        language: str,
        names: tuple[str, ...],
        python: str | None,
        memory: int,
        timed: bool,
        worker: WorkerContext,
    ) -> None:
        folder = worker.new_folder()
        self._language = LANGUAGES[language]
        self._memory = memory
        self._variables = {} if timed or language != "python" else {guard.WATCH: "1"}
        toolchain = find_tools(language, names, python, memory, folder)
        self.version = toolchain.version
        with on_every_core(worker) as self._cores:
            self._sandbox = ToolchainSandbox(toolchain, worker, folder, gates_threads=not timed)

    def build(self, recipe: Recipe, source: str) -> tuple[Built | RunFailure, str]:
        """With the compiler's log."""
        seal = "t" + secrets.token_hex(8)[: len(TIME_KEY) - 1]
        sealed = recipe.sealed(seal)
        files = {**(sealed or recipe).files, f"{VARIANT}/{recipe.solution}": _encode(source)}
        for path in recipe.copied:
            files[f"{BUILD}/{PurePosixPath(path).name}"] = files[path]
        command = recipe.build
        if not command and recipe.language == "python":
            command = Command(("python3", "-c", _PARSE, f"{VARIANT}/{recipe.solution}"))
        if command and (absent := command.absent_program(files)):
            return RunFailure(Verdict.COMPILE_ERROR, f"there is no {absent} to build with"), ""
        log = ""
        with self._holding(files):
            if command:
                argv, environment = self._expand(command)
                sources = (text.decode(errors="replace") for text in files.values())
                done = self._sandbox.execute(argv, _BUILD_LIMITS, ".", environment, sources)
                log = self._without_paths(done.text)[:_LOG_KEPT]
                if not done.exit.succeeded:
                    error = done.build_error(self._sandbox.scratch)[:1000]
                    return _failure(Verdict.COMPILE_ERROR, error, done.exit), log
            made = dict(self._made(but=files)) if recipe.build else files
        if recipe.language == "python" and not recipe.build:
            made = _with_guard(made, recipe.solution)
        if absent := recipe.run.absent_program(made):
            return RunFailure(Verdict.COMPILE_ERROR, f"the build made no {absent} to run"), log
        return Built(made, seal if sealed else TIME_KEY), log

    def run(self, recipe: Recipe, built: Built, seed: int, seconds: float) -> TimedRun | RunFailure:
        """Threads may use `seconds` on each core, where the task is about them."""
        limits = Limits(
            seconds=seconds * (self._cores if recipe.is_threaded else 1),
            memory=self._memory,
            tasks=Limits.tasks + _THREADS_A_CORE * self._cores,
            stack=_STACK,
        )
        variables = self._variables | {SEED_VARIABLE: str(seed)}
        done, process = self._timed(built.files, recipe.run, limits, **variables)
        ended = done.exit
        if ended.succeeded:
            return read_claim(done.stdout, built.seal, process, ended.seconds, ended.memory)
        if ended.breach:
            verdict, error = breach_verdict(ended.breach)
            if verdict is Verdict.TIME_LIMIT:
                error = f"it passed its limit of {limits.seconds:.3g} s"
            return _failure(verdict, error, ended)
        if (line := harness_line(done.stdout, built.seal)) and line.get("ok") is False:
            return rejection(line)
        stderr = self._without_paths(done.stderr.decode(errors="replace"))
        if (last := stderr.rpartition("\n")[2]).startswith(guard.FINDING):
            return RunFailure(Verdict.SUSPECT, clip(last.removeprefix(guard.FINDING)))
        is_full = is_out_of_memory(self._language, stderr)
        verdict = Verdict.MEMORY_LIMIT if is_full else Verdict.RUNTIME_ERROR
        return _failure(verdict, crash_message(ended, clip(stderr)), ended)

    def load_time(self, recipe: Recipe, built: Built, seconds: float) -> int:
        """Nanoseconds that a Python solution's imports and tables take, with no harness about."""
        if (path := f"{_GUARDED}/{recipe.solution}") not in built.files:
            return 0

        def timed(*arguments: str) -> int:
            command = Command(("python3", "-c", _LOAD, *arguments))
            return self._timed({path: built.files[path]}, command, Limits(seconds, self._memory))[1]

        loading, idle = zip(*((timed(path), timed()) for _ in range(3)), strict=True)
        return max(0, int(min(loading) - min(idle)))

    def _timed(
        self, files: Mapping[str, bytes], command: Command, limits: Limits, **variables: str
    ) -> tuple[Completed, int]:
        argv, environment = self._expand(command)
        argv, place = self._sandbox.toolchain.command(argv), Place(".", environment | variables)
        with self._holding(files):
            started = time.perf_counter_ns()
            done = self._sandbox.server.run(argv, limits, place=place)
            return done, time.perf_counter_ns() - started

    @contextmanager
    def _holding(self, files: Mapping[str, bytes]) -> Iterator[None]:
        try:
            (self._sandbox.scratch / BUILD).mkdir()
            self._sandbox.write(files)
            for name in files:
                (self._sandbox.scratch / name).chmod(0o700)
            yield
        finally:
            self._sandbox.clear()

    def _made(self, but: Mapping[str, bytes]) -> Iterator[tuple[str, bytes]]:
        """A build may have left links to anywhere, so none is followed."""
        root = self._sandbox.scratch
        for folder, _, names in () if (root / BUILD).is_symlink() else os.walk(root / BUILD):
            for path in (root / folder / name for name in names):
                name = str(path.relative_to(root))
                if name not in but and stat.S_ISREG(path.lstat().st_mode):
                    yield name, path.read_bytes()

    def _expand(self, command: Command) -> tuple[list[str], dict[str, str]]:
        """Its words and its environment, in which the toolchain's variables override the task's."""
        places = {name: str(self._sandbox.scratch / path) for name, path in PLACES.items()}
        argv = [expand(word, places) for word in command.argv]
        own = {name: expand(value, places) for name, value in command.environment}
        return argv, own | self._sandbox.toolchain.environment

    def _without_paths(self, text: str) -> str:
        return text.replace(f"{self._sandbox.scratch}/", "").strip()


def _with_guard(files: Mapping[str, bytes], solution: str) -> dict[str, bytes]:
    """The harness finds a loader where it looks for the solution, or for a copy of it."""
    own, source = f"{_GUARDED}/{solution}", files[f"{VARIANT}/{solution}"]
    tools = (Path(str(module.__file__)) for module in (guard, cheating, wildcards))
    call = f"run_path('guard/guard.py')['load'](globals(), {own!r})"
    places = files.keys() & {f"{VARIANT}/{solution}", f"{BUILD}/{solution}"}
    return {
        **files,
        **dict.fromkeys(places, f"from runpy import run_path\n{call}\n".encode()),
        **{f"guard/{tool.name}": tool.read_bytes() for tool in tools},
        own: source,
    }


def _failure(verdict: Verdict, error: str, ended: Exit) -> RunFailure:
    starved = ended.breach == "wall"
    return RunFailure(verdict, error, cut_short=True, starved=starved, killed=ended.was_killed)


def _encode(source: str) -> bytes:
    return source.encode(errors="replace") + b"\n"
