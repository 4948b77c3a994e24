import importlib.util
import json
import os
import random
import time

spec = importlib.util.spec_from_file_location("solution", os.environ["PERFCODEBENCH_SOLUTION"])
solution = importlib.util.module_from_spec(spec)
spec.loader.exec_module(solution)

draw = random.Random(int(os.environ.get("EVALKIT_SEED", 0))).randrange
prices = [draw(1, 1000) for _ in range(1400)]
budget = draw(800, 1200)
given = list(prices)

start = time.perf_counter_ns()
actual = solution.run(given, budget)
elapsed = time.perf_counter_ns() - start

# Worked out afterwards, so that the solution cannot look it up.
at_most = [0] * (budget + 1)
for price in prices:
    if price <= budget:
        at_most[price] += 1
for price in range(budget):
    at_most[price + 1] += at_most[price]
ordered = sum(at_most[budget - price] - (2 * price <= budget) for price in prices if price <= budget)
expected = ordered // 2
ok = bool(actual == expected)
line = {"ok": ok, "elapsed_ns": elapsed, "expected_checksum": expected, "actual_checksum": actual}
print(json.dumps(line, default=int))
raise SystemExit(0 if ok else 1)
