"""The definitions, computed naively from time,server,client rows on stdin.

brute_force.py WINDOW EVERY TAU [SHARED JACCARD REACH]
"""

import bisect
import itertools
import math
import sys
from collections import Counter, defaultdict

window, every, tau = map(int, sys.argv[1:4])
shared, jaccard, reach = map(float, sys.argv[4:] or (0, 0, 0))
rows = sorted((float(t), s, c) for t, s, c in (line.strip().split(",") for line in sys.stdin))
origin = math.floor(rows[0][0] / every) * every


def is_pair(x, y):
    common = x.keys() & y.keys()
    return (sum(x[c] * y[c] for c in common) >= tau and len(common) >= shared
            and len(common) / len(x.keys() | y.keys()) >= jaccard)


print("updates\tpairs\tseconds" + "\treached" * (reach > 0))
for end in range(origin + every, math.floor(rows[-1][0]) + every + 1, every):
    first, last = (bisect.bisect(rows, (time,)) for time in (end - window, end))
    vectors = defaultdict(Counter)
    for _, server, client in rows[first:last]:
        vectors[server][client] += 1
    pairs = sum(itertools.starmap(is_pair, itertools.combinations(vectors.values(), 2)))
    widths = Counter(client for vector in vectors.values() for client in vector)
    reached = [sum(width >= reach for width in widths.values())] * (reach > 0)
    if vectors:
        print(last, pairs, end - origin, *reached, sep="\t")
