"""Python, with pytest."""

import compileall
import re
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import ClassVar

from evalkit.benchmarks.repoedit.testing.runner import Outcome, TestRunner, reported
from evalkit.benchmarks.repoedit.testing.workspace import Workspace
from evalkit.judge.guest import cheating, survey, warmup, wildcards
from evalkit.judge.toolchain import Toolchain, build_cache, filling

_PYTEST = ("pytest", "_pytest", "py", "pluggy", "iniconfig", "packaging", "pygments")
_OPTIONAL = ("numpy", "sortedcontainers", "networkx", "scipy")
_RUNNER = Path(__file__).with_name("pytest_runner.py")
_LINTER = Path(__file__).with_name("python_lint.py")
_PYTHON = ("python", "-S", "-P", "-B")


class Python(TestRunner):
    name = "python"
    suites = r"(.*/)?(test_[^/]*|[^/]*_test)\.py"
    reserved = (
        r"(.*/)?(conftest\.py|(workspace|user)customize\.py|.*\.(ini|cfg|toml)|requirements\.txt)"
    )
    sources = r".*\.py"
    sources_in_words = "a .py file"
    sentinel = """
def test_SENTINEL():
    import unittest
    case = unittest.TestCase()
    for check, *given in [
        (case.assertEqual, 1, 2), (case.assertAlmostEqual, 1, 2), (case.assertIn, 1, []),
        (case.assertTrue, False), (case.assertFalse, True), (case.assertRaises, KeyError, int),
    ]:
        try:
            check(*given)
        except AssertionError:
            continue
        raise AssertionError
"""
    lacking = r"ModuleNotFoundError: No module named '\w+'"
    noise = (
        r" in \d+\.\d+s( \(\d+:\d+:\d+\))?|^.*/importlib/__init__\.py:\d+: in .*\n.*\n( +\^+\n)?"
    )
    trial: ClassVar = {"trial_test.py": "def test_a(): pass\ndef test_b(): assert 1 == 2\n"}

    def find(self) -> Toolchain:
        """This interpreter, which imports from a folder of links so that the rest stays hidden."""
        from importlib.metadata import version
        from importlib.util import find_spec

        found: dict[str, Path] = {}
        for name in (*_PYTEST, *_OPTIONAL):
            if (spec := find_spec(name)) and spec.origin:
                path = Path(spec.origin).parent if spec.parent else Path(spec.origin)
                found |= {p.name: p for p in (path, path.with_suffix(".libs")) if p.exists()}
        if "pytest" not in found:
            raise self.missing("pytest beside evalkit")
        metadata = survey.metadata()
        versions = [f"{name} {version(name)}" for name in ("pytest", *_OPTIONAL) if name in found]
        links = build_cache("python", *map(str, found.values()), *versions)
        with filling(links):
            for name, path in found.items():
                if not (links / name).is_symlink():
                    if name in _PYTEST:  # or each run would compile it again
                        compileall.compile_dir(path, maxlevels=1, quiet=2)
                    (links / name).symlink_to(path)
        return Toolchain(
            ", ".join([metadata["version"], *versions]),
            (*map(Path, metadata["readable"]), *found.values(), links),
            hidden=tuple(map(Path, metadata["site"])),
            tools={"python": metadata["executable"]},
            environment={"PYTHONPATH": str(links), "PYTHONHASHSEED": "0", "PYTHONUTF8": "1"}
            | {"OMP_NUM_THREADS": "1", "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"},
        )

    @property
    def install(self) -> str:
        return "pip install pytest"

    def test(self, workspace: Workspace) -> Iterable[Outcome]:
        runner, report = workspace.build_folder / "runner.py", workspace.build_folder / "report"
        runner.write_bytes(_RUNNER.read_bytes())
        for source in (Path(str(module.__file__)) for module in (cheating, warmup, wildcards)):
            runner.with_name(source.name).write_bytes(source.read_bytes())
        fixed = (path for path in workspace.files if path not in workspace.editable)
        own = " ".join(path for path in fixed if path.endswith(".py"))
        paths = runner, report, workspace.finding_file
        workspace.test(*_PYTHON, *paths, *workspace.suites, FIXED_FILES=own)
        return reported(workspace.read(report))

    def lint(self, workspace: Workspace, paths: Sequence[str]) -> str:
        script = workspace.build_folder / "lint.py"
        script.write_bytes(_LINTER.read_bytes())
        return workspace.check(*_PYTHON, script, *paths)

    def ran_out_of_memory(self, output: str) -> bool:
        """The error's name alone is not enough, since pytest also quotes source lines."""
        return bool(re.search(r"^E +MemoryError", output, re.MULTILINE))

    def shadows(self, path: str, fixed: Iterable[str]) -> bool:
        module = path.removesuffix(".py").removesuffix("/__init__")
        taken = {*sys.stdlib_module_names, *_PYTEST, *_OPTIONAL}
        return module.rpartition("/")[2] in taken or f"{module}.py" in fixed
