count, most = map(int, input().split())
weights = [0, *map(int, input().split())]
line = sorted(range(1, count + 1), key=weights.__getitem__)
while len(line) > 1 and weights[line[-1]] - weights[line[-2]] > most:
    line.pop()
print(f"{line[-1]} {line[-2]}" if len(line) > 1 else -1)
