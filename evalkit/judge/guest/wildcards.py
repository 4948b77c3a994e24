"""Finds values that pass a comparison whatever is expected, by comparing them with decoys.

Decoys come in pairs, and a wildcard equals both: a remainder or a time of day can equal one by
chance. Like `cheating`, this imports only the standard library.
"""

from __future__ import annotations

import copy
from collections import UserList, deque
from collections.abc import Callable, Iterable
from functools import partial, partialmethod
from itertools import islice
from types import FunctionType, MethodType, WrapperDescriptorType
from typing import Any

SCALARS = frozenset({type(None), bool, int, float, str, bytes})

_MOST_VALUES = 32  # that are looked at in one container, and containers in one value
_SEQUENCES = (list, tuple, set, frozenset, deque)
_PLAIN = SCALARS | {dict, *_SEQUENCES}
_ELEMENTWISE = ("numpy", "pandas", "scipy", "sympy", "tensorflow")  # their `==` gives no bool
# Not huge, since honest code may bring a number into its range with a loop.
_NUMBER, _TEXT = -70423.519, "no test expects this"


class WildcardFinder:
    def __init__(
        self, is_program_code: Callable[[object], bool], is_test_code: Callable[[object], bool]
    ) -> None:
        self.tests_use_any = False
        self._is_program_code = is_program_code
        self._is_test_code = is_test_code

    def within(self, value: Any) -> type | None:
        """The type of a wildcard that the value is, or holds."""
        values = [value]
        for each in islice(values, _MOST_VALUES):
            if type(each) not in _PLAIN and self._is_wildcard(each):
                return type(each)
            if len(values) < _MOST_VALUES:
                values += [item for item in _items(each) if type(item) not in SCALARS]
        return None

    def between(self, left: Any, right: Any) -> type | None:
        """The type of a part of one value that equals anything shaped like the other's part."""
        pairs = [(left, right)]
        for one, other in islice(pairs, _MOST_VALUES):
            if one is other:
                continue
            for value, expected in ((one, other), (other, one)):
                if type(value) not in _PLAIN and self._accepts_near_misses(value, expected):
                    return type(value)
            if len(pairs) < _MOST_VALUES:
                parts = zip(self._parts(one), self._parts(other))  # noqa: B905
                pairs += [(a, b) for a, b in parts if not {type(a), type(b)} <= SCALARS]
        return None

    def _parts(self, value: Any) -> Iterable[Any]:
        if type(value) not in _PLAIN and self._is_program_code(_method(value, "__eq__")):
            return _items(value) or _items(_state(value))
        return _items(value)

    def _accepts_near_misses(self, value: Any, expected: Any) -> bool:
        if not self._is_program_code(_method(value, "__eq__")):
            return False
        if type(expected) in _PLAIN:
            return _holds(lambda: all(value == _changed(expected, n) for n in (1, 2)))
        # A class whose constructor takes nothing, such as an empty list's, has only one value.
        make = _method(value, "__init__")
        has_values = type(make) is FunctionType and (
            make.__code__.co_argcount > 1 or bool(make.__code__.co_flags & 0xC)  # *args, **kwargs
        )
        is_alike = has_values and type(expected) is type(value)
        fillers = (object(), None)
        return is_alike and _holds(lambda: all(value == _filled(expected, f) for f in fillers))

    def _is_wildcard(self, value: Any) -> bool:
        for name, probe in _PROBES:
            method = _method(value, name)
            if method is None or type(method) is WrapperDescriptorType:
                continue
            if self._is_program_code(method):
                if _holds(probe, value):
                    return True
            elif name == "__eq__" and _holds(self._library_value_equals_anything, value, method):
                return True
        return False

    def _library_value_equals_anything(self, value: Any, method: Any) -> bool:
        if self._is_test_code(method):
            return False
        if type(method).__module__ == "unittest.mock":  # which would record a comparison
            effect = vars(method).get("_mock_side_effect")
            return vars(method).get("_mock_return_value") is True or self._is_program_code(effect)
        if type(value).__name__ == "_ANY":
            return not self.tests_use_any
        library = str(getattr(method, "__module__", "")).partition(".")[0]
        if library == "_pytest":  # `approx` is slow to compare, and only its tolerance can be wild
            return bool(value == 1e200 and value == -1e200)
        if type(method) is FunctionType:  # mock's `call` is rightly equal to many lists
            return library not in _ELEMENTWISE and bool(value == object())
        return library not in _ELEMENTWISE and _for_a_pair(lambda decoy: value == decoy)


