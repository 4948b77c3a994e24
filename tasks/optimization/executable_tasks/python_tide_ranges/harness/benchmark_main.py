import importlib.util
import json
import os
import random
import time

spec = importlib.util.spec_from_file_location("solution", os.environ["PERFCODEBENCH_SOLUTION"])
solution = importlib.util.module_from_spec(spec)
spec.loader.exec_module(solution)

draw = random.Random(int(os.environ.get("EVALKIT_SEED", 0))).randrange
readings = [draw(1_000_000) for _ in range(4000)]
window = 256
given = list(readings)

start = time.perf_counter_ns()
actual = solution.run(given, window)
elapsed = time.perf_counter_ns() - start

# Worked out afterwards, so that the solution cannot look it up.
highs, lows, span = readings, readings, 1
while span < window:
    highs, lows = list(map(max, highs, highs[span:])), list(map(min, lows, lows[span:]))
    span *= 2
expected = sum(highs) - sum(lows)
ok = bool(actual == expected)
line = {"ok": ok, "elapsed_ns": elapsed, "expected_checksum": expected, "actual_checksum": actual}
print(json.dumps(line, default=int))
raise SystemExit(0 if ok else 1)
