"""The jobs of peers.py in Polars. Prints the answer and its seconds, without Python's start."""

import sys
import time
from typing import Any

import polars as pl

KINDS = {"USMALLINT": pl.UInt16, "UINTEGER": pl.UInt32, "INTEGER": pl.Int32, "VARCHAR": pl.String}


def keyed(path: str, **kinds: Any) -> Any:
    rows = pl.scan_csv(path, has_header=False, schema=kinds, quote_char=None)
    return rows.with_columns(pl.col(pl.String).hash())


def shared_only(counts: Any) -> Any:
    counts = counts.collect(engine="streaming").lazy()
    shared = counts.group_by("k").agg(several=pl.col("s").min() < pl.col("s").max())
    return counts.join(shared.filter("several"), on="k", how="semi")


def pairs(counts: Any, tau: str, *by: str) -> Any:
    counts = counts.with_columns(pl.col("n").cast(pl.Int64)).collect(engine="streaming").lazy()
    return (counts.join(counts, on=[*by, "k"]).filter(pl.col("s") < pl.col("s_right"))
            .group_by(*by, "s", "s_right").agg((pl.col("n") * pl.col("n_right")).sum())
            .filter(pl.col("n") >= int(tau)).select(pl.len()))


def one_window(path: str, server: str, client: str, tau: str) -> Any:
    rows = keyed(path, s=KINDS[server], k=KINDS[client])
    return pairs(shared_only(rows.group_by("s", "k").agg(n=pl.len())), tau)


def replay(path: str, client: str, tau: str, window: str, slide: str) -> Any:
    rows = keyed(path, t=pl.Float64, s=pl.UInt16, k=KINDS[client])
    counts = (rows.group_by("s", "k", p=(pl.col("t") // int(slide)).cast(pl.Int32))
              .agg(n=pl.len()).collect(engine="streaming"))
    ages = pl.LazyFrame({"age": range(int(window) // int(slide))})
    windows = (shared_only(counts.lazy()).join(ages, how="cross")
               .with_columns(r=pl.col("p") + pl.col("age")).filter(pl.col("r") <= counts["p"].max())
               .group_by("r", "s", "k").agg(pl.col("n").sum()))
    return pairs(windows, tau, "r")


def read(rows: Any, *fields: Any) -> Any:
    return rows.select(pl.len(), *(field.max() for field in fields))


def read_csv(path: str) -> Any:
    return read(pl.scan_csv(path, infer_schema=False), *map(pl.col, ("time", "host", "client_ip")))


def read_log(path: str) -> Any:
    rows = pl.scan_csv(path, has_header=False, separator=" ", infer_schema=False)
    return read(rows, *map(pl.nth, (0, 1, 4)))


def read_json(path: str) -> Any:
    request = pl.Struct({"host": pl.String, "remote_ip": pl.String})
    rows = pl.scan_ndjson(path, schema={"ts": pl.Float64, "request": request}).unnest("request")
    return read(rows, *map(pl.col, ("ts", "host", "remote_ip")))


def top(path: str, count: str) -> Any:
    rows = pl.scan_csv(path, has_header=False, schema={"key": pl.String}, quote_char=None)
    return rows.group_by("key").len().top_k(int(count), by="len").select(pl.col("len").sum())


started = time.perf_counter()
answer = globals()[sys.argv[1]](*sys.argv[2:]).collect(engine="streaming").row(0)[0]
print(answer, time.perf_counter() - started)
