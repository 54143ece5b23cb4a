"""Stands in for cms-pairs --estimator min, from cms-segment(5) and cms-lines(5) alone."""

import collections
import ctypes
import fcntl
import itertools
import mmap
import operator
import os
import struct
import sys

tau = int(sys.argv[1])
_, version, *fields = sys.stdin.readline().split()
header = dict(field.split("=") for field in fields)
descriptor = os.open("/dev/shm" + header.pop("segment"), os.O_RDWR)
segment = mmap.mmap(descriptor, 0)
assert version == "1" and segment[:8] == b"CMSSEG02"
seed, width, depth, stride = struct.unpack_from("<Q3I", segment, 32)
multipliers = list(struct.iter_unpack("<2I", segment[56:56 + 8 * depth]))
xxh3 = ctypes.CFUNCTYPE(ctypes.c_uint64, ctypes.c_char_p, ctypes.c_size_t, ctypes.c_uint64)(
    ("XXH3_64bits_withSeed", ctypes.CDLL("libxxhash.so.0")))


def set_need(number):
    memoryview(segment)[448:456].cast("Q")[0] = number


def empty_sketch():
    return [[0] * width for _ in range(depth)]


def apply(start):
    flags, leaving, arriving, with_cells = struct.unpack_from("<8xI4x3Q", segment, start)
    whole = flags & 1
    start += 80
    counts = struct.iter_unpack("<8s2I", segment[start:start + 16 * (leaving + arriving)])
    start += 16 * (leaving + arriving)
    if whole:
        sketches.clear()
    for _ in range(with_cells):
        server, leaves, cell_size = struct.unpack_from("<3I", segment, start)
        cells = struct.unpack_from(f"<{depth * stride}{'BHI'[cell_size // 2]}", segment, start + 16)
        start += 16 + depth * stride * cell_size
        for number, row in enumerate(sketches[server]):
            row[:] = map(operator.sub if leaves else operator.add, row, cells[number * stride:])
    counted_already = set(sketches) if whole else set()
    for index, (key, server, requests) in enumerate(counts):
        if server % 2**31 not in counted_already:
            bits = xxh3(key, 8, seed)
            for row, (a, b) in zip(sketches[server % 2**31], multipliers):
                column = ((bits % 2**32 * a + (bits >> 32) * b) % 2**32 * width) >> 32
                row[column] += -requests if index < leaving else requests


def count_pairs():
    return sum(min(sum(map(operator.mul, a, b)) for a, b in zip(x, y)) >= tau
               for x, y in itertools.combinations(sketches.values(), 2))


sketches = collections.defaultdict(empty_sketch)
fcntl.lockf(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB, 1, 1)
set_need(1)
print("cms-results 1", *(f"{name}={value}" for name, value in header.items()), f"tau={tau}",
      flush=True)
counted = 0
for line in sys.stdin:
    if line != "end\n":
        line, _, place = line.partition(" snapshot=")
        number, offset, size = (int(field.split("=")[-1]) for field in place.split())
        if number != counted:
            if offset + size > len(segment):
                segment = mmap.mmap(descriptor, 0)
            apply(offset)
            pairs, counted = count_pairs(), number
            assert struct.unpack_from("<Q", segment, 384)[0] <= number, "overwritten"
            set_need(number + 1)
        line += f" pairs={pairs} at_most={pairs}\n"
    print(line, end="", flush=True)
