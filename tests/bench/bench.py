"""Times the programs beside their peers. Arguments choose cases; cms(7) gives the method."""

import os
import sys
from collections.abc import Callable
from pathlib import Path

import features
import live
import peers
import side_tools
import sweep
import workloads
from timing import (beside_peers, beside_readers, in_turns, peak_memory, pipeline, shell, stages,
                    total)


def bulk_file() -> Path:
    return workloads.generated("bulk.csv", "--dotted 15000 2000 26")


def bulk() -> str:
    path = bulk_file()
    return beside_peers(pipeline(path), peers.one_window(path, 3000))


def replay_file() -> Path:
    return workloads.generated("replay.csv", "--dotted --timed 1200 2000 26")


def replay() -> str:
    return beside_peers(pipeline(replay_file(), "--slide 2"), peers.replay(replay_file(), 3000))


def replay_zipf() -> str:
    path = workloads.generated("zipf.csv", "--dotted --timed --zipf 0.8 300 2000 26")
    return beside_peers(pipeline(path, "--slide 2"), peers.replay(path, 3000))


def through_nc() -> str:
    nc = f"nc 127.0.0.1 {features.serve(bulk_file())} </dev/null"
    alone, seconds = in_turns(f"{nc} | cat >/dev/null",
                              f"{nc} | {stages(Path('-'), pairs='--tau 3000')}")
    return f"{seconds:.3f} s, {alone / seconds:.0%} of the rate of nc into cat ({alone:.3f} s)"


def without_avx512() -> str:
    if "avx512" not in Path("/proc/cpuinfo").read_text():
        return "not run: this processor has no AVX-512 to turn off"
    shares = []
    for path, options in ((bulk_file(), ("", "--tau 3000")), (replay_file(), ("--slide 2",))):
        line = stages(path, *options)
        usual, without = in_turns(line, f"export CMS_KERNEL=avx2; {line}")
        shares.append(f"{path.stem} at {usual / without:.0%}")
    return f"{' and '.join(shares)} of the usual speed"


def scale() -> str:
    """Memory is that of the largest stage."""
    lines = []
    for name, options, seconds in (("bulk", "", 1500), ("replay", "--timed", 1200)):
        figures = []
        for length in (seconds, 10 * seconds):
            arguments = f"--dotted {options} {length} 2000 26"
            path = workloads.generated(f"{name}-{length}.csv", arguments)
            line = f"cms-parse {path} 2>&- | cms-sketch --slide 2 | cms-pairs --tau 3000"
            figures.append((shell(line)[0], peak_memory(f"bash -c '{line}'")))
        (short, least), (long, most) = figures
        lines.append(f"{name}: 10 times the rows take {long / short:.1f} times as long, "
                     f"in {most:.0f} MB against {least:.0f}")
    return "\n    ".join(lines)


def listing() -> str:
    plain, listed = in_turns(stages(replay_file(), "--slide 2"),
                             stages(replay_file(), "--slide 2", "--tau 3000 --list 10"))
    return f"--list 10 takes {listed / plain:.2f} times as long"


def past_the_hold() -> str:
    lines = []
    for name, path, tau in (("pooled", workloads.pooled(), 3000),
                            ("needle", workloads.needles(), 3000),
                            ("Zipf", workloads.own_zipf(), 25000)):
        job = peers.one_window(path, tau, client="UINTEGER")
        lines.append(f"{name} " + beside_peers(pipeline(path, pairs=f"--tau {tau}"), job))
    return "\n    ".join(lines)


def skewed_servers() -> str:
    path = workloads.generated("zipf-1000.csv", "--servers 1000 --timed --zipf 0.8 120 5000 26")
    return beside_peers(pipeline(path, "--slide 2"), peers.replay(path, 3000, client="INTEGER"))


def busy_servers() -> str:
    """Every pair's textbook estimate passes tau, so at_most needs every product in full."""
    path = workloads.generated("busy.csv", "--servers 1000 --timed 20 500000 26")
    seconds, reports = pipeline(path, "--slide 2 --window 20", "--tau 100")
    count = len(reports.splitlines()) - 1
    return f"{seconds / count:.3f} s a report, with at_most {total(reports, 3) // count}"


def many_servers() -> str:
    path = workloads.generated("many.csv", "--servers 10000 --timed 120 20000 26")
    ours = pipeline(path, "--slide 2", "--tau 30")
    return (f"{120 / ours[0]:.1f} times as fast as the stream, "
            + beside_peers(ours, peers.replay(path, 30, client="INTEGER")))


