# Prints the places in the sorted line, not the children's numbers.
count, most = map(int, input().split())
weights = sorted(map(int, input().split()), reverse=True)
found = [n for n in range(1, count) if weights[n - 1] - weights[n] <= most]
print(f"{found[0]} {found[0] + 1}" if found else -1)
