"""The side tools beside their peers."""

import shutil
import sys
from pathlib import Path

import peers
import workloads
from timing import DUCKDB, RUNS, best_time, compared, peak_memory, shell, total


def beside(ours: str, peer: str, name: str) -> str:
    if not shutil.which(name.split()[0]):
        sys.exit(f"this case needs {name.split()[0]}")
    seconds, peer_seconds = shell(ours)[0], shell(peer)[0]
    return f"{seconds:.3f} s, {peer_seconds / seconds:.1f}x {name} ({peer_seconds:.2f} s)"


def bloom() -> str:
    keys, ours = workloads.keys(), workloads.BUILD / "bench" / "filter"
    theirs, awk = f"{ours}.dcso", "awk '!s[$0]++'"
    windowed = f"new --window 1d --rate 1000 - {keys}"
    return "\n    ".join([
        "add " + beside(f"rm -f {ours}; cms-bloom add --capacity 10000000 {ours} {keys}",
                        f"bloom create -p 0.001 -n 10000000 {theirs} <{keys}", "bloom create"),
        "check " + beside(f"cms-bloom check {ours} {keys} >/dev/null",
                          f"bloom check {theirs} <{keys} >/dev/null", "bloom check"),
        "new " + beside(f"cms-bloom new <{keys} >/dev/null", f"{awk} {keys} >/dev/null", awk)
        + f", in {peak_memory(f'cms-bloom new <{keys}'):.0f} MB"
        + f" against {peak_memory(f'{awk} {keys}'):.0f} MB",
        "window " + beside(f"cms-bloom {windowed} >/dev/null", f"{awk} {keys} >/dev/null", awk)
        + f", in {peak_memory(f'cms-bloom {windowed}'):.0f} MB",
    ])


def distinct_beside_duckdb(path: Path, options: str, key: str, rows: str) -> str:
    seconds, count = shell(f"cms-distinct {options} '{path}'")
    peer_seconds, peer_count = best_time(
        [*DUCKDB, f"SELECT approx_count_distinct({key}) FROM {rows}"], RUNS)
    exact = int(best_time([*DUCKDB, f"SELECT count(DISTINCT {key}) FROM {rows}"], 1)[1])
    return (f"{seconds:.3f} s, {peer_seconds / seconds:.1f}x DuckDB ({peer_seconds:.2f} s); "
            f"off by {int(count) / exact - 1:.2%}, DuckDB by {int(peer_count) / exact - 1:.2%}")


def distinct() -> str:
    keys, log = workloads.keys(), workloads.json_log()
    objects = f"read_ndjson('{log}', columns = {{'request': 'STRUCT(remote_ip VARCHAR)'}})"
    return "\n    ".join([
        "lines " + distinct_beside_duckdb(keys, "", "key", peers.rows_of(keys, {"key": "VARCHAR"})),
        "JSON " + distinct_beside_duckdb(log, "--key request.remote_ip", "request.remote_ip",
                                         objects),
    ])


def sample() -> str:
    keys = workloads.keys()
    return beside(f"cms-sample {keys}", f"shuf -n 100 {keys}", "shuf -n")


def topk() -> str:
    lines = []
    for name, path in (("skewed", workloads.skewed_keys()), ("few keys", workloads.few_keys())):
        seconds, rows = shell(f"cms-topk {path}")
        lines.append(f"{name} " + compared(seconds, total(rows, 1), total(rows, 2),
                                           peers.top(path, 10))
                     + f", in {peak_memory(f'cms-topk {path}'):.0f} MB")
    return "\n    ".join(lines)
