"""An exercise as the judge sees it. The reference is no part of it."""

import functools
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

from evalkit.benchmarks.repoedit.runners import TEST_RUNNERS
from evalkit.judge.suite import digest_of

Files = Mapping[str, str]  # text by relative path; bytes that are not UTF-8 are surrogates

_MOST_ADDED = 50  # files, whose paths have to fit on a command line
_PART = r"\w[\w.+-]{0,99}"
_PLAIN_PATH = re.compile(rf"({_PART}/){{0,12}}{_PART}", re.ASCII)


def is_plain(path: str) -> bool:
    """Relative, and with no part that is hidden, leads upward or reads as a flag."""
    return len(path) <= 200 and bool(_PLAIN_PATH.fullmatch(path))


@dataclass(frozen=True, eq=False)
class Project:
    language: str
    name: str  # of its folder, on which imports depend
    stubs: Files  # what a candidate replaces
    fixed: Files  # tests, helpers and manifests

    @property
    def suites(self) -> list[str]:
        """The files whose tests are run."""
        return sorted(
            path for path in self.fixed if re.fullmatch(TEST_RUNNERS[self.language].suites, path)
        )

    def refusal(self, path: str) -> str | None:
        """Why a candidate may not write this file, if it may not."""
        runner = TEST_RUNNERS[self.language]
        if path in self.stubs:
            return None
        if not is_plain(path):
            return "not a plain path within the exercise"
        parents = [path[: slash.start()] for slash in re.finditer("/", path)]
        if path in self.fixed or any(map(runner.protects, [path, *parents])):
            return "tests, their helpers and the build's configuration cannot be changed"
        if not re.fullmatch(runner.sources, path):
            return f"a new file must be {runner.sources_in_words}"
        if runner.shadows(path, self.fixed) or _collides(path, {**self.stubs, **self.fixed}):
            return "its name is taken"
        return None

    def admitted(self, files: Files) -> dict[str, str]:
        """The stubs, with those of the files over them that a candidate may write."""
        kept = dict(self.stubs)
        for path, text in sorted(files.items()):
            has_room = path in kept or len(kept) < len(self.stubs) + _MOST_ADDED
            if has_room and not self.refusal(path) and not _collides(path, kept):
                kept[path] = text
        return kept

    def sources(self, files: Files) -> dict[str, str]:
        """Those of a candidate's files that are code, and that it has changed."""
        pattern = TEST_RUNNERS[self.language].sources
        return {
            path: text
            for path, text in self.admitted(files).items()
            if re.fullmatch(pattern, path) and text != self.stubs.get(path)
        }

    @functools.cached_property
    def digest(self) -> str:
        return digest_of(self.language, self.name, *map(digest_of_files, (self.stubs, self.fixed)))

    @property
    def size(self) -> int:
        return sum(map(len, self.fixed.values()))

    def portable(self) -> Self:
        return self


def digest_of_files(files: Files) -> str:
    return digest_of(*(part for path in sorted(files) for part in (path, _digest(files[path]))))


_digest = functools.lru_cache(64)(digest_of)  # each C++ exercise carries the same large header


def _collides(path: str, files: Files) -> bool:
    """One would have to be a file and a folder at once."""
    return any(other.startswith(f"{path}/") or path.startswith(f"{other}/") for other in files)
