count, most = map(int, input().split())
line = sorted(zip(map(int, input().split()), range(1, count + 1), strict=True))
gap, place = min((line[n][0] - line[n - 1][0], n) for n in range(1, count))
print(f"{line[place][1]} {line[place - 1][1]}" if gap <= most else -1)
