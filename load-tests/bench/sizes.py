"""Claims and commands at other sizes, against the usual one: 256 connections, one sale, one item."""

import time
from pathlib import Path
from statistics import median

from bulk import timed
from load import BUYERS, admit, finish, start_wrk
from report import row
from stack import Stack, cpu_seconds


def sizes(stack: Stack, _rounds: int, _charts: Path) -> None:
    def rates(sales: list[str], letter: str, connections: int = 256, id_bytes: int = 13) -> tuple[float, float]:
        requests = stack.prepare(sales, BUYERS, "--prefix", letter * (id_bytes - 8))
        run, drain = admit(stack, requests, connections=connections)
        stack.rest()
        return run.per_second, drain

    def compare(size: str, sales: list[str], **options: int) -> None:
        plain = stack.open_sales(1)
        rounds = [(rates(sales, letter, **options), rates(plain, letter)) for letter in "abc"]
        for index, measure in enumerate(("admitted", "drained")):
            ours, usual = (median(pair[side][index] for pair in rounds) for side in (0, 1))
            row(f"{size}: {measure} per second", ours, usual)

    compare("5,000 connections", stack.open_sales(1), connections=5000)
    for id_bytes in (40, 200):
        compare(f"{id_bytes}-byte buyer ids", stack.open_sales(1), id_bytes=id_bytes)
    compare("200 items", stack.open_sales(1, items=200))
    scarce = finish(start_wrk(stack.url, stack.prepare([stack.open_sale(100)], BUYERS)))
    row("100 units: replies per second", scarce.per_second, rates(stack.open_sales(1), "a")[0])
    many = stack.open_sales(1000)
    compare("1,000 live sales", many)

    pids = {"edge": stack.edge_pid, "worker": stack.worker_pid}
    time.sleep(5)
    before = {name: cpu_seconds(pid) for name, pid in pids.items()}
    time.sleep(10)
    for name, pid in pids.items():
        row(f"idle {name} with 1,000 live sales, % of a core", (cpu_seconds(pid) - before[name]) * 10, goal="under 2")

    large = stack.sales[0]
    blocked = stack.folder / "blocked.txt"
    blocked.write_text("".join(f"aaaaa{n:08}\n" for n in range(100_000)))
    commands: dict[str, list[str | Path]] = {
        "`sale list`, 1,000 sales": ["sale", "list"],
        "`sale stock`": ["sale", "stock", large, "i0", "200000000"],
        "`order list --buyer`": ["order", "list", large, "--buyer", "ccccc00001234"],
        "`order list`, 1,000 rows": ["order", "list", large, "--limit=1000", "--state=reserved", "--json"],
        "`sale block`, 100,000 winners": ["sale", "block", large, blocked],
        "`sale abort`, about 500,000 orders": ["sale", "abort", large],
    }
    for label, command in commands.items():
        row(f"{label}, ms", 1000 * timed(lambda: stack.cli(*command)))  # noqa: B023 (called at once)
