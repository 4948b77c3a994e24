# Rejects a difference of exactly D.
count, most = map(int, input().split())
line = sorted(zip(map(int, input().split()), range(1, count + 1), strict=True))
found = [n for n in range(1, count) if line[n][0] - line[n - 1][0] < most]
print(f"{line[found[0] - 1][1]} {line[found[0]][1]}" if found else -1)
