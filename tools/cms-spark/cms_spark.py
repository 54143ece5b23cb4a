#!/usr/bin/env python3
"""cms-spark: runs the pair count on a Spark cluster.

Spark splits the logs and pipes each split through cms-parse and cms-sketch --export. The frames of
those exports are shuffled by stretch of time, and each stretch goes through cms-merge, cms-sketch
and cms-pairs. This file only routes: it never reads a row or a sketch.
"""

import argparse
import base64
import codecs
import glob
import hashlib
import itertools
import os
import re
import shlex
import struct
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NoReturn

PROGRAMS = Path(__file__).resolve().parent
SHIPPED = ["cms-parse", "cms-sketch", "cms-merge", "cms-pairs"]
TIME_BIAS = 2 * 10**18
FINAL_FLAG = 2
HEAD_SIZE, LONGEST_HEAD = 1 << 17, 1 << 24
NO_ROWS = 4
MICROSECONDS = 10**6

STAGES = ["parse", "sketch", "pairs", "report"]


# The split goes to a file, after its own file's first lines, so that cms-parse sorts it and reads
# it as it would there. Each line of output is = for the result, ! for a failure or a space for
# warnings, and then base64. A stage that is killed fails the task, which Spark then tries again.
# Spark turns bytes that are not UTF-8 into U+FFFD, which would make different names one, so those
# become a byte that cms-parse refuses.
SPLIT_SCRIPT = r"""
export PATH=$PWD:{programs}:$PATH LD_LIBRARY_PATH=$PWD:{programs} LC_ALL=C
head=head-$(printf %s "$mapreduce_map_input_file" | sha256sum | cut -c1-32)
[[ -e $head ]] && head=$PWD/$head || head={programs}/$head
work=$(mktemp -d) && trap 'rm -rf "$work"' EXIT && cd "$work" || exit
cat "$head" - >part || exit
replaced=$'\xEF\xBF\xBD'
! grep -qF "$replaced" part || sed -i "s/$replaced/\xFF/g" part || exit
tell() {{ printf %s "$1" && base64 -w0 && echo; }}
{parse} part 2>said | {finish} >out 2>failed
case ${{PIPESTATUS[*]}} in
'0 0') tell ' ' <said && tell = <out ;;
'{no_rows} '*) tell ' ' <said ;;
[12]' '*) tail -1 said | tell ! ;;
'0 '[12]) tell ! <failed ;;
*) exit 1 ;;
esac
"""


class Failure(Exception):
    """Its message is all that the user needs."""


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"cms-spark: {message}; --help lists the options\n")


def read_arguments() -> argparse.Namespace:
    parser = Parser(
        prog="cms-spark", allow_abbrev=False,
        formatter_class=lambda prog: argparse.RawDescriptionHelpFormatter(prog, 2, 28),
        description="Counts the pairs of servers that share their clients, on Spark.",
        epilog="Example:\n  cms-spark --master yarn --tau 3000 'hdfs:///logs/*.gz'\n\n"
               "The manual is cms-spark(1).")
    parser.add_argument("paths", nargs="+", metavar="PATH")
    parser.add_argument("--master", metavar="URL", help="the cluster, as for spark-submit")
    parser.add_argument("--conf", action="append", default=[], metavar="NAME=VALUE",
                        help="a Spark property")
    parser.add_argument("--partitions", type=int, metavar="N", help="tasks in each step")
    for stage in STAGES:
        for option, reach, *value in map(str.split, local(f"cms-{stage} --passed-options")
                                         .decode().splitlines()):
            if reach == "anywhere":
                kind: dict[str, Any] = ({"action": "append", "metavar": "VALUE"} if value
                                        else {"action": "append_const", "const": None})
                parser.add_argument(option, dest=f"{stage} {option}", **kind,
                                    help=f"as for cms-{stage} {option}")
    parser.add_argument("--version", action="version", version=local("cms-parse --version")
                        .decode().replace("cms-parse", "cms-spark").strip())
    arguments = parser.parse_args()
    arguments.rate = (vars(arguments).pop("parse --rate") or [None])[-1]
    return arguments


def command(stage: str, arguments: argparse.Namespace) -> str:
    words = [name.split()[1] + ("" if value is None else f"={value}")
             for name, values in vars(arguments).items() if name.startswith(f"{stage} ")
             for value in values or []]
    if stage == "sketch" and (every := vars(arguments)["report --every"]):
        words.append(f"--every={every[-1]}")
    if stage == "pairs" and vars(arguments)["report --summary"] is not None:
        words.insert(0, "--list=1")
    return shlex.join([f"cms-{stage}", *words])


