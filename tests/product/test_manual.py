"""Every documented command is well formed, and those that need nothing from outside work."""

import importlib
import re
import shlex

import pytest

from evalkit.cli.main import COMMANDS
from evalkit.cli.parser import Parser
from tests.command import evalkit
from tests.needs import ROOT, need_program
from tests.provider import Provider

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def commands_of(page):
    blocks = re.findall(r"^```(?:sh|text)\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)
    lines = "".join(blocks).replace("\\\n", " ").splitlines()
    return [shlex.split(line, comments=True)[1:] for line in lines if re.match(r"evalkit \w", line)]


def is_self_contained(words):
    """A loopback server stands in for the hosted model where a page runs it on `starter`."""
    if "--model" in words:
        return words[0] == "run" and "starter" in words and "gpt-4o-mini" in words
    is_generated = "reasoning" in words and "--github_repos" not in words
    return "starter" in words or is_generated or words[0] in ("merge", "models")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_flags_and_links_exist(page):
    for words in commands_of(page):
        (command,) = (name for name in COMMANDS if name.split() == words[: len(name.split())])
        if "--config" not in words and "--task_list" not in words:  # which are read at once
            parser = Parser(command, "", "")
            importlib.import_module(f"evalkit.cli.{command.replace(' ', '_')}").add_flags(parser)
            parser.read(words[len(command.split()) :])
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        path = page.parent / (target or page.name)
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if any(map(is_self_contained, commands_of(page)))],
    ids=lambda page: page.name,
)
def test_the_commands_run(page, tmp_path):
    commands = list(filter(is_self_contained, commands_of(page)))
    if any({"tests", "optimization", "repoedit"} & set(words) for words in commands):
        need_program("g++")
    with Provider() as provider:
        for words in commands:
            ran = evalkit(*words, cwd=tmp_path, env={"OPENAI_BASE_URL": provider.url})
            assert ran.out.strip()
