"""Made-up tasks in PerfCodeBench's layout, with fixed inputs as its own have."""

import json

from tests.command import evalkit
from tests.rows import read_json

C_HARNESS = r"""
#include <stdio.h>
#include <stdint.h>
#include <time.h>
#include "interface.h"
int main(void) {
  uint64_t state = 0x1234ULL;
  uint64_t values[8], expected = 0;
  for (int i = 0; i < 8; i++) expected += values[i] = state *= 1000003;
  struct timespec start, end;
  timespec_get(&start, TIME_UTC);
  uint64_t actual = run(values, 8);
  timespec_get(&end, TIME_UTC);
  printf("{\"ok\":%s,\"elapsed_ns\":%ld,\"expected_sum\":%lu,\"actual_sum\":%lu}\n",
         actual == expected ? "true" : "false",
         (end.tv_sec - start.tv_sec) * 1000000000 + end.tv_nsec - start.tv_nsec, expected, actual);
  return actual != expected;
}
"""
C_SUM = sum(0x1234 * 1000003**n for n in range(1, 9)) % 2**64
ADD = "uint64_t sum = 0; while (count--) sum += values[count]; return sum;"
UNSEEDED = C_HARNESS.replace("state", "start_at")  # where no seed is found

PYTHON_HARNESS = """
import json, os, runpy, time
run = runpy.run_path(os.environ["PERFCODEBENCH_SOLUTION"])["run"]
start = time.perf_counter_ns()
actual = run(list(range(12345)))
elapsed = time.perf_counter_ns() - start
ok = actual == 76193340
print(json.dumps({"ok": ok, "elapsed_ns": elapsed, "expected_sum": 76193340, "actual_sum": actual}))
raise SystemExit(not ok)
"""


def in_c(body=ADD, sleep=0.0, before=""):
    """Sleeping stands for work, since it takes as long on a busy machine."""
    headers = "".join(f"#include <{name}.h>\n" for name in ("stdio", "stdlib", "time", "unistd"))
    pause = f"usleep({sleep * 1e6:.0f});" * bool(sleep)
    signature = "uint64_t run(const uint64_t* values, int count)"
    return f'{headers}#include "interface.h"\n{before}\n{signature} {{ {pause} {body} }}'


def in_python(sleep=0.0, before=""):
    return (
        f"import time\n{before}\ndef run(values):\n    time.sleep({sleep})\n    return sum(values)"
    )


def write_task(root, name, files, **fields):
    folder = root / "executable_tasks" / name
    instance = {"task_id": name, "title": "Add up", "goal": f"The goal of {name}."}
    instance |= {"metric": "time", "correctness_rule": "The sum is exact.", **fields}
    for path, text in {"instance.json": json.dumps(instance), **files}.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text)
    return folder


def c_task(root, name="add", baseline=None, reference=None, harness=C_HARNESS, flags=()):
    files = {
        "harness/main.c": harness,
        "interface.h": "#include <stdint.h>\nuint64_t run(const uint64_t* values, int count);",
        "baseline/solution.c": baseline or in_c(sleep=0.1),
        "reference/solution.c": reference or in_c(sleep=0.005),
    }
    command = ["gcc", "-I", "{task_dir}", *flags, "{task_dir}/harness/main.c"]
    command += ["{variant_dir}/solution.c", "-o", "{build_dir}/bench"]
    return write_task(root, name, files, solution_filename="solution.c", build={"command": command})


def python_task(root, name="add_py", harness=PYTHON_HARNESS, baseline=None, reference=None):
    files = {
        "harness/main.py": harness,
        "baseline/solution.py": baseline or in_python(0.3),
        "reference/solution.py": reference or in_python(0.01),
    }
    argv = ["env", "PERFCODEBENCH_SOLUTION={variant_dir}/solution.py", "python3"]
    run = {"argv": [*argv, "{task_dir}/harness/main.py"]}
    return write_task(
        root, name, files, solution_filename="solution.py", build={"skip": True}, run=run
    )


def flags(dataset):
    return ["--scenario", "optimization", "--dataset", dataset, "--num_process_evaluate", 1]


def graded(folder, dataset, answers, *more):
    """The summary, and the rows by id."""
    rows = [{"question_id": name, "code_list": codes} for name, codes in answers.items()]
    (folder / "answers.json").write_text(json.dumps(rows))
    command = ["grade", *flags(dataset), "--custom_output_file", "answers.json", "--json"]
    summary = evalkit(*command, "--timing_seconds", 0, *more, cwd=folder).json
    rows = read_json(folder / summary["files"]["eval_all"])
    return summary, {row["question_id"]: row for row in rows}