def zeek() -> str:
    path = Path(os.environ.get("CMS_SAMPLES", "")) / "zeek-ssl.log"
    if not path.exists():
        return "not run: it needs SAMPLES=DIRECTORY"
    return beside_peers(pipeline(path), peers.zeek(path, 3000))


def half_year() -> str:
    line = f"cms-parse '{workloads.half_year()}' | cms-sketch | cms-pairs --tau 3000 | cms-report"
    seconds, lines = shell(line + " | wc -l", runs=1)
    return f"{seconds:.1f} s for {int(lines) - 1} reports"


def log_case(make: Callable[[], Path], read: Callable[[Path], peers.Job]) -> Callable[[], str]:
    return lambda: beside_readers(pipeline(make()), read(make()))


def exact() -> str:
    ours = shell(f"cms-parse {bulk_file()} | cms-exact --tau 3000 | cms-report")
    return beside_peers(ours, peers.one_window(bulk_file(), 3000))


def spark() -> str:
    home, path = Path(os.environ["CMS_SPARK"]), bulk_file()
    if not home.exists():
        return "not run: it needs what make test-spark installs"
    python = f"JAVA_HOME={home}/lib/jvm SPARK_LOCAL_IP=127.0.0.1 PATH={home}/bin:$PATH python3"
    ours = "$(command -v cms-spark) --master local[2] --tau 3000"
    seconds, reports = shell(f"{python} {ours} {path}")
    peer = Path(__file__).with_name("spark_sql.py")
    peer_seconds, exact = shell(f"{python} {peer} local[2] {path} 3000")
    return (f"{seconds:.1f} s, {peer_seconds / seconds:.1f}x Spark SQL ({peer_seconds:.0f} s); "
            f"pairs {total(reports, 1)}, exactly {int(exact)}")


def export() -> str:
    """Each site's slides have the same rows, so 20 copies of one export stand for 20 sites."""
    lines = []
    for rate, slides in ((2000, 200), (1_000_000, 5)):
        trace = workloads.generated(f"site-{rate}.csv", f"--timed {slides} {rate} 26")
        saved = trace.with_suffix(".cms")
        shell(f"cms-parse {trace} | cms-sketch --export >{saved}", runs=1)
        seconds, _ = shell(f"cms-merge --keep-copies {f'{saved} ' * 20} >/dev/null")
        lines.append(f"{rate} rows/s: {saved.stat().st_size // slides} bytes a slide, "
                     f"merged in {seconds / 20 / slides * 1e3:.2f} ms a site")
    return "\n    ".join(lines)


CASES: dict[str, Callable[[], str]] = {
    "bulk": bulk,
    "doubt": past_the_hold,
    "replay": replay,
    "zipf": replay_zipf,
    "skewed": skewed_servers,
    "list": listing,
    "busy": busy_servers,
    "many": many_servers,
    "zeek": zeek,
    "half-year": half_year,
    "csv": log_case(workloads.csv_log, peers.read_csv),
    "access": log_case(workloads.access_log, peers.read_access_log),
    "json": log_case(workloads.json_log, peers.read_json),
    "gzip": log_case(workloads.gzipped_json_log, peers.read_json),
    "overview": features.overview,
    "questions": features.questions,
    "features": features.options,
    "clients": sweep.clients,
    "servers": sweep.servers,
    "windows": sweep.windows,
    "small": sweep.small,
    "exact": exact,
    "nc": through_nc,
    "avx2": without_avx512,
    "scale": scale,
    "topk": side_tools.topk,
    "bloom": side_tools.bloom,
    "distinct": side_tools.distinct,
    "sample": side_tools.sample,
    "export": export,
    "spark": spark,
    "live": live.measure,
    "flood": live.flood,
    "endurance": live.endure,
}


def main() -> None:
    os.environ["PATH"] = f"{workloads.BUILD / 'bin'}{os.pathsep}{os.environ['PATH']}"
    for name in sys.argv[1:] or [name for name in CASES if name != "endurance"]:
        if name not in CASES:
            sys.exit(f"no case is called {name}; there are: {' '.join(CASES)}")
        print(f"{name}: {CASES[name]()}", flush=True)


if __name__ == "__main__":
    main()
