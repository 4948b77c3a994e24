from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from evalkit.benchmarks.optimization.harness_text import HarnessText
from evalkit.benchmarks.optimization.target_cpu import describe_cpu
from evalkit.benchmarks.optimization.timing.recipe import Command, Recipe
from tests.benchmarks.optimization.corpus import c_task, flags
from tests.command import evalkit, refusal
from tests.provider import Provider

CPP = """
Input make_input(std::size_t n, const std::map<int, int>& table, uint64_t seed) {
int main() {
  constexpr std::size_t kCount = 1u << 20;
  constexpr int kIters = 12;
  const uint64_t kExpected = 76193340;
  const Input input = make_input(static_cast<std::size_t>(kCount) * 2, table, 4242);
  run(input.values, 0x1234, 1);
  const auto actual = run(
      input.values, kExpected, kIters);
"""
GO = "func makeRows(n, width int) []int {\nfunc main() {\n\tw := 9\n\trows := makeRows(50, w)\n"


def read(language, harness, baseline):
    files = {"task/harness/main": harness.encode()}
    recipe = Recipe(language=language, solution="s", files=files, build=None, run=Command(("x",)))
    return recipe, HarnessText(recipe, baseline, "run")


def test_sizes_are_shown_and_seeds_and_expected_values_are_not():
    recipe, text = read(
        "cpp", CPP, "long run(const std::vector<int>& values, long key, int iters) {"
    )
    assert text.inputs == (
        "the harness makes them with `make_input(n=2097152, table, seed)`, "
        "and calls `run(values, key, iters=12)`"
    )
    assert text.repeats.changed(recipe, 1).harness == CPP.replace("kIters = 12", "kIters = 1")


@pytest.mark.parametrize(
    ("last", "name", "count"),
    [("8", "iters", 8), ("8", "steps", None), ("1", "iters", None), ("2*w", "iters", None)],
)
def test_a_repeat_count_is_a_plain_number_under_a_telling_name(last, name, count):
    harness = f"{GO}\tactual := run(rows, 8, {last})\n"
    recipe, text = read("go", harness, f"func run(rows []int, k, {name} int) uint64 {{")
    assert "`makeRows(n=50, width=9)`" in text.inputs
    assert (text.repeats and text.repeats.count) == count
    if count:
        assert text.repeats.changed(recipe, 1).harness.endswith("run(rows, 8, 1)\n")


@given(st.lists(st.sampled_from([*"(),=<*;\n 07n", "run", "make", "<<", "x = run(", "n = "])))
def test_any_harness_is_read_without_error(pieces):
    _, text = read("c", "".join(pieces), "int run(int n, int iters) {")
    assert not text.inputs or "`run(n" in text.inputs
    assert not text.repeats or text.repeats.count > 1


@pytest.mark.slow
def test_the_prompt_has_the_sizes_the_flags_and_a_cpu_that_saved_runs_keep(tmp_path):
    for name in "abc":
        c_task(tmp_path / "corpus", name, flags=["-O2", "-I{root}/private"])
    here, other = describe_cpu(), "1-core Z80 [ISA: z80]"
    (tmp_path / "sitecustomize.py").write_text(
        "import evalkit.benchmarks.optimization.target_cpu as cpu\n"
        f"cpu.describe_cpu = lambda: {other!r}"
    )
    elsewhere = {"PYTHONPATH": f"{tmp_path}:{Path(__file__).parents[3]}"}
    with Provider(lambda prompt, sample: "I cannot.") as provider:
        command = ["run", *flags("corpus"), "--model", "toy", "--base_url", provider.url]
        two = [*command, "--question_ids", "a,b"]
        evalkit(*two, "--shard", "1/2", cwd=tmp_path)
        evalkit(*two, "--shard", "2/2", cwd=tmp_path, env=elsewhere)
        evalkit("merge", "output", cwd=tmp_path)
        assert evalkit(*command, "--dry_run", "--json", cwd=tmp_path).json["to_generate"] == 1
        assert other in evalkit(*command, cwd=tmp_path).err
        assert "--target_cpu was" in refusal(*command, "--target_cpu", "a 6502", cwd=tmp_path)
        evalkit(*command, "--target_cpu", "a 6502", "--tag", "t", "--limit", 1, cwd=tmp_path)
    prompts = [call.body["messages"][-1]["content"] for call in provider.calls]
    assert "`run(values, count=8)`" in prompts[0] and "`gcc -O2`" in prompts[0]
    for prompt, cpu in zip(prompts, (here, other, other, "a 6502"), strict=True):
        assert f"CPU: {cpu}\n" in prompt
