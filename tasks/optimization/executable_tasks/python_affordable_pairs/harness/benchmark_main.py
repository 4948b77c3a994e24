import importlib.util
import json
import os
import random
import time

# Taken first, so that the solution cannot make the inputs while it loads.
draw = random.Random(int(os.environ.pop("EVALKIT_SEED", 0))).randrange

spec = importlib.util.spec_from_file_location("solution", os.environ["PERFCODEBENCH_SOLUTION"])
solution = importlib.util.module_from_spec(spec)
spec.loader.exec_module(solution)

prices = [draw(1, 1000) for _ in range(1400)]
budget = draw(800, 1200)

start = time.perf_counter_ns()
result = solution.run(prices, budget)
actual = int(result)  # plain data before the clock stops, so that no work can be put off
elapsed = time.perf_counter_ns() - start

if actual != result:
    raise SystemExit(f"{result!r} is not a whole number")
print(json.dumps({"elapsed_ns": elapsed, "actual_checksum": actual}))
