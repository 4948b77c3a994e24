"""A node's actor, without Ray."""

import time
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import pytest

from evalkit.judge.cluster.node import HandedBackError, Node, WorkBatch, source_digest
from evalkit.judge.serialization import pack, unpack
from evalkit.judge.settings import JudgeSettings
from evalkit.judge.work import Attempt, NoMaterial, Work


@dataclass(frozen=True)
class Wait(Work):
    folder: Path

    def do(self, material, worker):
        (self.folder / "begun").touch()
        wait_for(self.folder / "go on")
        return Attempt("done")


def wait_for(path):
    end = time.monotonic() + 60
    while not path.exists():
        assert time.monotonic() < end
        time.sleep(0.01)


@pytest.mark.slow
def test_a_node_hands_back_only_what_it_has_not_begun(tmp_path):
    node = Node()
    node.open(JudgeSettings(workers=1), source_digest())
    with closing(node._pool):
        jobs = [(number, pack(Wait(tmp_path)), "nothing", False) for number in range(4)]
        node.receive(WorkBatch({"nothing": pack(NoMaterial())}, jobs))
        wait_for(tmp_path / "begun")
        node.hand_back()
        (tmp_path / "go on").touch()
        outcomes = {}
        while len(outcomes) < len(jobs):
            outcomes |= {number: unpack(data) for number, data in node.collect()}
    assert outcomes.pop(0) == Attempt("done")
    assert [type(each) for each in outcomes.values()] == [HandedBackError] * 3
