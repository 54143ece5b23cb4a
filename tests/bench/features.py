"""The overview, the other questions and the options that choose rows, through pipeline.sh."""

import re
import socket
import threading
from pathlib import Path

import peers
import workloads
from timing import beside_peers, compared, shell

PIPELINE = Path(__file__).resolve().parents[2] / "pipeline.sh"
LOG_FORMAT = ('$host:$server_port $remote_addr - $remote_user [$time_local] "$request" $status '
              '$body_bytes_sent "$http_referer" "$http_user_agent"')
PATTERN = r"^(?<server>[^: ]+)\S* (?<client>\S+) \S+ \S+ \[(?<time>[^]]+)"


def serve(path: Path) -> int:
    """Sends the file to each client of the port that it returns."""
    listener = socket.create_server(("127.0.0.1", 0))

    def send() -> None:
        while True:
            with listener.accept()[0] as client, path.open("rb") as file:
                client.sendfile(file)

    threading.Thread(target=send, daemon=True).start()
    return int(listener.getsockname()[1])


def overview() -> str:
    path = workloads.large_access_log()
    seconds, screen = shell(f"{PIPELINE} {path}")
    requests = int(re.findall(r"([\d,]+) requests", screen)[0].replace(",", ""))
    return compared(seconds, requests, 0, peers.read_access_log(path))


def questions() -> str:
    path = workloads.generated("questions.csv", "--seed 9 --timed --dotted --zipf 0.9 400 5000 26")
    pairs = shell(f"{PIPELINE} --window all --jaccard 0.05 {path}")
    seconds, report = shell(f"{PIPELINE} --window all --reach 50 {path}")
    reached, unsure = map(int, report.splitlines()[1].split("\t")[9:11])
    return (beside_peers(pairs, peers.overlap(path, 0.05))
            + "\n    " + compared(seconds, reached, unsure, peers.reach(path, 50)))


def options() -> str:
    """Each on the access log from a file, a pipe and nc, and on a tenth of it from a file."""
    path = workloads.access_log()
    tenth = workloads.by_shell("tenth.log", f"head -n $(($(wc -l <{path}) / 10)) {path}")
    sources = (f"{{}} {path}", f"cat {path} | {{}} -",
               f"nc 127.0.0.1 {serve(path)} </dev/null | {{}} -")
    lines = ["seconds from a file, a pipe and nc; growth for ten times the rows"]
    for name, command in {
        "plain": f"{PIPELINE} --tau 3000",
        "--log-format": f"{PIPELINE} --tau 3000 --log-format '{LOG_FORMAT}'",
        "--pattern": f"{PIPELINE} --tau 3000 --pattern '{PATTERN}'",
        "--where": f"{PIPELINE} --tau 3000 --where status=200",
        "--window all": f"{PIPELINE} --window all",
        "--jaccard": f"{PIPELINE} --jaccard 0.2",
        "--reach": f"{PIPELINE} --reach 40",
        "--summary": f"{PIPELINE} --summary",
        "the page": f"{PIPELINE} --format html",
        "an export, merged": "sh -c 'cms-parse $0 | cms-sketch --export | cms-merge'",
        "cms-topk": "cms-topk --key client",
    }.items():
        times = [shell(source.format(command) + " >/dev/null", runs=3)[0] for source in sources]
        small = shell(f"{command} {tenth} >/dev/null", runs=3)[0]
        figures = ", ".join(f"{each:.2f}" for each in times)
        lines.append(f"{name}: {figures}; {times[0] / small:.1f}")
    return "\n    ".join(lines)
