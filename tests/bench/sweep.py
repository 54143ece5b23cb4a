"""The pair count on inputs unlike the headline ones."""

from collections.abc import Callable
from pathlib import Path

import peers
import workloads
from timing import beside_peers, pipeline, shell

ROWS = "--seed 7 1500 2000 27"
TIMED_ROWS = "--seed 7 --timed --dotted 120 20000 27"
TAU = 3000


def compare(name: str, ours: tuple[float, str], job: peers.Job) -> str:
    return f"\n    {name}: {beside_peers(ours, job)}"


def respelled(name: str, spell: Callable[[str, int], str]) -> Path:
    with workloads.generated("integers.csv", ROWS).open() as file:
        rows = (line.split(",") for line in file)
        return workloads.written(name, (spell(row[0], int(row[1])) + "\n" for row in rows))


def clients() -> str:
    spellings: dict[str, Callable[[str, int], str]] = {
        "integers": lambda server, client: f"{server},{client}",
        "IPv6": lambda server, client: f"{server},2001:db8:{client >> 16:x}::{client & 65535:x}",
        "text": lambda server, client: f"{server},user{client}",
        "named servers": lambda server, client:
            f"web-{server}.eu-west-1.prod.example.com,{workloads.address(client)}",
    }
    lines = ""
    for name, spell in spellings.items():
        path = respelled(f"{name.split()[0]}.csv", spell)
        ours = shell(f"cms-parse {'--text-clients' * (name == 'text')} {path} | cms-sketch | "
                     f"cms-pairs --tau {TAU} | cms-report")
        lines += compare(name, ours, peers.one_window(
            path, TAU, "VARCHAR" if name == "named servers" else "USMALLINT",
            "INTEGER" if name == "integers" else "VARCHAR"))
    return lines


def servers() -> str:
    lines = ""
    for count in (10, 1000, 10000):
        path = workloads.generated(f"servers-{count}.csv", f"--dotted --servers {count} {ROWS}")
        lines += compare(f"{count}, one window", pipeline(path, "", f"--tau {TAU}"),
                         peers.one_window(path, TAU))
        path = workloads.generated(f"timed-{count}.csv", f"--servers {count} {TIMED_ROWS}")
        lines += compare(f"{count}, replay", pipeline(path, "--slide 2", f"--tau {TAU}"),
                         peers.replay(path, TAU))
    return lines


def windows() -> str:
    path = workloads.generated("days.csv", "--seed 7 --timed --dotted 2d 15 27")
    lines = ""
    for window, slide in ((60, 2), (3600, 60), (86400, 600)):
        lines += compare(f"{window} s", pipeline(path, f"--window {window} --slide {slide}"),
                         peers.replay(path, 3000, window, slide))
    path = workloads.generated("timed-100.csv", TIMED_ROWS)
    for epsilon in (0.01, 0.0001):
        lines += compare(f"epsilon {epsilon}",
                         pipeline(path, f"--slide 2 --epsilon {epsilon}", f"--tau {TAU}"),
                         peers.replay(path, TAU))
    return lines


def small() -> str:
    path = workloads.generated("small.csv", "--seed 7 --timed --dotted 10 100 27")
    return compare("1,000 rows", pipeline(path, "--slide 2", "--tau 1"), peers.replay(path, 1))
