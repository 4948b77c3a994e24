"""Reads saved files, and serves their replies again."""

import json
import re
import shutil
from collections import Counter

from tests.provider import Provider, Say, error
from tests.released.jobs import SAVED

# These depend on the clock, the machine, or the versions of Python and evalkit.
_UNSTABLE = {"execution time", "error", "endpoint", "versions", "sandbox", "machine", "judge"}
_UNSTABLE |= {"seconds", "slowest", "duration", "toolchain", "toolchains", "stamp"}
_TEST_OUTPUT = re.compile(r"<test_output>.*?</test_output>", re.DOTALL)


def copy(folder, *names):
    for name in names:
        shutil.copytree(SAVED / name, folder, dirs_exist_ok=True)
    return folder


def read(path):
    text = path.read_text()
    return list(map(json.loads, text.splitlines())) if path.suffix == ".jsonl" else json.loads(text)


def _messages(prompt):
    listed = [{"role": "text", "content": prompt}] if isinstance(prompt, str) else prompt
    return tuple((each["role"], _TEST_OUTPUT.sub("", each["content"])) for each in listed)


def exchanges(*names):
    """(messages, sample, reply) for each reply that a model gave in these saved folders."""
    for journal in (path for name in names for path in (SAVED / name).rglob("*journal.jsonl")):
        records = read(journal)
        prompts = {each["id"]: each["prompt"] for each in records if each["type"] == "request"}
        for each in records:
            if each["type"] == "reply" and (request := each["reply"]["request"]):
                yield _messages(prompts[request]), each["sample"], each["reply"]


def asked_in(*names):
    return Counter(messages for messages, _, _ in exchanges(*names))


def _sent(call):
    return _messages(call.body.get("messages") or call.body["prompt"])


class Replay(Provider):
    """Gives the replies that the release got, and only to the very prompts that it sent."""

    def __init__(self, *names):
        super().__init__(self._saved_reply, fault=self._refuse_unknown)
        self._known = asked_in(*names)
        self._saved = {}
        for messages, sample, reply in exchanges(*names):
            text = "\n\n".join(content for _, content in messages)
            self._saved.setdefault(text, {})[sample] = Say(reply["text"], reply["thinking"])

    def _refuse_unknown(self, call):
        if _sent(call) not in self._known:
            return error(400, f"The release never sent this prompt: {_sent(call)}")

    def _saved_reply(self, prompt, sample):
        replies = self._saved[_TEST_OUTPUT.sub("", prompt)]
        return replies.get(sample) or replies[0]

    @property
    def asked(self):
        return Counter(_sent(call) for call in self.calls for _ in range(call.body.get("n", 1)))


def differences(old, new, place="", ignored=()):
    """Where `new` lacks or changes something of `old`. It may have more keys."""
    if isinstance(old, str) and isinstance(new, str) and old[:2] == new[:2] == '{"':
        old, new = json.loads(old), json.loads(new)  # a sample's metadata
    if place.endswith(".solvers") and isinstance(old, str):  # a new job has today's prompts
        old, new = (re.sub(r"(?<=with the prompts )\w+$", "", str(each)) for each in (old, new))
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old.keys() - _UNSTABLE - {*ignored}:
            yield from differences(old[key], new.get(key, "<absent>"), f"{place}.{key}", ignored)
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for index, pair in enumerate(zip(old, new, strict=True)):
            yield from differences(*pair, f"{place}[{index}]", ignored)
    elif old != new:
        yield f"{place}: {old!r} became {new!r}"


def assert_like_saved(folder, name, pattern="*.json", ignored=()):
    paths = [path.relative_to(SAVED / name) for path in (SAVED / name).rglob(pattern)]
    assert paths
    found = [
        difference
        for path in paths
        for difference in differences(
            read(SAVED / name / path), read(folder / path), path.name, ignored
        )
    ]
    assert not found, "\n".join(found)
