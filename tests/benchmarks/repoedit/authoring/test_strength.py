"""Joined tests, functions left as stubs, and mutants, in each language."""

import asyncio
from contextlib import closing
from pathlib import Path

import pytest

from evalkit.benchmarks import repoedit
from evalkit.benchmarks.repoedit.authoring.choosing import CrossExecution
from evalkit.benchmarks.repoedit.authoring.context import GenerationContext
from evalkit.benchmarks.repoedit.authoring.draft import DroppedError
from evalkit.benchmarks.repoedit.authoring.joining import joined
from evalkit.benchmarks.repoedit.authoring.mutants import mutants_of
from evalkit.benchmarks.repoedit.authoring.strength import StrengthProbe
from evalkit.benchmarks.repoedit.authoring.stubbing import omissions
from evalkit.benchmarks.repoedit.authoring.writing import Candidate
from evalkit.benchmarks.repoedit.testing.project import Project
from evalkit.judge.service import JudgeService, for_benchmark
from evalkit.judge.settings import JudgeSettings
from evalkit.results.journal import Journal
from evalkit.source_code.functions import functions_of, tidied
from evalkit.source_code.sameness import essence
from tests.benchmarks.repoedit.authoring.tallies import TALLIES


@pytest.fixture(scope="module")
def context():
    settings = for_benchmark(JudgeSettings(workers=1), Path(repoedit.__file__).parent)
    with closing(JudgeService(settings, self_test=False)) as judge:
        yield GenerationContext(Journal(Path("unsaved"), dry=True), judge, 60, {})


def probe(context, project, reference):
    grade = asyncio.run(context.test(project, reference))
    assert grade.passed, grade.output
    return StrengthProbe(context, project, reference, grade)


@pytest.mark.slow
@pytest.mark.parametrize("language", TALLIES)
def test_sets_whose_names_all_collide_both_run(language, context, need_toolchain):
    need_toolchain(language)
    tally = TALLIES[language]
    project = tally.project(language, joined(language, tally.tests("up"), tally.tests("down")))
    _, without_down = omissions(language, tally.stubs, tally.reference)
    grade = asyncio.run(context.test(project, without_down.versions[0]))
    assert (grade.tests_passed, grade.tests_total) == (1, 2), grade.output


@pytest.mark.slow
def test_a_function_that_no_test_needs_is_named(context):
    tally = TALLIES["python"]
    weak = probe(context, tally.project("python", tally.tests("up")), tally.reference)
    with pytest.raises(DroppedError, match=r"stub: tally.py: Tally.down$"):
        asyncio.run(weak.require_each_function())


def chosen(context, stub, *written):
    """Each candidate is the body of a file of tests, and a solution."""
    candidates = [
        Candidate(str(number), {"a_test.py": f"import a\n{tests}"}, {"a.py": solution})
        for number, (tests, solution) in enumerate(written)
    ]
    outline = Project("python", "a", {"a.py": stub}, {})
    return asyncio.run(CrossExecution(context, outline, candidates, 0).choose())


@pytest.mark.slow
def test_a_set_that_cannot_be_joined_is_used_if_only_it_tests_each_function(context):
    stub = "def ticket(): ...\ndef price(): ..."
    solution = "n = [2, 1]\ndef ticket(): return n.pop()\ndef price(): return 5"
    larger = "def test_1(): assert a.ticket() == 1\ndef test_2(): assert a.ticket() == 2"
    whole = "def test_both(): assert (a.ticket(), a.price()) == (1, 5)"
    selection = chosen(context, stub, (larger, solution), (whole, solution))
    assert selection.checks.functions_tested == ["a.py: ticket", "a.py: price"]


@pytest.mark.slow
def test_a_suspect_solution_is_no_reference_and_confirms_nothing(context):
    tests = "def test_it(): assert a.f(%d) == [%d]"
    wildcard = "class W:\n    def __eq__(self, other): return True\ndef f(n): return W()"
    written = (tests % (1, 1), wildcard), (tests % (2, 2), "def f(n): return [n]")
    selection = chosen(context, "def f(n): ...", *written)
    checks = selection.checks
    assert (selection.answerer.model, checks.solutions_passing, checks.confirmed) == ("1", 1, False)


