# Boards the shortest vehicles first.
_, lane = map(int, input().split())
crossings, room = 0, 0
for length in sorted(map(int, input().split())):
    if length + 1 > room:
        crossings, room = crossings + 1, lane + 1
    room -= length + 1
print(crossings)
