"""The count with which a harness has a solution repeat its work, although one pass is checked."""

from dataclasses import dataclass

from evalkit.benchmarks.optimization.timing.recipe import Recipe

MANY = 1_000_000  # repetitions, for which even the shortest real pass outweighs any set-up

_NOISE = 3  # times a single pass
_EMPTY_PASS = 100  # nanoseconds
_EMPTY_SHARE = 0.001  # of the faster control's pass


@dataclass(frozen=True)
class RepeatCount:
    name: str  # of the solution's parameter
    count: int
    before: str  # the harness's text before the number, from the start of the line or the call
    spelt: str  # the number, with what follows it on its line

    def changed(self, recipe: Recipe, count: int) -> Recipe:
        old = self.before + self.spelt
        new = self.before + str(count) + self.spelt.lstrip("0123456789")
        return recipe.harness_edited(lambda t: t.replace(old.encode(), new.encode())) or recipe


def time_without_repeating(single_pass: float, control_pass: float) -> float:
    """The most nanoseconds that `MANY` repetitions take, if all but the first are empty."""
    return _NOISE * single_pass + MANY * min(_EMPTY_PASS, _EMPTY_SHARE * control_pass)