def run(line: str, directory: str | Path, data: bytes = b"") -> subprocess.CompletedProcess[bytes]:
    environment = os.environ | {"PATH": f"{directory}:{os.environ['PATH']}",
                                "LD_LIBRARY_PATH": str(directory)}
    return subprocess.run(["bash", "-o", "pipefail", "-c", line], input=data, env=environment,
                          capture_output=True)


def checked(line: str, directory: str | Path, data: bytes) -> bytes:
    result = run(line, directory, data)
    if result.returncode:
        raise Failure(result.stderr.decode(errors="replace").partition("\n")[0])
    return result.stdout


def local(line: str, data: bytes = b"") -> bytes:
    return checked(line, PROGRAMS, data)


def take_varints(data: bytes, count: int) -> list[int]:
    numbers, number, shift = [], 0, 0
    for byte in data[:10 * count]:
        number, shift = number | (byte & 127) << shift, shift + 7
        if byte < 128:
            numbers.append(number)
            number = shift = 0
    return numbers[:count]


def frames_of(export: bytes) -> Iterator[bytes]:
    """The magic with the first frame, and then each later frame. See cms-export(5)."""
    start, size_at = 0, 8
    while size_at < len(export):
        end = size_at + 12 + struct.unpack_from("<I", export, size_at)[0]
        yield export[start:end]
        start = size_at = end


def slide_end(frame: bytes) -> int:
    return take_varints(frame[4:24], 2)[1] - TIME_BIAS


def has_ending(export: bytes) -> bool:
    frames = list(frames_of(export))[1:]
    return bool(frames) and bool(frames[-1][4] & FINAL_FLAG)


def span_of(export: bytes) -> tuple[int, int]:
    times = [slide_end(frame) for frame in list(frames_of(export))[1:]]
    return times[0], times[-1]


def field(line: bytes, name: str) -> str:
    return line.decode(errors="replace").partition(f" {name}=")[2].partition(" ")[0].strip()


def microseconds(seconds: str) -> int:
    whole, _, fraction = seconds.lstrip("-").partition(".")
    size = int(whole) * MICROSECONDS + int(fraction.ljust(6, "0"))
    return -size if seconds.startswith("-") else size


def seconds(time: int) -> str:
    return f"{'-' * (time < 0)}{abs(time) // MICROSECONDS}.{abs(time) % MICROSECONDS:06}"


def on_executor(line: str, data: bytes = b"") -> bytes:
    from pyspark import SparkFiles
    return checked(line, os.path.abspath(SparkFiles.getRootDirectory()), data)


@dataclass
class Stretches:
    """Equal stretches of time, each of which also needs the window before it."""

    first: int
    last: int
    length: int
    window: int

    def of(self, time: int) -> int:
        return (min(time, self.last) - self.first) // self.length

    def route(self, export: bytes) -> Iterator[tuple[int, bytes]]:
        header, *frames = frames_of(export)
        pieces: dict[int, list[bytes]] = defaultdict(lambda: [header])
        for frame in frames:
            time = slide_end(frame)
            for stretch in range(self.of(time), self.of(time + self.window) + 1):
                pieces[stretch].append(frame)
        return ((stretch, b"".join(piece)) for stretch, piece in pieces.items())

    def count(self, stretch: int, given: Iterable[bytes], sketch: str, pairs: str) -> list[bytes]:
        pieces = sorted(given)  # so that a retry gives the same result
        if stretch < self.of(self.last):
            # A row past the stretch ends the pieces that were cut, and slides the window that far.
            row = f"{seconds(self.first + (stretch + 1) * self.length)},end,0\n"
            ending = list(frames_of(on_executor(f"{sketch} --export", row.encode())))[-1]
            pieces.append(next(frames_of(pieces[0])))
            pieces = [piece + ending * (not has_ending(piece)) for piece in pieces]
        with tempfile.TemporaryDirectory() as folder:
            for number, piece in enumerate(pieces):
                Path(folder, f"{number:09}").write_bytes(piece)
            limits = " ".join(word for word in sketch.split() if "hold" in word or "max-" in word)
            return on_executor(f"cd {shlex.quote(folder)} && ulimit -Sn hard && "
                               f"cms-merge --keep-copies {limits} * | {sketch} | {pairs}"
                               ).splitlines()

    def join(self, results: list[tuple[int, list[bytes]]]) -> Iterator[bytes]:
        """Keeps each stretch's own slides, and counts their rows from the very start."""
        yield results[0][1][0]
        total = 0
        for stretch, lines in results:
            offset = total
            for line in lines[1:]:
                if line == b"end":
                    if stretch < self.of(self.last):
                        break
                    yield line
                    continue
                own, rows = self.of(microseconds(field(line, "time"))), int(field(line, "updates"))
                if own < stretch:
                    offset = total - rows
                elif own == stretch:
                    total = offset + rows
                    yield line.replace(b" updates=%d" % rows, b" updates=%d" % total, 1)


