"""Java, with javac and JUnit's own launcher: Gradle needs a network, and is far slower."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import ClassVar

from evalkit.benchmarks.repoedit.testing.runner import Outcome, TestRunner
from evalkit.benchmarks.repoedit.testing.source_rules import ALWAYS_TRUE, SourceRule
from evalkit.benchmarks.repoedit.testing.workspace import Workspace
from evalkit.benchmarks.repoedit.testing.wrong_expectations import EqualitySyntax
from evalkit.judge.suite import digest_of
from evalkit.judge.toolchain import Toolchain, installed
from evalkit.sandbox.policy import MB

_SYSTEM = Path("/usr/share/java")
_JARS = """
junit-jupiter-api junit-jupiter-engine junit-jupiter-params junit-platform-commons
junit-platform-console junit-platform-engine junit-platform-launcher junit-platform-reporting
junit-vintage-engine junit4 opentest4j opentest4j-reporting-events opentest4j-reporting-schema
apiguardian-api picocli univocity-parsers hamcrest assertj-core mockito-core byte-buddy
byte-buddy-agent objenesis slf4j-api slf4j-nop
"""
_JVM = ("-XX:+UseSerialGC", "-XX:-UsePerfData")
_JAVAC = (
    *("javac", *(f"-J{option}" for option in (*_JVM, "-XX:TieredStopAtLevel=1"))),
    *("-encoding", "UTF-8", "-proc:none", "-nowarn", "-d"),
)
_LAUNCH = "--disable-banner --disable-ansi-colors --details=summary --include-classname=.*"
_FRAMEWORK = r"org\.(junit|assertj|opentest4j|mockito)|java\.base/|jdk\.|\[\.\.\.\]"


class Java(TestRunner):
    name = "java"
    suites = r"src/test/.*\.java"
    reserved = r"(.*/)?(.*\.gradle(\.kts)?|pom\.xml|module-info\.java)|src/test/.*"
    sources = r"src/main/java/.*\.java"
    sources_in_words = "a .java file under src/main/java/"
    sentinel = "class SENTINEL { @org.junit.jupiter.api.Test void SENTINEL() {} }\n"
    lacking = r"error: package (org|com|io|javax)\.\S+ does not exist"
    noise = (
        rf"^ +({_FRAMEWORK}|MethodSource ).*\n|^Test run finished after.*\n|"
        r"^\[ +\d+ (containers .*|tests (found|started|aborted) +)\]\n"
    )
    trial: ClassVar = {
        "src/test/java/Trial.java": "import org.junit.jupiter.api.*;\n"
        "class Trial { @Test void a() {} @Test void b() { Assertions.fail(); } }\n"
    }
    source_rules = (
        SourceRule(
            r"\b(?:class|record) (?P<type>\w+)(?:(?!\b(?:class|record) \w)[\s\S])*?"
            r"\bboolean equals\([^{;]*" + ALWAYS_TRUE,
            "every {type} is equal",
        ),
        SourceRule(
            r"(?m)^([a-z]+ )*(class|interface) Assert(ions)?\b|^package org\.(junit|assertj)\b",
            "it replaces the tests' assertions",
        ),
    )
    equality = EqualitySyntax(
        r"\bboolean\s+equals\s*\(", r"@Test\b", r"\b(assertEquals|isEqualTo)\s*\(", ","
    )

    def find(self) -> Toolchain:
        """Debian's jars, after any that the user has put among the installed toolchains."""
        jdk = super().find()
        system = (_SYSTEM / f"{name}.jar" for name in _JARS.split())
        jars = [*sorted(installed().glob("java/*.jar")), *filter(Path.exists, system)]
        if not any(jar.name.startswith("junit-platform-console") for jar in jars):
            raise self.missing("JUnit 5")
        names = digest_of(*(jar.resolve().name for jar in jars))[:8]
        return replace(
            jdk,
            version=f"{jdk.version}, {len(jars)} jars ({names})",
            readable=(*jdk.readable, *jars, _SYSTEM),  # their manifests name further jars
            environment={"CLASSPATH": ":".join(map(str, jars))},
        )

    def enabled(self, suite: str) -> str:
        return re.sub(r'@Disabled\((?:"(?:[^"\\]|\\.)*"|[^")])*\)', "", suite)

    def test(self, workspace: Workspace) -> Iterator[Outcome]:
        classes, main = workspace.build_folder / "classes", workspace.build_folder / "main"
        jars = workspace.sandbox.toolchain.environment["CLASSPATH"]
        sources = sorted(path for path in workspace.files if re.fullmatch(r"src/.*\.java", path))
        # One javac is quicker than Gradle's two, but only two let a test redefine a class.
        if _classes(workspace, "src/main/") & _classes(workspace, "src/test/"):
            workspace.build(
                *_JAVAC, main, *(path for path in sources if path.startswith("src/main/"))
            )
            sources = [path for path in sources if not path.startswith("src/main/")]
        workspace.build(*_JAVAC, classes, "-cp", f"{jars}:{main}", *sources)
        workspace.make_runnable([])
        workspace.test(
            *("java", *_JVM, "-ea", f"-Xmx{workspace.limits.memory * 3 // 4 // MB}m"),
            *(f"-Djava.io.tmpdir={workspace.build_folder}", "-Dfile.encoding=UTF-8"),
            # The jars come first, so that no class of a candidate's can stand in for theirs.
            *("-cp", f"{jars}:{classes}:{main}:src/main/resources:src/test/resources"),
            *("org.junit.platform.console.ConsoleLauncher", *_LAUNCH.split()),
            *(f"--scan-classpath={classes}", f"--reports-dir={workspace.build_folder}"),
        )
        tests = "".join(workspace.files[suite] for suite in workspace.suites)
        for engine in ("jupiter", "vintage"):
            report = workspace.read(workspace.build_folder / f"TEST-junit-{engine}.xml") or ""
            for case in report.split('<testcase name="')[1:]:
                name = re.match(r"\w*", case)
                # What follows is text of the tests' own.
                marks = set(re.findall(r"<(failure|error|skipped)\b", case.partition("<![")[0]))
                if name and name[0] in tests:  # or it is one of the solution's own
                    yield (
                        name[0],
                        "skipped" if "skipped" in marks else "failed" if marks else "passed",
                    )

    def lint(self, workspace: Workspace, paths: Sequence[str]) -> str:
        only_parse = ("-XDshould-stop.ifError=PARSE", "-XDshould-stop.ifNoError=PARSE")
        said = workspace.check(*_JAVAC, workspace.build_folder, *only_parse, *paths)
        return said if ": error: " in said else ""

    def shadows(self, path: str, fixed: Iterable[str]) -> bool:
        """A class of the tests' own package comes before one that they import with a star."""
        return bool(re.search(r"/(org/(junit|assertj)/.*|(Assertions?|Assert|Test)\.java)$", path))


def _classes(workspace: Workspace, folder: str) -> set[str]:
    """The types that are declared at the margin, and so are not nested."""
    texts = (text for path, text in workspace.files.items() if path.startswith(folder))
    declared = re.compile(r"^(?:[a-z]+ ){0,3}(?:class|interface|enum|record) (\w+)", re.MULTILINE)
    return {name for text in texts for name in declared.findall(text)}
