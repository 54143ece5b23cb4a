"""The same jobs for the peers, done exactly. Each has several plans, of which the fastest counts.

A plan is SQL for DuckDB, or the arguments of polars_plans.py.
"""

from dataclasses import dataclass
from pathlib import Path

Plans = dict[str, str | list[str]]

SHARED = "k IN (SELECT k FROM counts GROUP BY k HAVING min(s) < max(s))"


@dataclass
class Job:
    asked: str
    plans: Plans


def rows_of(path: Path, columns: dict[str, str], more: str = "") -> str:
    return f"read_csv('{path}', header = false, auto_detect = false, columns = {columns}{more})"


def key_of(column: str, kind: str) -> str:
    """Grouping by a hash is quicker than by text, and as exact as we are."""
    return f"hash({column})" if kind == "VARCHAR" else column


def one_window(path: Path, tau: int, server: str = "USMALLINT", client: str = "VARCHAR") -> Job:
    rows = rows_of(path, {"server": server, "client": client})

    def plan(condition: str) -> str:
        return f"""
            WITH counts AS MATERIALIZED (
                    SELECT {key_of("server", server)} s, {key_of("client", client)} k, count(*) n
                    FROM {rows} GROUP BY ALL),
                kept AS (FROM counts WHERE {condition})
            SELECT count(*) FROM (SELECT 1 FROM kept a JOIN kept b ON a.k = b.k AND a.s < b.s
                GROUP BY a.s, b.s HAVING sum(a.n * b.n) >= {tau})"""

    return Job(f"tau {tau}", {"DuckDB, joining all": plan("true"), "DuckDB": plan(SHARED),
                              "Polars": ["one_window", str(path), server, client, str(tau)]})


def sliding(rows: str, tau: int, window: int, slide: int) -> str:
    """Sums the pairs over all reports, one a slide. Clients of one server are dropped first."""
    return f"""
        WITH counts AS MATERIALIZED (
                SELECT floor(t / {slide})::INTEGER p, s, k, count(*) n FROM {rows} GROUP BY ALL),
            windows AS MATERIALIZED (
                SELECT p + age r, s, k, sum(n)::BIGINT n
                FROM counts, range({window // slide}) _(age)
                WHERE {SHARED} AND p + age <= (SELECT max(p) FROM counts) GROUP BY ALL)
        SELECT count(*) FROM (
            SELECT 1 FROM windows a JOIN windows b ON a.r = b.r AND a.k = b.k AND a.s < b.s
            GROUP BY a.r, a.s, b.s HAVING sum(a.n * b.n) >= {tau})"""


def replay(path: Path, tau: int, window: int = 60, slide: int = 2, client: str = "VARCHAR") -> Job:
    rows = rows_of(path, {"t": "DOUBLE", "s": "USMALLINT", "client": client})
    keyed = f"(SELECT t, s, {key_of('client', client)} k FROM {rows})"
    return Job(f"tau {tau}", {
        "DuckDB": sliding(keyed, tau, window, slide),
        "Polars": ["replay", str(path), client, str(tau), str(window), str(slide)]})


def zeek(path: Path, tau: int) -> Job:
    columns = {f"c{i}": "VARCHAR" for i in range(19)} | {"c0": "DOUBLE"}
    rows = rows_of(path, columns, ", delim = '\t', skip = 8, quote = '', ignore_errors = true")
    return Job(f"tau {tau}", {
        "DuckDB": sliding(f"(SELECT c0 t, hash(c4) s, hash(c2) k FROM {rows})", tau, 60, 2)})


def reading(kind: str, path: Path, fields: str, rows: str) -> Job:
    """Only reads three fields, and does not even convert the time."""
    maxima = ", ".join(f"max({field})" for field in fields.split())
    return Job("only reading", {"DuckDB": f"SELECT count(*), {maxima} FROM {rows}",
                                "Polars": [f"read_{kind}", str(path)]})


def read_csv(path: Path) -> Job:
    return reading("csv", path, "time host client_ip", f"read_csv('{path}', all_varchar = true)")


def read_access_log(path: Path) -> Job:
    columns = {f"c{i}": "VARCHAR" for i in range(11)}
    return reading("log", path, "c0 c1 c4", rows_of(path, columns, ", delim = ' ', quote = '\"'"))


def read_json(path: Path) -> Job:
    columns = {"ts": "DOUBLE", "request": "STRUCT(host VARCHAR, remote_ip VARCHAR)"}
    return reading("json", path, "ts request.host request.remote_ip",
                   f"read_ndjson('{path}', columns = {columns})")


def top(path: Path, count: int) -> Job:
    rows = rows_of(path, {"key": "VARCHAR"})
    return Job(f"the sum of the top {count}", {
        "DuckDB": f"SELECT sum(n) FROM (SELECT count(*) n FROM {rows} GROUP BY key "
                  f"ORDER BY n DESC LIMIT {count})",
        "Polars": ["top", str(path), str(count)]})


def overlap(path: Path, jaccard: float) -> Job:
    rows = rows_of(path, {"t": "DOUBLE", "s": "USMALLINT", "client": "VARCHAR"})
    return Job(f"jaccard {jaccard}", {"DuckDB": f"""
        WITH counts AS MATERIALIZED (SELECT DISTINCT s, hash(client) k FROM {rows}),
            sizes AS (SELECT s, count(*) n FROM counts GROUP BY s),
            common AS (SELECT a.s x, b.s y, count(*) n
                FROM counts a JOIN counts b ON a.k = b.k AND a.s < b.s GROUP BY ALL)
        SELECT count(*) FROM common c JOIN sizes a ON a.s = x JOIN sizes b ON b.s = y
        WHERE c.n / (a.n + b.n - c.n) >= {jaccard}"""})


def reach(path: Path, servers: int) -> Job:
    rows = rows_of(path, {"t": "DOUBLE", "s": "USMALLINT", "client": "VARCHAR"})
    return Job(f"reach {servers}", {"DuckDB": f"""SELECT count(*) FROM (
        SELECT 1 FROM {rows} GROUP BY hash(client) HAVING count(DISTINCT s) >= {servers})"""})
