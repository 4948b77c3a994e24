def run(readings: list[int], window: int) -> int:
    total = 0
    for first in range(len(readings) - window + 1):
        stretch = readings[first : first + window]
        total += max(stretch) - min(stretch)
    return total
