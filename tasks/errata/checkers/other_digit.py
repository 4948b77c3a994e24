"""Valid: one digit that is not the sum of the two given numbers."""


def check(given: str, expected: str, answer: str) -> bool:
    total = sum(map(int, given.split()))
    return answer.strip() in [str(digit) for digit in range(10) if digit != total]
