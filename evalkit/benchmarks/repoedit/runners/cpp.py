"""C++, with g++ and Catch 2. The commands are those that Exercism's CMakeLists.txt comes to."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import ClassVar

from evalkit.benchmarks.repoedit.testing.runner import Outcome, TestRunner, reported
from evalkit.benchmarks.repoedit.testing.source_rules import ALWAYS_TRUE, SourceRule
from evalkit.benchmarks.repoedit.testing.workspace import Workspace
from evalkit.benchmarks.repoedit.testing.wrong_expectations import EqualitySyntax
from evalkit.jsonfile import write_atomically
from evalkit.judge.suite import digest_of
from evalkit.judge.toolchain import Toolchain, build_cache, filling, installed

_FLAGS = "-Wall -Wextra -Wpedantic -Werror -fmax-errors=20 -DEXERCISM_RUN_ALL_TESTS -pipe -pthread"
# g++ cannot parse without checking types too, so its parser's errors are picked out.
_SYNTAX_ERROR = r"error: (?:expected |stray |missing terminating|unterminated |invalid preproc)"
_MAIN = """
#define CATCH_CONFIG_MAIN
#include "catch.hpp"
struct Recorder : Catch::TestEventListenerBase {
    using TestEventListenerBase::TestEventListenerBase;
    std::ofstream report{std::getenv("REPORT")};
    void testCaseEnded(Catch::TestCaseStats const& test) override {
        report << (test.totals.assertions.allOk() ? "passed " : "failed ")
               << test.testInfo.name << std::endl;
    }
};
CATCH_REGISTER_LISTENER(Recorder)
"""


class Cpp(TestRunner):
    name = "cpp"
    suites = r".*_test\.cpp"
    reserved = r"(.*/)?(CMakeLists\.txt|Makefile|catch\.hpp|tests-main\.cpp)"
    sources = r".*\.(cpp|h|hpp)"
    sources_in_words = "a .cpp, .h or .hpp file"
    sentinel = """
TEST_CASE("SENTINEL") {
    int checked = 0;
    REQUIRE(++checked == 1);
    CHECK(++checked == 2);
    if (checked != 2) throw checked;
}
"""
    lacking = r"fatal error: (boost|gtest)/\S+ No such file"
    noise = r"^(~{20,}|-{20,}|\.{20,}|={20,}|.* is a Catch v.*|Run with -\? for options)\n"
    trial: ClassVar = {
        "trial_test.cpp": '#include "catch.hpp"\n'
        'TEST_CASE("a") { CHECK(1 == 1); }\nTEST_CASE("b") { CHECK(1 == 2); }\n'
    }
    source_rules = (
        SourceRule(
            r"operator\s*==\s*\(\s*(?:const )?(?:\w+::)*(?P<type>\w+)[^{;]*" + ALWAYS_TRUE,
            "every {type} is equal",
        ),
        SourceRule(
            r"#\s*(undef\s+(REQUIRE|CHECK_(THROWS|THAT|FALSE|NOTHROW))"
            r"|(undef|define)\s+(INTERNAL_CATCH|Approx\b|Catch\b))|\bcompare(Not)?Equal\b(?=\s*<)",
            "it replaces Catch's assertions",
        ),
        SourceRule(r"(#\s*(include|embed)|\.incbin)\b.*_test\.cpp", "it includes the tests", True),
    )
    equality = EqualitySyntax(
        r"\boperator\s*(==|<=>)|\bcompareEqual\b", r"\bTEST_CASE\b", r"\b(REQUIRE|CHECK)\s*\(", "=="
    )

    def find(self) -> Toolchain:
        compiler = super().find()
        places = (installed() / "catch2" / "include" / "catch2", Path("/usr/include/catch2"))
        if not (header := next((p for p in places if (p / "catch.hpp").exists()), None)):
            raise self.missing("Catch 2")
        catch = re.search(r"Catch v[\d.]+|$", (header / "catch.hpp").read_text(errors="replace"))
        boost = ", Boost" * Path("/usr/include/boost/date_time").is_dir()
        cache = build_cache("catch", compiler.version, _MAIN)
        return replace(
            compiler,
            version=f"{compiler.version}, {catch and catch[0]}{boost}",
            readable=(*compiler.readable, header, cache),
            libraries={"header": header, "built": cache},
        )

    def sentinel_for(self, suite: str) -> str:
        return self.sentinel if "catch.hpp" in suite else ""

    def test(self, workspace: Workspace) -> Iterable[Outcome]:
        program, report = workspace.build_folder / "tests", workspace.build_folder / "report"
        asked = re.search(r"CXX_STANDARD (\d+)", workspace.files.get("CMakeLists.txt", ""))
        workspace.build(
            *("g++", f"-std=c++{asked[1] if asked else 20}", *_FLAGS.split()),
            *("-isystem", str(workspace.sandbox.toolchain.libraries["header"]), f"-o{program}"),
            *(*_units(workspace), str(_main(workspace))),
        )
        workspace.make_runnable([program])
        workspace.test(program, REPORT=str(report))
        return reported(workspace.read(report))

    def lint(self, workspace: Workspace, paths: Sequence[str]) -> str:
        """Only the first error, since an unknown name makes the parser stumble after it."""
        command = ("g++", "-std=c++20", "-fsyntax-only", "-w", "-fmax-errors=1", "-I.", "-xc++")
        said = (workspace.check(*command, path) for path in paths)
        quoted = rf"^.*{_SYNTAX_ERROR}.*\n(?: .*\n)*"
        errors = (error for text in said for error in re.findall(quoted, text, re.MULTILINE))
        return "".join(dict.fromkeys(errors))


def _units(workspace: Workspace) -> list[str]:
    """Each source file, but for programs of their own and those that another includes."""
    sources = {
        path: text for path, text in workspace.files.items() if not path.endswith("catch.hpp")
    }
    included = re.findall(r'^#include "(?:.*/)?(.*\.cpp)"', "\n".join(sources.values()), re.M)
    return sorted(
        path
        for path, text in sources.items()
        if path.endswith(".cpp")
        and Path(path).name not in (*included, "tests-main.cpp")
        and (
            Path(path).stem == workspace.name.replace("-", "_")
            or not re.search(r"^int main\(", text, re.M)
        )
    )


def _main(workspace: Workspace) -> Path:
    """Catch's own code takes 15 s to compile, so that is done once, with no candidate's files."""
    own = [text for path, text in workspace.files.items() if Path(path).name == "catch.hpp"]
    libraries = workspace.sandbox.toolchain.libraries
    system, cache = libraries["header"], libraries["built"]
    header = own[0] if own else (system / "catch.hpp").read_text(errors="surrogateescape")
    kept = cache / f"{digest_of(header)}.o"
    if not kept.exists():
        with filling(cache):
            if not kept.exists():
                source, made = (
                    workspace.build_folder / "main.cpp",
                    workspace.build_folder / "main.o",
                )
                source.write_text(_MAIN)
                (workspace.build_folder / "catch.hpp").write_text(header, errors="surrogateescape")
                workspace.prepare("g++", "-std=c++17", "-w", "-pipe", "-c", source, "-o", made)
                write_atomically(kept, [made.read_bytes()])
    return kept
