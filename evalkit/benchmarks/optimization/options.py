"""The scenario's flags."""

import logging

from pydantic import Field

from evalkit.benchmarks.optimization.speedup import FEWEST_ROUNDS
from evalkit.benchmarks.optimization.timing.rounds import TimingPlan
from evalkit.errors import InputError
from evalkit.options import Options

_log = logging.getLogger(__name__)


class SpeedOptions(Options):
    runs: int = Field(
        default=TimingPlan.fewest, ge=1, description="timed runs of each program, at least"
    )
    max_runs: int = Field(default=TimingPlan.most, ge=1, description="and at most")
    timing_precision: float = Field(
        default=TimingPlan.precision,
        gt=0,
        lt=1,
        description="stop at an interval of this half-width",
    )
    timing_seconds: float = Field(
        default=TimingPlan.seconds, ge=0, description="or once a sample has been timed this long"
    )
    reuse_candidate: bool = Field(
        default=False, description="take the model's candidates stored in the data set"
    )
    reuse_results: bool = Field(
        default=False, description="take their stored results too, and run nothing"
    )
    target_cpu: str = Field(
        default="", description="the CPU that the prompt names, if it is not this machine's"
    )

    def plan(self) -> TimingPlan:
        if {"runs", "max_runs"} <= self.model_fields_set and self.max_runs < self.runs:
            raise InputError(f"--max_runs {self.max_runs} is below --runs {self.runs}")
        if min(self.runs, self.max_runs) < FEWEST_ROUNDS:
            _log.warning("taking %d runs: fewer give no 95%% interval", FEWEST_ROUNDS)
        fewest = max(self.runs, FEWEST_ROUNDS)
        return TimingPlan(
            fewest=fewest,
            most=max(self.max_runs, fewest),
            precision=self.timing_precision,
            seconds=self.timing_seconds,
        )
