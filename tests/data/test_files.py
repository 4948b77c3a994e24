import base64
import gzip
import json
import os
import pickle
import tracemalloc
import zlib
from datetime import datetime
from unittest import mock

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from evalkit import InputError, Problem, jsonfile, load_problems
from evalkit.benchmarks.livecodebench.codegeneration import load_problem_tasks
from evalkit.context import BenchmarkSettings, Context
from evalkit.data import packed_tests
from evalkit.data.datasets import load_code_problems
from evalkit.data.source import DataChoice
from tests.rows import packed, row, write_jsonl

ROWS = [row("a"), row("17", [("[1]", "1"), ("[2]", '"é"')], "f", platform="leetcode")]
LINES = "".join(json.dumps(each, ensure_ascii=False) + "\n" for each in ROWS)


def table():
    dated = [r | {"contest_date": datetime.fromisoformat(r["contest_date"])} for r in ROWS]
    return pa.Table.from_pylist(dated)


def write_arrow(new):
    def write(path):
        with new(str(path), table().schema) as writer:
            writer.write_table(table())

    return write


def write_saved_folder(path):
    (path / "test").mkdir(parents=True)
    (path / "train").mkdir()
    (path / "dataset_dict.json").write_text('{"splits": ["train", "test"]}')
    (path / "test/state.json").write_text("{}")
    for split in ("train", "test"):
        write_arrow(pa.ipc.new_stream)(path / split / "data-00000-of-00001.arrow")


def write_shards(path):
    path.mkdir()
    write_jsonl(path / "part-1.jsonl", ROWS[1:])
    (path / "part-2.jsonl.gz").write_bytes(gzip.compress(json.dumps(ROWS[0]).encode()))


FORMS = {
    "a.jsonl": LINES.encode(),
    "windows.jsonl": b"\xef\xbb\xbf" + LINES.replace("\n", "\r\n\r\n").encode(),
    "wide.jsonl": LINES.encode("utf-16"),
    "lines.json": LINES.rstrip().encode(),
    "list.json": json.dumps(ROWS, indent=2).encode(),
    "list.jsonl": json.dumps(ROWS).encode(),
    "a.jsonl.gz": gzip.compress(LINES.encode()),
    "list.json.gz": gzip.compress(json.dumps(ROWS).encode()),
    "exported.jsonl": "\n".join(
        json.dumps(r | {"contest_date": 1717200000000}).replace('"17",', "17,") for r in ROWS
    ).encode(),
    "a.parquet": lambda path: pq.write_table(table(), path),
    "stream.arrow": write_arrow(pa.ipc.new_stream),
    "file.arrow": write_arrow(pa.ipc.new_file),
    "saved": write_saved_folder,
    "shards": write_shards,
}


def data_hash(path):
    settings = BenchmarkSettings(data=DataChoice(dataset=str(path)))
    return load_problem_tasks(Context("codegeneration", settings))[1].hash


@pytest.mark.parametrize("name", FORMS)
def test_every_form_gives_the_same_problems(tmp_path, name):
    form, path = FORMS[name], tmp_path / name
    form(path) if callable(form) else path.write_bytes(form)
    clean = write_jsonl(tmp_path / "clean.jsonl", ROWS)
    ours = load_code_problems(DataChoice(dataset=str(path)))
    assert data_hash(path) == data_hash(clean)
    function = next(problem for problem in ours.items if problem.id == "17")
    assert function.suite.cases.load() == [(b"[1]", b"1"), (b"[2]", '"é"'.encode())]


def without(name):
    return {key: value for key, value in row("b").items() if key != name}


@pytest.mark.parametrize(
    ("second", "message"),
    [
        ('{"question_id": ', r"line 2, column \d+: not valid JSON"),
        ("[1]", "line 2: expected an object"),
        ("[" * 100_000, "line 2: nested deeper"),
        (without("question_content"), 'line 2: the field "question_content" is missing'),
        (without("private_test_cases"), 'line 2: the field "private_test_cases" is missing'),
        (row("b", private_test_cases=None), '"private_test_cases" must be a string'),
        (row("b", contest_date="01/02/2024"), "\"contest_date\" is '01/02/2024'"),
        (row("b", difficulty="brutal"), "'easy', 'medium' or 'hard'"),
        (row("b", metadata="{"), 'the field "metadata"'),
        (row("a"), r'line 2: "a" is also at .*line 1'),
    ],
    ids=range(10),
)
def test_a_malformed_row_is_named(tmp_path, second, message):
    path = tmp_path / "p.jsonl"
    path.write_text(
        f"{json.dumps(row('a'))}\n{second if type(second) is str else json.dumps(second)}"
    )
    with pytest.raises(InputError, match=message):
        load_problems(path)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("p.jsonl", b"", "empty"),
        ("p.json", b"[]", "no rows"),
        ("p.jsonl.gz", gzip.compress(LINES.encode())[:-20], "damaged gzip"),
        ("p.parquet", b"PAR1 and then nothing", "damaged Parquet"),
        ("p.json", b'["\xe9"]', "not UTF-8"),
    ],
    ids=range(5),
)
def test_a_damaged_file_is_named(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=f"{name}.*{message}"):
        load_problems(tmp_path / name)


