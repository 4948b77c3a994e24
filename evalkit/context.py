"""What evalkit lends a benchmark: the user's choices, data, templates, the judge and models."""

import os
import threading
import uuid
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Protocol, TypeVar

from evalkit import jsonfile
from evalkit.data.published import HubSet
from evalkit.data.source import STARTER, DataChoice, Source, locate_part, starter_source, url_source
from evalkit.errors import EvalkitError, InputError
from evalkit.folders import PROMPTS
from evalkit.judge.job import Job, as_grade
from evalkit.judge.settings import JudgeSettings
from evalkit.judge.suite import digest_of
from evalkit.judge.verdict import Grade
from evalkit.languages import Language, find_language
from evalkit.models.protocol import Message, Prompt, Style
from evalkit.models.settings import ModelChoice, ModelSettings
from evalkit.options import Options
from evalkit.progress import with_progress
from evalkit.results.journal import Journal, Key
from evalkit.templates import Templates

if TYPE_CHECKING:
    from pydantic import BaseModel

    from evalkit.data.problem import Problem
    from evalkit.journaled_model import JournaledModel
    from evalkit.judge.execution import Execution
    from evalkit.judge.service import JudgeService

_THREADS = 16  # for `in_background`, whose functions mostly wait


class _Closable(Protocol):
    def close(self) -> None: ...


Item = TypeVar("Item")
Resource = TypeVar("Resource", bound=_Closable)


@dataclass(frozen=True, kw_only=True)
class BenchmarkSettings:
    """What the user chose, and what follows from it."""

    command: Literal["run", "grade", "verify"] = "run"
    data: DataChoice = field(default_factory=DataChoice)
    judge: JudgeSettings = field(default_factory=JudgeSettings)
    options: Options | None = None  # None: the benchmark's defaults
    n: int = 1
    ks: Sequence[int] = ()  # of pass@k in the summary; none for the usual ones
    style: Style = "chat"
    prompts: Path | None = None
    model: ModelSettings | None = None  # in a run; other models can be reached the same way
    samples_file: Path | None = None  # what `grade` was given
    official_results: Path | None = None
    folder: Path = Path()  # of the results
    all_folders: Sequence[Path] = ()  # of every model that the command runs


