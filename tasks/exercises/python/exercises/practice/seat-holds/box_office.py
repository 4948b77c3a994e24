class NoSeats(Exception):
    pass


class NoHold(Exception):
    pass


class BoxOffice:
    def __init__(self, plan: str, hold_for: int) -> None:
        raise NotImplementedError

    def hold(self, customer: str, count: int, now: int) -> list[str]:
        raise NotImplementedError

    def buy(self, customer: str, now: int) -> list[str]:
        raise NotImplementedError

    def free(self, now: int) -> int:
        raise NotImplementedError
