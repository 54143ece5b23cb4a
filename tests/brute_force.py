"""The definition, computed naively: brute_force.py WINDOW EVERY TAU < time,server,client rows."""

import itertools
import math
import sys
from collections import Counter, defaultdict

window, every, tau = map(int, sys.argv[1:])
rows = [(float(t), s, c) for t, s, c in (line.strip().split(",") for line in sys.stdin)]
origin = math.floor(min(rows)[0] / every) * every
print("updates\tpairs\tseconds")
for end in range(origin + every, math.floor(max(rows)[0]) + every + 1, every):
    vectors = defaultdict(Counter)
    for time, server, client in rows:
        if end - window <= time < end:
            vectors[server][client] += 1
    pairs = sum(sum(x[c] * y[c] for c in x.keys() & y.keys()) >= tau
                for x, y in itertools.combinations(vectors.values(), 2))
    if vectors:
        print(sum(row[0] < end for row in rows), pairs, end - origin, sep="\t")
