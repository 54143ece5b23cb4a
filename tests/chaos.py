"""Kills, stops and resumes a random stage at a random moment. Usage: chaos.py TRACE ROUNDS

No stage may hang, no report may be wrong, and no segment may stay.
"""

import random
import signal
import subprocess
import sys
import time
from pathlib import Path

PATIENCE = 5  # seconds; 2 are promised, and a loaded machine needs some more
REPLAY = ["cms-parse", "cms-sketch --window 20", "cms-pairs --tau 400", "cms-report --every 1"]
THINNED = [REPLAY[0], REPLAY[1] + " --slide 5 --hold 5000", REPLAY[2], "cms-report --every 5"]
MERGED = [REPLAY[0], "cms-sketch --export", "cms-merge", *REPLAY[1:]]
LIVE = ["cms-parse", "cms-sketch --slide 0.005", "cms-pairs --tau 1", "cms-report --every 0.005"]
LIVE_ROWS = 40


def start(commands, source):
    stages = []
    for command in commands:
        stages.append(subprocess.Popen(command.split(), stdout=subprocess.PIPE,
                                       stdin=stages[-1].stdout if stages else source,
                                       stderr=subprocess.PIPE))
        if len(stages) > 1:
            stages[-2].stdout.close()
    return stages


def segments_of(sketcher):
    return list(Path("/dev/shm").glob(f"cms-{sketcher.pid}-*"))


def finish(stages):
    """The reports, and each stage's status and message."""
    deadline = time.monotonic() + PATIENCE
    try:
        reports, last_said = stages[-1].communicate(timeout=PATIENCE)
        statuses = [stage.wait(max(deadline - time.monotonic(), 0.01)) for stage in stages]
    finally:
        for stage in stages:
            stage.kill()
    said = [stage.stderr.read() for stage in stages[:-1]] + [last_said]
    # With its reader dead too, or before it has named the segment, only the next sketcher can.
    if statuses[-3] == -signal.SIGKILL and b"nothing came" in said[-2]:
        subprocess.run(["cms-sketch"], input=b"0,a,0\n", stdout=subprocess.DEVNULL, check=True)
    assert not segments_of(stages[-3]), ("a segment stayed", statuses, said)
    return reports, statuses, said


def disturb(draw, stages, span):
    """Returns the number of the stage that was killed, or None."""
    victim = draw.randrange(len(stages))
    signals = draw.choice([["KILL"], ["TERM"], ["STOP", "KILL"], ["STOP", "CONT"] * 3])
    for name in signals:
        time.sleep(draw.uniform(0, span / len(signals)))
        stages[victim].send_signal(signal.Signals["SIG" + name])
    return None if signals[-1] == "CONT" else victim


def check_ending(victim, whole, statuses, said):
    if victim is None or statuses[victim] == 0:
        assert whole and not any(statuses), (statuses, said)
    elif not whole:
        assert all(statuses[victim + 1:]) and all(said[victim + 1:]), (statuses, said)


def replay_round(draw, trace, commands, span, expected):
    with trace.open() as source:
        stages = start(commands, source)
    victim = disturb(draw, stages, span)
    reports, statuses, said = finish(stages)
    assert expected.startswith(reports), "a report is wrong"
    check_ending(victim, reports == expected, statuses, said)
    return reports != expected


def live_round(draw):
    """Each row is a new server with the same client, so the rows so far give the pairs."""
    stages = start(LIVE, subprocess.PIPE)
    stages[0].stdin.write(b"".join(b"s%d,1\n" % row for row in range(LIVE_ROWS)))
    stages[0].stdin.flush()
    victim = disturb(draw, stages, 0.15)
    if victim is None:
        stages[0].stdin.close()
    reports, statuses, said = finish(stages)
    rows = 0
    for report in reports.splitlines()[1:]:
        rows, pairs = (int(field) for field in report.split()[:2])
        assert pairs == rows * (rows - 1) // 2, "a report is wrong"
    check_ending(victim, victim is None and rows == LIVE_ROWS, statuses, said)


def undisturbed(trace, commands):
    """How long the replay runs once its stages have started, and its reports."""
    with trace.open() as source:
        stages = start(commands, source)
    started = time.monotonic()
    reports, statuses, said = finish(stages)
    assert not any(statuses), said
    return time.monotonic() - started, reports


def main():
    trace, rounds = Path(sys.argv[1]), int(sys.argv[2])
    replays = [(commands, *min(undisturbed(trace, commands) for _ in range(5)))
               for commands in (REPLAY, THINNED, MERGED)]
    cut_short = 0
    for number in range(rounds):
        draw = random.Random(number)
        try:
            if number % 5:
                cut_short += replay_round(draw, trace, *draw.choice(replays))
            else:
                live_round(draw)
        except (AssertionError, subprocess.SubprocessError) as failure:
            sys.exit(f"round {number}: {failure!r}")
    assert cut_short > rounds // 10, "few signals came in time to matter"


main()
