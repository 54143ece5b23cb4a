"""Measures the main job at its default load, through real nc."""

import os
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path


@dataclass
class Moment:
    """How things stood at one report."""

    seconds: float
    delay: float
    cpu: float
    memory: float


def cpu_seconds(pid: int) -> float:
    return int(Path(f"/proc/{pid}/schedstat").read_text().split()[0]) / 1e9


def memory_bytes(pid: int) -> int:
    """Resident memory without the segment, which is counted once, whole."""
    status = dict(line.split(":") for line in Path(f"/proc/{pid}/status").read_text().splitlines())
    return 1024 * sum(int(status[key].split()[0]) for key in ("RssAnon", "RssFile"))


def watch(length: int, rate: int = 2000) -> list[Moment]:
    segment = f"cms-bench-{os.getpid()}"
    generator = subprocess.Popen(["cms-gen", "--port", "0", str(length + 2), str(rate), "26"],
                                 stderr=subprocess.PIPE, text=True)
    assert generator.stderr
    port = generator.stderr.readline().strip().split(":")[-1]
    stages = [subprocess.Popen(["nc", "127.0.0.1", port], stdin=subprocess.DEVNULL,
                               stdout=subprocess.PIPE)]
    started = time.monotonic()
    line = f"cms-parse | cms-sketch --shm {segment} | cms-pairs --tau 3000 | cms-report"
    for command in line.split("|"):
        stages.append(subprocess.Popen(command.split(), stdin=stages[-1].stdout,
                                       stdout=subprocess.PIPE))
    reports = stages[-1].stdout
    assert reports
    reports.readline()
    moments = []
    for report in reports:
        seconds = float(report.split()[2])
        if seconds <= length:
            delay = time.monotonic() - started - seconds
            memory = sum(memory_bytes(stage.pid) for stage in stages[1:])
            moments.append(Moment(seconds, delay, sum(cpu_seconds(each.pid) for each in stages[1:]),
                                  (memory + Path("/dev/shm", segment).stat().st_size) / 1e6))
    generator.wait()
    for stage in stages:
        stage.wait()
    return moments


def measure() -> str:
    moments = watch(70)  # long enough to fill the window
    last = moments[-1]
    return (f"{last.memory:.0f} MB, {last.cpu / last.seconds:.2%} of a core, "
            f"reports at most {max(each.delay for each in moments) * 1e3:.0f} ms late")


def flood() -> str:
    moments = watch(130, 1_000_000)
    peaks = [max(each.memory for each in moments if 0 <= end - each.seconds < 60)
             for end in (70, 130)]
    return (f"at most {peaks[0]:.0f} MB up to 70 s and {peaks[1]:.0f} MB after, "
            f"{moments[-1].cpu / moments[-1].seconds:.0%} of a core")


def endure() -> str:
    moments = watch(1200)
    lines = [f"{len(moments)} reports"]
    for minute in (3, 10, 20):
        within = [each for each in moments if 0 <= 60 * minute - each.seconds < 60]
        delays = sorted(each.delay for each in within)
        lines.append(f"minute {minute}: {within[-1].memory:.1f} MB, "
                     f"the median report {delays[len(delays) // 2] * 1e3:.1f} ms late")
    return "\n    ".join(lines)