def test_a_missing_file_gets_the_nearest_name(tmp_path):
    write_jsonl(tmp_path / "problems.jsonl", ROWS)
    with pytest.raises(InputError, match=r"no such file.*Did you mean.*problems\.jsonl"):
        load_problems(tmp_path / "problem.jsonl")


@pytest.mark.parametrize("padding", [0, 2_000_000], ids=["small", "large"])
def test_a_pickle_cannot_run_code(tmp_path, padding):
    class Trap:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "sprung"),)

    source = Problem.from_row(row(private_test_cases=packed([Trap(), os.urandom(padding)])))
    for read in (source.suite.cases.check, source.suite.cases.load):
        with pytest.raises(InputError, match="other than one string"):
            read()
    assert not (tmp_path / "sprung").exists()


@pytest.mark.slow
@given(st.lists(st.tuples(st.text(), st.text()), min_size=1), st.integers(0, 5))
def test_tests_survive_every_pickle_protocol(tests, protocol):
    text = json.dumps([{"input": given, "output": expected} for given, expected in tests])
    private = base64.b64encode(zlib.compress(pickle.dumps(text, protocol))).decode()
    problem = Problem.from_row(row(public_test_cases="[]", private_test_cases=private))
    assert problem.suite.cases.load() == [(a.encode(), b.encode()) for a, b in tests]


@given(
    st.lists(st.tuples(st.text(), st.text())),
    st.integers(1, 5),
    st.integers(16, 200),
    st.sampled_from([None, 2]),
    st.booleans(),
)
def test_tests_survive_being_unpacked_in_pieces(tests, protocol, piece, indent, as_ascii):
    items = [{"input": given, "output": expected} for given, expected in tests]
    text = json.dumps(items, indent=indent, ensure_ascii=as_ascii) + " " * 256
    private = base64.b64encode(zlib.compress(pickle.dumps(text, protocol))).decode()
    with mock.patch.object(packed_tests, "_PIECE", piece):
        assert list(packed_tests.unpack_tests(private)) == items


_LONG = json.dumps([{"input": "1" * 300, "output": "2"}])


@pytest.mark.parametrize(
    "data",
    [
        *(pickle.dumps(text) for text in (_LONG[:-1], _LONG + "]", _LONG[:-1] + ",]", _LONG[1:])),
        pickle.dumps(_LONG)[:-1],
        pickle.dumps(_LONG)[:-100],
        pickle.dumps(_LONG)[:-1] + b"\x85.",
        pickle.dumps(_LONG)[:-1] + pickle.dumps(_LONG),
    ],
    ids=range(8),
)
def test_a_damaged_end_is_an_input_error_and_not_fewer_tests(data):
    private = base64.b64encode(zlib.compress(data)).decode()
    with pytest.raises(InputError, match="cannot read private_test_cases"):
        Problem.from_row(row(private_test_cases=private)).suite.cases.load()


@pytest.mark.slow
def test_a_large_problem_is_in_memory_less_than_twice(tmp_path):
    tests = [{"input": os.urandom(1 << 19).hex(), "output": "1"} for _ in range(32)]
    private = base64.b64encode(zlib.compress(pickle.dumps(json.dumps(tests)), 1)).decode()
    path = write_jsonl(tmp_path / "p.jsonl", [row(private_test_cases=private)])
    tracemalloc.start()
    try:
        loaded = load_problems(path)[0].suite.cases.load()
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert [case.input.decode() for case in loaded[-32:]] == [test["input"] for test in tests]
    assert peak < 2 * (32 << 20)


@given(st.binary(max_size=40))
def test_any_other_pickle_is_an_input_error(data):
    private = base64.b64encode(zlib.compress(data)).decode()
    with pytest.raises(InputError):
        Problem.from_row(row(private_test_cases=private)).suite.cases.load()


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"private_test_cases": packed("[]" * 99)[:-12]}, "cut short"),
        ({"metadata": '{"func_name": "f"}'}, "'stdin', but the metadata has a func_name"),
        ({"public_test_cases": '[{"input": 1, "output": "1"}]'}, "needs the strings"),
    ],
    ids=range(3),
)
def test_malformed_tests_are_met_only_when_they_are_decoded(fields, message):
    problem = Problem.from_row(row(**fields))
    with pytest.raises(InputError, match=message):
        problem.suite.cases.load()


def test_what_unpacks_past_the_limits_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(packed_tests, "MAX_BYTES", 1 << 20)
    with pytest.raises(InputError, match="past the limit"):
        Problem.from_row(row(private_test_cases=packed(" " * (2 << 20)))).suite.cases.load()
    monkeypatch.setattr(jsonfile, "MAX_FREE_EXPANSION", 1 << 20)
    (tmp_path / "bomb.json.gz").write_bytes(gzip.compress(b" " * (50 << 20)))
    with pytest.raises(InputError, match="unpacks to over 200 times"):
        load_problems(tmp_path / "bomb.json.gz")


def test_a_file_that_changes_under_a_run_is_noticed(tmp_path):
    path = write_jsonl(tmp_path / "p.jsonl", [row(tests=[("1", "2")])])
    (problem,) = load_problems(path)
    write_jsonl(path, [row(tests=[("1", "3")])])
    with pytest.raises(InputError, match="changed during the run"):
        problem.suite.cases.load()
