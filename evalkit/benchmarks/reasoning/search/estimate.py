"""Where a model's accuracy crosses 50%, and which levels to try next.

The chance of a right answer is taken to be logistic in the logarithm of the level. The posterior
of the curve's midpoint is summed on a grid, over all slopes. Unlike a maximum-likelihood fit, it
exists when the answers separate perfectly, and choosing levels from earlier answers leaves it
as it is.
"""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

ROUND = 6  # tasks of a family between two fits

_SLOPES = np.geomspace(0.7, 40, 16)  # in log odds for a factor of e in the level
_MARGIN = 4  # the midpoint may lie this factor outside the levels that were tried
_POINTS = 400
_SLIPS = 0.02  # the share of slips and lucky guesses, so that one cannot drag the whole curve
_FEWEST_TO_STOP = 2 * ROUND

LevelAnswer = tuple[int, bool]  # a task's level, and whether it was answered rightly


@dataclass(frozen=True)
class Crossing:
    """The posterior's median and 95% interval. They may lie outside the levels that were tried."""

    level: float
    low: int
    high: int


def crossing(answers: Sequence[LevelAnswer]) -> Crossing:
    level, low, high = _quantiles(answers, (0.5, 0.025, 0.975))
    # No task lies between two levels, so the answers cannot say where in that gap a drop is.
    return Crossing(level, math.floor(low), math.ceil(high))


def next_levels(answers: Sequence[LevelAnswer], ceiling: int) -> list[int]:
    """One round, on both sides of the estimate, so that it shows the slope too. It may be empty."""
    if ceiling < 1:
        return []
    if not answers:
        return [1, min(2, ceiling)] * (ROUND // 2)
    low, *sides, high = _quantiles(answers, (0.025, 0.1, 0.9, 0.975))
    highest = max(level for level, _ in answers)
    if len(answers) >= _FEWEST_TO_STOP and (high < 1 or low > highest >= ceiling):
        return []
    # High levels are dear, so a round at most doubles the level.
    return [min(max(round(side), 1), 2 * highest, ceiling) for side in sides] * (ROUND // 2)


def _quantiles(answers: Sequence[LevelAnswer], shares: Sequence[float]) -> list[float]:
    highest = max(level for level, _ in answers)
    midpoints = np.geomspace(1 / _MARGIN, _MARGIN * highest, _POINTS)
    log_likelihood = np.zeros((_POINTS, len(_SLOPES)))
    for (level, is_right), count in Counter(answers).items():
        log_odds = np.outer(np.log(midpoints / level), _SLOPES) * (1 if is_right else -1)
        log_likelihood += count * np.log(0.5 + (0.5 - _SLIPS) * np.tanh(log_odds / 2))
    weights = np.exp(log_likelihood - log_likelihood.max()).sum(axis=1)
    below = (weights.cumsum() - weights / 2) / weights.sum()
    return [float(level) for level in np.interp(shares, below, midpoints)]
