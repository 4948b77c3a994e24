"""Sets of tasks from a seed."""

import hashlib
import logging
from collections.abc import Iterator, Sequence
from datetime import date, datetime, time
from functools import cache
from itertools import count as counting
from itertools import cycle, islice

from evalkit.benchmarks.reasoning.families import FAMILIES, families_at, puzzle_of, sources_at
from evalkit.benchmarks.reasoning.families.levelled import LEVELLED
from evalkit.benchmarks.reasoning.families.levelled.base import effort, scale_of
from evalkit.benchmarks.reasoning.families.puzzle import LEVELS, Puzzle, task_of, with_choices
from evalkit.benchmarks.reasoning.record import Difficulty, ReasoningTask
from evalkit.data.draws import Deck, Draws
from evalkit.errors import InputError, suggestion
from evalkit.progress import with_progress

_log = logging.getLogger(__name__)

BASE_SEED = 42
CHOICES = 4

_LEVEL_SHARES = (0, 0, 1, 1, 1, 1, 2, 2, 2, 3)
_CHOICE_SHARE = (True, False, False)  # of the tasks that could be multiple choice
_MOST_REPEATS = 1000
# Of the tasks with a level. The others are labelled by their level.
_SPECIAL_SHARES: tuple[Difficulty | None, ...] = ("trivial", "adversarial", *[None] * 18)
_LEVELS_PER_LABEL = 3
_HIGH_LEVEL = 50  # from which the largest prompts have over 200,000 characters


def daily_seed(day: date, base: int = BASE_SEED) -> int:
    return base ^ int(hashlib.sha256(day.isoformat().replace("-", "").encode()).hexdigest()[:8], 16)


def generate(
    seed: int,
    count: int,
    *,
    sources: Sequence[str] = (),
    families: Sequence[str] = (),
    day: date | None = None,
    level: int | None = None,
) -> list[ReasoningTask]:
    """Sources take turns, as do the families of each. A larger count only adds tasks.

    With a level, all the families take turns, whatever their sources.
    """
    chosen = _chosen(sources, families, level)
    if level is None:
        groups = [[_tasks(seed, name) for name in names] for names in chosen]
    else:
        groups = [[_levelled_tasks(seed, name, level)] for names in chosen for name in names]
    drawn = (next(next(group)) for group in islice(cycle(map(cycle, groups)), count))
    if level and level >= _HIGH_LEVEL and count:
        _warn_of_size(level)
    tasks = list(with_progress("generating", "tasks", drawn, count) if level else drawn)
    moment = day and datetime.combine(day, time())
    return [task.model_copy(update={"created_at": moment}) for task in tasks] if day else tasks


def family_names(
    sources: Sequence[str] = (), families: Sequence[str] = (), level: int | None = None
) -> list[str]:
    """The families that `generate` draws from."""
    return [name for names in _chosen(sources, families, level) for name in names]


def sibling(task: ReasoningTask, n: int) -> ReasoningTask | None:
    """The nth fresh task of the same family, difficulty and format, if the task was generated."""
    if not task.specification or not (task.level or task.difficulty in LEVELS):
        return None
    draws = Draws("sibling", task.content_hash, n)
    for fresh in islice(_alike(task, draws), _MOST_REPEATS):
        if task.choices and (wrong := _wrong_choices(fresh, draws)):
            fresh = _placed(fresh, wrong, draws.below(CHOICES))
        if fresh.format == task.format and fresh.prompt != task.prompt:
            return fresh
    return None


