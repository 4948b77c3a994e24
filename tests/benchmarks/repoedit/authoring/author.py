"""A scripted model whose drafts each have one planted fault, or none."""

import random
import re
import string

from evalkit.folders import TASKS
from tests.provider import Say

SEED = TASKS / "exercises/python/exercises/practice/seat-holds"


def files(**texts):
    return "\n".join(f"{name}.py\n```python\n{text}\n```" for name, text in texts.items())


def prose(topic):
    dice = random.Random(topic)
    return " ".join("".join(dice.choices(string.ascii_lowercase, k=6)) for _ in range(40))


def suite(*lines):
    return files(twice_test="\n".join(["from twice import twice", *lines]))


SMALL = "def test_small(): assert twice(2) == 4"
LARGE = "def test_large(): assert twice(5) == 10"
UNEVEN = (
    "import pytest, secrets",
    "@pytest.mark.parametrize('n', range(1 + secrets.randbelow(100)))",
    "def test_some(n): assert twice(n) == 2 * n",
)
STUBS = files(twice="from factor import FACTOR\ndef twice(n): ...", factor="FACTOR = None")
RIGHT = files(
    twice="from factor import FACTOR\ndef twice(n): return FACTOR * n", factor="FACTOR = 2"
)
SQUARE = files(twice="def twice(n): return n * n")
HALF = files(half="def half(n): return %s")
# The seed's own code, under other names.
RENAMED = (SEED / ".meta/box_office.py").read_text().replace("hold", "keep").replace("seat", "pew")

SOUND = {"name": "```\ntwice\n```", "stubs": STUBS, "tests": suite(SMALL, LARGE), "solution": RIGHT}

# In the order of their numbers: where each must be dropped, and how it differs from a sound one.
# A list has a reply for each candidate.
DRAFTS = [
    (None, {"tests": [suite(SMALL), suite(SMALL, LARGE)], "solution": [RIGHT, SQUARE]}),
    ("repeated", {"statement": prose(0) + " Once more."}),
    ("name", {"name": "```\n../up\n```"}),
    ("statement", {"statement": Say(prose("cut"), finish="length")}),
    ("like_a_seed", {"statement": prose("pad") + (SEED / ".docs/instructions.md").read_text()}),
    ("stubs", {"stubs": files(**{"../../up": "x = 1"})}),
    ("tests", {"tests": files(conftest="collect_ignore = []")}),
    ("solutions", {"solution": [Say("No.", finish="refusal"), suite("def test_easy(): pass")]}),
    ("no_solution_passes", {"solution": SQUARE}),
    ("stubs_pass", {"tests": suite("def test_exists(): assert twice")}),
    ("unstable", {"tests": suite(*UNEVEN)}),
    ("like_a_seed", {"solution": RIGHT + "\n" + files(office=RENAMED)}),
    ("too_easy", {"attempts": [SQUARE, RIGHT]}),
    (
        None,
        {
            "statement": f"=1+1 \x1b[2J {prose('odd')}",
            "name": "<think>Hm.</think>`Twice`",
            "stubs": STUBS.replace(".py\n", ".py\n\n"),
            "tests": ["I forgot.", SOUND["tests"]],
        },
    ),
    ("like_a_seed", {"statement": f"```python\n{RENAMED}```"}),
    (
        "untested_function",
        {"stubs": f"{STUBS}\n{HALF % '...'}", "solution": f"{RIGHT}\n{HALF % 'n / 2'}"},
    ),
]

_CUES = {
    "solution": "Write the solution",
    "tests": "Write the hidden tests",
    "stubs": "Write the stubs",
    "name": "Name the exercise",
    "statement": "Write the statement",
}


def step_of(prompt):
    """None for a solver's prompt."""
    return next((step for step, cue in _CUES.items() if cue in prompt), None)


def reply(prompt, sample):
    step = step_of(prompt)
    index = sample if step == "statement" else int(re.findall(r"<draft (\d+)>", prompt)[0])
    script = {**SOUND, "statement": prose(index), "attempts": [SQUARE] * 2, **DRAFTS[index][1]}
    if not step:
        return script["attempts"][SQUARE in prompt]
    said = script[step][sample] if isinstance(script[step], list) else script[step]
    return f"{said} <draft {index}>" if step == "statement" and isinstance(said, str) else said


def command(provider, *flags, count=0):
    count = count or len(DRAFTS)
    return [
        *("tasks", "generate", "--scenario", "repoedit", "--languages", "python", "--json"),
        *("--model", "author", "--base_url", provider.url, "--seed", "1", "--count", str(count)),
        *("--candidates", "2", "--repeats", "3", "--solvers", "solver", "--max_retries", "0"),
        *("--num_process_evaluate", "2", *map(str, flags)),
    ]
