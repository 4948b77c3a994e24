"""The families of `--level`, which grow without limit. Their order is part of what a seed means."""

from evalkit.benchmarks.reasoning.families.levelled.base import LevelledPuzzle
from evalkit.benchmarks.reasoning.families.levelled.cards import CardDrill
from evalkit.benchmarks.reasoning.families.levelled.clauses import ClubRules, LampParities
from evalkit.benchmarks.reasoning.families.levelled.elements import ElementChain
from evalkit.benchmarks.reasoning.families.levelled.equations import (
    DialExperiments,
    LinearSystem,
    OpenSystem,
)
from evalkit.benchmarks.reasoning.families.levelled.evidence import SharedLedger, SpinnerReport
from evalkit.benchmarks.reasoning.families.levelled.lockers import LockerCards
from evalkit.benchmarks.reasoning.families.levelled.lookups import (
    FaultyToolChain,
    ManyToolChain,
    OneToolChain,
    OpenToolChain,
    StatedFigures,
)
from evalkit.benchmarks.reasoning.families.levelled.plans import ButtonPlan, MissingExpression
from evalkit.benchmarks.reasoning.families.levelled.recurrences import (
    FlawedWorking,
    LongArithmetic,
    PowerChain,
    TankHistory,
)
from evalkit.benchmarks.reasoning.families.levelled.relations import ContactChains, TwinNetworks
from evalkit.benchmarks.reasoning.families.levelled.traces import LoopInput, LoopOutput
from evalkit.benchmarks.reasoning.families.levelled.visits import VisitSchedule

_ALL: tuple[type[LevelledPuzzle], ...] = (
    *(ClubRules, LockerCards, LampParities, ContactChains),
    *(DialExperiments, TankHistory, ButtonPlan),
    *(LongArithmetic, LinearSystem, SpinnerReport, PowerChain, OpenSystem, FlawedWorking),
    *(LoopOutput, LoopInput, MissingExpression),
    *(TwinNetworks, ElementChain, VisitSchedule, CardDrill, SharedLedger),
    *(OneToolChain, ManyToolChain, OpenToolChain, StatedFigures, FaultyToolChain),
)
LEVELLED = {each.family: each for each in _ALL}