@cache  # a search generates its tasks one by one
def _warn_of_size(level: int) -> None:
    steps = effort(scale_of(level))
    _log.warning(
        "At level %d, a task takes up to about %s steps by hand, and the longest prompts have "
        "about %s characters. Generating one takes seconds at level 100, and the time and memory "
        "grow with the square of the level or faster.",
        level,
        *(f"{round(size, 2 - len(str(size))):,}" for size in (steps, steps * 5 // 2)),
    )


def _chosen(sources: Sequence[str], families: Sequence[str], level: int | None) -> list[list[str]]:
    if level is not None and level < 1:
        raise InputError(f"--level {level}: the lowest level is 1")
    by_source, by_name = sources_at(level), families_at(level)
    for kind, wanted, known, levelled in (
        ("source", sources, by_source, sources_at(1)),
        ("family", families, by_name, LEVELLED),
    ):
        for name in wanted:
            if name in levelled and name not in known:
                raise InputError(f'the {kind} "{name}" has only tasks with a level. Give --level.')
            if name not in known:
                hint = suggestion(name, known) or f" Use {', '.join(known)}."
                raise InputError(f'no {kind} "{name}".{hint}')
    for name in families:
        if sources and (source := by_name[name].source) not in sources:
            raise InputError(f'the family "{name}" is of the source {source}: choose that too')
    chosen = [
        [name for name in names if not families or name in families]
        for source, names in by_source.items()
        if not sources or source in sources
    ]
    return [names for names in chosen if names]


def _tasks(seed: int, name: str) -> Iterator[ReasoningTask]:
    """A family's tasks, with no prompt twice. They do not depend on which others are chosen."""
    shuffler = Draws("decks", seed, name)
    levels, offers = Deck(_LEVEL_SHARES, shuffler), Deck(_CHOICE_SHARE, shuffler)
    places = Deck(range(CHOICES), shuffler)
    truths = [Deck(("true", "false"), shuffler) for _ in LEVELS]
    seen: set[str] = set()
    for number in counting():
        draws, level = Draws("task", seed, name, number), levels.deal()
        fresh = _unseen(_solvable(FAMILIES[name], level, draws), seen)
        task = next(fresh)
        if task.format == "boolean":
            truth = truths[level].deal()
            while not task.answer or task.answer.value != truth:
                task = next(fresh)
        elif offers.deal() and (wrong := _wrong_choices(task, draws)):
            task = _placed(task, wrong, places.deal())
        seen.add(task.prompt)
        yield task


def _solvable(family: type[Puzzle], level: int, draws: Draws) -> Iterator[ReasoningTask]:
    while True:
        if task := task_of(family.draw(draws, level), LEVELS[level], draws.below(1 << 31)):
            yield task


def _levelled_tasks(seed: int, name: str, level: int) -> Iterator[ReasoningTask]:
    """Only trivial tasks are multiple choice, so that guessing earns next to nothing."""
    shuffler = Draws("decks", seed, name, level)
    specials, places = Deck(_SPECIAL_SHARES, shuffler), Deck(range(CHOICES), shuffler)
    usual = LEVELS[min(level // _LEVELS_PER_LABEL, len(LEVELS) - 1)]
    seen: set[str] = set()
    for number in counting():
        draws, difficulty = Draws("task", seed, name, level, number), specials.deal() or usual
        task = next(_unseen(_solvable_at(name, level, difficulty, draws), seen))
        if difficulty == "trivial" and (wrong := _wrong_choices(task, draws)):
            task = _placed(task, wrong, places.deal())
        seen.add(task.prompt)
        yield task


def _solvable_at(
    name: str, level: int, difficulty: Difficulty, draws: Draws
) -> Iterator[ReasoningTask]:
    scale = 0 if difficulty == "trivial" else scale_of(level)
    while True:
        puzzle = LEVELLED[name].draw(draws, scale).but(distraction=scale)
        if difficulty == "adversarial":
            if not (puzzle.solve() and (lure := puzzle.wrong_answer(draws))):
                continue
            puzzle = puzzle.but(lure=lure)
        if task := task_of(puzzle, difficulty, draws.below(1 << 31), level=level):
            yield task


def _alike(task: ReasoningTask, draws: Draws) -> Iterator[ReasoningTask]:
    if task.level:
        return _solvable_at(task.family, task.level, task.difficulty, draws)
    return _solvable(FAMILIES[task.family], LEVELS.index(task.difficulty), draws)


def _unseen(tasks: Iterator[ReasoningTask], seen: set[str]) -> Iterator[ReasoningTask]:
    for task in islice(tasks, _MOST_REPEATS):
        if task.prompt not in seen:
            yield task
    raise InputError(
        f"{task.family} runs out of new {task.difficulty} tasks after {len(seen)} in all. "
        "Ask for fewer, or for more families."
    )


def _wrong_choices(task: ReasoningTask, draws: Draws) -> list[str]:
    """They are drawn as the answer was, so nothing about the choices alone gives it away."""
    puzzle, right = puzzle_of(task), task.reference_answer
    if task.format == "numeric":
        wrong = [str(other.reference_answer) for other in islice(_alike(task, draws), CHOICES - 1)]
        # Drawing again after a clash would make a common value more likely to be the right one.
        return wrong if len({right, *wrong}) == CHOICES else []
    names = puzzle.candidates()
    if right not in names or len(names) < CHOICES:
        return []
    return draws.sample([name for name in names if name != right], CHOICES - 1)


def _placed(task: ReasoningTask, wrong: list[str], place: int) -> ReasoningTask:
    return with_choices(task, [*wrong[:place], str(task.reference_answer), *wrong[place:]])
