"""Writes a log whose lines are nearly all alike, and the rows that it holds.

Usage: odd_lines.py json|access LOG ROWS
"""

import json
import random
import sys
import time

draw = random.Random(18)
DECOY = '","host":"decoy","client_ip":"9.9.9.9'


def json_line(second, server, client):
    record = {"time": second, "path": f"/{draw.randrange(999)}", "size": draw.randrange(999),
              "host": server, "client_ip": client, "agent": "curl"}
    odd = draw.randrange(150)
    if odd < 7:
        record["path"] = [DECOY, "\\", "{", "x" * 31 + '"', {"host": "decoy"}, [1, 2], None][odd]
    elif odd < 12:
        record["size"] = ["1", {"host": "decoy"}, [{"host": "decoy"}], None, 10 ** 40][odd - 7]
    elif odd == 12:
        record = dict(reversed(record.items()))
    elif odd == 13:
        del record["path"]
    line = json.dumps(record, separators=(" , ", " : ") if odd == 14 else (",", ":"))
    return line.replace('"s', '"\\u0073') if odd == 15 else line


def access_line(second, server, client):
    user, request, agent = "-", f"GET /{draw.randrange(999)} HTTP/1.1", "curl"
    stamp = time.strftime("%d/%b/%Y:%H:%M:%S +0000", time.gmtime(second))
    odd = draw.randrange(60)
    if odd < 3:
        user = ["two words", "9.9.9.9", '""'][odd]
    elif odd < 6:
        request = ["-", 'GET /\\" 9.9.9.9 HTTP/1.1', "a b c d e"][odd - 3]
    elif odd == 6:
        agent = "decoy:80 9.9.9.9 - - [01/Jan/2020:00:00:00 +0000]"
    return f'{server}:443 {client} - {user} [{stamp}] "{request}" 200 5 "-" "{agent}"'


with open(sys.argv[2], "w") as log, open(sys.argv[3], "w") as rows:
    for number in range(20000):
        row = (1700000000 + number // 100, f"s{draw.randrange(9)}.example",
               f"10.0.{draw.randrange(256)}.{draw.randrange(256)}")
        print({"json": json_line, "access": access_line}[sys.argv[1]](*row), file=log)
        print(*row, sep=",", file=rows)
