"""Runs and times command lines, ours and the peers'."""

import os
import statistics
import subprocess
import sys
import time
from pathlib import Path

import peers
import workloads

RUNS = 5
TURNS = 31
LONG_RUN = 3  # seconds; a run this long is not repeated
PEERS = Path(os.environ["CMS_PEERS"]) / "bin"
DUCKDB = [str(PEERS / "duckdb"), "-csv", "-noheader", "-c"]
POLARS = [str(PEERS / "python"), str(Path(__file__).with_name("polars_plans.py"))]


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


def run_plan(plan: str | list[str]) -> tuple[float, int]:
    if isinstance(plan, str):
        seconds, output = best_time([*DUCKDB, plan], RUNS)
        return seconds, int(output.split(",")[0])
    runs: list[tuple[float, int]] = []
    while len(runs) < RUNS and not (runs and min(runs)[0] > LONG_RUN):
        answer, took = best_time([*POLARS, *plan], 1)[1].split()
        runs.append((float(took), int(answer)))
    return min(runs)


def compared(seconds: float, answer: int, unsure: int, job: peers.Job) -> str:
    """A ratio counts only beside both answers, and every plan's must be within our stated doubt."""
    results = sorted((*run_plan(plan), name) for name, plan in job.plans.items())
    for _, exact, name in results:
        if abs(exact - answer) > unsure:
            sys.exit(f"{name} says {exact}, and we say {answer} +- {unsure}")
    ratios = ", ".join(f"{took / seconds:.1f}x {name} ({took:.2f} s)" for took, _, name in results)
    return f"{seconds:.3f} s: {ratios}; {job.asked}: {answer} +- {unsure}, exactly {results[0][1]}"


def beside_peers(ours: tuple[float, str], job: peers.Job) -> str:
    seconds, reports = ours
    return compared(seconds, total(reports, 1), total(reports, 6), job)


def beside_readers(ours: tuple[float, str], job: peers.Job) -> str:
    return compared(ours[0], int(ours[1].splitlines()[-1].split("\t")[0]), 0, job)


def peak_memory(line: str) -> float:
    """In MB. GNU time is a small process, whose own memory does not blur the figure."""
    return int(shell(f"{{ env time -f %M {line} >/dev/null; }} 2>&1 | tail -1", runs=1)[1]) / 1000
