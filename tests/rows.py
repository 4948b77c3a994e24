"""Made-up problems in LiveCodeBench's row format."""

import base64
import json
import pickle
import zlib

ADD = "a, b = map(int, input().split())\nprint(a + b)"
SUBTRACT = "a, b = map(int, input().split())\nprint(a - b)"


def packed(value):
    return base64.b64encode(zlib.compress(pickle.dumps(value))).decode()


def row(question_id="sum", tests=(("1 2\n", "3\n"), ("5 7\n", "12\n")), function=None, **fields):
    kind = "functional" if function else "stdin"
    listed = [{"input": given, "output": expected, "testtype": kind} for given, expected in tests]
    return {
        "question_title": f"Problem {question_id}",
        "question_content": f"Task <{question_id}>. Read A and B, and print their sum.",
        "platform": "atcoder",
        "question_id": question_id,
        "contest_id": "made-up",
        "contest_date": "2024-06-01T00:00:00",
        "starter_code": f"class Solution:\n    def {function}(self, x):\n        "
        if function
        else "",
        "difficulty": "easy",
        "public_test_cases": json.dumps(listed[:1]),
        "private_test_cases": packed(json.dumps(listed[1:])),
        "metadata": json.dumps({"func_name": function} if function else {}),
    } | fields


def write_jsonl(path, rows):
    path.write_text("".join(json.dumps(each) + "\n" for each in rows))
    return path


def read_json(path):
    return json.loads(path.read_text())


def fenced(program, tag="python"):
    return f"```{tag}\n{program}\n```"
