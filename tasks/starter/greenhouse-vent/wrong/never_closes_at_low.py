# Keeps the vent open at a reading of exactly L.
_, low, high = map(int, input().split())
is_open, total = False, 0
for reading in map(int, input().split()):
    is_open = reading >= high or (is_open and reading >= low)
    total += is_open
print(total)
