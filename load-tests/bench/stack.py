"""A private deployment for the benchmarks, started by `flashsale demo`."""

import json
import os
import re
import signal
import socket
import subprocess
import tempfile
import time
import urllib.request
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta, timezone
from itertools import count
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
BIN = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target")) / "release"
RELEASED_BIN = BIN.parent / "tmp/released-8cac601/release"
RELEASED_SOURCE = BIN.parent / "tmp/released-8cac601/source"
Json = dict[str, Any]


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


def in_seconds(seconds: float) -> str:
    return (datetime.now(timezone.utc) + timedelta(seconds=seconds)).isoformat()


def wait_until(condition: Callable[[], object], seconds: float = 180, every: float = 0.02) -> float:
    """Gives the time that it took."""
    started = time.monotonic()
    while True:
        try:
            if condition():
                return time.monotonic() - started
        except OSError:
            pass
        if time.monotonic() - started > seconds:
            raise TimeoutError("the benchmark waited in vain")
        time.sleep(every)


def cpu_seconds(pid: int) -> float:
    threads = Path(f"/proc/{pid}/task").glob("*/schedstat")
    return sum(int(thread.read_text().split()[0]) for thread in threads) / 1e9


def children_of(pid: int) -> list[int]:
    return sorted(map(int, Path(f"/proc/{pid}/task/{pid}/children").read_text().split()))


def family_cpu_seconds(pid: int) -> float:
    """With its children, also those that have ended."""
    fields = Path(f"/proc/{pid}/stat").read_text().rsplit(")", 1)[1].split()
    of_ended = (int(fields[13]) + int(fields[14])) / os.sysconf("SC_CLK_TCK")
    return cpu_seconds(pid) + of_ended + sum(map(cpu_seconds, children_of(pid)))


def resident_mb(pid: int) -> float:
    return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE") / 1e6


@contextmanager
def running(*command: str | Path, env: dict[str, str] | None = None) -> Iterator[int]:
    with subprocess.Popen(command, env=env, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as child:
        try:
            yield child.pid
        finally:
            child.terminate()


class Stack:
    def __init__(self, folder: Path, port: int, demo_pid: int) -> None:
        self.folder, self.port, self.url = folder, port, f"http://127.0.0.1:{port}"
        wait_until(lambda: urllib.request.urlopen(f"{self.url}/v1/sales/stickers"))
        settings = re.findall(r"^export (FLASHSALE_\w+)='?(.*?)'?$", (folder / "env").read_text(), re.M)
        self.env = {k: v for k, v in os.environ.items() if not k.startswith("FLASHSALE_")} | dict(settings)
        self.admin_url = self.env["FLASHSALE_ADMIN_URL"]
        self.redis_pid, self.postgres_pid, self.worker_pid, self.edge_pid = children_of(demo_pid)[:4]
        self.sales: list[str] = []
        self._numbers = count()

    def admin(self, method: str, path: str, body: Json | None = None) -> Json:
        headers = {"Authorization": f"Bearer {self.env['FLASHSALE_ADMIN_TOKEN']}"}
        data = json.dumps(body).encode() if body else None
        with urllib.request.urlopen(
            urllib.request.Request(self.admin_url + path, data, headers, method=method)
        ) as reply:
            answer: Json = json.load(reply)
            return answer

    def run(self, *command: str | Path) -> str:
        return subprocess.run(command, env=self.env, check=True, stdout=subprocess.PIPE, text=True).stdout

    def cli(self, *arguments: str | Path) -> str:
        return self.run(BIN / "flashsale", *arguments)

    def redis(self, *command: str) -> str:
        url = self.env["FLASHSALE_REDIS_URL"].replace("://:", "://default:")
        return self.run("redis-cli", "--no-auth-warning", "-u", url, *command)

    def psql(self, *arguments: str | Path) -> str:
        return self.run(
            "psql", "-qAtX", "-c", "SET client_min_messages = warning", *arguments, self.env["FLASHSALE_DATABASE_URL"]
        )

    def quiet_the_storefront(self) -> None:
        """The demo's would be sent every order."""
        for webhook in self.admin("GET", "/v1/webhooks")["webhooks"]:
            self.cli("webhook", "edit", webhook["id"], "--types=claim.withdrawn")

    def open_sales(self, how_many: int, stock: int = 100_000_000, items: int = 1, **rules: object) -> list[str]:
        sales = [f"bench-{next(self._numbers):04}" for _ in range(how_many)]
        for sale in sales:
            self.admin(
                "POST",
                "/v1/sales",
                {
                    "id": sale,
                    "title": "Benchmark",
                    "currency": "EUR",
                    "captcha": "none",
                    "starts_at": in_seconds(-60),
                    "ends_at": in_seconds(86400),
                    "items": [
                        {"sku": f"i{n}", "name": f"Item {n}", "price": "9.90", "stock": stock} for n in range(items)
                    ],
                }
                | rules,
            )
        self.sales += sales
        time.sleep(0.3)
        return sales

    def open_sale(self, stock: int = 100_000_000, **rules: object) -> str:
        return self.open_sales(1, stock, 1, **rules)[0]

    def prepare(self, sales: list[str], buyers: int, *options: str, name: str = "requests") -> Path:
        file = self.folder / name
        self.cli("load", "prepare", *sales, "--url", self.url, "-o", file, "--buyers", str(buyers), *options)
        os.sync()
        return file

    def units(self, sale: str, counter: str) -> int:
        return sum(item[counter] for item in self.admin("GET", f"/v1/sales/{sale}")["items"])

    def claims(self) -> int:
        return int(self.psql("-c", "SELECT sum(claims) FROM flashsale.sales"))

    def wait_until_settled(self) -> float:
        return wait_until(lambda: self.admin("GET", "/v1/backlog")["claims"] == 0, every=0.05)

    @contextmanager
    def worker_paused(self) -> Iterator[None]:
        os.kill(self.worker_pid, signal.SIGSTOP)
        try:
            yield
        finally:
            os.kill(self.worker_pid, signal.SIGCONT)

    def rest(self) -> None:
        """Keeps Postgres's housekeeping out of the next run, whichever side that measures."""
        self.psql("-c", "VACUUM flashsale.claims", "-c", "CHECKPOINT")
        os.sync()

    def audit(self) -> int:
        self.wait_until_settled()
        for sale in self.sales:
            audit = self.admin("GET", f"/v1/sales/{sale}/audit")
            if not (audit["ok"] and audit["gate_compared"]):
                raise AssertionError(f"the audit of {sale} failed: {audit}")
        return len(self.sales)


@contextmanager
def deployment(binaries: Path = BIN) -> Iterator[Stack]:
    with tempfile.TemporaryDirectory(prefix="flashsale-bench-") as folder:
        port = free_port()
        with running(binaries / "flashsale", "demo", "--no-nginx", "--port", str(port), "--data-dir", folder) as pid:
            stack = Stack(Path(folder), port, pid)
            stack.quiet_the_storefront()
            yield stack
