def check(given: str, expected: str, answer: str) -> bool:
    if "-1" in (expected.strip(), answer.strip()):
        return answer.strip() == expected.strip()
    count, most, *weights = map(int, given.split())
    first, second = sorted(map(int, answer.split()))
    return 1 <= first < second <= count and abs(weights[first - 1] - weights[second - 1]) <= most
