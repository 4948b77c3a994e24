"""LiveCodeBench's encodings of tests, decoded only when a worker asks.

Every worker imports this module, so it avoids pydantic, which is slow to import.
"""

import json
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain
from typing import Any, Self

from evalkit.data.packed_tests import check_start, unpack_tests
from evalkit.data.rows import Span
from evalkit.errors import InputError
from evalkit.jsonfile import parsing
from evalkit.judge.fork_safe import cached_property
from evalkit.judge.suite import Case, Cases, digest_of

_QUICK_TO_DECODE = 1 << 20  # encoded bytes
_ENCODED_EMPTY = 64  # more than any encoding of two empty lists takes


@dataclass(frozen=True)
class EncodedCases:
    public: str
    private: str
    functional: bool
    place: str

    @cached_property
    def digest(self) -> str:
        return digest_of(self.public, self.private)

    @property
    def size(self) -> int:
        return len(self.public) + len(self.private)

    @property
    def is_empty(self) -> bool:
        with suppress(InputError):  # it is raised again when the tests are used
            return self.size < _ENCODED_EMPTY and not self.load()
        return False

    def load(self) -> Sequence[Case]:
        return list(self.decoding())

    def decoding(self) -> Iterator[Case]:
        """The iterator does not keep this object, so the encoded text can be freed meanwhile."""
        return chain(self._decode("public"), self._decode("private"))

    def samples(self) -> Sequence[Case]:
        return list(self._decode("public"))

    def check(self) -> None:
        """For large tests, only check that the pickle starts as that of a string."""
        if self.size <= _QUICK_TO_DECODE:
            cases = self.load()
            require_json(cases if self.functional else (), self.place)
        elif not self.private.lstrip().startswith("["):
            with _explained(self.place, "private"):
                check_start(self.private)

    def portable(self) -> Self:
        return self

    def _decode(self, which: str) -> Iterator[Case]:
        text = getattr(self, which).strip() or "[]"
        with _explained(self.place, which):
            tests = _listed(json.loads(text)) if text[0] in "[{" else unpack_tests(text)
        return _cases(tests, self.functional, self.place, which)


def _listed(tests: Any) -> Iterator[Any]:
    """Each test is freed once it is used."""
    if not isinstance(tests, list):
        raise ValueError("it is not a list")
    tests.reverse()
    while tests:
        yield tests.pop()


def _cases(tests: Iterable[Any], functional: bool, place: str, which: str) -> Iterator[Case]:
    kind, has = ("functional", "has") if functional else ("stdin", "lacks")
    with _explained(place, which):
        for test in tests:
            fields = test if isinstance(test, dict) else {}
            if not all(isinstance(fields.get(key), str) for key in ("input", "output")):
                raise ValueError('each test needs the strings "input" and "output"')
            if (stated := test.get("testtype", kind)) != kind:
                raise ValueError(f"a test is {stated!r}, but the metadata {has} a func_name")
            yield Case(test["input"].encode(), test["output"].encode())


@contextmanager
def _explained(place: str, which: str) -> Iterator[None]:
    try:
        yield
    except (ValueError, zlib.error, RecursionError) as error:
        raise InputError(f"{place}: cannot read {which}_test_cases: {error}") from None


def require_json(cases: Sequence[Case], place: str) -> None:
    """Integers stay text here, because this process keeps Python's limit on their digits."""
    for number, case in enumerate(cases):
        with parsing(f"{place}, test {number}", one_line=True):
            for text in (*filter(bytes.strip, case.input.split(b"\n")), case.expected):
                json.loads(text, parse_int=str)


def as_encoded(tests: str | list[Any]) -> str:
    return tests if isinstance(tests, str) else json.dumps(tests)


@dataclass(frozen=True)
class StoredCases:
    """Tests that stay in their file until they are needed."""

    span: Span
    functional: bool
    digest: str

    @property
    def size(self) -> int:
        return self.span.length

    def load(self) -> Sequence[Case]:
        return list(self.portable().decoding())

    def check(self) -> None:
        self.portable().check()

    def portable(self) -> EncodedCases:
        row = self.span.read()
        if isinstance(row, dict):
            public, private = (
                as_encoded(row.get(f"{which}_test_cases", "")) for which in ("public", "private")
            )
            cases = EncodedCases(public, private, self.functional, self.span.place)
            if cases.digest == self.digest:
                return cases
        raise InputError(f"{self.span.place}: the file changed during the run")


@dataclass(frozen=True)
class LazyCases:
    """Tests of any other format that are read when they are needed."""

    read: Callable[[], Sequence[Case]] = field(compare=False)  # it has to pickle
    digest: str
    size: int
    place: str = field(compare=False)

    @classmethod
    def replacing(cls, read: Callable[[], Sequence[Case]], cases: Cases, place: str) -> Self:
        """Stands in for `cases`, so that they can be freed. `read` must return the same ones."""
        return cls(partial(_unchanged, read, cases.digest, place), cases.digest, cases.size, place)

    def load(self) -> Sequence[Case]:
        return self.read()

    def check(self) -> None:
        if not self.load():
            raise InputError(f"{self.place} has no tests. Leave it out with --question_ids.")

    def portable(self) -> Self:
        return replace(self, read=partial(tuple, self.load()))


def _unchanged(read: Callable[[], Sequence[Case]], digest: str, place: str) -> Sequence[Case]:
    if Cases(cases := tuple(read())).digest != digest:
        raise InputError(f"{place}: the tests changed during the run")
    return cases