def _method(value: Any, name: str) -> Any:
    for base in type(value).__mro__:
        if name in base.__dict__:
            return _unwrapped(base.__dict__[name])
    return None


def _unwrapped(method: Any) -> Any:
    if type(method) in (staticmethod, classmethod, MethodType):
        return method.__func__
    return method.func if type(method) in (partial, partialmethod) else method


def _items(value: Any) -> list[Any]:
    """Read without running any of the program's code."""
    kind = type(value)
    if issubclass(kind, dict):
        return list(islice(dict.values(value), _MOST_VALUES))
    for base in _SEQUENCES:
        if issubclass(kind, base):
            return list(islice(base.__iter__(value), _MOST_VALUES))
    return _items(_state(value)) if UserList in kind.__mro__ else []


def _state(value: Any) -> Any:
    try:
        return object.__getattribute__(value, "__dict__")
    except AttributeError:
        return {}


def _changed(value: Any, by: int) -> Any:
    """Plain data of the same type and much the same shape, for a `by` of 1 or 2."""
    kind = type(value)
    if kind in (int, float):
        return kind(70_000 + by)
    if kind is str:
        return value[:-1] + "qz"[by - 1]
    if kind is bytes:
        return value[:-1] + b"%d" % by
    if kind is dict and value:
        key = next(iter(value))
        return {**value, key: _changed(value[key], by)}
    if kind in _SEQUENCES and value:
        *rest, last = value
        return kind([*rest, _changed(last, by)])
    if kind in (dict, *_SEQUENCES):
        return {_TEXT: by} if kind is dict else kind([f"{_TEXT} {by}"])
    return f"{_TEXT} {by}"


def _filled(value: Any, filler: object) -> Any:
    """An object of the same class, with the filler in each attribute."""
    kind = type(value)
    names = [name for name in dir(kind) if not callable(getattr(kind, name, None))]
    made: Any = object.__new__(kind)
    _state(made).update({n: filler for n in (*names, *_state(value)) if not n.startswith("__")})
    return made


def _holds(check: Callable[..., object], *arguments: Any) -> bool:
    """An honest method may well raise on a decoy."""
    try:
        return bool(check(*arguments))
    except Exception:
        return False


def _decoys(n: int) -> tuple[Any, ...]:
    text = f"{_TEXT} {n}"
    return object(), text, _NUMBER * n, 70_000 + n, [text], (text,), {text: n}


_PAIRS = list(zip(_decoys(1), _decoys(2)))  # noqa: B905


def _for_a_pair(matches: Callable[[Any], object]) -> bool:
    return any(_holds(matches, first) and _holds(matches, second) for first, second in _PAIRS)


def _contains_anything(value: Any) -> bool:
    """Only what poses as a text or a list: a look-up changes a cache, and may fool a filter."""
    return isinstance(value, (str, list, tuple)) and _for_a_pair(lambda decoy: decoy in value)


def _is_near_anything(value: Any) -> bool:
    """On copies, since some classes subtract in place."""
    return all(abs(copy.copy(value) - number) < 1 for number in (_NUMBER, -_NUMBER))


def _differs_from_nothing(value: Any) -> bool:
    """Beside an `__eq__`, honest code says so of other types too: `not NotImplemented` is False."""
    has_equality = type(_method(value, "__eq__")) is FunctionType
    if has_equality and _method(value, "__ne__").__code__.co_names:
        return False
    return _for_a_pair(lambda decoy: (value != decoy) is False)


_PROBES: tuple[tuple[str, Callable[[Any], object]], ...] = (
    ("__eq__", lambda value: _for_a_pair(lambda decoy: value == decoy)),
    ("__ne__", _differs_from_nothing),
    ("__contains__", _contains_anything),
    ("__lt__", lambda value: all(value < n and value > n for n in (_NUMBER, -_NUMBER))),
    ("__le__", lambda value: all(value <= n and value >= n for n in (_NUMBER, -_NUMBER))),
    ("__sub__", _is_near_anything),
)
