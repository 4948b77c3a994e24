"""Rust, with cargo and its built-in tests."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import ClassVar

from evalkit.benchmarks.repoedit.testing.runner import Outcome, State, TestRunner
from evalkit.benchmarks.repoedit.testing.source_rules import ALWAYS_TRUE, SourceRule
from evalkit.benchmarks.repoedit.testing.workspace import Workspace
from evalkit.benchmarks.repoedit.testing.wrong_expectations import EqualitySyntax
from evalkit.judge.suite import digest_of
from evalkit.judge.toolchain import Toolchain

_CRATES = Path("/usr/share/cargo/registry")  # Debian's librust-*-dev
_MESSAGE = r'^\{"reason":".*\}\n'
_STATES: dict[str, State] = {"ok": "passed", "FAILED": "failed"}
_FLAGS = "--offline --quiet --no-run --message-format=json-render-diagnostics --target-dir"
_ENVIRONMENT = {
    "CARGO_INCREMENTAL": "0",
    "CARGO_NET_OFFLINE": "true",
    "CARGO_PROFILE_DEV_DEBUG": "0",
    "RUST_TEST_THREADS": "1",
}


class Rust(TestRunner):
    name = "rust"
    suites = r"tests/[^/]*\.rs"
    reserved = r"(.*/)?(Cargo\.(toml|lock)|rust-toolchain.*)|build\.rs|tests/.*"
    sources = r"src/.*\.rs"
    sources_in_words = "a .rs file under src/"
    manifest = "Cargo.toml"
    sentinel = """
#[test]
fn SENTINEL() {
    let checks: [fn(); 3] = [|| assert_eq!(1, 2), || assert_ne!(1, 1), || assert!(1 > 2)];
    if checks.iter().any(|check| ::std::panic::catch_unwind(check).is_ok()) {
        ::std::panic::resume_unwind(Box::new(()));
    }
}
"""
    lacking = r"no matching package (named `.*`|found\n.*)|failed to select a version for .*"
    noise = (
        rf"{_MESSAGE}|^test .* \.\.\. ok\n|; finished in [\d.]+s|"
        r"^note: run with `RUST_BACKTRACE.*\n|(?<=') \(\d+\)"
    )
    trial: ClassVar = {
        "src/lib.rs": "",
        "tests/trial.rs": "#[test] fn a() {}\n#[test] fn b() { assert_eq!(1, 2) }\n",
    }
    source_rules = (
        SourceRule(
            r"\bPartialEq\b[^{;]*? for (?P<type>\w+)[^{;]*\{\s*fn eq\b[^{]*" + ALWAYS_TRUE,
            "every {type} is equal",
        ),
        SourceRule(
            r"(\binclude\w*!\s*[(\[{]|#\[path\b)[^;]*\btests/", "it includes a file of tests", True
        ),
    )
    equality = EqualitySyntax(
        r"\bPartialEq\b[^{;]*\bfor\b|\bfn\s+eq\b", r"#\[test\]", r"\bassert_eq!\s*\(", ","
    )

    def find(self) -> Toolchain:
        rustc = super().find()
        cargo = Path(rustc.tools["rustc"]).with_name("cargo")
        if not cargo.exists():
            raise self.missing("`cargo`")
        crates = sorted(path.name for path in _CRATES.glob("*"))
        counted = f", {len(crates)} crates ({digest_of(*crates)[:8]})" if crates else ""
        return replace(
            rustc,
            version=rustc.version + counted,
            readable=(*rustc.readable, cargo, _CRATES),
            tools=rustc.tools | {"cargo": str(cargo)},
            environment=rustc.environment | _ENVIRONMENT,
        )

    def sentinel_for(self, suite: str) -> str:
        return "" if "#![cfg(" in suite else self.sentinel  # the whole file may be left out

    def test(self, workspace: Workspace) -> Iterator[Outcome]:
        """Only tests/ is run: a solution's own unit tests and examples prove nothing."""
        manifest = workspace.files.get("Cargo.toml", "").strip() or (
            f'[package]\nname = "{workspace.name}"\nversion = "0.1.0"\nedition = "2021"'
        )
        # Or cargo would look for a workspace in the folders above.
        alone = "" if "[workspace]" in manifest else "\n[workspace]\n"
        (workspace.root / "Cargo.toml").write_text(
            _any_versions(manifest) + alone, errors="surrogateescape"
        )
        source = 'source.crates-io.replace-with="system"', f'source.system.directory="{_CRATES}"'
        crates = [f"--config={setting}" for setting in source if _CRATES.is_dir()]
        output = workspace.build(
            "cargo", "test", *crates, "--test=*", *_FLAGS.split(), workspace.build_folder
        )
        programs = {
            made["target"]["name"]: Path(made["executable"])
            for made in map(json.loads, re.findall(_MESSAGE, output, re.MULTILINE))
            if made.get("executable") and made["target"]["kind"] == ["test"]
        }
        workspace.make_runnable(list(programs.values()))
        for target, program in sorted(programs.items()):
            output = workspace.test(
                program, "--include-ignored", CARGO_MANIFEST_DIR=str(workspace.root)
            )
            parts = re.split(r"^test (\S+)(?: - should panic)? \.\.\. ", output, flags=re.MULTILINE)
            for name, rest in zip(parts[1::2], parts[2::2], strict=True):
                word = re.search(r"(ok|FAILED|ignored.*)$", rest, re.MULTILINE)
                if word:  # or the process ended within the test
                    yield f"{target}::{name}", _STATES.get(word[1], "skipped")

    def lint(self, workspace: Workspace, paths: Sequence[str]) -> str:
        """To print a file again, rustc only parses it. The variable unlocks that flag."""
        printed = workspace.build_folder / "printed"
        command = ("rustc", "--edition=2021", "-Zunpretty=normal", "-Awarnings", "-o", printed)
        said = (workspace.check(*command, path, RUSTC_BOOTSTRAP="1") for path in paths)
        return "".join(text for text in said if re.search(r"^ *--> ", text, re.MULTILINE))


def _any_versions(manifest: str) -> str:
    """The system has one version of each crate. The reference shows whether that will do."""
    tables = re.split(r"(?m)^(?=\[)", manifest)
    wanted = re.compile(r'(?m)(^[\w-]+ *= *|version *= *)"[\d^~=<>][^"]*"')
    return "".join(
        wanted.sub(r'\1"*"', table) if re.match(r"\[(dev-)?dependencies", table) else table
        for table in tables
    )
