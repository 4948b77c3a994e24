from seatmap import parse_plan


class NoSeats(Exception):
    pass


class NoHold(Exception):
    pass


class BoxOffice:
    def __init__(self, plan: str, hold_for: int) -> None:
        self._sections = [section for row in parse_plan(plan) for section in row]
        self._hold_for = hold_for
        self._holds: dict[str, tuple[int, list[str]]] = {}
        self._sold: set[str] = set()

    def hold(self, customer: str, count: int, now: int) -> list[str]:
        if count < 1:
            raise ValueError("hold at least one seat")
        held = self._held(now)
        held.pop(customer, None)
        taken = self._sold.union(*held.values())
        for section in self._sections:
            for start in range(len(section) - count + 1):
                block = section[start : start + count]
                if taken.isdisjoint(block):
                    self._holds[customer] = (now + self._hold_for, block)
                    return list(block)
        raise NoSeats(count)

    def buy(self, customer: str, now: int) -> list[str]:
        if customer not in self._held(now):
            raise NoHold(customer)
        _, seats = self._holds.pop(customer)
        self._sold.update(seats)
        return seats

    def free(self, now: int) -> int:
        taken = self._sold.union(*self._held(now).values())
        return sum(map(len, self._sections)) - len(taken)

    def _held(self, now: int) -> dict[str, list[str]]:
        return {who: seats for who, (end, seats) in self._holds.items() if now < end}
