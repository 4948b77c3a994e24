"""Reads the results that PerfCodeBench's own tool has stored beside its candidates."""

from pathlib import Path

from pydantic import BaseModel, NonNegativeInt

from evalkit import jsonfile
from evalkit.data.fields import validate
from evalkit.errors import InputError
from evalkit.judge.verdict import Grade, Verdict

_FAILURES = {"missing_candidate": Verdict.NO_CODE, "timeout": Verdict.TIME_LIMIT}


class _StoredProgram(BaseModel):
    status: str
    all_ok: bool = False
    median_elapsed_ns: NonNegativeInt | None = None

    @property
    def time(self) -> int | None:
        """None unless it was correct."""
        return self.median_elapsed_ns if self.status == "ok" and self.all_ok else None


class _StoredResult(BaseModel):
    baseline: _StoredProgram
    reference: _StoredProgram
    candidate: _StoredProgram


def stored_grade(path: Path, has_candidate: bool) -> Grade:
    """The tool stores a failed build, a crash and a wrong answer alike, as an error."""
    if not path.exists():
        if has_candidate:
            raise InputError(
                f"--reuse_results: there is a candidate, but no {path}. "
                "Give --reuse_candidate instead, to grade the candidates here."
            )
        times = dict.fromkeys(_StoredResult.model_fields)
        return Grade(verdict=Verdict.NO_CODE, details={"stored_ns": times})
    fields, *more = jsonfile.read_values(path)
    if more:
        raise InputError(f"{path} must be one object")
    result = validate(_StoredResult, fields, str(path))
    details = {"stored_ns": {name: program.time for name, program in result}}
    if (time := result.candidate.time) is not None:
        return Grade(verdict=Verdict.ACCEPTED, seconds=time / 1e9, details=details)
    status = result.candidate.status
    verdict = _FAILURES.get(status, Verdict.RUNTIME_ERROR)
    return Grade(verdict=verdict, error=f'its stored status is "{status}"', details=details)
