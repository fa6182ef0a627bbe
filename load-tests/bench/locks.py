"""Ways to guard stock in SQL, compared with pgbench."""

import re
from pathlib import Path
from statistics import median

from report import bar_chart, row
from stack import ROOT, Stack

SQL = ROOT / "load-tests/sql"
WAYS = {
    "optimistic": "optimistic version",
    "for_update": "SELECT FOR UPDATE",
    "conditional": "conditional update, unique index",
    "batches": "batches of 1,000, as in flashsale",
}


def orders_per_second(stack: Stack, way: str, items: int, clients: int) -> float:
    """Counts orders, not transactions: an optimistic one can end without an order."""
    stack.psql("-f", SQL / "schema.sql")
    options = ["-n", "-Mprepared", "-T1", f"-c{clients}", f"-Ditems={items}", "-f", str(SQL / f"{way}.sql")]
    output = stack.run("pgbench", *options, stack.env["FLASHSALE_DATABASE_URL"])
    transactions, rate = (float(re.findall(pattern, output)[0]) for pattern in (r"processed: (\d+)", r"tps = ([\d.]+)"))
    return int(stack.psql("-c", "SELECT count(*) FROM bench_orders")) * rate / transactions


def locks(stack: Stack, rounds: int, charts: Path) -> None:
    for items, contention in ((1000, "low"), (1, "high")):
        runs = [{way: orders_per_second(stack, way, items, 16) for way in WAYS} for _ in range(rounds)]
        rates = {way: median(run[way] for run in runs) for way in WAYS}
        for way, label in WAYS.items():
            row(f"{contention} contention: {label}", rates[way], rates["conditional"])
        title = f"Orders per second, 16 clients, {contention} contention (items: {items:,})"
        bar_chart(charts / f"locks-{contention}.svg", title, {WAYS[way]: rate for way, rate in rates.items()})
