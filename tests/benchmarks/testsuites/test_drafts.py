import pytest
from hypothesis import given
from hypothesis import strategies as st

from evalkit.benchmarks.testsuites.draft import SuiteDraft, arguments_of
from evalkit.benchmarks.testsuites.review import worth_keeping
from evalkit.benchmarks.testsuites.rounds import distinct, held_out
from evalkit.data.contests.solved import KnownSolution
from evalkit.judge.suite import Case


def patch(old, new):
    return f"<<<<<<< SEARCH\r\n{old}\r\n=======\r\n{new}\r\n>>>>>>> REPLACE\r\n"


def test_patches_replace_first_matches_in_order():
    draft = SuiteDraft(
        generator="a = 1\na = 1\n", validator="kept", commands=("./gen 1", "./gen 2")
    )
    blocks = patch("a = 1", "b = 2") + patch("absent", "") + patch("b = 2", "c = 3")
    revised, notes = draft.revised(
        f"<think><validator>no</validator></think>See <generator>:\n<generator>\n{blocks}"
        "</generator><remove_commands>./gen 1</remove_commands><commands>./gen 3\n./gen 2"
        "</commands><checker>def check("
    )
    assert revised == SuiteDraft(
        generator="c = 3\na = 1\n", validator="kept", commands=("./gen 2", "./gen 3")
    )
    assert ["never closed" in notes[0], "'absent'" in notes[1]] == [True, True]


def test_words_in_a_checkers_place_are_no_checker():
    assert SuiteDraft().revised("<checker>None (the answer is unique).</checker>") == (
        SuiteDraft(),
        [],
    )


PROGRAM = "import sys\nprint(1)\n"


@pytest.mark.parametrize(
    "said",
    [
        "No change needed (it already checks len(s) <= 100).",
        "The validator is correct.\n\nIt checks n = 1 too.",
        f"```python\n{PROGRAM}```\nUse it like this:\n```python\n# val < 1\n```",
        f"<![CDATA[\n{PROGRAM}]]>",
    ],
)
def test_remarks_do_not_replace_a_program(said):
    draft = SuiteDraft(validator=PROGRAM)
    assert draft.revised(f"<validator>\n{said}\n</validator>") == (draft, [])


def test_a_heading_is_no_command():
    draft, _ = SuiteDraft().revised("<commands>\nSmall cases:\n./gen a:\ngen b:\n</commands>")
    assert draft.commands == ("./gen a:", "gen b:")


PARTS = ["<generator>", "</generator>", "<commands>", "</commands>", "```", "\n", "\ud800", "x"]


@given(st.lists(st.sampled_from([*PARTS, *patch("x", "y").splitlines(keepends=True)])))
def test_any_reply_gives_a_draft_that_can_be_saved(parts):
    draft, _ = SuiteDraft().revised("".join(parts))
    assert SuiteDraft.model_validate_json(draft.model_dump_json()) == draft


def test_commands_are_split_without_a_shell():
    assert arguments_of("./gen -n=5 'a b' > 1.in") == ("-n=5", "a b")
    assert arguments_of("python3 gen.py 1 '>'") == ("1", ">")
    for command in ("./gen 1 | sort", "./gen $(date)", "./gen 'a", "ls", "./gen \0", "python"):
        with pytest.raises(ValueError):
            arguments_of(command)


@given(st.lists(st.booleans(), max_size=30), st.floats(0, 0.99), st.integers(1, 3))
def test_the_loop_keeps_a_quorum_and_never_a_copy_of_what_is_held_out(labels, share, quorum):
    every = [
        KnownSolution(str(n), "python", f"print({n})", right) for n, right in enumerate(labels)
    ]
    copies = [KnownSolution("copy", "python", each.program + "\n", each.is_right) for each in every]
    solutions = distinct(every + copies)
    assert sorted(solutions, key=every.index) == every
    seen = [s.is_right for s in solutions if s not in held_out(solutions, share, quorum)]
    assert seen.count(True) >= min(quorum, labels.count(True))
    assert (False in seen) == (False in labels)
    assert (len(seen) < len(labels)) == bool(
        share and (labels.count(True) > quorum or labels.count(False) > 1)
    )


