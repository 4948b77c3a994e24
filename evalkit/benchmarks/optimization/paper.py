"""The rates as PerfCodeBench's paper defines them: on medians, with no allowance for noise."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

RATES = ("CRR", "FBR", "RBR", "CGRE", "CGRE>=0.8")


@dataclass(frozen=True)
class PaperSample:
    weight: float  # its share of its task
    # Median times in any one unit. Each is None unless that program was run and was correct.
    baseline: float | None
    reference: float | None
    candidate: float | None


def paper_rates(samples: Sequence[PaperSample]) -> dict[str, float | None]:
    """A missing answer has no times at all, so it counts in CRR and FBR and in no other rate."""
    scores: dict[str, list[tuple[float, float]]] = {name: [] for name in RATES}
    for sample in samples:
        b, r, c = sample.baseline, sample.reference, sample.candidate
        own: dict[str, float] = {"CRR": c is not None}
        own["FBR"] = b is not None and c is not None and c < b
        if b is not None and r is not None:
            own["RBR"] = c is not None and c <= r
            if b > r:
                own["CGRE"] = 0 if c is None else min(1, max(0, (b - c) / (b - r)))
                own["CGRE>=0.8"] = own["CGRE"] >= 0.8
        for name, score in own.items():
            scores[name].append((score, sample.weight))
    return {
        name: fmean(*zip(*scored, strict=True)) if scored else None
        for name, scored in scores.items()
    }
