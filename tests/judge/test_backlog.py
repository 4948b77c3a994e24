from types import SimpleNamespace

import pytest

from evalkit.judge import backlog
from evalkit.judge.backlog import Backlog, QueuedWork
from evalkit.judge.work import NoMaterial


@pytest.mark.parametrize(("round_seconds", "order"), [(60, [9, 5, 1]), (-1, [1, 9, 5])])
def test_large_jobs_go_first_only_among_those_that_came_together(monkeypatch, round_seconds, order):
    monkeypatch.setattr(backlog, "_ROUND_SECONDS", round_seconds)
    waiting = Backlog()
    for size in (1, 9, 5):
        waiting.put(QueuedWork(None, NoMaterial(str(size), size)))
    assert [waiting.take().material.size for _ in order] == order


@pytest.mark.parametrize(
    ("size", "seconds", "taken"),
    [(10, 1, "waiting"), (10, 5, "begun"), (10**8, 5, "waiting"), (10**8, 500, "begun")],
)
def test_a_free_worker_helps_where_work_has_proved_slow(monkeypatch, size, seconds, taken):
    clock = SimpleNamespace(monotonic=lambda: 0)
    monkeypatch.setattr(backlog, "time", clock)
    waiting = Backlog()
    for material in [NoMaterial("begun", size)] * 2 + [NoMaterial("waiting", 1)]:
        waiting.put(QueuedWork(None, material))
    assert waiting.take().material.digest == "begun"
    clock.monotonic = lambda: seconds
    assert waiting.take().material.digest == taken
    assert waiting.take().material.digest != taken
    assert waiting.is_empty
