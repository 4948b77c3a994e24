from collections import deque


def run(readings: list[int], window: int) -> int:
    return highs(readings, window) + highs([-reading for reading in readings], window)


def highs(readings: list[int], window: int) -> int:
    total, falling = 0, deque()
    for last, reading in enumerate(readings):
        while falling and falling[-1] < reading:
            falling.pop()
        falling.append(reading)
        if last >= window - 1:
            total += falling[0]
            if falling[0] == readings[last - window + 1]:
                falling.popleft()
    return total
