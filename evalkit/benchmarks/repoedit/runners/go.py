"""Go, with its testing package."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from typing import ClassVar

from evalkit.benchmarks.repoedit.testing.runner import Outcome, State, TestRunner
from evalkit.benchmarks.repoedit.testing.source_rules import ALWAYS_TRUE, SourceRule
from evalkit.benchmarks.repoedit.testing.workspace import Workspace

_STATES: dict[str, State] = {"PASS": "passed", "FAIL": "failed", "SKIP": "skipped"}


class Go(TestRunner):
    name = "go"
    suites = r".*_test\.go"
    reserved = r"(.*/)?(go\.(mod|sum|work)|vendor/.*)"
    sources = r".*\.go"
    sources_in_words = "a .go file"
    manifest = "go.mod"
    sentinel = "func Test_SENTINEL(t *testing.T) {}\n"
    lacking = r"(cannot find module providing|no required module provides) package \S+"
    noise = r"^ *(=== [A-Z]+|--- PASS:) .*\n| \(\d+\.\d+s\)| \+0x[0-9a-f]+$"
    trial: ClassVar = {
        "trial_test.go": 'package trial\nimport "testing"\n'
        "func TestA(t *testing.T) {}\nfunc TestB(t *testing.T) { t.Fail() }\n"
    }
    source_rules = (
        SourceRule(r"\) Is\([^{]*" + ALWAYS_TRUE, "it has an error that matches any other"),
        SourceRule(r"//go:embed .*(_test|\*)", "it embeds the tests", True),
    )

    def sentinel_for(self, suite: str) -> str:
        """A file of cases alone does not import the package, and one with tags may be left out."""
        is_tagged = re.search(r"^//(go:| \+)build ", suite, re.MULTILINE)
        return self.sentinel if re.search(r"\*testing\.[TMBF]\b", suite) and not is_tagged else ""

    def test(self, workspace: Workspace) -> Iterator[Outcome]:
        if not workspace.files.get("go.mod", "").strip():
            (workspace.root / "go.mod").write_text(f"module {workspace.name}\n\ngo 1.21\n")
        folders = sorted({posixpath.dirname(suite) for suite in workspace.suites})
        programs = {
            folder: workspace.build_folder / f"{n}.test" for n, folder in enumerate(folders)
        }
        for folder, program in programs.items():
            # A plain `go test` leaves the symbols out too, which halves the linker's work.
            build = ("go", "test", "-c", "-ldflags=-s -w", f"-o={program}", f"./{folder}")
            if not workspace.attempt(*build, GODEBUG=""):  # with the index of packages
                workspace.build(*build)
        workspace.make_runnable(list(programs.values()))
        for folder, program in programs.items():
            output = workspace.test(program, "-test.v", "-test.paniconexit0", folder=folder or ".")
            for state, name in re.findall(r"--- (PASS|FAIL|SKIP): (\w+) \(", output):
                yield posixpath.join(folder, name), _STATES[state]

    def lint(self, workspace: Workspace, paths: Sequence[str]) -> str:
        gofmt = f"{workspace.sandbox.toolchain.environment['GOROOT']}/bin/gofmt"
        said = workspace.check(gofmt, "-l", *paths)
        return "".join(re.findall(r"^\S+:\d+:\d+: .*\n", said, re.MULTILINE))
