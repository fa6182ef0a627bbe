"""What operators and the storefront do, each at a size and at ten times that."""

import time
import urllib.request
from pathlib import Path

from bulk import timed
from load import fill, finish, start_wrk
from report import row
from stack import Stack, in_seconds, wait_until


def milliseconds(stack: Stack, label: str, *command: str | Path) -> None:
    row(f"{label}, ms", 1000 * timed(lambda: stack.cli(*command)))


def buyers(stack: Stack, size: int) -> None:
    sale = stack.open_sale(early_access={"group": "club", "starts_at": in_seconds(-120)})
    fill(stack, sale, size)
    members = stack.folder / "members.csv"
    members.write_text("".join(f"member.{n}@example.com\n" for n in range(size)))
    milliseconds(stack, f"`sale group`, {size:,} members", "sale", "group", sale, "club", members)
    stack.rest()
    milliseconds(stack, f"`sale report`, {size:,} claims", "sale", "report", sale)
    buyer = f"load-{size - 1:08}"
    row(
        "the dashboard's search among them, ms",
        1000 * timed(lambda: stack.admin("GET", f"/v1/buyers?brief=true&buyer={buyer}")),
    )
    milliseconds(stack, "`buyer show`", "buyer", "show", buyer)
    stack.admin("PATCH", f"/v1/sales/{sale}", {"ends_at": in_seconds(0)})
    milliseconds(stack, "`buyer erase`", "buyer", "erase", buyer)


def items(stack: Stack, size: int) -> None:
    sheet = stack.folder / "items.csv"
    sheet.write_text("SKU;Name;Price;Stock\n" + "".join(f"s{n};Größe {n};19,90;5\n" for n in range(size - 1)))
    milliseconds(stack, f"`sale edit --items`, {size:,} items", "sale", "edit", stack.open_sale(), "--items", sheet)


def lists(stack: Stack, size: int) -> None:
    stack.open_sales(size - len(stack.sales))
    time.sleep(2)
    milliseconds(stack, f"`sale list`, {size:,} sales", "sale", "list")
    row("the dashboard's first page of them, ms", 1000 * timed(lambda: stack.admin("GET", "/v1/summaries?limit=25")))
    row("the front page's list, KB", len(urllib.request.urlopen(f"{stack.url}/v1/front/1").read()) / 1000)


def sign_in(stack: Stack) -> None:
    url = stack.admin("GET", "/v1/me")["storefront_url"]
    head = f"POST /sign-in HTTP/1.1\r\nHost: {url[7:]}\r\nOrigin: {url}\r\nContent-Length: 30\r\n"
    head += "Content-Type: application/x-www-form-urlencoded\r\n"
    requests = [
        f"{head}X-Forwarded-For: 10.0.0.{100 + n % 100}\r\n\r\nemail=b{n:09}%40example.com" for n in range(100_000)
    ]
    file = stack.folder / "sign-ins"
    file.write_text(f"{len(requests[0])}\n{''.join(requests)}")
    for connections in (8, 80):
        run = finish(start_wrk(url, file, connections=connections))
        if run.refused:
            raise AssertionError(f"{run} has refusals, which voids the run")
        row(f"sign-in codes mailed per second, {connections} at a time", run.per_second)


def mail(stack: Stack, size: int) -> None:
    sale = stack.open_sale()

    def count_sent() -> int:
        query = "SELECT count(*) FROM flashsale.notifications WHERE kind = 'won' AND finished_at IS NOT NULL"
        return int(stack.psql("-c", query))

    expected_count = count_sent() + size
    fill(stack, sale, size, "--prefix", "winner@example.host")
    remaining_count = expected_count - count_sent()
    seconds = wait_until(lambda: count_sent() >= expected_count, every=0.2)
    row(f"mails to {size:,} winners, per second", remaining_count / seconds)


def team(stack: Stack, _rounds: int, _charts: Path) -> None:
    sign_in(stack)
    for job, size in ((mail, 2000), (items, 100), (buyers, 100_000), (lists, 500)):
        job(stack, size)
        job(stack, 10 * size)
