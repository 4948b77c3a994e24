"""The reference with one function left as a stub, which the tests must notice."""

import re
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher

from evalkit.benchmarks.repoedit.testing.project import Files
from evalkit.source_code.functions import SourceFunction, functions_of, tidied
from evalkit.source_code.tokens import tokens_of

_ABORTS = {
    "cpp": "__builtin_trap();",
    "go": 'panic("stub");',
    "java": "if (true) throw new UnsupportedOperationException();",
    "javascript": "throw new Error('stub');",
    "rust": "unimplemented!();",
}
# A stub uses no parameter and no helper, which -Werror would refuse.
_UNUSED = "".join(
    f'#pragma GCC diagnostic ignored "-Wunused-{what}"\n'
    for what in ("parameter", "function", "variable")
)
_NO_LOGIC = re.compile(r"\{ \}|\.\.\.|pass|raise NotImplementedError\b.*")
_DELEGATION = re.compile(r"\{\s*(?:super|this)\s*\([^;]*;|\{")


@dataclass(frozen=True)
class Omission:
    title: str
    # The first of these that compiles decides. With none, the reference lacks the function.
    versions: list[Files]


def omissions(language: str, stubs: Files, reference: Files) -> Iterator[Omission]:
    """One for each function that the stubs leave to the solver."""
    sources = {path: tidied(language, text) for path, text in reference.items()}
    written = [(p, each) for p, text in sources.items() for each in functions_of(language, text)]
    wanted = [
        (path, each)
        for path, text in stubs.items()
        for each in functions_of(language, tidied(language, text))
    ]
    for stub_path, stub in wanted:
        if _needs_no_test(stub):
            continue
        title = f"{stub_path}: {stub.title}"
        if not (namesakes := [(path, each) for path, each in written if each.name == stub.name]):
            yield Omission(title, [])
            continue
        path, real = max(
            namesakes, key=lambda each: (*_likeness(each[1], stub), each[0] == stub_path)
        )
        words = _words(language, real.body)
        if words != _words(language, stub.body) and not _NO_LOGIC.fullmatch(" ".join(words)):
            texts = [_with_stub(language, sources[path], real, stub)]
            texts += [_with_abort(language, sources[path], real)] if language in _ABORTS else []
            yield Omission(title, [{**reference, path: text} for text in texts])
    if language == "cpp":  # where a stub may be a declaration alone
        declared = " ".join(word for text in stubs.values() for word in _words(language, text))
        defined = {stub.name for _, stub in wanted}
        for path, real in written:
            is_declared = f" {real.name} (" in declared and f" {real.owner}" in declared
            if is_declared and real.name not in defined:
                text = _with_abort(language, sources[path], real)
                yield Omission(f"{path}: {real.title}", [{**reference, path: text}])


def _needs_no_test(stub: SourceFunction) -> bool:
    """No caller reaches an abstract function, and none can see that a destructor frees memory."""
    is_destructor = stub.name.startswith("~") or "fn drop(&mut self)" in stub.header
    return is_destructor or bool(re.search(r"@(\w+\.)?(abstractmethod|overload)\b", stub.header))


def _likeness(real: SourceFunction, stub: SourceFunction) -> tuple[bool, float]:
    """Tells overloads apart, and a property's getter from its setter."""
    return real.owner == stub.owner, SequenceMatcher(None, real.header, stub.header).ratio()


def _words(language: str, source: str) -> list[str]:
    return [token.text for token in tokens_of(language, source)]


def _with_stub(language: str, source: str, real: SourceFunction, stub: SourceFunction) -> str:
    before, body, after = source[: real.start], stub.body, source[real.end :]
    if language == "python":
        margin = len(real.header) - len(real.header.lstrip()) + 4
        body = textwrap.indent(textwrap.dedent(body), " " * margin)
    elif language == "cpp":
        before = _UNUSED + before
    elif language == "go":  # the real one stays, under the blank name, so its imports are used
        header = re.sub(rf"\b{real.name}(?=\s*[(\[])", "_", real.header, count=1)
        after += f"\n{header}{real.body}\n"
    return before + body + after


def _with_abort(language: str, source: str, real: SourceFunction) -> str:
    """For where the stub's own body does not compile, as when it needs another import."""
    if opening := _DELEGATION.match(real.body):
        body = f"{opening[0]} {_ABORTS[language]} {real.body[opening.end() :]}"
    else:
        body = f"{{ {_ABORTS[language]} }}"
    return source[: real.start] + body + source[real.end :]
