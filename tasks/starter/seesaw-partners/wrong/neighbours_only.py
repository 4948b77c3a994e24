# Compares only children who stand next to each other.
count, most = map(int, input().split())
weights = list(map(int, input().split()))
found = [n for n in range(1, count) if abs(weights[n] - weights[n - 1]) <= most]
print(f"{found[0]} {found[0] + 1}" if found else -1)