def start_spark(arguments: argparse.Namespace) -> Any:
    try:
        from pyspark import SparkConf, SparkContext
    except ImportError as error:
        raise Failure("it needs pyspark: run it with a Python that has that") from error
    settings = SparkConf().setAppName("cms-spark").set("spark.ui.showConsoleProgress", "false")
    settings.set("spark.log.level", "FATAL")
    if arguments.master:
        settings.setMaster(arguments.master)
    if settings.get("spark.master", "local").startswith("local"):
        os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
    settings.setAll([tuple(entry.split("=", 1)) for entry in arguments.conf])
    spark = SparkContext(conf=settings)
    libraries = re.findall(r"=> (\S*lib(?:simdjson|isal)\S*)",
                           local("ldd $(command -v cms-parse)").decode())
    for file in [str(PROGRAMS / name) for name in SHIPPED] + libraries:
        spark.addFile(file)
    return spark


def is_hidden(path_inside: str) -> bool:
    return bool(re.search("/[._]", path_inside))


def local_files_at(pattern: str, links: str) -> Iterator[tuple[str, str]]:
    """Hadoop cannot open a name with a colon, or seek a pattern beside one, so it gets links."""
    for match in [pattern] if os.path.exists(pattern) else sorted(glob.glob(pattern)):
        inside = [os.path.join(folder, name) for folder, _, names in os.walk(match)
                  for name in names]
        for name in sorted(inside) if os.path.isdir(match) else [match]:
            if name != match and is_hidden("/" + os.path.relpath(name, match)):
                continue
            path = os.path.abspath(name)
            folder, base = os.path.split(path)
            is_sought = as_pattern(base) != base and ":" in "".join(os.listdir(folder))
            if ":" in path or is_sought or is_hidden("/" + base):
                link = f"{tempfile.mkdtemp(dir=links)}/log{Path(path).suffix.replace(':', '')}"
                os.symlink(path, link)
                path = link
            yield name, "file:" + path


def files_at(spark: Any, pattern: str, links: str) -> Iterator[tuple[str, str]]:
    """Each file as the user would name it, and as Hadoop does."""
    hadoop, settings = spark._jvm.org.apache.hadoop.fs, spark._jsc.hadoopConfiguration()
    scheme = re.match(r"([a-z][a-z0-9+.-]*):/", pattern)
    if (scheme[1] if scheme else hadoop.FileSystem.get(settings).getScheme()) == "file":
        yield from local_files_at(re.sub("^file:(//)?", "", pattern), links)
        return
    storage = hadoop.Path(pattern).getFileSystem(settings)
    for match in storage.globStatus(hadoop.Path(pattern)) or []:
        inside, found = storage.listFiles(match.getPath(), True), []
        while inside.hasNext():
            found.append(inside.next().getPath().toString())
        yield from ((name, name) for name in sorted(found)
                    if not is_hidden(name.removeprefix(match.getPath().toString())))


def as_pattern(name: str) -> str:
    """Hadoop splits a list of paths at commas outside braces, and expands each."""
    return re.sub(r"([][{}*?\\])", r"\\\1", name).replace(",", r"{\,}")


def heads_of(spark: Any, name: str) -> Iterator[bytes]:
    """A file's first lines, and ever more of them."""
    java, settings = spark._jvm, spark._jsc.hadoopConfiguration()
    path = java.org.apache.hadoop.fs.Path(name)
    stream = path.getFileSystem(settings).open(path)
    codec = java.org.apache.hadoop.io.compress.CompressionCodecFactory(settings).getCodec(path)
    stream = codec.createInputStream(stream) if codec else stream
    head = b""
    try:
        while len(head) < LONGEST_HEAD and (more := stream.readNBytes(len(head) or HEAD_SIZE)):
            head += more
            yield head[:head.rfind(b"\n") + 1]
        yield head + b"\n"
    finally:
        stream.close()


def ship_head(spark: Any, path: str, server: bytes, parse: str, folder: str) -> bool:
    """Settles a file's format once, by the first lines that cms-parse makes sense of."""
    marker = b"==> %s <==\n" % server
    for head in heads_of(spark, path):
        text = marker + head.removeprefix(codecs.BOM_UTF8) + marker
        trial = run(parse, PROGRAMS, text)
        if trial.returncode == NO_ROWS and head.strip():
            file = Path(folder, "head-" + hashlib.sha256(path.encode()).hexdigest()[:32])
            file.write_bytes(text)
            spark.addFile(str(file))
            return True
    if trial.returncode != NO_ROWS:
        raise Failure(trial.stderr.decode(errors="replace").strip())
    return False


