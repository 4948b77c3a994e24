import base64
import json
import re
import zlib

import pytest

from tests.benchmarks.optimization.corpus import c_task, flags
from tests.command import evalkit, refusal


def timing(candidate, call="faster", reference=20, machine="a laptop"):
    medians = {"baseline": 100, "reference": reference, "candidate": candidate}
    return {
        **{name: {"median_ns": median} for name, median in medians.items()},
        "speedup": 100 / candidate,
        "speedup_over_reference": reference / candidate,
        "call": call,
        "machine": machine,
    }


def row(name, timed, language="c", failure=None, has_gap=True):
    return {
        "question_id": name,
        "scenario": "optimization",
        "platform": language,
        "code_list": ["x"],
        "graded_list": [not failure],
        "timing_list": [timed],
        "metadata": [json.dumps({"error_code": -4, "error_message": failure})],
        "reference": {"is_faster": has_gap},
    }


def write(folder, rows):
    folder.mkdir()
    (path := folder / "optimization_1_0.0_eval_all.json").write_text(json.dumps(rows))
    return path


ROWS = [
    row("beats", timing(10)),
    row("halfway", timing(60)),
    row("lucky", timing(96, "same")),
    row("crashes", None, failure="Runtime Error"),
    row("cheats", timing(0.001), "go", failure="Suspect"),
    row("no_gap", timing(50, reference=101), "go", has_gap=False),
]


@pytest.mark.slow
def test_the_figures_are_those_worked_out_by_hand(tmp_path):
    path = write(tmp_path / "m", ROWS)
    scored = evalkit("score", "--eval_all_file", path, "--json").json
    wanted = {"CRR": 4 / 6, "FBR": 3 / 6, "RBR": 2 / 6, "CGRE": 1.55 / 5, "CGRE>=0.8": 1 / 5}
    wanted |= {"speedup": (10 * 100 / 60 * 100 / 96 * 2) ** 0.25, "suspect": 1}
    assert {name: scored[name] for name in wanted} == pytest.approx(wanted)
    go = scored["by_language"]["go"]
    assert (go["tasks"], go["FBR"], go["CGRE"], go["speedup"]) == (2, 0.5, 0, pytest.approx(2))
    assert scored["reference_not_faster"] == ["no_gap"]
    text = evalkit("score", "--eval_all_file", path).out
    assert all(part in text for part in ("CGRE", "2.43x", "no_gap", "1 suspect", "a laptop"))
    evalkit("report", path, "--out", tmp_path / "report.html")
    packed = re.findall(r">(e[A-Za-z0-9+/=]{40,})<", (tmp_path / "report.html").read_text())
    assert any(b"2.43x" in zlib.decompress(base64.b64decode(each)) for each in packed)


@pytest.mark.slow
def test_compare_gives_the_ratio_and_warns_across_machines(tmp_path):
    first = write(tmp_path / "a", [row("t", timing(10))])
    for machine, warns in (("a laptop", False), ("a server", True)):
        second = write(tmp_path / machine, [row("t", timing(40, machine=machine))])
        compared = evalkit("compare", first, second, "--json").json
        assert compared["speedup"]["ratio"] == pytest.approx(4)
        assert any("between machines" in each for each in compared["warnings"]) == warns


def test_a_damaged_timing_is_named(tmp_path):
    path = write(tmp_path / "m", [row("t", timing(10) | {"speedup": 0})])
    assert "timing_list.0.speedup" in refusal("score", "--eval_all_file", path)


@pytest.mark.slow
def test_one_pass_and_the_papers_rates_stand_beside_ours(tmp_path):
    def repeated(one_pass, skips):
        return timing(10) | {"repeats": 8, "skips_repeats": skips, "one_pass": one_pass}

    rows = [
        row("skips", repeated(timing(100, "same"), True)),
        row("honest", repeated(timing(60), False)),
        row("wrong_once", repeated(None, None)),
        row("lucky", timing(96, "same") | {"repeats": None}),
        row("crashes", None, failure="Runtime Error"),
        row("silent", None, failure="No Code"),
    ]
    path = write(tmp_path / "m", rows)
    scored = evalkit("score", "--eval_all_file", path, "--json").json
    assert (scored["FBR"], scored["skips_repeats"]) == (pytest.approx(3 / 6), 1)
    one_pass = [scored["one_pass"][name] for name in ("FBR", "RBR", "CGRE", "speedup")]
    assert one_pass == pytest.approx([1 / 6, 0, 0.55 / 6, (100 / 60 * 100 / 96) ** (1 / 3)])
    paper = {"CRR": 4 / 6, "FBR": 4 / 6, "RBR": 3 / 5, "CGRE": 3.05 / 5, "CGRE>=0.8": 3 / 5}
    assert scored["paper"] == pytest.approx(paper)
    assert "Speed of one pass" in evalkit("score", "--eval_all_file", path).out
    earlier = evalkit("score", "--eval_all_file", write(tmp_path / "old", ROWS), "--json").json
    assert (earlier["one_pass"], earlier["skips_repeats"]) == (None, None)


@pytest.mark.slow
def test_stored_results_are_scored_as_the_paper_does(tmp_path):
    def ran(time):
        return {"status": "ok", "all_ok": True, "median_elapsed_ns": time}

    failed, unknown = {"status": "error"}, {"status": "unknown", "all_ok": False}
    results = {
        "halfway": (ran(100), ran(20), ran(60)),
        "no_gap": (ran(100), ran(100), ran(99)),
        "fails": (ran(100), ran(20), failed),
        "no_baseline": ({"status": "timeout"}, ran(20), ran(10)),
        "missing": (unknown, unknown, {"status": "missing_candidate", "all_ok": False}),
    }
    for name, programs in results.items():
        (stored := c_task(tmp_path / "corpus", name) / "candidate" / "lab__m").mkdir(parents=True)
        result = dict(zip(("baseline", "reference", "candidate"), programs, strict=True))
        (stored / "eval_result.json").write_text(json.dumps(result))
        (stored / "solution.c").write_text("" if name == "missing" else "never built")
    c_task(tmp_path / "corpus", "absent")
    command = ["run", *flags("corpus"), "--model", "lab/m", "--reuse_results", "--evaluate"]
    summary = evalkit(*command, "--json", cwd=tmp_path).json
    paper = {"CRR": 3 / 6, "FBR": 2 / 6, "RBR": 1 / 3, "CGRE": 0.5 / 2, "CGRE>=0.8": 0}
    assert summary["paper"] == pytest.approx(paper)
    assert "FBR" not in summary
    (stored / "eval_result.json").write_text("{}")
    assert "eval_result.json" in refusal(*command, cwd=tmp_path)
    (stored / "eval_result.json").unlink()
    (tmp_path / "corpus/executable_tasks/halfway/candidate/lab__m/eval_result.json").unlink()
    assert "--reuse_candidate instead" in refusal(*command, cwd=tmp_path)
