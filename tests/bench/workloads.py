"""The benchmark's input files. They are seeded, and made once under build/."""

import json
import os
import random
import subprocess
import time
from collections.abc import Callable, Iterator
from pathlib import Path

BUILD = Path(os.environ["CMS_BUILD"])
LOG_BYTES = 320_000_000
LOG_START = 1_700_000_000
AGENT = "Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/120.0"


def cached(name: str, make: Callable[[Path], object]) -> Path:
    path = BUILD / "bench" / name
    if not path.exists():
        path.parent.mkdir(exist_ok=True)
        draft = path.with_name("draft")
        make(draft)
        draft.rename(path)
        os.sync()  # or the write-back runs while we time
    return path


def generated(name: str, arguments: str) -> Path:
    return by_shell(name, f"cms-gen --stdout --unpaced {arguments}")


def written(name: str, lines: Iterator[str]) -> Path:
    def write(path: Path) -> None:
        with path.open("w") as file:
            file.writelines(lines)

    return cached(name, write)


def address(number: int) -> str:
    return ".".join(str(byte) for byte in (number * 2654435761 % 2**32).to_bytes(4, "big"))


def log_lines(header: str, line_for: Callable[[float, str, str, str], str]) -> Iterator[str]:
    """40 sites at 5,000 requests a second, with skewed clients, each row up to 2 s out of order."""
    draw = random.Random(1)
    size = row = 0
    yield header
    while size < LOG_BYTES:
        line = line_for(
            LOG_START + row / 5000 + 2 * draw.random(),
            f"www{draw.randrange(40)}.example.com",
            address(int(1e6 ** draw.random() ** 0.5)),
            f"/articles/{draw.randrange(10**6)}",
        )
        size += len(line)
        row += 1
        yield line


def iso(moment: float) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(moment)) + f".{int(moment % 1 * 1e3):03}Z"


def csv_log() -> Path:
    def line(moment: float, server: str, client: str, page: str) -> str:
        return f"{iso(moment)},GET,{server},{page},200,{len(page) * 311},{client}\n"

    return written("log.csv", log_lines("time,method,host,path,status,bytes,client_ip\n", line))


def access_log() -> Path:
    def line(moment: float, server: str, client: str, page: str) -> str:
        stamp = time.strftime("%d/%b/%Y:%H:%M:%S +0000", time.gmtime(moment))
        return f'{server}:443 {client} - - [{stamp}] "GET {page} HTTP/1.1" 200 5120 "-" "{AGENT}"\n'

    return written("access.log", log_lines("", line))


def json_log() -> Path:
    def line(moment: float, server: str, client: str, page: str) -> str:
        request = {"remote_ip": client, "method": "GET", "host": server, "uri": page,
                   "headers": {"User-Agent": [AGENT]}}
        record = {"level": "info", "ts": round(moment, 6), "request": request, "status": 200}
        return json.dumps(record, separators=(",", ":")) + "\n"

    return written("log.jsonl", log_lines("", line))


def keys() -> Path:
    """10 million addresses, drawn from 3 million."""
    def lines() -> Iterator[str]:
        draw = random.Random(1)
        pool = [address(number) + "\n" for number in range(3_000_000)]
        yield from draw.choices(pool, k=10_000_000)

    return written("keys.txt", lines())


def half_year() -> Path:
    def lines() -> Iterator[str]:
        draw = random.Random(1)
        for moment in sorted(draw.uniform(0, 182 * 86400) for _ in range(450_000)):
            yield f"{LOG_START + moment:.3f},{draw.randrange(20)},{address(draw.randrange(500))}\n"

    return written("half-year.csv", lines())


def one_window(name: str, client: str) -> Path:
    """30 million rows at 100 servers. `client` is an awk expression of the row i and server s."""
    program = ("BEGIN { srand(1); for (i = 0; i < 3e7; i++) "
               f'{{ s = int(rand() * 100); printf "%d,%.0f\\n", s, {client} }} }}')
    return by_shell(name, f"awk '{program}'")


def pooled() -> Path:
    """Each ten servers draw from one pool, so that 450 pairs have a similarity near 4,500."""
    return one_window("pooled.csv", "int(s / 10) * 2e7 + int(rand() * 2e7)")


def needles() -> Path:
    """Among clients that come once, 20 have about 200 requests at each of two servers."""
    return one_window("needles.csv", "s < 40 && rand() < 1 / 1500 ? int(s / 2) : 100 + i")


def own_zipf() -> Path:
    """Each server ranks the same 10 million clients in an order of its own, by Zipf 0.8."""
    rank = "int((24 * rand() + 1) ^ 5)"
    return one_window("own-zipf.csv", f"({rank} * (2 * s + 1) * 7919 + s * 1234577) % 10000019")


def by_shell(name: str, line: str) -> Path:
    return cached(name, lambda path: subprocess.run(f"{line} >'{path}'", shell=True, check=True))


def gzipped_json_log() -> Path:
    return by_shell("log.jsonl.gz", f"gzip <'{json_log()}'")


def large_access_log() -> Path:
    """1 GB: the access log on three days."""
    line = f"for day in 14 15 16; do sed s,14/Nov,$day/Nov, '{access_log()}'; done"
    return by_shell("large.log", line)


def zipf_keys(name: str, count: float) -> Path:
    """10 million lines, by Zipf 1."""
    return by_shell(name, "awk 'BEGIN { srand(1); for (i = 0; i < 1e7; i++) "
                          f"printf \"/articles/%d\\n\", {count} ^ rand() }}'")


def skewed_keys() -> Path:
    return zipf_keys("skewed-keys.txt", 1e7)


def few_keys() -> Path:
    return zipf_keys("few-keys.txt", 1e4)
