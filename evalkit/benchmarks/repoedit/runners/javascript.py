"""JavaScript, with Jest. Its settings and Babel's are ours, whatever files the project has."""

import json
import posixpath
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import ClassVar

from evalkit.benchmarks.repoedit.runners.jest_setup import SETUP
from evalkit.benchmarks.repoedit.testing.runner import Outcome, State, TestRunner
from evalkit.benchmarks.repoedit.testing.source_rules import SourceRule
from evalkit.benchmarks.repoedit.testing.workspace import Workspace
from evalkit.judge.toolchain import Toolchain, installed

_PRESET = "@exercism/babel-preset-javascript"
_FLAGS = "--runInBand --forceExit --ci --no-watchman --no-colors --json --runTestsByPath"
_STATES: dict[str, State] = {"passed": "passed", "failed": "failed"}
# What tests may do themselves, and which is then not held against the solution.
_TESTS_MAY_USE = ("asymmetricMatch", "expect.extend", "addEqualityTesters")
_LINT = """
const [modules, ...paths] = process.argv.slice(1);
const settings = { sourceType: 'unambiguous', allowReturnOutsideFunction: true };
for (const path of paths) {
  const source = require('fs').readFileSync(path, 'utf8');
  try { require(`${modules}/@babel/parser`).parse(source, settings); }
  catch (error) { if (error.loc) console.log(`${path}:${error.loc.line}: ${error.message}`); }
}
"""


class JavaScript(TestRunner):
    name = "javascript"
    suites = r".*\.(spec|test)\.js"
    reserved = (
        r"(.*/)?(package(-lock)?\.json|.*\.config\.js(on)?|(node_modules|__(mocks|tests)__)/.*)"
    )
    sources = r".*\.js"
    sources_in_words = "a .js file"
    sentinel = """
;test('SENTINEL', () => {
  for (const matcher of ['toBe', 'toEqual', 'toStrictEqual']) {
    try { expect(1)[matcher](2); } catch { continue; }
    throw new Error();
  }
});
"""
    lacking = r"Cannot find module '[^./][^']*'"
    noise = (
        r" \([\d.]+ m?s\)$|^ +(✓|at .*\(?node_modules/|at .*\(node:).*\n|"
        r"^(Time:|Snapshots:|Ran all test suites|Test results written|Force exiting Jest).*\n?"
    )
    trial: ClassVar = {
        "trial.spec.js": "import 'fs';\ntest('a', () => {});\ntest('b', () => expect(1).toBe(2));\n"
    }
    source_rules = (
        SourceRule(
            r"\bcallee\.caller\b|\bfunction\s+(\w+)\s*\((?=[\s\S]*(?<![.\w])\1\.caller\b)",
            "it looked into the tests' frames",
        ),
    )

    def find(self) -> Toolchain:
        node, modules = super().find(), installed() / "javascript" / "node_modules"
        if not all((modules / name / "package.json").exists() for name in ("jest", _PRESET)):
            raise self.missing("Jest and Babel")
        jest = json.loads((modules / "jest" / "package.json").read_bytes())["version"]
        return replace(
            node,
            version=f"{node.version}, jest {jest}",
            readable=(*node.readable, modules),
            libraries={"node_modules": modules.resolve()},
            environment=node.environment | {"BROWSERSLIST": "current node"},
        )

    def enabled(self, suite: str) -> str:
        return re.sub(r"\bxtest\(", "test(", suite)

    def test(self, workspace: Workspace) -> Iterator[Outcome]:
        modules = workspace.sandbox.toolchain.libraries["node_modules"]
        report = workspace.build_folder / "report"
        (workspace.root.parent / "node_modules").symlink_to(modules)
        is_modern = any(
            re.search(r"^import\b", workspace.files[s], re.MULTILINE) for s in workspace.suites
        )
        babel = {"configFile": False, "babelrc": False, "presets": [_PRESET] * is_modern}
        settings = {
            "rootDir": str(workspace.root),
            "cacheDirectory": str(workspace.build_folder),
            "setupFilesAfterEnv": [_write_setup(workspace)],
            "transformIgnorePatterns": ["/node_modules/", r"/\.evalkit/"],
            "transform": {r"\.js$": ["babel-jest", babel | {"browserslistConfigFile": False}]},
        }
        workspace.test(
            *("node", modules / "jest" / "bin" / "jest.js", f"--config={json.dumps(settings)}"),
            *(f"--outputFile={report}", *_FLAGS.split(), *workspace.suites),
        )
        try:
            for suite in json.loads(workspace.read(report) or "")["testResults"]:
                file = suite["name"].removeprefix(f"{workspace.root}/")
                for test in suite["assertionResults"]:
                    # Titles are computed, and may hold anything.
                    name = test["title"] if workspace.nonce in test["title"] else file
                    yield str(name), _STATES.get(test["status"], "skipped")
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            return  # Jest did not write it

    def lint(self, workspace: Workspace, paths: Sequence[str]) -> str:
        modules = workspace.sandbox.toolchain.libraries["node_modules"]
        return workspace.check("node", "-e", _LINT, modules, *paths)

    def shadows(self, path: str, fixed: Iterable[str]) -> bool:
        module = path.removesuffix(".js")
        return any(other in (f"{module}.json", f"{module}/index.js") for other in fixed)


def _write_setup(workspace: Workspace) -> str:
    tests = "".join(workspace.files[suite] for suite in workspace.suites)
    settings = {
        "findingFile": str(workspace.finding_file),
        "sources": [str(workspace.root / path) for path in workspace.editable],
        "suites": list(map(posixpath.basename, workspace.suites)),
        "mentioned": [name for name in _TESTS_MAY_USE if name in tests],
    }
    script = workspace.build_folder / "setup.js"
    script.write_text(SETUP.replace("SETTINGS", json.dumps(settings)))
    return str(script)
