"""One small exercise in each language. Its two sets of tests differ only in the method called."""

from dataclasses import dataclass

from evalkit.benchmarks.repoedit.testing.project import Project


@dataclass
class Tally:
    source: str
    frame: str  # with UP and DOWN for the bodies
    stub: str
    suite: str
    test: str  # with CALL and WANT
    up: str = "return n + 1;"
    down: str = "return n - 1;"

    @property
    def stubs(self):
        return self.code(self.stub, self.stub)

    @property
    def reference(self):
        return self.code(self.up, self.down)

    def code(self, up, down):
        return {self.source: self.frame.replace("UP", up).replace("DOWN", down)}

    def tests(self, call):
        want = {"up": "3", "down": "1"}[call]
        text = self.test.replace("CALL", call).replace("Call", call.title())
        return {self.suite: text.replace("WANT", want)}

    def project(self, language, tests):
        return Project(language, "tally", self.stubs, tests)


TALLIES = {
    "python": Tally(
        "tally.py",
        'class Tally:\n    def up(self, n):\n        """One more."""\n        UP\n\n'
        "    def down(self, n): DOWN\n",
        "raise NotImplementedError",
        "tally_test.py",
        "from tally import Tally\ndef got(): return Tally().CALL(2)\n"
        "class TestTally:\n    def test_it(self): assert got() == WANT\n",
    ),
    "javascript": Tally(
        "tally.js",
        "class Tally {\n  up(n) { UP }\n}\nTally.prototype.down = (n) => { DOWN }\n"
        "module.exports = { Tally }\n",
        "throw new Error('}');",
        "tally.spec.js",
        "const { Tally } = require('./tally');\n"
        "test('it', () => expect(new Tally().CALL(2)).toBe(WANT));\n",
    ),
    "go": Tally(
        "tally.go",
        "package tally\n\ntype Tally struct{}\n\nfunc (t *Tally) Up(n int) int { UP }\n\n"
        "func (Tally) Down(n int) int { DOWN }\n",
        'return -len("}")',  # a panic would end the other set's tests too
        "tally_test.go",
        'package tally\n\nimport "testing"\n\nconst (\n\tgiven, want = 2, WANT\n)\n\n'
        "type probe struct{ n int }\n\nvar first, second = probe{given}, 0\n\n"
        "func (p probe) got() int { return new(Tally).Call(p.n) }\n\n"
        "func TestMain(m *testing.M) { m.Run() }\n\n"
        "func TestIt(t *testing.T) {\n\tif first.got() != want {\n\t\tt.Fail()\n\t}\n}\n",
    ),
    "rust": Tally(
        "src/lib.rs",
        "pub struct Tally;\nimpl<'a> Tally {\n    pub fn up(&self, n: i32) -> i32 { UP }\n"
        "    #[inline]\n    pub fn down(&'a self, n: i32) -> i32 { DOWN }\n}\n",
        "todo!()",
        "tests/tally.rs",
        "#[test]\nfn it() { assert_eq!(tally::Tally.CALL(2), WANT); }\n",
    ),
    "java": Tally(
        "src/main/java/Tally.java",
        "public class Tally {\n    public int up(int n) { UP }\n"
        '    @SuppressWarnings({"all"}) int down(int n) throws Error { DOWN }\n}\n',
        "throw new UnsupportedOperationException();",
        "src/test/java/ExerciseTest.java",
        "import org.junit.jupiter.api.*;\nrecord Want(int n) {}\npublic class ExerciseTest {\n"
        "    @Test void it() { Assertions.assertEquals(new Want(WANT).n(), new Tally().CALL(2)); }"
        "\n}\n",
    ),
    "cpp": Tally(
        "tally.h",
        "#pragma once\nnamespace tally {\nstruct Tally {\n    int up(int n) const { UP }\n"
        "    int down(int n);\n};\ninline int Tally::down(int n) { DOWN }\n}\n",
        "throw 0;",
        "tally_test.cpp",
        '#include "catch.hpp"\n#include "tally.h"\nusing tally::Tally;\n'
        "struct Want { int n() { return WANT; } };\nint got() { return Tally().CALL(2); }\n"
        'TEST_CASE("it", "[tag]") { CHECK(got() == Want().n()); }\n',
    ),
}
