"""Reading and confirming orders against the last release, in alternating runs."""

from pathlib import Path
from statistics import median

from load import Run, finish, start_wrk
from report import row
from stack import RELEASED_BIN, Stack, deployment

# Connections, items in the sale, and orders: more than a run can confirm.
SCENARIOS = ((1, 1, 5000), (1, 1000, 5000), (64, 1, 40_000))


def replay_requests(stack: Stack, requests: list[str], connection_count: int) -> Run:
    file = stack.folder / "order-requests"
    file.write_text(f"{len(requests[0])}\n{''.join(requests)}")
    run = finish(start_wrk(stack.admin_url, file, connections=connection_count))
    if run.refused:
        raise AssertionError(f"{run} has refusals, which voids the run")
    return run


def measure_order_rates(stack: Stack, connection_count: int, item_count: int, order_count: int) -> tuple[float, float]:
    """Returns the orders read per second and the orders confirmed per second."""
    [sale] = stack.open_sales(1, items=item_count)
    stack.cli("load", "crowd", sale, "--url", stack.url, f"--buyers={order_count}")
    stack.rest()
    order_ids = [line.split(",")[0].lstrip("'") for line in stack.cli("order", "export", sale).splitlines()[1:]]
    headers = f"HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {stack.env['FLASHSALE_ADMIN_TOKEN']}\r\n"
    reads = [f"GET /v1/orders/{order_id} {headers}\r\n" for order_id in order_ids]
    read_run = replay_requests(stack, reads * 4, connection_count)
    body = 'Content-Length: 17\r\n\r\n{"reference":"p"}'
    confirms = [f"POST /v1/orders/{order_id}/confirm {headers}{body}" for order_id in order_ids]
    confirm_run = replay_requests(stack, confirms, connection_count)
    if stack.units(sale, "paid") < confirm_run.answered:
        raise AssertionError(f"{confirm_run} does not match the ledger, which voids the run")
    return read_run.per_second, confirm_run.per_second


def confirmations(stack: Stack, rounds: int, _charts: Path) -> None:
    with deployment(RELEASED_BIN) as released:
        for scenario in SCENARIOS:
            pairs = [[measure_order_rates(side, *scenario) for side in (stack, released)] for _ in range(rounds)]
            connection_count, item_count, _ = scenario
            for index, operation in enumerate(("read", "confirmed")):
                label = f"orders {operation} per second, {connection_count} at a time, {item_count:,}-item sale"
                row(label, median(pair[0][index] for pair in pairs), median(pair[1][index] for pair in pairs))
