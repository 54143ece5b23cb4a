"""Runs and times command lines, ours and DuckDB's."""

import os
import shutil
import statistics
import subprocess
import sys
import time
from pathlib import Path

import peers
import workloads

RUNS = 7
TURNS = 31
LONG_RUN = 4  # seconds; a run this long is not repeated
DUCKDB = os.environ.get("DUCKDB", "duckdb")


def best_time(command: list[str], runs: int) -> tuple[float, str]:
    """The least wall time of some runs, and what the command printed."""
    best = float("inf")
    output = workloads.BUILD / "bench" / "output"
    output.parent.mkdir(exist_ok=True)
    for _ in range(runs):
        with output.open("w") as file:
            started = time.perf_counter()
            run = subprocess.run(command, stdout=file, stderr=subprocess.PIPE, text=True)
            best = min(best, time.perf_counter() - started)
        if run.returncode:
            sys.exit(f"{command} failed: {run.stderr}")
        if best > LONG_RUN:
            break
    return best, output.read_text()


def shell(line: str, runs: int = RUNS) -> tuple[float, str]:
    return best_time(["bash", "-o", "pipefail", "-c", line], runs)


def in_turns(*lines: str) -> list[float]:
    """The median time of each line. Taking turns, they share the machine's slow spells."""
    rounds = [[shell(line, runs=1)[0] for line in lines] for _ in range(TURNS)]
    return [statistics.median(times) for times in zip(*rounds)]


def stages(path: Path, sketch: str = "", pairs: str = "--tau 3000") -> str:
    return f"cms-parse '{path}' | cms-sketch {sketch} | cms-pairs {pairs} | cms-report"


def pipeline(path: Path, sketch: str = "", pairs: str = "--tau 3000") -> tuple[float, str]:
    return shell(stages(path, sketch, pairs))


def total(reports: str, column: int) -> int:
    return sum(int(line.split("\t")[column]) for line in reports.splitlines()[1:])


def beside_duckdb(ours: tuple[float, str], plans: peers.Plans, same_job: bool = True) -> str:
    """Also checks that both did the same job: DuckDB's answer must be within our stated doubt."""
    if not shutil.which(DUCKDB):
        sys.exit("this case needs DuckDB's command line: put it on PATH or name it in DUCKDB")
    seconds, reports = ours
    lines = [f"{seconds:.3f} s"]
    for name, query in plans.items():
        peer_seconds, answer = best_time([DUCKDB, "-csv", "-noheader", "-c", query], RUNS)
        exact = int(answer.split(",")[0])
        rows = int(reports.splitlines()[-1].split("\t")[0])
        if same_job:
            agrees = exact <= total(reports, 3)
            agrees &= abs(exact - total(reports, 1)) <= total(reports, 6)
        else:
            agrees = exact == rows
        if not agrees:
            sys.exit(f"DuckDB's answer, {exact}, does not agree with ours")
        lines.append(f"{peer_seconds / seconds:5.1f}x DuckDB, {name} ({peer_seconds:.2f} s)")
        if same_job:
            lines[-1] += f"; pairs {total(reports, 1)} +- {total(reports, 6)}, exactly {exact}"
    return "\n    ".join(lines)