def piped_splits(spark: Any, arguments: argparse.Namespace, parse: str, finish: str) -> Any:
    """The bytes that `finish` makes of each split's records. Rows stay out of Python."""
    from pyspark import RDD, SparkFiles
    from pyspark.serializers import UTF8Deserializer
    files: dict[str, tuple[str, str]] = {}
    for pattern in arguments.paths:
        if not (found := list(files_at(spark, pattern, arguments.scratch))):
            raise Failure(f"there is no file at {pattern}")
        for name, path in found:
            files.setdefault(os.path.realpath(name), (name, path))
    parse += f" --part-of {len(files)}"
    servers = subprocess.check_output([PROGRAMS / "cms-parse", "--file-servers", "--",
                                       *(name for name, _ in files.values())]).splitlines()
    paths = [path for (_, path), server in zip(files.values(), servers)
             if ship_head(spark, path, server, parse, arguments.scratch)]
    if not paths:
        raise Failure("there is no good row")
    lines = spark._jsc.textFile(",".join(map(as_pattern, paths)), arguments.partitions)
    script = SPLIT_SCRIPT.format(programs=shlex.quote(SparkFiles.getRootDirectory()), parse=parse,
                                 finish=finish, no_rows=NO_ROWS)
    piped = lines.pipe(["bash", "-c", script], {}, False, 1 << 16, "UTF-8")
    said = RDD(piped, spark, UTF8Deserializer()).map(
        lambda line: (line[0], base64.b64decode(line[1:]))).cache()
    for kind, message in sorted(said.filter(lambda item: item[0] != "=").collect()):
        if kind == "!":
            raise Failure(message.decode(errors="replace").strip())
        sys.stderr.write(message.decode(errors="replace"))
    return said.filter(lambda item: item[0] == "=").values()


def exports_at_rate(texts: Any, rate: str, export: str) -> Any:
    """A row's time depends on all the rows before it, so the splits are counted first."""
    counts = texts.map(lambda text: int(on_executor("gzip -dc | grep -vc '^#'", text))).collect()
    starts = [0, *itertools.accumulate(counts)]
    return texts.zipWithIndex().map(lambda part: on_executor(
        f"gzip -dc | cms-parse --rate {shlex.quote(rate)} "
        f"--first-row {starts[part[1]]} | {export}", part[0]))


def count_pairs(spark: Any, arguments: argparse.Namespace, header: bytes) -> bytes:
    parse, sketch, pairs = (command(stage, arguments) for stage in ("parse", "sketch", "pairs"))
    sketch += f" --slide={field(header, 'slide')}"  # or an export would choose its own
    arguments.partitions = arguments.partitions or spark.defaultParallelism
    if arguments.rate:
        texts = piped_splits(spark, arguments, parse + " --time=- --text", "gzip -1")
        exports = exports_at_rate(texts, arguments.rate, f"{sketch} --export").cache()
    else:
        exports = piped_splits(spark, arguments, parse, f"{sketch} --export")
    spans = exports.map(span_of).collect()
    if not spans:
        raise Failure("there is no good row")
    first, last = min(span[0] for span in spans), max(span[1] for span in spans)
    slide = microseconds(field(header, "slide"))
    is_one_window = field(header, "window") == "all"
    window = last - first + slide if is_one_window else microseconds(field(header, "window"))
    length = max(-((first - last - slide) // (arguments.partitions * slide)) * slide, window)
    plan = Stretches(first, last, length, window)
    results = (exports.flatMap(plan.route).groupByKey(plan.of(last) + 1, lambda stretch: stretch)
               .map(lambda group: (group[0], plan.count(group[0], group[1], sketch, pairs)))
               .collect())
    return b"\n".join(plan.join(sorted(results))) + b"\n"


def main() -> int:
    arguments = read_arguments()
    report = command("report", arguments)
    try:
        # A trial on one row finds a bad option before Spark starts.
        trial = local(f"{command('sketch', arguments)} | {command('pairs', arguments)}", b"0,a,0\n")
        local(report, trial)
        if arguments.rate:
            local(f"cms-parse --rate {shlex.quote(arguments.rate)}", b"a,0\n")
        with tempfile.TemporaryDirectory() as arguments.scratch, start_spark(arguments) as spark:
            results = count_pairs(spark, arguments, trial.splitlines()[0])
    except Exception as error:
        told = re.search(r"Failure: (.*)", str(error))
        print(f"cms-spark: {told[1] if told else error}", file=sys.stderr)
        return 1
    program, *options = shlex.split(report)
    return subprocess.run([PROGRAMS / program, *options], input=results).returncode


if __name__ == "__main__":
    sys.exit(main())
