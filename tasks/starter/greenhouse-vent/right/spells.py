# Adds up the spells from an opening to the next closing.
count, low, high = map(int, input().split())
opened, total = None, 0
for minute, reading in enumerate([*map(int, input().split()), low]):
    if opened is None and reading >= high:
        opened = minute
    elif opened is not None and reading <= low:
        opened, total = None, total + minute - opened
print(total)
