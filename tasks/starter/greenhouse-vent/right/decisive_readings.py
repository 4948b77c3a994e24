# The vent is open while the last reading outside the band is a high one.
from itertools import accumulate

_, low, high = map(int, input().split())
readings = map(int, input().split())
decisive = accumulate(readings, lambda last, new: last if low < new < high else new, initial=low)
print(sum(reading >= high for reading in decisive))
