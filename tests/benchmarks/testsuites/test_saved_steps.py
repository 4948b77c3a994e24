"""The steps that release 0.1.0 saved are read back, not silently done again."""

from contextlib import closing

from evalkit.benchmarks.testsuites.auditor import AuditStore
from evalkit.benchmarks.testsuites.feedback_loop import RoundState
from evalkit.runner.steps import StepFiles
from tests.released.jobs import SAVED
from tests.released.replay import copy


def test_an_audit_database_gives_its_verdicts(tmp_path):
    (path,) = copy(tmp_path, "audit").rglob("*.sqlite")
    with closing(AuditStore(path)) as store:
        assert "accepted" in [each.verdict for each in store.outcomes("Codeforces_1_A").values()]


def test_rounds_are_read_and_written_alike():
    (path,) = (SAVED / "harden/finished/strong/rounds").iterdir()
    note = StepFiles(path.parent.joinpath).note(path.name)
    state = RoundState.model_validate(note)
    assert state.best.tests and state == RoundState.model_validate_json(path.read_bytes())
    assert state.model_dump(mode="json", exclude_unset=True) == note
