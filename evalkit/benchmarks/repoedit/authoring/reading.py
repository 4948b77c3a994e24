"""Reads an author's replies. No edit format is measured here, so any usual layout will do."""

import posixpath
import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from evalkit.benchmarks.repoedit.runners import TEST_RUNNERS
from evalkit.benchmarks.repoedit.whole import lines_of
from evalkit.replies import fenced_blocks
from evalkit.source_code.functions import functions_of, tidied

NAME = re.compile(r"(?!node_modules$)[a-z][a-z0-9_]{1,59}")

_OPENING = re.compile(r"(?P<lead>(?:[^`~]|`[^`]+`)*?)(?P<fence>`{3,}|~{3,})(?P<info>[^`]*)")
_ENDINGS = "py|go|rs|java|[cm]?js|[ch]pp|h|cc|mod|toml|json|md|txt|ini|xml|gradle"
_PATH = rf"[\w./+-]*\w\.(?:{_ENDINGS})(?![a-zA-Z0-9])"
# Such as "### 2. **File: `a.py`** (the parser)".
_LABEL = re.compile(
    rf"(?P<bullet> *[-*+] )?[\W\d]*?(?:[\w ]{{1,30}}[:\u2014\u2013][\s*_`]*|(?i:file) [\s*`]*)?"
    rf"(?:__(?=\S+\.\w+__))?(?P<path>{_PATH})_*[*`'\"]*\s*(?:$|[:(\u2014\u2013]|- )"
)
_COMMENT = re.compile(rf"\s*(?:#|//|/\*)[\s=-]*(?:(?i:file(?:name)?|path): *)?({_PATH})[\s=*/-]*")
_PYTHON_STRINGS = re.compile(
    r"""#.*|("{3}|'{3})(?s:\\.|[^\\])*?\1|(?P<open>"{3}|'{3})|(["'])(?:\\.|[^\\\n])*?\3"""
)
_TAGS = {
    "cpp": ("cpp", "c++", "cc", "cxx", "c", "h", "hpp"),
    "go": ("go", "golang"),
    "java": ("java",),
    "javascript": ("javascript", "js", "cjs", "node"),
    "python": ("python", "python3", "py", "pytest"),
    "rust": ("rust", "rs"),
}
_PLAIN_TAG = re.compile(rf"(plain)?te?xt|{_PATH}")
_ERROR = re.compile(r"\s*(Traceback |[\w.]*(Error|Exception):|error[:\[]|FAIL|E  |\S+:\d+:)")
_WRAPPERS = ("markdown", "md")
_FOLDERS = {"java": ("src/main/java", "src/test/java"), "rust": ("src", "tests")}
_TEST_FILES = {
    "cpp": "NAME_test.cpp",
    "go": "NAME_test.go",
    "java": "src/test/java/ExerciseTest.java",
    "javascript": "NAME.spec.js",
    "python": "NAME_test.py",
    "rust": "tests/NAME.rs",
}
_GREETING = re.compile(
    r"(Sure|Certainly|Of course|Okay|Here(['\u2019]s| is))\b.*\s+(---\s+)?(?=#|```)"
)


class _FencedText(NamedTuple):
    prose: list[str]  # the lines since the block before, less the blank ones
    info: str
    text: str

    @property
    def tag(self) -> str:
        return re.split(r"[\s:,{]", self.info)[0].lower()


def statement_in(reply: str) -> str:
    """Without a greeting before its heading, or a fence around all of it."""
    text = reply[greeting.end() :] if (greeting := _GREETING.match(reply)) else reply
    wrapped = re.fullmatch(r"(`{3,})(?:markdown|md)\s*\n(.*)\n\1", text, re.DOTALL)
    return wrapped[2].strip() if wrapped else text


def name_in(reply: str) -> str | None:
    """In a fence, alone, the only one that is marked, or the only word in snake_case."""
    fenced = [block.text or block.tag for block in fenced_blocks(reply)]
    marked = re.findall(r"(?:`|\*\*|[Nn]ame: )([\w-]+)(?=[`*.]|$)", reply, re.MULTILINE)
    joined = re.findall(r"\b[a-z]\w*_\w+", reply) if not (fenced or marked) else []
    sole = [names[0] for names in (marked, joined) if len(set(names)) == 1]
    for said in (fenced[::-1], [reply], sole):
        for text in said:
            if NAME.fullmatch(name := text.strip(" \n`*\"'").lower().replace("-", "_")):
                return name
    return None