@given(st.lists(st.sets(st.integers(0, 6)), max_size=10), st.sets(st.integers(0, 6)))
def test_dropping_tests_loses_no_rejection(sets, already):
    rejected = {Case(b"1" * n, b""): each for n, each in enumerate(sets)}
    kept = worth_keeping(rejected, already, spare=0)
    assert already.union(*map(rejected.get, kept)) == already.union(*sets)
    assert len(kept) <= len(set().union(*sets) - already)
    assert len(worth_keeping(rejected, already, spare=2)) == min(len(sets), len(kept) + 2)


NAMES = st.sampled_from(["generator", "validator", "checker", "commands", "remove_commands"])
QUOTES = st.sampled_from(["", "`", "**", '"'])
SENTENCES = st.sampled_from(
    [
        "I left out the {open} part.",
        "{open} is left out, as the answer is unique.",
        "{open}: not needed (one answer).",
        "- No {open}",
        "There is no need for a {open}",
        "It goes between {open} and {close}.",
        "It goes between {open} and {close}",
        "I have not written {open}...{close} here.",
        "{both} would remove it, so I gave none.",
        "The last tag is {close}",
    ]
)
COMMENTS = st.sampled_from(
    ["# {open}", "# see {open}", "x = 1  # up to {close}", "# {close}", "# {both} is left out"]
)
LAYOUTS = st.sampled_from(
    [
        "<{0}>\n{1}\n</{0}>",
        "<{0}>\n```\n{1}\n```\n</{0}>",
        "<{0}>{1}</{0}>",
        "<{0}>```\n{1}\n```</{0}>",
        "Here it is: <{0}>\n{1}\n</{0}>",
        "### `<{0}>`\n\n<{0}>\n{1}\n</{0}>",
        "**<{0}>**\n```\n{1}\n```\n**</{0}>**",
        "```xml\n<{0}>\n{1}\n</{0}>\n```",
    ]
)


@st.composite
def mentions(draw, forms):
    name, quote = draw(NAMES), draw(QUOTES)
    tags = {"open": f"<{name}>", "close": f"</{name}>", "both": f"<{name}></{name}>"}
    return draw(forms).format(**{key: quote + tag + quote for key, tag in tags.items()})


PROSE = st.lists(mentions(SENTENCES), max_size=3).map("\n".join)
EARLIER = SuiteDraft(validator="old()\n", checker="def check(): ...\n", commands=("./gen 0",))


@given(PROSE, PROSE, PROSE, mentions(COMMENTS), LAYOUTS, LAYOUTS)
def test_a_mention_of_a_tag_changes_nothing(first, between, last, comment, one, other):
    code = f"import sys\n{comment}\nprint(1)"
    parts = (one.format("generator", code), other.format("commands", "./gen 1"))
    revised = EARLIER.revised("\n".join([first, parts[0], between, parts[1], last]))
    changes = {"generator": code + "\n", "commands": ("./gen 0", "./gen 1")}
    assert revised == (EARLIER.model_copy(update=changes), [])


@given(PROSE, mentions(COMMENTS), st.sampled_from(["", "```python\n"]), st.data())
def test_a_part_that_is_cut_off_is_reported_and_not_used(prose, comment, fence, data):
    code = f"\n{fence}import sys\n{comment}\nprint(1)\n"
    cut = code[: data.draw(st.integers(0, len(code)))]
    revised, (note,) = EARLIER.revised(
        f"<validator>\nnew()\n</validator>\n{prose}\n<validator>{cut}"
    )
    assert revised == EARLIER.model_copy(update={"validator": "new()\n"})
    assert note.startswith("<validator> was never closed")


def test_remarks_inside_a_part_are_not_code_or_commands():
    revised, notes = EARLIER.revised(
        "<generator>\n```python\nprint(1, 2, 3)\n```\nUse:\n```sh\n./gen 1\n```\n</generator>\n"
        "<validator>\n(unchanged)\n</validator>\n<checker>Same as before.</checker>\n"
        "<commands>\nSmall:\n```\n./gen 1\n```\nLarge:\n```\n- `./gen 2`\n```\n</commands>\n"
        "<commands>None</commands>"
    )
    changes = {"generator": "print(1, 2, 3)\n", "commands": ("./gen 0", "./gen 1", "./gen 2")}
    assert (revised, notes) == (EARLIER.model_copy(update=changes), [])
    assert (
        arguments_of("./gen 5 max  # 2 walls") == arguments_of("./gen 5 max # big") == ("5", "max")
    )
    assert arguments_of("./gen 5 # .") == ("5", "#", ".")
