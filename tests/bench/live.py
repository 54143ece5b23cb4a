"""Measures the main job at its default load, through real nc."""

import os
import subprocess
import time
from pathlib import Path

SECONDS = 70  # long enough to fill the window


def cpu_seconds(pid: int) -> float:
    return int(Path(f"/proc/{pid}/schedstat").read_text().split()[0]) / 1e9


def memory_bytes(pid: int) -> int:
    """Resident memory without the segment, which is counted once, whole."""
    status = dict(line.split(":") for line in Path(f"/proc/{pid}/status").read_text().splitlines())
    return 1024 * sum(int(status[key].split()[0]) for key in ("RssAnon", "RssFile"))


def measure() -> str:
    segment = f"cms-bench-{os.getpid()}"
    generator = subprocess.Popen(["cms-gen", "--port", "0", str(SECONDS + 2), "2000", "26"],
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
    delay = cpu = memory = 0.0
    for report in reports:
        seconds = float(report.split()[2])
        if seconds <= SECONDS:
            delay = max(delay, time.monotonic() - started - seconds)
        if seconds == SECONDS:
            cpu = sum(cpu_seconds(stage.pid) for stage in stages[1:]) / SECONDS
            memory = sum(memory_bytes(stage.pid) for stage in stages[1:])
            memory += Path("/dev/shm", segment).stat().st_size
    generator.wait()
    for stage in stages:
        stage.wait()
    return f"{memory / 1e6:.0f} MB, {cpu:.2%} of a core, reports at most {delay * 1e3:.0f} ms late"