@dataclass(frozen=True)
class FileReader:
    language: str
    exercise: str  # its name

    def sources(self, reply: str, stubs: Collection[str] = ()) -> dict[str, str]:
        runner = TEST_RUNNERS[self.language]

        def is_wanted(path: str) -> bool:
            is_source = re.fullmatch(runner.sources, path) and not runner.protects(path)
            return path in stubs if stubs else bool(is_source)

        only = next(iter(stubs)) if len(stubs) == 1 else ""
        return self._files(reply, lambda path: self._placed(path, stubs), is_wanted, only)

    def tests(self, reply: str, stubs: Collection[str]) -> dict[str, str]:
        return self._files(
            reply,
            lambda path: self._placed(path, stubs, is_test=True),
            lambda path: bool(re.fullmatch(TEST_RUNNERS[self.language].suites, path)),
            _TEST_FILES[self.language].replace("NAME", self.exercise),
        )

    def _placed(self, path: str, stubs: Collection[str], is_test: bool = False) -> str:
        """A path may have the exercise's folder in front, or lack the language's usual folder."""
        path = path.removeprefix("./")
        if path in stubs:
            return path
        path = path.removeprefix(f"{self.exercise}/")
        if "/" in path:
            return path
        namesakes = [each for each in stubs if posixpath.basename(each) == path]
        is_test |= bool(re.search(r"Tests?\.java$", path))
        folder = _FOLDERS.get(self.language, ("", ""))[is_test]
        usual = posixpath.join(folder, path) if path.endswith((".java", ".rs")) else path
        # A crate's tests are often named like one of its modules.
        is_stub = len(namesakes) == 1 and not (is_test and path == f"{self.exercise}.rs")
        return namesakes[0] if is_stub else usual

    def _files(
        self, reply: str, placed: Callable[[str], str], is_wanted: Callable[[str], bool], only: str
    ) -> dict[str, str]:
        versions: dict[str, list[tuple[int, str]]] = {}
        waiting = ""  # a label under which an error was quoted, so that its file is still to come
        for block in _blocks(reply, self.language):
            is_code = block.tag in _TAGS[self.language]
            label, line = _label(block)
            mention = _mention(block.prose, lambda path: is_wanted(placed(path)))
            label = label or ("" if mention else waiting)
            is_quote = not is_code and bool(_ERROR.match(block.text))
            waiting = label if is_quote else ""
            is_plain = not block.tag or (label and _PLAIN_TAG.fullmatch(block.tag))
            if is_quote or not (is_code or is_plain):
                continue  # a command, or its output
            guesses = [label and placed(label), mention and placed(mention), only]
            doubt, path = next(((n, path) for n, path in enumerate(guesses) if path), (0, ""))
            if path in versions and re.search(r"\bcontinued\b", line, re.IGNORECASE):
                versions[path][-1] = doubt, versions[path][-1][1] + block.text
            elif path:
                versions.setdefault(path, []).append((doubt, block.text))
        return {path: _meant(self.language, found) for path, found in versions.items()}


def _meant(language: str, versions: list[tuple[int, str]]) -> str:
    """Of the most clearly named: the last, which corrects the others, unless it is an excerpt.

    Beside a block that defines functions, one that defines none is an example, or output.
    """
    texts = [text for doubt, text in versions if doubt == min(versions)[0]]
    if len(texts) > 1:
        texts = [text for text in texts if _defines_functions(language, text)] or texts
    return [text for text in texts if 2 * len(text) >= max(map(len, texts))][-1]


def _defines_functions(language: str, text: str) -> bool:
    return any(each.name != "main" for each in functions_of(language, tidied(language, text)))


def _label(block: _FencedText) -> tuple[str, str]:
    """The path that is given as the block's name, and the line that gives it."""
    if found := re.search(_PATH, block.info):
        return found[0], block.info
    labels = [found for line in block.prose if (found := _LABEL.match(line))]
    if labels and labels[-1].string == block.prose[-1]:
        return labels[-1]["path"], block.prose[-1]
    if found := _COMMENT.fullmatch(block.text.partition("\n")[0]):
        return found[1], found[0]
    headings = [found for found in labels if not found["bullet"]]
    return (headings[-1]["path"], headings[-1].string) if headings else ("", "")


def _mention(prose: list[str], is_wanted: Callable[[str], bool]) -> str:
    """In the nearest sentence that has one: the path that leads into the block, or the first."""
    for line in reversed(prose):
        if paths := [found for found in re.finditer(_PATH, line) if is_wanted(found[0])]:
            leads_in = not line[paths[-1].end() :].strip("`*:. ")
            is_used = re.search(r"\b(on|uses|from|imports|of) \W*$", line[: paths[-1].start()])
            return paths[-1 if leads_in and not is_used else 0][0]
    return ""


def _blocks(reply: str, language: str) -> Iterator[_FencedText]:
    prose: list[str] = []
    lines = iter(lines_of(reply))
    for line in lines:
        opening = _OPENING.fullmatch(line.rstrip())
        if not opening or (opening["lead"].strip() and " " in opening["info"]):
            prose += [line[:500]] if line.strip() else []
            continue
        lead = opening["lead"]
        prose += [lead[:500]] if lead.strip() else []
        margin = 0 if lead.strip() else len(lead)
        closing = re.compile(rf"\s{{0,{margin + 1}}}{opening['fence']}+\s*")
        text = ""
        for inner in lines:
            if closing.fullmatch(inner) and not (language == "python" and _is_in_string(text)):
                break
            text += re.sub(rf"^\s{{0,{margin}}}", "", inner) + "\n"
        block = _FencedText(prose, opening["info"].strip(), text)
        yield from _blocks(text, language) if block.tag in _WRAPPERS else [block]
        prose = []


def _is_in_string(python: str) -> bool:
    """Whether the code ends within triple quotes, where a fence is only text."""
    return any(found["open"] for found in _PYTHON_STRINGS.finditer(python))