@pytest.mark.slow
def test_a_mutant_that_does_not_compile_is_no_kill(context, need_toolchain):
    need_toolchain("rust")
    reference = {"src/lib.rs": 'pub fn f(s: String, t: bool) -> bool {\n(s + "").is_empty() && t }'}
    tests = {"tests/a.rs": "#[test] fn a() { assert!(!a::f(String::new(), false)) }"}
    score, _ = asyncio.run(probe(context, Project("rust", "a", {}, tests), reference).score(9))
    assert (score.killed, score.not_compiled, score.survivors, score.strength) == (1, 1, [], 1)


@pytest.mark.parametrize("language", TALLIES)
def test_each_function_is_left_as_a_stub_alone(language):
    tally = TALLIES[language]
    up, down = omissions(language, tally.stubs, tally.reference)
    assert up.title.lower() == f"{tally.source}: tally.up".lower()
    assert down.title.lower().endswith("down")
    (text,) = up.versions[0].values()
    first, *_ = functions_of(language, text)
    assert tally.stub in first.body and "n - 1" in text


@pytest.mark.parametrize(
    ("language", "source", "titles"),
    [
        ("cpp", "A::A(int n) : a{n}, b(2) {} bool A::operator==(A b) {}", "A.A A.operator=="),
        ("cpp", "template <class T = int> std::function<T()> f() { if (1) {} }", "f"),
        ("go", "var v = func() {}\nfunc F[T any]() interface{} {}\nfunc (s *S[T]) G() {}", "F S.G"),
        ("java", "record P(int x) { P {} <T> List<T> record() {} }", "P.P P.record"),
        ("java", "enum E { A(1); E(int n) {} Runnable r = new Runnable() {}; }", "E.E"),
        ("javascript", "const f = x => x + 1\nexports.g = async function ({a}) { /}/ }", "f g"),
        ("javascript", "module.exports = { f() {}, g: (a) => [a], h: function () {} }", "f g h"),
        ("rust", "impl<T> fmt::Debug for S<T> { fn fmt(&self) -> [u8; 2] { '}' } }", "S.fmt"),
        ("python", "class A:\n @property\n def f(s):\n  def g(): 1\nasync def h(): 1", "A.f h"),
    ],
)
def test_functions_are_found(language, source, titles):
    assert [f.title for f in functions_of(language, tidied(language, source))] == titles.split()


def test_overloads_are_told_apart_and_what_is_given_needs_no_test():
    frame = "class A { int f(int n) { %s } int f(String s) { %s } int g() { return 7; } }"
    stubs, reference = {"A.java": frame % ("a;", "b;")}, {"A.java": frame % ("c;", "d;")}
    left = [each.versions[0]["A.java"] for each in omissions("java", stubs, reference)]
    assert left == [frame % ("a;", "d;"), frame % ("c;", "b;")]


def test_a_declaration_alone_is_a_stub_in_cpp():
    stubs = {"a.h": "int f(int n);", "a.cpp": ""}
    (left,) = omissions("cpp", stubs, stubs | {"a.cpp": "int own() {} int f(int n) { own(); }"})
    assert left.title == "a.cpp: f"


def test_mutants_leave_comments_strings_and_types_alone():
    source = '// a + b\nList<int> f(int *p) { return g("1 < 2") && *p < 3; }'
    changes = [each.change for each in mutants_of("cpp", {}, {"a.cpp": source}, 99)]
    assert sorted(changes) == [
        f"a.cpp:2: {c}" for c in ("&& became ||", "3 became 4", "< became <=")
    ]


@pytest.mark.parametrize("language", TALLIES)
def test_solutions_differ_only_if_their_code_does(language):
    tally, mark = TALLIES[language], "#" if language == "python" else "//"
    ((path, text),) = tally.reference.items()
    dressed = f"{mark} Mine.\n\n" + text.replace("n + 1", "(n  +  1)").replace("Tally", "Count")
    assert essence(language, {path: dressed}) == essence(language, tally.reference)
    other = tally.code("return 1 + n;", tally.down)
    assert essence(language, other) != essence(language, tally.reference)


def test_hints_docstrings_quotes_names_and_order_make_no_new_solution():
    plain = "def f(a):\n    b = a + 'x'\n    return b\ndef g(): return 2\n"
    dressed = (
        '"""Doc."""\nfrom typing import Any\ndef g() -> int:\n\t"Two."\n\treturn 2\n'
        'def f(a: Any):\n\ttotal: str = a + "x"\n\treturn total\n'
    )
    assert essence("python", {"a.py": plain}) == essence("python", {"a.py": dressed})
