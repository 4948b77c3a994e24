"""The dialogue in which models write a statement, a name, stubs, tests and solutions."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from evalkit.benchmarks.repoedit.authoring.context import GenerationContext, together
from evalkit.benchmarks.repoedit.authoring.draft import Chat, DroppedError, ExerciseDraft, Stage
from evalkit.benchmarks.repoedit.authoring.reading import FileReader, name_in, statement_in
from evalkit.benchmarks.repoedit.authoring.seeds import Seed
from evalkit.benchmarks.repoedit.runners import TEST_RUNNERS
from evalkit.benchmarks.repoedit.testing.project import Files, Project, is_plain
from evalkit.benchmarks.repoedit.whole import render_whole
from evalkit.models.protocol import Message
from evalkit.replies import split_thinking
from evalkit.results.journal import Key
from evalkit.templates import Templates

# The steps, by their names in LiveRepoReflection's records.
_STEPS = {
    Stage.STATEMENT: "question",
    Stage.NAME: "project_name",
    Stage.STUBS: "stubs",
    Stage.TESTS: "unit_test",
    Stage.SOLUTIONS: "answer",
}
_UNFINISHED = {"length": "the reply reached --max_tokens", "refusal": "the model refused"}
_FEWEST_WORDS = 30
_SHOWN = 3000  # characters of a seed's statement, and of its code
_MANIFESTS = {
    "go": {"go.mod": "module NAME\n\ngo 1.21\n"},
    "rust": {"Cargo.toml": '[package]\nname = "NAME"\nversion = "0.1.0"\nedition = "2021"\n'},
    "javascript": {"package.json": '{ "name": "NAME", "scripts": { "test": "jest" } }\n'},
}


@dataclass(eq=False)
class Candidate:
    """Tests, and the solution that their author wrote next. A bad reply leaves either empty."""

    model: str
    tests: Files = field(default_factory=dict)
    solution: Files = field(default_factory=dict)
    chats: dict[str, Chat] = field(default_factory=dict)
    fault: str = ""


class Dialogue:
    """`authors` has a model for each candidate. The first also writes all that they share."""

    def __init__(
        self,
        context: GenerationContext,
        templates: Templates,
        authors: Sequence[str],
        draft: ExerciseDraft,
    ) -> None:
        self._context = context
        self._templates = templates
        self._authors = authors
        self._draft = draft
        self._chat: Chat = ()
        self._name = ""

    async def statement(self, seeds: Sequence[Seed]) -> str:
        text = statement_in(await self._shared_step(Stage.STATEMENT, seeds))
        # Later steps do not need the seeds, and training data must not hold a benchmark's answers.
        opening = _prompt(self._templates, Stage.STATEMENT, self._draft.language)
        self._chat = (*opening, self._chat[-1])
        if len(text.split()) < _FEWEST_WORDS:
            raise DroppedError(Stage.STATEMENT, f"it has fewer than {_FEWEST_WORDS} words")
        return text

    async def outline(self) -> Project:
        """The named stubs and their manifest, with no tests yet."""
        text = await self._shared_step(Stage.NAME)
        if not (name := name_in(text)):
            raise DroppedError(Stage.NAME, f"{text[:80]!r} is not one name in snake_case")
        self._name = name
        language = self._draft.language
        manifests = _MANIFESTS.get(language, {}).items()
        fixed = {path: text.replace("NAME", self._name) for path, text in manifests}
        written = FileReader(language, name).sources(await self._shared_step(Stage.STUBS))
        runner, empty = TEST_RUNNERS[language], Project(language, self._name, {}, fixed)
        for path in written:
            is_source = re.fullmatch(runner.sources, path) and not runner.protects(path)
            if is_source and (why := empty.refusal(path)):
                raise DroppedError(Stage.STUBS, f"{path}: {why}")
        if not (stubs := empty.admitted(written)):
            raise DroppedError(Stage.STUBS, f"no block is {runner.sources_in_words}")
        return Project(language, self._name, stubs, fixed)

    async def candidates(self, outline: Project) -> list[Candidate]:
        written = await together([self._candidate(n, outline) for n in range(len(self._authors))])
        if not any(each.tests for each in written):
            raise DroppedError(Stage.TESTS, written[0].fault)
        if not any(each.solution for each in written):
            raise DroppedError(Stage.SOLUTIONS, next(each.fault for each in written if each.tests))
        return written

    async def _candidate(self, index: int, outline: Project) -> Candidate:
        candidate = Candidate(self._authors[index])
        reader = FileReader(outline.language, outline.name)
        try:
            text = await self._step(Stage.TESTS, self._chat, index, candidate.chats)
            candidate.tests = _suites(outline, reader.tests(text, outline.stubs))
            chat = candidate.chats[_STEPS[Stage.TESTS]]
            text = await self._step(Stage.SOLUTIONS, chat, index, candidate.chats)
            solution = outline.admitted(reader.sources(text, outline.stubs))
            if solution == outline.stubs:
                raise DroppedError(Stage.SOLUTIONS, "it changes none of the stubs")
            candidate.solution = solution
        except DroppedError as error:
            candidate.fault = str(error)
        return candidate

    async def _shared_step(self, stage: Stage, seeds: Sequence[Seed] = ()) -> str:
        self._draft.source_models[_STEPS[stage]] = self._authors[0]
        text = await self._step(stage, self._chat, 0, self._draft.source_messages, seeds)
        self._chat = self._draft.source_messages[_STEPS[stage]]
        return text

    async def _step(
        self,
        stage: Stage,
        before: Chat,
        index: int,
        chats: dict[str, Chat],
        seeds: Sequence[Seed] = (),
    ) -> str:
        prompt = _prompt(self._templates, stage, self._draft.language, self._name, seeds)
        chat = (*before, prompt[-1]) if before else prompt
        number = self._draft.number
        # Two drafts may draw the same seeds, so under --seed their sample numbers must differ.
        sample = number - 1 if stage is Stage.STATEMENT else index
        role, turn = f"author {self._authors[index]}", list(_STEPS).index(stage)
        reply = await self._context.ask(Key(f"draft {number}", role, sample, turn), chat)
        # A model can write half of a surrogate pair, which no file can hold.
        text = split_thinking(reply.text)[1].strip().encode(errors="replace").decode()
        chats[_STEPS[stage]] = (*chat, Message("assistant", text))
        if reply.finish in _UNFINISHED:
            raise DroppedError(stage, _UNFINISHED[reply.finish])
        return text


def try_templates(templates: Templates, language: str, seeds: Sequence[Seed]) -> None:
    """Raise InputError for a faulty one now. Mending it later would be a change of settings."""
    for stage in _STEPS:
        _prompt(templates, stage, language, "name", seeds)
    _prompt(templates, Stage.STATEMENT, language)


def _prompt(
    templates: Templates, stage: Stage, language: str, name: str = "", seeds: Sequence[Seed] = ()
) -> Chat:
    shown = [
        {"statement": _start_of(seed.statement), "code": render_whole(_excerpts(seed.code))}
        for seed in seeds
    ]
    title = TEST_RUNNERS[language].title
    prompt = templates.prompt(step=stage, language=language, title=title, name=name, seeds=shown)
    assert not isinstance(prompt, str)
    return prompt


def _suites(outline: Project, written: Files) -> Files:
    """Only files of tests are taken, so they cannot bring a solution or settings with them."""
    pattern = TEST_RUNNERS[outline.language].suites
    tests = {p: text for p, text in written.items() if is_plain(p) and re.fullmatch(pattern, p)}
    paths = [*outline.stubs, *outline.fixed, *tests]
    if any(path.startswith(f"{other}/") for path in paths for other in paths):
        raise DroppedError(Stage.TESTS, "one path is both a file and a folder")
    if not tests:
        raise DroppedError(Stage.TESTS, "no block has the path of a file of tests")
    return tests


def _excerpts(code: Files) -> Files:
    longest = sorted(code, key=lambda path: -len(code[path]))[:2]
    return {path: _start_of(code[path], _SHOWN // len(longest)) for path in longest}


def _start_of(text: str, most: int = _SHOWN) -> str:
    return text if len(text) <= most else f"{text[:most]}\n[...]"
