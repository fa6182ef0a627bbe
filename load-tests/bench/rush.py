"""A whole rush through nginx with TLS, paced by the real page, beside the released version.

Half the crowd races for a tenth as many units. The other half enters a draw, and the shop then cancels
an order every few seconds, so that its waiting list moves.
Both versions run at the same time, each on servers of its own.
"""

import json
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from report import row
from routes import make_certificate, shipped_nginx
from stack import BIN, RELEASED_BIN, RELEASED_SOURCE, ROOT, Json, Stack, deployment, family_cpu_seconds, in_seconds

BUYERS = 2000
IDLE_SECONDS = 15
COUNTDOWN_SECONDS = 180
LAST_ARRIVAL_SECONDS = 150
ENTRY_SECONDS = 30
CANCEL_EVERY_SECONDS = 5
AFTER_START_SECONDS = 150


@dataclass
class Side:
    stack: Stack
    url: str
    servers: dict[str, int]
    web_directory: Path

    def cpu(self) -> dict[str, float]:
        return {name: family_cpu_seconds(pid) for name, pid in self.servers.items()}


@contextmanager
def side_of(stack: Stack, source: Path) -> Iterator[Side]:
    make_certificate(stack)
    with shipped_nginx(stack, stack.port, "https", source) as (url, nginx_pid):
        servers = {
            "nginx": nginx_pid,
            "edge": stack.edge_pid,
            "Redis": stack.redis_pid,
            "worker": stack.worker_pid,
            "Postgres": stack.postgres_pid,
        }
        yield Side(stack, url, servers, source / "web")


def start_crowd(side: Side) -> "subprocess.Popen[str]":
    now, stock = time.time(), BUYERS // 20
    rules = {"captcha": "math", "starts_at": in_seconds(COUNTDOWN_SECONDS), "pay_within_seconds": 600}
    draw_at = in_seconds(COUNTDOWN_SECONDS + ENTRY_SECONDS)
    race = side.stack.open_sale(stock, **rules)
    draw = side.stack.open_sale(stock, **rules, draw_at=draw_at, tolerance=10)
    plan = {
        "url": side.url,
        "certificate": str(side.stack.folder / "fullchain.pem"),
        "flashsale": str(BIN / "flashsale"),
        "web_directory": str(side.web_directory),
        "sales": [race, draw],
        "buyers": BUYERS,
        "last_arrives_at": now + LAST_ARRIVAL_SECONDS,
        "starts_at": now + COUNTDOWN_SECONDS,
        "ends_at": now + COUNTDOWN_SECONDS + AFTER_START_SECONDS,
    }
    command = ["node", str(ROOT / "load-tests/rush/crowd.js"), json.dumps(plan)]
    return subprocess.Popen(command, env=side.stack.env, stdout=subprocess.PIPE, text=True)


def cancel_orders_during(crowds: list["subprocess.Popen[str]"], sides: list[Side]) -> None:
    time.sleep(COUNTDOWN_SECONDS + ENTRY_SECONDS)
    while any(crowd.poll() is None for crowd in crowds):
        time.sleep(CANCEL_EVERY_SECONDS)
        for stack in (side.stack for side in sides):
            for order in stack.admin("GET", f"/v1/sales/{stack.sales[1]}/orders?state=reserved&limit=1")["orders"]:
                stack.admin("POST", f"/v1/orders/{order['id']}/cancel", {"refunded": False})


def cpu_during(sides: list[Side], work: Callable[[], object]) -> tuple[float, list[dict[str, float]]]:
    started, before = time.monotonic(), [side.cpu() for side in sides]
    work()
    after = [side.cpu() for side in sides]
    used = [{name: end[name] - start[name] for name in end} for start, end in zip(before, after, strict=True)]
    return time.monotonic() - started, used


def check(side: Side, crowd: Json) -> None:
    race, draw = (side.stack.admin("GET", f"/v1/sales/{sale}") for sale in side.stack.sales)
    has_run_its_course = race["items"][0]["free"] == 0 and draw["claims"] >= 0.99 * BUYERS / 2
    if crowd["failures"] or not has_run_its_course or not crowd["outcomes"].get("standby"):
        raise AssertionError(f"{crowd}, with {race['claims']} and {draw['claims']} claims, voids the run")


def rush(stack: Stack, _rounds: int, _charts: Path) -> None:
    with ExitStack() as servers:
        released = servers.enter_context(deployment(RELEASED_BIN))
        sides = [servers.enter_context(side_of(*each)) for each in ((stack, ROOT), (released, RELEASED_SOURCE))]
        time.sleep(5)
        idle_seconds, idle = cpu_during(sides, lambda: time.sleep(IDLE_SECONDS))
        running = [start_crowd(side) for side in sides]
        seconds, used = cpu_during(sides, lambda: cancel_orders_during(running, sides))
        crowds = [json.loads(crowd.communicate()[0]) for crowd in running]
        for side, crowd in zip(sides, crowds, strict=True):
            check(side, crowd)

    for count, label in (("connections", "TLS connections"), ("requests", "requests")):
        row(f"{label} per buyer", crowds[0][count] / BUYERS, crowds[1][count] / BUYERS)
    for route in ("the page's files", "the public sale", "the result"):
        row(f"of those, for {route}", crowds[0]["routes"][route] / BUYERS, crowds[1]["routes"][route] / BUYERS)
    # What the servers use when idle does not grow with the crowd.
    ours, theirs = (
        {name: (busy[name] - resting[name] * seconds / idle_seconds) * 1000 / BUYERS for name in busy}
        for busy, resting in zip(used, idle, strict=True)
    )
    for name in ours:
        row(f"{name}: CPU per buyer, ms", ours[name], theirs[name])
    row("all servers: CPU per buyer above idle, ms", sum(ours.values()), sum(theirs.values()), "0.33x or less")
    row("the same with idle, ms", sum(used[0].values()) * 1000 / BUYERS, sum(used[1].values()) * 1000 / BUYERS)
