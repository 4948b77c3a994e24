"""All that it takes to build and run any solution of one task. It holds no solution."""

import posixpath
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import takewhile
from typing import Self

from evalkit.judge.suite import digest_of

# What the placeholders stand for, within a scratch folder that is {root}.
TASK, VARIANT, BUILD = "task", "task/variant", "build"
PLACES = {"{task_dir}": TASK, "{variant_dir}": VARIANT, "{build_dir}": BUILD, "{root}": "."}

TIME_KEY = "elapsed_ns"
SEED_VARIABLE = "EVALKIT_SEED"

_HARNESS = f"{TASK}/harness/"
_QUOTED_TIME_KEY = re.compile(rb"""(?<=["'])%s(?=\\?["'])""" % TIME_KEY.encode())
_FIXED_SEED = re.compile(
    rb"""(\b(?:state|seed)(?:[ ]uint64)?[ ]*:?=[ ]*(?=\w{4}) | \bmt19937(?:_64)?[ ]\w+[({])
    (0[xX][0-9a-fA-F]+|[1-9][0-9]*)""",
    re.VERBOSE,
)
_SEED_CHANGE = 0x5A3C96


@dataclass(frozen=True)
class Command:
    argv: tuple[str, ...]
    environment: tuple[tuple[str, str], ...] = ()

    @classmethod
    def of(cls, words: Sequence[str]) -> Self:
        """A leading `env NAME=VALUE ...` is taken apart, so that the tool behind it is known."""
        if words[0] != "env" or all("=" in word for word in words[1:]):
            return cls(tuple(words))
        settings = list(takewhile(lambda word: "=" in word, words[1:]))
        pairs = (setting.partition("=")[::2] for setting in settings)
        return cls(tuple(words[1 + len(settings) :]), tuple(pairs))

    def __repr__(self) -> str:
        """Saved files hold hashes of this text. Keep its spelling, whatever is renamed."""
        return f"Command(argv={self.argv!r}, environment={self.environment!r})"

    def absent_program(self, files: Mapping[str, bytes]) -> str | None:
        """Its program, if that is no tool and none of `files`."""
        path = posixpath.normpath(expand(self.argv[0]))
        return path if self.argv[0].startswith("{") and path not in files else None


@dataclass(frozen=True, kw_only=True)
class Recipe:
    language: str
    solution: str  # its file's name
    files: Mapping[str, bytes]  # by path from {root}
    copied: tuple[str, ...] = ()  # into {build_dir}, before the build
    build: Command | None
    run: Command
    is_exact: bool = True  # False: the harness allows a tolerance

    @cached_property
    def digest(self) -> str:
        """Saved runs hold this hash. Keep the text's spelling, whatever is renamed."""
        text = (
            f"Recipe(language={self.language!r}, solution={self.solution!r}, files={{}}, "
            f"copied={self.copied!r}, build={self.build!r}, run={self.run!r}, "
            f"is_exact={self.is_exact})"
        )
        files = (digest_of(path, self.files[path]) for path in sorted(self.files))
        return digest_of(text, *files)

    @property
    def size(self) -> int:
        return sum(map(len, self.files.values()))

    def portable(self) -> Self:
        return self

    @property
    def tools(self) -> tuple[str, ...]:
        """The programs that its commands name, other than those that it builds."""
        names = (command.argv[0] for command in (self.build, self.run) if command)
        return tuple(dict.fromkeys(name for name in names if not name.startswith("{")))

    @property
    def is_threaded(self) -> bool:
        return bool(self.build and {"-fopenmp", "-pthread"} & set(self.build.argv))

    @property
    def harness(self) -> str:
        """The text of all of its files."""
        texts = (text for path, text in sorted(self.files.items()) if path.startswith(_HARNESS))
        return b"\n".join(texts).decode(errors="replace")

    def unoptimized(self) -> Self:
        """With a build that keeps every loop of the source."""
        if not self.build:
            return self
        argv = tuple("-O0" if word.startswith("-O") else word for word in self.build.argv)
        return replace(self, build=replace(self.build, argv=argv))

    def sealed(self, key: str) -> Self | None:
        """With a harness that reports its time under `key`. None if it spells the key no way
        that can be replaced.
        """
        return self.harness_edited(lambda text: _QUOTED_TIME_KEY.sub(key.encode(), text))

    def reseeded(self) -> Self | None:
        """With a harness that makes other inputs. None if no fixed seed is found in it."""
        return self.harness_edited(lambda text: _FIXED_SEED.sub(_other_seed, text))

    def harness_edited(self, edit: Callable[[bytes], bytes]) -> Self | None:
        """None if the edit changes nothing."""
        files = {
            path: edit(text) if path.startswith(_HARNESS) else text
            for path, text in self.files.items()
        }
        return replace(self, files=files) if files != self.files else None


def _other_seed(found: re.Match[bytes]) -> bytes:
    seed = int(found[2], 0) ^ _SEED_CHANGE
    return found[1] + (b"%d" if found[2].isdigit() else b"0x%X") % seed


@dataclass(frozen=True)
class Built:
    files: Mapping[str, bytes]  # all that a run can see, by path from {root}
    seal: str  # the key under which its harness reports the time


def expand(word: str, places: Mapping[str, str] = PLACES) -> str:
    for placeholder, path in places.items():
        word = word.replace(placeholder, path)
    return word
