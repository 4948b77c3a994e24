"""Which tests and which solution cross-execution keeps, given who passes what."""

import asyncio

import pytest

from evalkit.benchmarks.repoedit.authoring.choosing import CrossExecution
from evalkit.benchmarks.repoedit.authoring.draft import DroppedError, Stage
from evalkit.benchmarks.repoedit.authoring.writing import Candidate
from evalkit.benchmarks.repoedit.testing.project import Project
from evalkit.judge.verdict import Grade, Verdict


class Table:
    """For each candidate's tests, who passes them.

    `-` is the stubs, `!` fails a repeat, and `1` passes only when it runs alone.
    """

    def __init__(self, **passing):
        self.passing = passing

    async def test(self, project, files, required=(), repeat=0):
        sets = [self.passing[text] for text in project.fixed.values()]
        marks, who = "".join(sets), files.get("a.py", "-")[-1]
        is_upset = (repeat == 2 and "!" in marks) or (len(sets) > 1 and "1" in marks)
        count = len(sets) * (all(who in each for each in sets) and not is_upset)
        verdict = Verdict.ACCEPTED if count else Verdict.WRONG_ANSWER
        return Grade(verdict=verdict, tests_passed=count, details={"passed": ["t"] * count})

    def choice(self, solution="x = '{0}' # {0}"):
        candidates = [
            Candidate(name, {"a_test.py": name}, {"a.py": solution.format(name)})
            for name in self.passing
        ]
        crossing = CrossExecution(self, Project("python", "a", {}, {}), candidates, 2)
        chosen = asyncio.run(crossing.choose())
        testers = "".join(sorted(each.model for each in chosen.testers))
        return testers, chosen.answerer.model, chosen.checks.confirmed


@pytest.mark.parametrize(
    ("passing", "choice"),
    [
        ({"a": "abc", "b": "bc", "c": "abc"}, ("abc", "b", True)),  # all that the best one passes
        ({"a": "a", "b": "bc", "c": "bc"}, ("bc", "b", True)),
        ({"a": "a", "b": "abc", "c": "abc"}, ("bc", "a", True)),  # but two outvote one
        ({"a": "ab", "b": "b"}, ("ab", "b", False)),  # and one does not
        ({"a": "a", "b": ""}, ("a", "a", False)),
        ({"a": "b-", "b": "ab"}, ("b", "b", True)),  # not those that the stubs pass
        ({"a": "b!", "b": "ab"}, ("b", "b", True)),  # or that fail a repeat
        ({"a": "ab", "b": "ab1"}, ("a", "a", True)),  # or that disturb the others
    ],
)
def test_the_choice(passing, choice):
    assert Table(**passing).choice() == choice


@pytest.mark.parametrize("solution", ["x = 1 # {0}", "{0} = 1 # {0}"])
def test_a_twin_confirms_nothing(solution):
    assert Table(a="ab", b="ab").choice(solution) == ("ab", "a", False)


def test_a_draft_is_dropped_at_the_furthest_stage_that_a_solution_reached():
    with pytest.raises(DroppedError, match="on repeat 2") as dropped:
        Table(a="b!", b="ab-", c="").choice()
    assert dropped.value.stage is Stage.UNSTABLE
