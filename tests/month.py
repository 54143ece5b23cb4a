"""A simulated month: daily peaks, servers that come and go, gaps, sweeps and restarts.

Each run of the pipeline picks up the state of the last, after a few rows that it has seen, as tail
gives them. Its reports must equal those of a naive count, and its memory must not grow.
"""

import itertools
import math
import random
import subprocess
import sys
from collections import Counter, defaultdict
from pathlib import Path

START, DAY, WINDOW, EVERY, TAU = 1_700_006_400, 86400, 3600, 1200, 40
random.seed(1)


def day_of_rows(day):
    rows = []
    for hour in range(24):
        if day % 7 == 3 and 8 <= hour < 13:
            continue
        start = START + day * DAY + hour * 3600
        for _ in range(int(450 + 350 * math.sin(hour / 24 * math.tau))):
            client = day * 50 + int(random.paretovariate(0.3)) % 100_000
            rows.append((start + random.randrange(3600), f"s{day + random.randrange(12)}", client))
    return sorted(rows)


def pairs_in(rows):
    visits = defaultdict(Counter)
    for _, server, client in rows:
        visits[client][server] += 1
    similarity = Counter()
    for counts in visits.values():
        for a, b in itertools.combinations(sorted(counts), 2):
            similarity[a, b] += counts[a] * counts[b]
    return sum(value >= TAU for value in similarity.values())


def run(rows, state):
    line = (f"cms-parse | /usr/bin/time -f %M -o memory cms-sketch --window {WINDOW} {state} | "
            f"cms-pairs --tau {TAU}")
    text = "".join(f"{time},{server},{client + 1}\n" for time, server, client in rows)
    output = subprocess.run(["bash", "-o", "pipefail", "-c", line], input=text, text=True,
                            capture_output=True, check=True).stdout
    slides = [dict(field.split("=") for field in line.split()[1:])
              for line in output.splitlines() if line.startswith("slide")]
    return {int(slide["time"]): int(slide["pairs"]) for slide in slides}, int(
        Path("memory").read_text())


rows = [row for day in range(30) for row in day_of_rows(day)]
cuts = [0, *sorted(random.sample(range(len(rows)), 8)), len(rows)]
reports, sizes = {}, []
for first, last in itertools.pairwise(cuts):
    reports |= run(rows[max(first - 10, 0):last], "--state state")[0]
    sizes.append(Path("state").stat().st_size)

by_hour = defaultdict(list)
for row in rows:
    by_hour[row[0] // 3600].append(row)
expected = {end: pairs_in(row for hour in (end // 3600 - 1, end // 3600) for row in by_hour[hour]
                          if end - WINDOW <= row[0] < end)
            for end in reports if end % EVERY == 0}
assert len(expected) > 2000 and len(set(expected.values())) > 20
assert {end: reports[end] for end in expected} == expected
assert max(sizes) < 1_200_000, sizes

whole, memory = run(rows, "--state whole")
assert all(whole[end] == pairs for end, pairs in reports.items())
if "--any-memory" not in sys.argv:
    assert memory < run(rows[:len(rows) // 3], "--state third")[1] + 1500, memory
