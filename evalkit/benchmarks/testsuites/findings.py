"""What hardening found out about a problem's accepted solutions, and how it is shown."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from evalkit.benchmarks.testsuites.ballot import is_known_right
from evalkit.benchmarks.testsuites.outcomes import Record
from evalkit.benchmarks.testsuites.review import Judged
from evalkit.judge.verdict import Grade, clip

_MOST_SAVED = 20  # for a problem, of those that fail its own tests
_MOST_LINES = 10


def failing_accepted(
    after: Judged, own_tests: int, commands: Sequence[str], held: Sequence[str]
) -> list[Record]:
    """Each accepted solution that the suite rejects, with the first test that it fails.

    `commands` made the new tests, which follow the problem's own.
    """
    made_by = dict(enumerate(commands, own_tests))
    found = [
        {
            "solution": each.name,
            "verdict": outcome.verdict,
            "test": test,
            "is_new": test >= own_tests,
            "command": made_by.get(test),
            "held_out": each.name in held,
            **{
                name: getattr(outcome.grade or Grade, name)
                for name in ("input", "expected", "output", "error")
            },
        }
        for each, outcome in sorted(after.items(), key=lambda pair: pair[0].name)
        if is_known_right(each) and (test := outcome.failed_test) is not None
    ]
    new, old = ([each for each in found if each["is_new"] is kind] for kind in (True, False))
    return new + old[:_MOST_SAVED]


def finding_lines(result: Mapping[str, Any]) -> Iterator[str]:
    failing = [(id, each) for id, found in result["failing_accepted"].items() for each in found]
    failing.sort(key=lambda pair: not pair[1]["is_new"])
    lines = [
        f"finding: {id}: the accepted solution {each['solution']} gets {each['verdict']} on "
        + (f"new test {each['test']}" if each["is_new"] else f"the problem's test {each['test']}")
        + (f" (`{clip(each['command'])}`)" if each["command"] else "")
        for id, each in failing
    ]
    yield from _first(lines, "failing_accepted")
    if failing:
        yield "each of these lowers TPR. Tests count from 0, and suite.json has the details"
    if unsure := [
        id
        for id in result["validators_written"]
        if any(each["is_new"] for each in result["failing_accepted"].get(id, ()))
    ]:
        yield (
            "only a model-written validator says that those new inputs are legal, in "
            f"{len(unsure)} problems: read them before you call a solution wrong"
        )
    lines = [
        f"disputed, so not kept: {id}: `{clip(command)}`"
        + f" and {len(found) - 1} more" * (len(found) > 1)
        + f": {clip(' '.join(reason.split()))}"
        for id, found in result["disputed"].items()
        for command, reason in list(found.items())[:1]
    ]
    yield from _first(lines, "disputed")
    if called := sum(map(len, result["called_to_vote"].values())):
        yield f"{called} held-out right solutions were needed to vote, and count as in the loop"


def _first(lines: list[str], key: str) -> Iterator[str]:
    yield from lines[:_MOST_LINES]
    if len(lines) > _MOST_LINES:
        yield f'and {len(lines) - _MOST_LINES} more, under "{key}" in suite.json'
