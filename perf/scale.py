"""How time, memory and the wait for the first verdict grow with a generated data set."""

import base64
import json
import os
import pickle
import random
import subprocess
import sys
import tempfile
import time
import zlib
from contextlib import suppress
from pathlib import Path

from evalkit.sandbox.inside import procfs
from perf.interleaved import spread

PROBLEMS = 184  # at scale 1, which makes a file of about 61 MB
PROGRAM = "import sys\nprint(len(sys.stdin.buffer.read().strip()))"
MB = 1_000_000


def packed_tests(count: int, size: int) -> str:
    dice = random.Random(size)
    inputs = (dice.randbytes(size // 2).hex() for _ in range(count))
    tests = [{"input": given, "output": str(len(given)), "testtype": "stdin"} for given in inputs]
    return base64.b64encode(zlib.compress(pickle.dumps(json.dumps(tests)), 1)).decode()


def write(folder: Path, scale: int, giant: str | None) -> None:
    usual, names = packed_tests(4, 108_000), [f"p{n}" for n in range(PROBLEMS * scale)]
    with (folder / "problems.jsonl").open("w") as file:
        for name in names:
            public = [{"input": name, "output": str(len(name))}]
            row = {
                "question_id": name,
                "question_content": "Print the length of the input.",
                "platform": "generated",
                "difficulty": "easy",
                "contest_date": "2025-01-01",
                "public_test_cases": json.dumps(public),
                "private_test_cases": giant if giant and name == names[-1] else usual,
            }
            file.write(json.dumps(row) + "\n")
    answers = [{"question_id": name, "code_list": [PROGRAM]} for name in names]
    (folder / "answers.json").write_text(json.dumps(answers))


def resident(pids: list[int]) -> int:
    pages = (procfs.stat(f"/proc/{pid}/stat")[21:22] or [0] for pid in pids)
    return sum(int(count) for (count,) in pages) * os.sysconf("SC_PAGE_SIZE")


def measure(folder: Path) -> tuple[float, float, int]:
    """The seconds in all and until the first verdict, and the peak in bytes."""
    command = [sys.executable, "-m", "evalkit.run", "grade", "--json", "--no_verdict_cache"]
    command += ["--dataset", "problems.jsonl", "--custom_output_file", "answers.json"]
    journal = folder / "answers_codegeneration_output_journal.jsonl"
    journal.unlink(missing_ok=True)
    started, first, peak = time.perf_counter(), 0.0, 0
    with subprocess.Popen(
        [*command, "--num_process_evaluate=2"], cwd=folder, stdout=subprocess.PIPE
    ) as run:
        while run.poll() is None:
            peak = max(peak, resident([run.pid, *procfs.descendants(run.pid)]))
            with suppress(FileNotFoundError):
                if not first and b'"verdict"' in journal.read_bytes():
                    first = time.perf_counter() - started
            time.sleep(0.02)
        seconds = time.perf_counter() - started
        assert json.loads(run.communicate()[0])["pass@1"] == 1
    return seconds, first, peak


def main() -> None:
    for scale, has_giant in ((1, False), (10, False), (1, True), (10, True)):
        with tempfile.TemporaryDirectory() as name:
            write(Path(name), scale, packed_tests(19, 10 * MB) if has_giant else None)
            label = f"{scale}x" + " with a 190 MB problem" * has_giant
            size = Path(name, "problems.jsonl").stat().st_size // MB
            seconds, first, peak = zip(*(measure(Path(name)) for _ in range(3)), strict=True)
            print(
                f"{label:27}{size:4} MB: {spread(seconds, 1)} s, first verdict {spread(first, 1)} "
                f"s, peak {spread((each / MB for each in peak), 0)} MB",
                flush=True,
            )


if __name__ == "__main__":
    main()
