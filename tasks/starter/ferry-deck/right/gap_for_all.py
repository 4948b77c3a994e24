# Gives every vehicle a gap behind it, and the lane one metre more.
_, lane = map(int, input().split())
crossings, room = 0, 0
for length in map(int, input().split()):
    if length + 1 > room:
        crossings, room = crossings + 1, lane + 1
    room -= length + 1
print(crossings)