class Context:
    """A benchmark has one as `self.context`. What it opens is closed when the command ends."""

    def __init__(
        self, name: str, settings: BenchmarkSettings, templates: Path | None = None
    ) -> None:
        self.settings = settings
        self.has_templates = bool(templates) or any(PROMPTS.glob(f"{name}.*.jinja"))
        self._template_folder = templates
        self.journal = Journal(Path(os.devnull), dry=True)  # until a run lends its own
        self.source: Source | None = None  # what `read_rows` read
        self.has_read_dataset = False
        self.saved_settings: Mapping[str, Any] = {}  # of the run that is resumed or graded
        self._name = name
        self._resources = ExitStack()
        self._lock = threading.Lock()
        self._models: dict[str, JournaledModel] = {}
        self._judge: JudgeService | None = None
        self._starting: threading.Thread | None = None

    @property
    def dataset(self) -> str | None:
        """The value of `--dataset`."""
        self.has_read_dataset = True
        return self.settings.data.dataset

    @property
    def samples_file(self) -> Path | None:
        """The file or folder that `grade` was given. It is None in other commands."""
        return self.settings.samples_file

    @property
    def language(self) -> Language:
        """The value of `--language`."""
        return find_language(self.settings.judge.language)

    @property
    def rules(self) -> str:
        """The value of `--rules`."""
        return self.settings.judge.rules

    @property
    def style(self) -> Style:
        """Whether the model takes messages ("chat") or continues a text ("base")."""
        return self.settings.style

    def read_rows(
        self,
        default: str | os.PathLike[str] | None = None,
        *,
        config: str | None = None,
        split: str | None = None,
        revision: str | None = None,
        sha256: str | None = None,
        model: "type[BaseModel] | None" = None,
    ) -> Iterator[Any]:
        """The rows of `--dataset`, or else of `default`: a file, a folder, a Hub id or a URL.

        `config` and `split` choose a part of a data set on the Hub. `revision` pins `default` if
        it is on the Hub, and `sha256` must pin it if it is a URL. With a pydantic `model`, each
        row is one of those, and a faulty row raises an InputError that names it.
        """
        from evalkit.data.fields import validate
        from evalkit.data.rows import read_rows

        choice = self.settings.data
        if not (name := self.dataset or default):
            raise InputError(f"--scenario {self._name} needs --dataset")
        if name == STARTER:
            self.source = starter_source(self._name, config)
        elif sha256 and not choice.dataset:
            self.source = url_source(os.fspath(name), sha256)
        else:
            pinned = HubSet(os.fspath(default or ""), (), revision or "main")
            choice = replace(
                choice,
                dataset=os.fspath(name),
                split=choice.split or split,
                subset=choice.subset or config,
            )
            self.source = locate_part(choice, pinned)
        self.hide(self.source.files)
        rows = (each for path in self.source.files for each in read_rows(path))
        return (validate(model, row, span.place) if model else row for row, span in rows)

    def read_file(
        self, path: str | os.PathLike[str], model: "type[BaseModel] | None" = None
    ) -> list[Any]:
        """The rows of a JSONL file, or the items of a JSON list. It may be gzipped.

        Any other JSON value is the only item. Raises InputError, which names a faulty line.
        `model` is as in `read_rows`.
        """
        from evalkit.data.fields import validate

        rows = enumerate(jsonfile.read_entries(Path(path)), 1)
        return [validate(model, row, f"{path}, entry {at}") if model else row for at, row in rows]

    def hide(self, paths: Iterable[str | os.PathLike[str]]) -> None:
        """Keep files with answers from programs, even if they lie in a toolchain's folder."""
        if self._starting:  # its workers do not know of these
            self._starting.join()
            if self._judge:
                self._judge.close()
            self._starting = self._judge = None
        judge = self.settings.judge
        hidden = (*judge.hidden, *(Path(path).absolute() for path in paths))
        self.settings = replace(self.settings, judge=replace(judge, hidden=hidden))

    @cached_property
    def templates(self) -> Templates:
        return Templates(
            self._name, self.settings.style, self.settings.prompts, self._template_folder
        )

    def render(self, **values: Any) -> Prompt:
        """The prompt that the benchmark's templates make of these values."""
        return self.templates.prompt(**values)

    def extract_program(
        self, reply: str, entry_point: str | None = None, language: str | None = None
    ) -> str:
        """The last program in a reply, or "". `entry_point` is a function that it should define."""
        from evalkit.extraction import EXTRACTORS

        written_in = find_language(language) if language else self.language
        return EXTRACTORS[self.rules](reply, written_in, entry_point, self.style)

    def extract_function(
        self,
        reply: str,
        entry_point: str,
        prompt: str = "",
        *,
        sanitize: bool = False,
        needs_return: bool = False,
    ) -> str:
        """A Python program that defines the function, less any example calls after it; or "".

        A base model's reply is joined to the `prompt` that it continues. `sanitize` keeps only the
        imports and the definitions that the function needs, as some official tools do. With
        `needs_return`, it also drops functions that have no `return`.
        """
        from evalkit import function_extraction as functions
        from evalkit.replies import split_thinking

        if self.style == "base":
            code = functions.continued(prompt, reply, entry_point, keeps_helpers=not sanitize)
        elif sanitize:
            code = split_thinking(reply)[1]
        else:
            code = self.extract_program(reply, entry_point, "python")
        if sanitize:
            return functions.sanitize(code, entry_point, needs_return)
        return functions.without_examples(code, entry_point)

    @property
    def judge(self) -> "JudgeService":
        if self._starting:
            self._starting.join()
        return self._open_judge()

    def _open_judge(self) -> "JudgeService":
        if not self._judge:
            from evalkit.judge.service import JudgeService

            self._judge = self.closing(JudgeService(self.settings.judge, self_test=False))
        return self._judge

    def start_judge(self) -> None:
        """Have the workers start in the background, such as while the data is read."""

        def start() -> None:
            with suppress(EvalkitError):  # it is raised again when the judge is used
                self._open_judge().toolchain()

        # Ray must be joined from the main thread, and a compiler's self-test can take minutes.
        is_quick = self.settings.judge.executor != "ray" and not self.language.run
        if is_quick and not (self._starting or self._judge):
            self._starting = threading.Thread(target=start, daemon=True)
            self._starting.start()

    def run_tests(self, problem: "Problem", program: str, *, language: str | None = None) -> Job:
        """A job that runs the program on the problem's tests, in the sandbox.

        `language` is a name that `--language` takes. By default, it is that flag's value.
        """
        judge, suite = self.judge, problem.suite
        key = judge.key(program, suite, language=language)

        def replay(test: int) -> "Future[Execution]":
            from evalkit.judge.replay import replay_of

            is_python = not (find_language(language) if language else self.language).run
            script = replay_of(suite, program, test, self.rules if is_python else "judge")
            return judge.run(script.program, script.stdin, language=language, seconds=suite.seconds)

        start = partial(judge.submit, program, suite, language=language)
        return Job(key, start, replay=None if suite.interactor else replay)

    def run_program(
        self,
        program: str,
        decide: Callable[["Execution"], Grade],
        *,
        language: str | None = None,
        timeout: float | None = None,
    ) -> Job:
        """A job that runs a whole program once in the sandbox, and has `decide` grade the run.

        The grade is cached by the program, so `decide` must depend on nothing else that varies.
        """
        judge = self.judge
        key = digest_of(repr(judge.describe(language)), repr(timeout), program)
        return Job(
            key, lambda: judge.grade_run(key, program, decide, language=language, seconds=timeout)
        )

    def in_background(self, function: Callable[[], Grade | bool], key: str | None = None) -> Job:
        """A job that calls the function on a thread. With no key, a resumed run calls it again."""
        threads = self._threads
        return Job(key or uuid.uuid4().hex, lambda: threads.submit(lambda: as_grade(function())))

    @cached_property
    def _threads(self) -> ThreadPoolExecutor:
        threads = ThreadPoolExecutor(_THREADS)
        self._resources.callback(threads.shutdown, wait=False, cancel_futures=True)
        return threads

    def ask_model(self, model: str, prompt: str) -> str:
        """Another model's reply, such as a judge's. It waits, so call it `in_background`.

        The model is reached as the one under test is. Its replies are saved with the run's, so
        a prompt is paid for once.
        """
        from evalkit.journaled_model import JournaledModel
        from evalkit.models.backends import resolve_beside
        from evalkit.replies import split_thinking

        with self._lock:
            if model not in self._models:
                own = self.settings.model or ModelSettings(choice=ModelChoice(model=model))
                live = own.transport.model_copy(update={"batch": False})
                target = resolve_beside(own.model_copy(update={"transport": live}), model)
                self._models[model] = self.closing(JournaledModel(target, self.journal))
        asked = self._models[model]
        sent: Prompt = prompt if asked.target.style == "base" else (Message("user", prompt),)
        key = Key(digest_of(prompt), f"asked of {model}", 0, 0)
        return split_thinking(asked.ask(key, sent).result().text)[1]

    def progress(self, title: str, tasks: Iterable[Item]) -> Iterator[Item]:
        """Iterate over something slow, such as the tasks in `prepare`, and show how far it is."""
        return with_progress(title, "tasks", tasks)

    def closing(self, resource: Resource) -> Resource:
        """Return the resource, and call its `close` when the command ends."""
        return self._resources.enter_context(closing(resource))

    def close(self) -> None:
        if self._starting:
            self._starting.join()
        self._resources.close()
