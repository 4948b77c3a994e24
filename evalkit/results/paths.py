"""The names of a run's files."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from evalkit.errors import InputError

LCB_PREFIX = "Scenario."  # what LiveCodeBench's names start with under newer Pythons
EVAL_ALL = "_eval_all.json"
EARLIER = "earlier"  # the subfolder for results that grading again replaced


@dataclass(frozen=True)
class RunFiles:
    folder: Path
    stem: str

    @classmethod
    def beside(cls, eval_all: Path) -> Self:
        return cls(eval_all.parent, eval_all.name.removesuffix(".gz").removesuffix(EVAL_ALL))

    @property
    def generations(self) -> Path:
        return self.folder / f"{self.stem}.json"

    @property
    def eval(self) -> Path:
        return self.folder / f"{self.stem}_eval.json"

    @property
    def eval_all(self) -> Path:
        return self.folder / f"{self.stem}{EVAL_ALL}"

    @property
    def manifest(self) -> Path:
        return self.folder / f"{self.stem}_manifest.json"

    @property
    def journal(self) -> Path:
        return self.folder / f"{self.stem}_journal.jsonl"

    @property
    def lock(self) -> Path:
        return self.folder / f".{self.stem}.lock"

    def spellings(self) -> list["RunFiles"]:
        """Ours, then LiveCodeBench's other one."""
        return [self, RunFiles(self.folder, LCB_PREFIX + self.stem)]


def run_stem(scenario: str, n: int, temperature: float, suffix: str = "") -> str:
    return f"{scenario}_{n}_{float(temperature)}{suffix}"


def model_folder(output_dir: Path, short_name: str, tag: str | None) -> Path:
    if tag is not None and (tag == EARLIER or not re.fullmatch(r"\w[\w.+@=-]{0,99}", tag)):
        raise InputError(f'--tag "{tag}" must be a plain folder name, and not "{EARLIER}"')
    return output_dir / short_name / (tag or "")
