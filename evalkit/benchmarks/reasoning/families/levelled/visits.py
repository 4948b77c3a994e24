"""A schedule in which each date decides the next."""

import calendar
from datetime import date, timedelta
from typing import Self

from pydantic import Field

from evalkit.benchmarks.reasoning.families.levelled.base import (
    LevelledPuzzle,
    Numbers,
    PuzzleText,
    effort,
)
from evalkit.benchmarks.reasoning.families.puzzle import Wording, replaced
from evalkit.data.draws import Draws

_WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_EPOCH = date(2000, 1, 1)
_ERA = 146_097  # the days of 400 years, after which the calendar repeats


class VisitSchedule(LevelledPuzzle):
    family = "temporal"
    source = "synthetic_language"
    skills = ("temporal_reasoning",)
    asides = ("Visit {0} takes {1} minutes.", "The report on visit {0} is due {1} days after it.")

    first: date
    waits: Numbers = Field(min_length=7, max_length=7)
    visits: int = Field(ge=2)

    @classmethod
    def draw(cls, draws: Draws, scale: int) -> Self:
        return cls(
            first=_EPOCH + timedelta(draws.below(36_500)),
            waits=tuple(draws.sample(range(1, 40), 7)),
            visits=1 + effort(scale) // 2,
        )

    def search(self) -> Numbers | None:
        start = days = (self.first - _EPOCH).days
        for visit in range(1, self.visits):
            day = _EPOCH + timedelta(days % _ERA)
            days += self.waits[day.weekday()] + day.day + day.month + visit % 10
        return (days - start,)

    def confirms(self, found: Numbers) -> bool:
        """By turning the pages of a calendar."""
        year, month, day = self.first.year, self.first.month, self.first.day
        days = 0
        for visit in range(1, self.visits):
            wait = self.waits[(self.first.weekday() + days) % 7] + day + month + visit % 10
            days, day = days + wait, day + wait
            while day > (length := calendar.monthrange(2000 + year % 400, month)[1]):
                year, month, day = year + month // 12, month % 12 + 1, day - length
        return found == (days,)

    def asked(self, found: Numbers) -> int:
        return found[0]

    def work(self) -> int:
        return self.visits

    def altered(self, draws: Draws) -> Self:
        return self.but(waits=replaced(self.waits, draws.below(7), draws.between(1, 39)))

    def text(self, wording: Wording) -> PuzzleText:
        frames = ("The delay for a {0} is {1}.", "{0} has a delay of {1}.")
        return PuzzleText(
            f"An inspector's visit 1 is on {_WEEKDAYS[self.first.weekday()]}, {self.first} (year, "
            "month and day, in the Gregorian calendar). The number of days from any visit to the "
            "next is the sum of four things about the earlier visit: the delay for its weekday, "
            "its day of the month, the number of its month, and the last digit of its own number.",
            [
                wording.phrase(*frames).format(*pair)
                for pair in zip(_WEEKDAYS, self.waits, strict=True)
            ],
            f"How many days after visit 1 is visit {self.visits}?",
        )
