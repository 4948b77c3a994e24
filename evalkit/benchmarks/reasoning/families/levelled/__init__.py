"""The families of `--level`, which grow without limit."""

from evalkit.benchmarks.reasoning.families.levelled import recurrences
from evalkit.benchmarks.reasoning.families.levelled.base import LevelledPuzzle

_ALL: tuple[type[LevelledPuzzle], ...] = (
    *(recurrences.TankHistory, recurrences.LongArithmetic, recurrences.PowerChain),
    *(recurrences.FlawedWorking, recurrences.ElementChain, recurrences.CardDrill),
)
LEVELLED = {each.family: each for each in _ALL}
