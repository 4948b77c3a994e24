"""Estimates and their uncertainty. The unit is always the task, never the sample."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import NormalDist, fmean

Z = NormalDist().inv_cdf(0.975)


@dataclass(frozen=True)
class Rate:
    value: float
    low: float
    high: float
    n: int


def pass_at_k(samples: int, passed: int, k: int) -> float:
    """The chance that k of the samples, drawn without replacement, include one that passed."""
    if not 1 <= k <= samples:
        raise ValueError(f"pass@{k} needs at least {k} samples, not {samples}")
    draws = math.comb(samples, k)
    return (draws - math.comb(samples - passed, k)) / draws


def mean_rate(scores: Sequence[float]) -> Rate:
    """The mean of per-task scores from 0 to 1, with a 95% interval.

    It is Wilson's interval at an effective number of tasks, which assumes that the tasks are an
    independent draw from those one cares about. Scores of 0 and 1 alone give the plain Wilson
    interval. Scores in between vary less and so count for more; one imagined unit of the greatest
    variance keeps a few equal scores from passing for certainty.
    """
    n, mean = len(scores), fmean(scores)
    spread = math.fsum((score - mean) ** 2 for score in scores)
    effective = n * (n * mean * (1 - mean) + 1) / (spread + 1)
    pull = Z * Z / effective
    centre = (mean + pull / 2) / (1 + pull)
    half = math.sqrt(pull * mean * (1 - mean) + pull * pull / 4) / (1 + pull)
    return Rate(mean, min(mean, max(0, centre - half)), max(mean, min(1, centre + half)), n)
